"""From the performer's pose to a puppet's, frame by frame: rotations first, then IK on the limbs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livetrack.animation.retargeting.contacts import FOOT, foot_goal, hand_goal, hips_lift_m
from livetrack.animation.retargeting.puppet import Puppet
from livetrack.arrays import Floats, Ints, Records
from livetrack.body.humanoid import BONE_INDEX, BONES
from livetrack.body.kinematics import place_joints
from livetrack.body.limbs import ARMS, LEFT_ARM, LEFT_LEG, LEGS, RIGHT_LEG, Limb
from livetrack.body.skeleton import Skeleton
from livetrack.compiling import compiled
from livetrack.geometry.interpolation import rotation_between
from livetrack.geometry.quaternions import IDENTITY, inverse, multiply, normalized, quaternion, rotate
from livetrack.geometry.vectors import add, scale, store, subtract, vector
from livetrack.ik.model import make_goals, make_joints
from livetrack.ik.sequence import adjust_pose

_LONGEST_GAP_S = 0.5
# Stiffnesses and weights are as `ik.model` has them.
_FIXED = 1e10
_LIMB_STIFFNESS = 30.0
_END_STIFFNESS = 1.0
_HIPS_WEIGHT = 60.0
_FOOT_WEIGHT = 2000.0
_HAND_WEIGHT = 300.0
_TURN_WEIGHT = 200.0
_LEAST_BEND_RAD = 0.03  # a dead straight limb cannot tell which way to bend
_LEAD = np.dtype([("first", "i8"), ("second", "i8"), ("share", "f8")])
_LEFT_HIP = LEFT_LEG.upper
_RIGHT_HIP = RIGHT_LEG.upper
_X = 0
_Y = 1


class _Rig(NamedTuple):
    """All that compiled code knows of one performer and one puppet."""

    leads: Records
    joints: Records
    goals: Records  # the root's, the feet's, and then any hands'
    feet: Records
    hands: Ints  # see `_touching`; empty if the hands go free
    hips_offset: Floats  # from the puppet's root to the point between its hip joints
    size: float


@compiled
def _pose(leads: Records, joints: Records, performer: Floats, hips_offset: Floats, size: float) -> None:
    for index in range(len(joints)):
        lead = leads[index]
        joint = joints[index]
        first = quaternion(performer[lead.first, 3:])
        rotation = rotation_between(first, quaternion(performer[lead.second, 3:]), lead.share)
        store(joint.rotation, rotation)
        if index:
            rotation = multiply(inverse(quaternion(joints[joint.parent].rotation)), rotation)
        store(joint.local_rotation, normalized(rotation))
    between_hips = scale(add(vector(performer[_LEFT_HIP]), vector(performer[_RIGHT_HIP])), 0.5 * size)
    store(joints[0].translation, subtract(between_hips, rotate(quaternion(joints[0].rotation), vector(hips_offset))))
    place_joints(joints)


@compiled
def _retarget(rig: _Rig, performer: Floats, elapsed_s: float, poses: Floats) -> None:
    """Fill in the puppet's local poses, from the performer's world poses. An infinite `elapsed_s` starts afresh."""
    leads, joints, goals, feet, hands, hips_offset, size = rig
    _pose(leads, joints, performer, hips_offset, size)
    for index in range(len(goals)):
        store(goals[index].rotation, quaternion(joints[goals[index].joint].rotation))
    for side in range(2):
        store(goals[1 + side].position, foot_goal(feet[side], performer, joints, size, elapsed_s))
    joints[0].translation[1] += hips_lift_m(feet)
    place_joints(joints)
    store(goals[0].position, vector(joints[0].position))
    for side in range(len(hands)):
        store(goals[3 + side].position, hand_goal(hands[side], performer, joints, size))
    adjust_pose(joints, goals)
    for index in range(len(joints)):
        store(poses[index], (*vector(joints[index].translation), *quaternion(joints[index].local_rotation)))


def _ik_joints(puppet: Puppet, limbs: Sequence[Limb]) -> Records:
    """Return joints that are all fixed, but for these limbs', whose knees and elbows are hinges that bend one way."""
    joints = make_joints(puppet.skeleton)
    joints["stiffness"] = _FIXED
    for limb in limbs:
        upper, lower, end = (joints[puppet.joints[BONES[bone]]] for bone in (limb.upper, limb.lower, limb.end))
        hinge_axis, bone_axis = (_X, _Y) if limb in LEGS else (_Y, _X)
        upper["stiffness"] = _LIMB_STIFFNESS
        lower["stiffness"][hinge_axis] = _END_STIFFNESS
        lower["twist_axis"][bone_axis] = 1.0
        end["stiffness"] = _END_STIFFNESS
        if limb is LEFT_ARM:  # the only one that bends the negative way
            lower["upper"][hinge_axis] = -_LEAST_BEND_RAD
        else:
            lower["lower"][hinge_axis] = _LEAST_BEND_RAD
    return joints


def _goals(puppet: Puppet, limbs: Sequence[Limb], size: float) -> Records:
    """Return the root's goal, then one for the end of each limb."""
    goals = make_goals(1 + len(limbs))
    goals["joint"] = [0, *(puppet.joints[BONES[limb.end]] for limb in limbs)]
    weights = np.array([_HIPS_WEIGHT, *(_FOOT_WEIGHT if limb in LEGS else _HAND_WEIGHT for limb in limbs)])
    goals["position_weight"] = weights[:, None] / size
    goals["rotation_weight"] = _TURN_WEIGHT
    goals["rotation_weight"][0] = math.sqrt(_FIXED)
    return goals


def _feet(body: Skeleton, puppet: Puppet, size: float) -> Records:
    feet: Records = np.zeros(len(LEGS), FOOT)
    performer_rest = body.rest_positions
    puppet_rest = puppet.skeleton.rest_positions
    for foot, leg in zip(feet, LEGS, strict=True):
        ankle = puppet.joints[BONES[leg.end]]
        toes = puppet.joints.get(BONES[leg.toes])
        foot["bone"] = leg.end
        foot["toe_bone"] = leg.toes
        foot["joint"] = ankle
        foot["toe_offset"] = size * body.offsets[leg.toes] if toes is None else puppet_rest[toes] - puppet_rest[ankle]
        foot["heel"]["own_rest_height"] = performer_rest[leg.end, 1]
        foot["toe"]["own_rest_height"] = performer_rest[leg.toes, 1]
        foot["heel"]["rest_height"] = puppet_rest[ankle, 1]
        foot["toe"]["rest_height"] = puppet_rest[ankle, 1] + foot["toe_offset"][1]
    return feet


def _touching(puppet: Puppet) -> Ints:
    """Return, for each hand, pairs of a bone and its joint: the hand's, the other's, then the parts it may touch."""
    parts = [bone for bone in ("Head", "Hips", "LeftLowerLeg", "RightLowerLeg") if bone in puppet.joints]
    orders = ("LeftHand", "RightHand", *parts), ("RightHand", "LeftHand", *parts)
    return np.array([[(BONE_INDEX[bone], puppet.joints[bone]) for bone in order] for order in orders], np.int64)


class Retargeter:
    def __init__(self, body: Skeleton, puppet: Puppet, hands: bool = False) -> None:
        """With `hands`, they keep touching each other, the head, the hips, the knees and the floor."""
        self.puppet = puppet
        self._rest_positions = body.rest_positions
        hip_joints = [leg.upper for leg in LEGS]
        between_hips = puppet.skeleton.rest_positions[[puppet.joints[BONES[hip]] for hip in hip_joints]].mean(axis=0)
        self.size = float(between_hips[1] / self._rest_positions[hip_joints, 1].mean())  # against the performer
        limbs: Sequence[Limb] = (*LEGS, *ARMS) if hands else LEGS
        self._rig = _Rig(
            leads=np.array(puppet.leads, _LEAD),
            joints=_ik_joints(puppet, limbs),
            goals=_goals(puppet, limbs, self.size),
            feet=_feet(body, puppet, self.size),
            hands=_touching(puppet) if hands else np.zeros((0, 0, 2), np.int64),
            hips_offset=between_hips - puppet.skeleton.offsets[0],
            size=self.size,
        )
        self._time = -math.inf

    def restart(self) -> None:
        """Forget the last pose, for when the performer has been moved, which no foot should resist."""
        self._time = -math.inf

    def step(self, time: float, world_poses: Floats) -> Floats:
        """Return the puppet's parent-local poses, for the performer's world poses (22, 7) at this time."""
        elapsed_s = time - self._time
        self._time = time
        if not 0.0 <= elapsed_s < _LONGEST_GAP_S:
            elapsed_s = math.inf
        poses = np.empty((len(self.puppet.leads), 7))
        _retarget(self._rig, np.ascontiguousarray(world_poses, float), elapsed_s, poses)
        return poses

    def warm_up(self) -> None:
        """Load or compile what a step runs, so that no live frame has to wait for it."""
        self.step(0.0, np.hstack([self._rest_positions, np.tile(IDENTITY, (len(self._rest_positions), 1))]))
        self.restart()
