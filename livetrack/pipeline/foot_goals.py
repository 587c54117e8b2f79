"""The goals for each foot's heel and toe: locked where a device measures them, stepping where none does."""

import math

import numpy as np

from livetrack.animation.foot_lock import LOCK, carry_along, hold, lift_m
from livetrack.animation.stepping import STEPPER, step, take_over
from livetrack.arrays import Record, Records
from livetrack.body.humanoid import both_sides
from livetrack.calibration.calibration import Calibration
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import from_rotation_vector, heading_of, quaternion, rotate
from livetrack.geometry.vectors import add, scale, store, vector
from livetrack.ik.model import make_goals
from livetrack.pipeline.device_goals import bone_pose
from livetrack.prior.barriers import floor_clearances_m
from livetrack.prior.features import POINTS
from livetrack.tracking.roles import BONE_OF_ROLE

_FEET = tuple(both_sides("Foot"))
_BELIEVED_AT = POINTS.index(_FEET[0])
_OVER_DEVICE = 3.0  # how much more a lock weighs than the device that it corrects
_STEP_WEIGHT, _FLAT_WEIGHT = 150.0, 12.0
_TOE_OUT_RAD = 0.12
_COASTING_S = 0.4  # a foot whose device has been gone for longer starts to step

FOOT = np.dtype(
    [
        ("devices", "i8", 2),  # the indices of the mounts on the foot and on the shin, or -1
        ("guide", "i8"),  # which of those is in use; -1 while stepping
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
    feet["devices"] = [[bones.index(bone) if bone in bones else -1 for bone in (foot, foot - 1)] for foot in _FEET]
    for end, part in (("heel", "Foot"), ("toe", "Toes")):
        feet[end]["rest_height"] = heights[both_sides(part)]
        feet[end]["lowest"] = floor_clearances_m(calibration.body, both_sides(part))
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
    heel.rotation_weight = 0.0
    if on_foot:  # heel and toe now speak for the device, which must not pull against the lock
        store(device_goal.position_weight, scale(vector(device_goal.position_weight), 0.3))


@compiled
def _step(foot: Record, other: Record, goals: Records, belief: Record, side: int, elapsed_s: float) -> None:
    stepper, heel, heading = foot.stepper, goals[0], heading_of(quaternion(belief.hips_rotation))
    step(
        stepper,
        other.planted != 0,
        vector(belief.points[_BELIEVED_AT + side]),
        heading,
        belief.planted[side],
        elapsed_s,
    )
    foot.planted = stepper.planted
    store(heel.position, vector(stepper.position))
    store(heel.position_weight, scale((1.0, 1.0, 1.0), _STEP_WEIGHT * (0.2 + 0.8 * stepper.flatness)))
    store(heel.rotation, from_rotation_vector((0.0, stepper.heading + _TOE_OUT_RAD * (1 - 2 * side), 0.0)))
    heel.rotation_weight = _FLAT_WEIGHT * stepper.flatness
    store(goals[1].position_weight, (0.0, 0.0, 0.0))


@compiled
def _choose_guide(foot: Record, worn: Records) -> int:
    """The foot's own device before the shin's, and a tracked one before one that is coasting."""
    for longest_lost_s in (0.0, _COASTING_S):
        for k in range(2):
            if foot.devices[k] >= 0 and worn[foot.devices[k]].lost_s <= longest_lost_s:
                return foot.devices[k]
    return -1


@compiled
def aim_feet(
    feet: Records,
    goals: Records,
    worn: Records,
    device_goals: Records,
    joints: Records,
    belief: Record,
    slack_m: float,
    elapsed_s: float,
) -> None:
    for side in range(2):
        foot, guide = feet[side], _choose_guide(feet[side], worn)
        if guide >= 0:
            since_s = elapsed_s if guide == foot.guide else math.inf
            _lock(foot, goals[2 * side :], device_goals[guide], joints, slack_m, since_s)
        else:
            if foot.guide >= 0:
                solved, wanted = joints[_FEET[side]], vector(belief.points[_BELIEVED_AT + side])
                take_over(foot.stepper, vector(solved.position), heading_of(quaternion(solved.rotation)), wanted)
            _step(foot, feet[1 - side], goals[2 * side :], belief, side, elapsed_s)
        foot.guide = guide
