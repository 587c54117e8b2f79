"""From the performer's pose to a puppet's, frame by frame: rotations first, then IK on the limbs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livetrack.animation.props.live import FOLLOWED_PROP, place_things
from livetrack.animation.props.palms import avatar_palm_offsets, palm_offsets
from livetrack.animation.retargeting.avatar import Avatar
from livetrack.animation.retargeting.contacts import FOOT, foot_goal, hand_goal, hips_lift_m
from livetrack.animation.retargeting.flesh import slim_flesh
from livetrack.animation.retargeting.hands_out import keep_hand_out, make_hands, make_round_parts
from livetrack.animation.retargeting.legs_apart import keep_legs_apart, make_legs
from livetrack.animation.retargeting.limb_moves import LIMB, spread_limb
from livetrack.animation.retargeting.puppet import Puppet
from livetrack.arrays import Floats, Ints, Records
from livetrack.body.humanoid import BONE_INDEX, BONES
from livetrack.body.kinematics import place_joints
from livetrack.body.limbs import ARMS, HIPS, LEFT_ARM, LEFT_LEG, LEGS, RIGHT_LEG, Limb
from livetrack.body.skeleton import Skeleton
from livetrack.compiling import compiled
from livetrack.geometry.interpolation import rotation_between
from livetrack.geometry.quaternions import IDENTITY, Quaternion, inverse, multiply, normalized, quaternion, rotate
from livetrack.geometry.vectors import Vector, add, scale, store, subtract, vector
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
_LEAST_ELBOW_RAD = 0.2  # to which a push straightens an arm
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


class _Limbs(NamedTuple):
    """What spaces a puppet's limbs, and keeps them out of each other and of its body. The left one is first."""

    legs: Records
    arms: Records
    legs_apart: Records
    hands_out: Records
    round_parts: Records
    palm_offsets: Floats  # (2, 2, 3), the performer's and then the puppet's
    palms: Floats  # (2, 2, 7): their world poses, after a step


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
def _spread(legs: Records, arms: Records, joints: Records, performer: Floats) -> None:
    if legs[0].spread_rad or arms[0].spread_rad:
        for side in range(2):
            spread_limb(legs[side], joints, quaternion(performer[legs[side].base, 3:]), True)
            spread_limb(arms[side], joints, quaternion(performer[arms[side].base, 3:]), False)
        place_joints(joints)


@compiled
def _place_palm(palm: Floats, wrist: Vector, rotation: Quaternion, offset: Floats) -> None:
    store(palm, (*add(wrist, rotate(rotation, vector(offset))), *rotation))


@compiled
def _avoid(limbs: _Limbs, feet: Records, joints: Records, performer: Floats, size: float, elapsed_s: float) -> None:
    """Move the limbs out of what they collide with, and fill in where the palms then are."""
    legs, arms, legs_apart, hands_out, round_parts, offsets, palms = limbs
    keep_legs_apart(legs_apart, legs, feet, joints, performer, size, elapsed_s)
    for side in range(2):
        keep_hand_out(hands_out[side], arms[side], round_parts, joints, performer, size, elapsed_s)
    place_joints(joints)
    for side in range(2):
        own = performer[arms[side].bones[2]]
        hand = joints[arms[side].joints[2]]
        _place_palm(palms[0, side], vector(own), quaternion(own[3:]), offsets[0, side])
        _place_palm(palms[1, side], vector(hand.position), quaternion(hand.rotation), offsets[1, side])


@compiled
def _retarget(rig: _Rig, limbs: _Limbs, performer: Floats, elapsed_s: float, poses: Floats) -> None:
    """Fill in the puppet's local poses, from the performer's world poses. An infinite `elapsed_s` starts afresh."""
    leads, joints, goals, feet, hands, hips_offset, size = rig
    _pose(leads, joints, performer, hips_offset, size)
    _spread(limbs.legs, limbs.arms, joints, performer)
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
    _avoid(limbs, feet, joints, performer, size, elapsed_s)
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


def _limb_records(puppet: Puppet, limbs: Sequence[Limb], spread_deg: float) -> Records:
    records: Records = np.zeros(len(limbs), LIMB)
    for record, limb in zip(records, limbs, strict=True):
        is_leg = limb in LEGS
        record["bones"] = (limb.upper, limb.lower, limb.end)
        record["joints"] = [puppet.joints[BONES[bone]] for bone in record["bones"]]
        record["hinge"] = (1.0, 0.0, 0.0) if is_leg else (0.0, -limb.sign, 0.0)
        record["least_bend_rad"] = _LEAST_BEND_RAD if is_leg else _LEAST_ELBOW_RAD
        record["base"] = HIPS if is_leg else BONE_INDEX["UpperChest"]
        record["spread_rad"] = limb.sign * math.radians(spread_deg)
    return records


def _limbs(body: Skeleton, puppet: Puppet, size: float) -> _Limbs:
    avatar = puppet.avatar
    flesh = avatar.flesh or slim_flesh(avatar.bone_positions)
    is_guessed = avatar.flesh is None
    legs = _limb_records(puppet, LEGS, avatar.spacing.stance_deg)
    return _Limbs(
        legs=legs,
        arms=_limb_records(puppet, ARMS, avatar.spacing.arms_deg),
        legs_apart=make_legs(flesh, is_guessed, puppet.skeleton.rest_positions[legs["joints"]], size),
        hands_out=make_hands(flesh),
        round_parts=make_round_parts(flesh, is_guessed, puppet.joints),
        palm_offsets=np.array([palm_offsets(body), avatar_palm_offsets(avatar, body, size)]),
        palms=np.zeros((2, 2, 7)),
    )


def size_against(body: Skeleton, avatar: Avatar) -> float:
    """Return how many times as high as a performer's hip joints an avatar's are."""
    hips = [leg.upper for leg in LEGS]
    heights_m = avatar.standing[0][[avatar.joints[BONES[hip]] for hip in hips], 1]
    return float(heights_m.mean() / body.rest_positions[hips, 1].mean())


class Retargeter:
    def __init__(self, body: Skeleton, puppet: Puppet, hands: bool = False) -> None:
        """With `hands`, they keep touching each other, the head, the hips, the knees and the floor."""
        self.puppet = puppet
        self._rest_positions = body.rest_positions
        hip_joints = [leg.upper for leg in LEGS]
        between_hips = puppet.skeleton.rest_positions[[puppet.joints[BONES[hip]] for hip in hip_joints]].mean(axis=0)
        self.size = size_against(body, puppet.avatar)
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
        self._limbs = _limbs(body, puppet, self.size)
        self._props: Records = np.zeros(0, FOLLOWED_PROP)
        self._time = -math.inf
        self._elapsed_s = math.inf  # in the last step

    def restart(self) -> None:
        """Forget the last pose, for when the performer has been moved, which no foot should resist."""
        self._time = -math.inf

    def step(self, time: float, world_poses: Floats) -> Floats:
        """Return the puppet's parent-local poses, for the performer's world poses (22, 7) at this time."""
        elapsed_s = time - self._time
        self._time = time
        if not 0.0 <= elapsed_s < _LONGEST_GAP_S:
            elapsed_s = math.inf
        self._elapsed_s = elapsed_s
        poses = np.empty((len(self.puppet.leads), 7))
        _retarget(self._rig, self._limbs, np.ascontiguousarray(world_poses, float), elapsed_s, poses)
        return poses

    def follow_props(self, rows: Sequence[int]) -> None:
        """Take these rows of the things for props from now on, for a stream, which cannot look ahead."""
        if list(rows) != self._props["row"].tolist():
            self._props = np.zeros(len(rows), FOLLOWED_PROP)
            self._props["row"] = rows

    def place_things(self, things: Floats) -> None:
        """Scale the last step's world poses (things, 7) in place, and put any followed props in the puppet's hands."""
        place_things(self._props, things, self._limbs.palms, self.size, self._elapsed_s)

    def warm_up(self) -> None:
        """Load or compile what a step runs, so that no live frame has to wait for it."""
        self.step(0.0, np.hstack([self._rest_positions, np.tile(IDENTITY, (len(self._rest_positions), 1))]))
        self.place_things(np.zeros((0, 7)))
        self.restart()
