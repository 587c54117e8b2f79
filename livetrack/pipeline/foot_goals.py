"""The goals for each foot's heel and toe: locked where a device measures them, stepping where none does.

A locked heel or toe is aimed at where its device has it, plus the correction that animation.foot_lock keeps, and both
are lifted alike until neither is in the floor. These goals outweigh the device's own, so the foot goes with them.
"""

import math

import numpy as np

from livetrack.animation.foot_lock import LOCK, carry_along, hold, lift_m
from livetrack.animation.stepping import STEPPER, step, take_over
from livetrack.arrays import Record, Records
from livetrack.body.limbs import LEGS
from livetrack.calibration.calibration import Calibration
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import from_rotation_vector, heading_of, quaternion, rotate
from livetrack.geometry.vectors import add, scale, store, vector
from livetrack.ik.model import make_goals
from livetrack.pipeline.device_goals import bone_pose
from livetrack.pipeline.goals import Goals
from livetrack.prior.barriers import floor_clearances_m
from livetrack.prior.features import POINTS

_LEAST_SLACK_M = 0.003
_SLACK_PER_UNCERTAINTY = 1.2
_LOCK_OVER_DEVICE = 3.0  # how much more a lock weighs than the device that it corrects
_DEVICE_SHARE_LEFT = 0.3  # of the weight of a device on the foot, once heel and toe speak for it
_STEP_WEIGHT_PER_M = 150.0  # of a stepping foot's position, while it stands flat
_SWING_SHARE = 0.2  # of that weight, while it swings
_FLAT_WEIGHT_PER_RAD = 12.0
_TOE_OUT_RAD = 0.12
_COASTING_S = 0.4  # a foot whose device has been gone for longer starts to step

LEFT, RIGHT = range(2)  # the order of the feet, in every array
_OTHER_SIDE = (RIGHT, LEFT)
_HEEL, _TOE = range(2)  # the order of a foot's goals
_NO_MOUNT = -1

FOOT = np.dtype(
    [
        ("mounts", "i8", 2),  # the indices of the mounts on the foot and on the shin, or _NO_MOUNT
        ("believed", "i8"),  # the ankle's index among the prior's POINTS
        ("toe_out_rad", "f8"),
        ("slack_m", "f8"),
        ("guide", "i8"),  # the mount that is in use, or _NO_MOUNT while the foot steps
        ("planted", "i8"),
        ("heel", LOCK),
        ("toe", LOCK),
        ("stepper", STEPPER),
    ]
)


def lock_slack_m(calibration: Calibration) -> float:
    """Return how far a lock may move a foot from where its device has it: as far as the calibration may be wrong."""
    return _LEAST_SLACK_M + _SLACK_PER_UNCERTAINTY * calibration.uncertainty_m


def foot_records(calibration: Calibration, slack_m: float) -> Records:
    """Return a FOOT record for the left foot and one for the right."""
    body = calibration.body
    worn_bones = [mount.bone for mount in calibration.mounts]
    feet: Records = np.zeros(len(LEGS), FOOT)
    for foot, leg in zip(feet, LEGS, strict=True):
        foot["mounts"] = [worn_bones.index(bone) if bone in worn_bones else _NO_MOUNT for bone in (leg.end, leg.lower)]
        foot["believed"] = POINTS.index(leg.end)
        foot["toe_out_rad"] = leg.sign * _TOE_OUT_RAD
    for end, joints in (("heel", [leg.end for leg in LEGS]), ("toe", [leg.toes for leg in LEGS])):
        feet[end]["rest_height"] = body.rest_positions[joints, 1]
        feet[end]["lowest"] = floor_clearances_m(body, joints)
    feet["stepper"]["rest_height"] = feet["heel"]["rest_height"]
    feet["slack_m"] = slack_m
    return feet


def foot_goals() -> Records:
    """Return goals (2, 2) for each foot's heel and toe, with no target or weight yet. The ankle stands for the heel."""
    goals = make_goals(len(LEGS), 2)
    goals["joint"] = [(leg.end, leg.toes) for leg in LEGS]
    return goals


@compiled
def _lock(foot: Record, heel: Record, toe: Record, device_goal: Record, joints: Records, elapsed_s: float) -> None:
    """Aim a foot's heel and toe by a device on the foot, or its heel alone by one on the shin."""
    bone_position, world_from_bone = bone_pose(device_goal)
    weight = scale(vector(device_goal.position_weight), _LOCK_OVER_DEVICE)
    is_on_foot = device_goal.joint == heel.joint
    if is_on_foot:
        tip = add(bone_position, rotate(world_from_bone, vector(joints[toe.joint].translation)))
        heel_planted = hold(foot.heel, bone_position, foot.slack_m, elapsed_s)
        toe_planted = hold(foot.toe, tip, foot.slack_m, elapsed_s)
        foot.planted = heel_planted or toe_planted
        lift = max(lift_m(foot.heel), lift_m(foot.toe))
        if heel_planted and not toe_planted:
            carry_along(foot.toe, foot.heel, elapsed_s)
        elif toe_planted and not heel_planted:
            carry_along(foot.heel, foot.toe, elapsed_s)
        store(toe.position_weight, weight)
        # The device must not pull against the lock.
        store(device_goal.position_weight, scale(vector(device_goal.position_weight), _DEVICE_SHARE_LEFT))
    else:
        ankle = add(bone_position, rotate(world_from_bone, vector(joints[heel.joint].translation)))
        foot.planted = hold(foot.heel, ankle, foot.slack_m, elapsed_s)
        lift = lift_m(foot.heel)
        store(toe.position_weight, (0.0, 0.0, 0.0))
    store(heel.position, add(vector(foot.heel.held), (0.0, lift, 0.0)))
    store(toe.position, add(vector(foot.toe.held), (0.0, lift, 0.0)))
    store(heel.position_weight, weight)
    heel.rotation_weight = 0.0


@compiled
def _aim_at_stepper(foot: Record, heel: Record, toe: Record) -> None:
    """Aim an untracked foot at its stepper: firmly and flat while it stands, loosely while it swings."""
    stepper = foot.stepper
    weight = _STEP_WEIGHT_PER_M * (_SWING_SHARE + (1.0 - _SWING_SHARE) * stepper.flatness)
    foot.planted = stepper.planted
    store(heel.position, vector(stepper.position))
    store(heel.position_weight, (weight, weight, weight))
    store(heel.rotation, from_rotation_vector((0.0, stepper.heading + foot.toe_out_rad, 0.0)))
    heel.rotation_weight = _FLAT_WEIGHT_PER_RAD * stepper.flatness
    store(toe.position_weight, (0.0, 0.0, 0.0))


@compiled
def _choose_guide(foot: Record, worn: Records) -> int:
    """Return the mount that guides a foot: a tracked one before one that coasts, and the foot's before the shin's."""
    for longest_lost_s in (0.0, _COASTING_S):
        for index in range(len(foot.mounts)):
            mount = foot.mounts[index]
            if mount != _NO_MOUNT and worn[mount].lost_s <= longest_lost_s:
                return mount
    return _NO_MOUNT


@compiled
def aim_feet(feet: Records, goals: Goals, worn: Records, joints: Records, belief: Record, elapsed_s: float) -> None:
    """Aim the heel and toe of both feet. The devices' goals must have been aimed and weighed for this frame."""
    for side in range(len(feet)):
        foot = feet[side]
        heel = goals.feet[side, _HEEL]
        toe = goals.feet[side, _TOE]
        guide = _choose_guide(foot, worn)
        if guide != _NO_MOUNT:
            since_s = elapsed_s if guide == foot.guide else math.inf  # another device's past is of no use
            _lock(foot, heel, toe, goals.devices[guide], joints, since_s)
        else:
            wanted = vector(belief.points[foot.believed])
            if foot.guide != _NO_MOUNT:
                solved = joints[heel.joint]
                take_over(foot.stepper, vector(solved.position), heading_of(quaternion(solved.rotation)), wanted)
            other_planted = feet[_OTHER_SIDE[side]].planted != 0
            heading = heading_of(quaternion(belief.hips_rotation))
            step(foot.stepper, other_planted, wanted, heading, belief.planted[side], elapsed_s)
            _aim_at_stepper(foot, heel, toe)
        foot.guide = guide
