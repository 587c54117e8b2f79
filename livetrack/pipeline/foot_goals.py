"""The goals for each foot's heel and toe: locked where a device measures them, stepping where none does."""

import numpy as np

from livetrack.animation.foot_lock import LOCK, carry_along, hold, lift_m
from livetrack.animation.stepping import STEPPER, step
from livetrack.arrays import Record, Records
from livetrack.body.humanoid import both_sides
from livetrack.calibration.calibration import Calibration
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import from_rotation_vector, heading_of, quaternion, rotate
from livetrack.geometry.vectors import add, scale, store, vector
from livetrack.ik.model import make_goals
from livetrack.pipeline.device_goals import bone_pose
from livetrack.prior.features import POINTS
from livetrack.tracking.roles import BONE_OF_ROLE

_FEET = tuple(both_sides("Foot"))
_BELIEVED_AT = POINTS.index(_FEET[0])
_OVER_DEVICE = 3.0  # how much more a lock weighs than the device that it corrects
_STEP_WEIGHT, _FLAT_WEIGHT = 150.0, 12.0
LOWEST_M = (0.025, 0.005)  # of the ankle and the toe joint, with the foot on its edge or tip

FOOT = np.dtype(
    [
        ("device", "i8"),  # the index of the mount on the foot, else on the shin, else -1
        ("planted", "i8"),
        ("heel", LOCK),
        ("toe", LOCK),
        ("stepper", STEPPER),
    ]
)


def lock_slack_m(calibration: Calibration) -> float:
    """How far a lock may move a foot from where its device has it: as far as the calibration may be wrong."""
    return 0.003 + 1.2 * calibration.uncertainty_m


def foot_records(calibration: Calibration) -> Records:
    feet: Records = np.zeros(2, FOOT)
    bones, heights = [BONE_OF_ROLE[mount.role] for mount in calibration.mounts], calibration.body.rest_positions[:, 1]
    feet["device"] = [next((bones.index(bone) for bone in (foot, foot - 1) if bone in bones), -1) for foot in _FEET]
    for end, part, lowest in zip(("heel", "toe"), ("Foot", "Toes"), LOWEST_M, strict=True):
        feet[end]["rest_height"] = heights[both_sides(part)]
        feet[end]["lowest"] = np.minimum(heights[both_sides(part)], lowest)
    feet["stepper"]["rest_height"] = feet["heel"]["rest_height"]
    return feet


def foot_goals() -> Records:
    """The left heel and toe, then the right."""
    goals = make_goals(4)
    goals["joint"] = [foot + end for foot in _FEET for end in (0, 1)]
    return goals


@compiled
def _lock(foot: Record, goals: Records, device_goal: Record, joints: Records, slack_m: float, elapsed_s: float) -> None:
    heel, toe, on_foot = goals[0], goals[1], device_goal.joint == goals[0].joint
    ankle, rotation = bone_pose(device_goal)
    if not on_foot:
        ankle = add(ankle, rotate(rotation, vector(joints[heel.joint].translation)))
    heel_planted, toe_planted = hold(foot.heel, ankle, slack_m, elapsed_s), False
    lift = lift_m(foot.heel)
    if on_foot:
        tip = add(ankle, rotate(rotation, vector(joints[toe.joint].translation)))
        toe_planted = hold(foot.toe, tip, slack_m, elapsed_s)
        lift = max(lift, lift_m(foot.toe))
        if heel_planted and not toe_planted:
            carry_along(foot.toe, foot.heel, elapsed_s)
        elif toe_planted and not heel_planted:
            carry_along(foot.heel, foot.toe, elapsed_s)
    foot.planted = heel_planted or toe_planted
    weight = scale(vector(device_goal.position_weight), _OVER_DEVICE)
    store(heel.position, add(vector(foot.heel.held), (0.0, lift, 0.0)))
    store(toe.position, add(vector(foot.toe.held), (0.0, lift, 0.0)))
    store(heel.position_weight, weight)
    store(toe.position_weight, scale(weight, 1.0 * on_foot))
    # The device's own goal moves too, so that it does not pull against the lock.
    if on_foot:
        store(device_goal.position_weight, scale(vector(device_goal.position_weight), 0.3))


@compiled
def aim_feet(
    feet: Records,
    goals: Records,
    device_goals: Records,
    joints: Records,
    belief: Record,
    slack_m: float,
    elapsed_s: float,
) -> None:
    for side in range(2):
        foot, heel = feet[side], goals[2 * side]
        if foot.device >= 0:
            _lock(foot, goals[2 * side :], device_goals[foot.device], joints, slack_m, elapsed_s)
        else:
            stepper, heading = foot.stepper, heading_of(quaternion(belief.hips_rotation))
            wanted = vector(belief.points[_BELIEVED_AT + side])
            step(stepper, feet[1 - side].planted != 0, wanted, heading, belief.planted[side], elapsed_s)
            foot.planted = stepper.planted
            store(heel.position, vector(stepper.position))
            store(heel.position_weight, scale((1.0, 1.0, 1.0), _STEP_WEIGHT * (0.2 + 0.8 * stepper.flatness)))
            store(heel.rotation, from_rotation_vector((0.0, stepper.heading + (0.12 - 0.24 * side), 0.0)))
            heel.rotation_weight = _FLAT_WEIGHT * stepper.flatness
