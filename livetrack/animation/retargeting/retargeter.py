"""From the performer's pose to a puppet's, frame by frame: rotations first, then IK on the limbs."""

import math

import numpy as np

from livetrack.animation.retargeting.contacts import FOOT, foot_goal, hand_goal, hips_lift_m
from livetrack.animation.retargeting.puppet import Puppet
from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONE_INDEX, SIDES, both_sides
from livetrack.body.kinematics import place_joints
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.compiling import compiled
from livetrack.geometry.interpolation import rotation_between
from livetrack.geometry.quaternions import inverse, multiply, normalized, quaternion, rotate
from livetrack.geometry.vectors import add, scale, store, subtract, vector
from livetrack.ik.model import make_goals, make_joints
from livetrack.ik.sequence import adjust_pose

_LONGEST_GAP_S = 0.5
_FIXED, _LIMB_STIFFNESS, _END_STIFFNESS = 1e10, 30.0, 1.0
_HIPS_WEIGHT, _FOOT_WEIGHT, _HAND_WEIGHT, _TURN_WEIGHT = 60.0, 2000.0, 300.0, 200.0
_LEAST_BEND_RAD = 0.03  # a dead straight limb cannot tell which way to bend
_LEAD = np.dtype([("first", "i8"), ("second", "i8"), ("share", "f8")])
_LEFT_HIP, _RIGHT_HIP = both_sides("UpperLeg")


@compiled
def _pose(leads: Records, joints: Records, performer: Floats, hips_offset: Floats, size: float) -> None:
    for index in range(len(joints)):
        lead, joint = leads[index], joints[index]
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
def _retarget(
    leads: Records,
    joints: Records,
    goals: Records,
    feet: Records,
    hands: Records,
    hips_offset: Floats,
    size: float,
    performer: Floats,
    elapsed_s: float,
    poses: Floats,
) -> None:
    """`goals` holds the root's, the feet's and the hands'."""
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


def _ik_joints(puppet: Puppet, limbs: list[tuple[str, str, str]]) -> Records:
    joints = make_joints(puppet.skeleton)
    joints["stiffness"] = _FIXED
    for bones in limbs:
        upper, lower, end = (puppet.joints[bone] for bone in bones)
        is_leg, is_right = bones[2].endswith("Foot"), bones[2].startswith("Right")
        hinge = int(not is_leg)
        joints["stiffness"][upper], joints["stiffness"][end] = _LIMB_STIFFNESS, _END_STIFFNESS
        joints["stiffness"][lower, hinge], joints["twist_axis"][lower, 1 - hinge] = _END_STIFFNESS, 1.0
        joints["lower" if is_leg or is_right else "upper"][lower, hinge] = _LEAST_BEND_RAD * (
            2 * (is_leg or is_right) - 1
        )
    return joints


def _feet(body: Skeleton, puppet: Puppet, size: float) -> Records:
    feet: Records = np.zeros(2, FOOT)
    own, rest = body.rest_positions, puppet.skeleton.rest_positions
    for foot, side in zip(feet, SIDES, strict=True):
        bone, joint = BONE_INDEX[f"{side}Foot"], puppet.joints[f"{side}Foot"]
        toes = puppet.joints.get(f"{side}Toes")
        foot["bone"], foot["joint"] = bone, joint
        foot["toe_offset"] = size * body.offsets[bone + 1] if toes is None else rest[toes] - rest[joint]
        foot["heel"]["own_rest_height"], foot["toe"]["own_rest_height"] = own[bone, 1], own[bone + 1, 1]
        foot["heel"]["rest_height"], foot["toe"]["rest_height"] = rest[joint, 1], rest[joint, 1] + foot["toe_offset"][1]
    return feet


class Retargeter:
    def __init__(self, body: Skeleton, puppet: Puppet, hands: bool = False) -> None:
        """With `hands`, they keep touching each other, the head, the hips, the knees and the floor."""
        between_hips = puppet.skeleton.rest_positions[[puppet.joints[f"{side}UpperLeg"] for side in SIDES]].mean(axis=0)
        self.puppet, self.size = puppet, float(between_hips[1] / body.rest_positions[[_LEFT_HIP, _RIGHT_HIP], 1].mean())
        limbs = [(f"{side}UpperLeg", f"{side}LowerLeg", f"{side}Foot") for side in SIDES]
        limbs += [(f"{side}UpperArm", f"{side}LowerArm", f"{side}Hand") for side in SIDES if hands]
        goals = make_goals(1 + len(limbs))
        goals["joint"] = [0, *(puppet.joints[limb[2]] for limb in limbs)]
        weights = np.array([_HIPS_WEIGHT, _FOOT_WEIGHT, _FOOT_WEIGHT, _HAND_WEIGHT, _HAND_WEIGHT])
        goals["position_weight"] = weights[: len(goals), None] / self.size
        goals["rotation_weight"], goals["rotation_weight"][0] = _TURN_WEIGHT, math.sqrt(_FIXED)
        parts = [bone for bone in ("Head", "Hips", "LeftLowerLeg", "RightLowerLeg") if bone in puppet.joints]
        orders = [("LeftHand", "RightHand", *parts), ("RightHand", "LeftHand", *parts)][: 2 * hands]
        touching = np.array([[(BONE_INDEX[bone], puppet.joints[bone]) for bone in order] for order in orders], np.int64)
        self._memory = (
            np.array(puppet.leads, _LEAD),
            _ik_joints(puppet, limbs),
            goals,
            _feet(body, puppet, self.size),
            touching.reshape(len(orders), 2 + len(parts), 2),
            between_hips - puppet.skeleton.offsets[0],
            self.size,
        )
        self._time = -math.inf

    def restart(self) -> None:
        """For when the performer has been moved, which no foot should resist."""
        self._time = -math.inf

    def step(self, time: float, world_poses: Floats) -> Floats:
        """From the performer's (22, 7) to the puppet's parent-local poses."""
        elapsed_s, self._time = time - self._time, time
        poses = np.empty((len(self.puppet.leads), 7))
        performer = np.ascontiguousarray(world_poses, float)
        _retarget(*self._memory, performer, elapsed_s if 0.0 <= elapsed_s < _LONGEST_GAP_S else math.inf, poses)
        return poses

    def whole(self, motion: Motion) -> Motion:
        world = np.concatenate(motion.world_poses(), axis=-1)
        poses = np.array([self.step(frame * motion.frame_time_s, own) for frame, own in enumerate(world)])
        return Motion.rigid(self.puppet.skeleton, poses[:, 0, :3], poses[..., 3:], motion.frame_time_s)
