"""The goals for each foot's heel and toe: locked where a device measures them, stepping where none does.

A locked heel or toe is aimed at where its device has it, plus the correction that animation.foot_lock keeps, and both
are lifted alike until neither is in the floor. These goals outweigh the device's own, so the foot goes with them.
"""

import math

import numpy as np

from livetrack.animation.foot_lock import LOCK, carry_along, hold, lift_m
from livetrack.animation.stepping import STEPPER, Wish, step, take_over
from livetrack.arrays import Record, Records
from livetrack.body.limbs import LEGS
from livetrack.calibration.calibration import Calibration
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import from_rotation_vector, heading_of, multiply, quaternion, rotate
from livetrack.geometry.swing_twist import from_swing_twist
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
# The weights of a stepping foot. Its toe holds harder than its heel, so a leg that is too short lifts the heel.
_HEEL_WEIGHT_PER_M = 100.0
_TOE_WEIGHT_PER_M = 250.0
_FLAT_WEIGHT_PER_RAD = 8.0
_SWING_SHARE = 0.6  # of those weights, while it is raised
_FREE_HEIGHT_M = 0.15  # a foot this high need not be flat to clear the floor
# How far up the top of the believed foot points when its sole starts to count as down, and how much more for it to be.
_SOLE_TILTED = 0.35
_SOLE_RANGE = 0.3
_COASTING_S = 0.4  # a foot whose device has been gone for longer starts to step

LEFT, RIGHT = range(2)  # the order of the feet, in every array
_OTHER_SIDE = (RIGHT, LEFT)
_HEEL, _TOE = range(2)  # the order of a foot's goals
_HIP_KNEE_ANKLE = tuple((leg.upper, leg.lower, leg.end) for leg in LEGS)
_NO_MOUNT = -1

FOOT = np.dtype(
    [
        ("mounts", "i8", 2),  # the indices of the mounts on the foot and on the shin, or _NO_MOUNT
        ("believed", "i8"),  # the ankle's index among the prior's POINTS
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
def _wish_for(side: int, foot: Record, joints: Records, belief: Record) -> Wish:
    """Return what the prior wants of an untracked foot."""
    world_from_foot = quaternion(belief.hips_rotation)
    for joint in _HIP_KNEE_ANKLE[side]:
        local = from_swing_twist(vector(belief.angles[joint]), vector(joints[joint].twist_axis))
        world_from_foot = multiply(world_from_foot, local)
    upness = rotate(world_from_foot, (0.0, 1.0, 0.0))[1]
    sole_down = min(max((upness - _SOLE_TILTED) / _SOLE_RANGE, 0.0), 1.0)
    return Wish(vector(belief.points[foot.believed]), heading_of(world_from_foot), belief.planted[side], sole_down)


@compiled
def _aim_at_stepper(foot: Record, heel: Record, toe: Record, joints: Records, sole_down: float) -> None:
    """Aim an untracked foot at its stepper: firmly while it stands, loosely in a swing, and flat while it is low."""
    stepper = foot.stepper
    foot.planted = stepper.planted and stepper.raised < 0.5
    firmness = 1.0 - (1.0 - _SWING_SHARE) * stepper.raised
    lowness = min(max(1.0 - (stepper.position[1] - stepper.rest_height) / _FREE_HEIGHT_M, 0.0), 1.0)
    flatness = firmness * sole_down * lowness
    world_from_foot = from_rotation_vector((0.0, stepper.heading, 0.0))
    store(heel.position, vector(stepper.position))
    store(heel.position_weight, scale((1.0, 1.0, 1.0), firmness * _HEEL_WEIGHT_PER_M))
    store(heel.rotation, world_from_foot)
    heel.rotation_weight = flatness * _FLAT_WEIGHT_PER_RAD
    store(toe.position, add(vector(stepper.position), rotate(world_from_foot, vector(joints[toe.joint].translation))))
    store(toe.position_weight, scale((1.0, 1.0, 1.0), flatness * _TOE_WEIGHT_PER_M))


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
            wish = _wish_for(side, foot, joints, belief)
            if foot.guide != _NO_MOUNT:
                solved = joints[heel.joint]
                take_over(foot.stepper, vector(solved.position), heading_of(quaternion(solved.rotation)), wish)
            other_planted = feet[_OTHER_SIDE[side]].planted != 0
            step(foot.stepper, other_planted, wish, elapsed_s)
            _aim_at_stepper(foot, heel, toe, joints, wish.sole_down)
        foot.guide = guide
