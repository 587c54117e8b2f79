"""A rig that is understood, and its motion on the humanoid."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body import guessing
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS, SIDES, average_rest_positions, both_sides, humanoid
from livetrack.body.kinematics import local_rotations_of
from livetrack.body.motion import Motion
from livetrack.body.rigs.matching import match_bones, missing_bones
from livetrack.body.rigs.tpose import Axes, find_axes, hinged_limbs, shortest_turns, unit
from livetrack.body.rigs.tree import Tree, without_tips
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError, unknown_name
from livetrack.geometry.axes import y_up_points, y_up_rotation

_AVERAGE = humanoid(average_rest_positions(1.0))
_OWN_UNIT_M = 0.01
_SHORTEST_AIMED_M = 0.03
_FARTHEST_HIPS = 0.2  # statures from the hip joints; a root that is farther lies on the floor
_LOOSEST_HINGE = 0.2  # the RMS sine of a limb's bend out of its plane


@dataclass(frozen=True)
class Hints:
    """What a mapping file says about a rig. The rest is guessed."""

    metres_per_unit: float | None = None
    up_axis: str | None = None
    joints: Mapping[str, str] = field(default_factory=dict)  # by bone; empty for a bone that the rig lacks


@dataclass(frozen=True, eq=False)
class Rig:
    metres_per_unit: float
    up_axis: str
    joints: Mapping[str, int]  # of the bones that it has
    axes: Axes
    rests_as_a_body: bool  # if not, its T-pose comes from its motion
    body: Skeleton  # standing on y = 0
    hips_offset: Floats  # from the hips' joint, in their frame
    is_own: bool  # it is the humanoid already
    notes: list[str]

    def convert(self, motion: Motion) -> Motion:
        """`motion` has its End Sites as joints. It is turned Y up, and not moved."""
        positions, rotations = replace(motion, translations=motion.translations * self.metres_per_unit).world_poses()
        upright = Rotation.from_quat(y_up_rotation(self.up_axis))
        at = {bone: upright.apply(positions[:, joint]) for bone, joint in self.joints.items()}
        world = {
            b: upright * Rotation.from_quat(rotations[:, joint]) * self.axes[b] for b, joint in self.joints.items()
        }
        if not self.is_own:
            self._follow_skipped_joints(at, world)
            _square_loose_hinges(world)
        for bone, parent in zip(BONES, PARENTS, strict=True):
            world.setdefault(bone, world[BONES[max(parent, 0)]])
        local = local_rotations_of(PARENTS, np.stack([world[bone].as_quat() for bone in BONES], axis=1))
        return Motion.rigid(self.body, at["Hips"] + world["Hips"].apply(self.hips_offset), local, motion.frame_time_s)

    def _follow_skipped_joints(self, at: Mapping[str, Floats], world: Axes) -> None:
        """A bone that stands for several joints points at where they put the next one."""
        for child, parent in enumerate(PARENTS):
            bone, offset = BONES[parent], self.body.offsets[child].copy()
            is_chain = PARENTS.count(parent) == 1 and parent > 0 and {bone, BONES[child]} <= at.keys()
            if is_chain and np.linalg.norm(offset) > _SHORTEST_AIMED_M:
                world[bone] = shortest_turns(world[bone].apply(offset), at[BONES[child]] - at[bone]) * world[bone]


def _square_loose_hinges(world: Axes) -> None:
    """Where an elbow or a knee is a ball joint, the twist of the bone above it is arbitrary. Give it a person's."""
    for (upper, lower, _), along, bending in hinged_limbs():
        pointing = (world[upper].inv() * world[lower]).apply(along)
        aside = pointing @ np.cross(along, bending)
        if np.sqrt(np.mean(aside**2)) > _LOOSEST_HINGE:
            twist = np.arctan2(aside, abs(pointing @ bending) + 0.05)  # a straight limb keeps its twist
            world[upper] *= Rotation.from_rotvec(np.outer(twist, along))


def _rest_positions(tree: Tree, joints: Mapping[str, int], axes: Axes) -> Floats:
    """With the hips' joint at 0, and NaN for bones that the rig lacks."""
    rest = np.full((len(BONES), 3), np.nan)
    rest[0] = 0.0
    for index, bone in enumerate(BONES):
        parent = PARENTS[index]
        while parent > 0 and BONES[parent] not in joints:
            parent = PARENTS[parent]
        if index and bone in joints:
            joint = joints[BONES[parent]]
            seen = (Rotation.from_quat(tree.rotations[:, joint]) * axes[BONES[parent]]).inv()
            offsets = seen.apply(tree.positions[:, joints[bone]] - tree.positions[:, joint])
            rest[index] = rest[parent] + np.median(offsets, axis=0)
    return rest


def _leg_length(rest: Floats) -> float:
    return float(np.linalg.norm(np.diff(rest[both_sides("UpperLeg", "LowerLeg", "Foot")[::2]], axis=0), axis=1).sum())


def _fill_in(rest: Floats, stature_m: float) -> None:
    """Bones that the rig lacks go where an average body has them, and move with their parents."""
    usual, neck = stature_m * _AVERAGE.rest_positions, BONE_INDEX["Neck"]
    hip_joints, shoulders = both_sides("UpperLeg"), both_sides("UpperArm")
    if np.linalg.norm(rest[hip_joints].mean(axis=0)) > _FARTHEST_HIPS * stature_m:
        rest[0] = rest[hip_joints].mean(axis=0) + usual[0] - usual[hip_joints].mean(axis=0)
    if np.isnan(rest[neck, 0]):
        rest[neck] = rest[shoulders].mean(axis=0) + usual[neck] - usual[shoulders].mean(axis=0)
        rest[neck, 1] = np.fmin(rest[neck, 1], rest[neck + 1, 1])
    for bone in np.flatnonzero(np.isnan(rest[:, 0])):
        parent = PARENTS[bone]
        if bone < neck:
            share = (usual[bone, 1] - usual[parent, 1]) / (usual[neck, 1] - usual[parent, 1])
            rest[bone] = rest[parent] + share * (rest[neck] - rest[parent])
        elif BONES[bone].endswith("Shoulder"):
            rest[bone] = rest[bone + 1] + 0.85 * (rest[shoulders].mean(axis=0) - rest[bone + 1])
        else:
            rest[bone] = rest[parent] + usual[bone] - usual[parent]


def _is_own(motion: Motion) -> bool:
    """The 22 bones by name, in a T-pose that faces +Z, in centimetres."""
    names, parents = motion.skeleton.names, motion.skeleton.parents
    if not set(BONES) <= set(names):
        return False
    order = [names.index(bone) for bone in BONES]
    rest = motion.skeleton.rest_positions[order] * _OWN_UNIT_M
    limbs = [(rest[BONE_INDEX[end]] - rest[BONE_INDEX[upper]], along) for (upper, _, end), along, _ in hinged_limbs()]
    return (
        [parents[joint] for joint in order] == [-1, *(order[parent] for parent in PARENTS[1:])]
        and all(unit(limb) @ along > 0.95 for limb, along in limbs)
        and 0.3 < np.ptp(rest[:, 1]) < 5.0
    )


def _check_limbs(tree: Tree, joints: Mapping[str, int]) -> None:
    if missing := missing_bones(joints):
        raise LivetrackError(f"It is not a whole humanoid: nothing was found for {', '.join(missing)}.")
    for (upper, lower, end), _, _ in hinged_limbs():
        lengths = [tree.distance_m(joints[a], joints[b]) for a, b in ((upper, lower), (lower, end))]
        if min(lengths) <= 0.25 * max(lengths):
            named = ", ".join(f"{tree.names[joints[bone]]} as {bone}" for bone in (upper, lower, end))
            raise LivetrackError(f"These do not make a human limb: {named}.")
    for side in SIDES:
        for a, b in ((f"{side}UpperLeg", "LeftUpperArm"), ("LeftUpperArm", "RightUpperArm")):
            if not tree.distance_m(joints[a], joints[b]):
                raise LivetrackError(f"It has no trunk: {a} and {b} are in one place.")


def find_rig(motion: Motion, hints: Hints) -> Rig:
    """`motion` has at least one frame, and its End Sites as joints."""
    names, is_own = motion.skeleton.names, _is_own(motion) and not hints.joints
    for name in hints.joints.values():
        if name and name not in names:
            raise unknown_name("joint", name, names)
    metres_per_unit = hints.metres_per_unit or (
        _OWN_UNIT_M if is_own else guessing.metres_per_unit(without_tips(motion))
    )
    tree = Tree(motion, metres_per_unit)
    up_axis = hints.up_axis or ("y" if is_own else guessing.up_axis(names, tree.positions))
    if is_own:
        joints, notes = {bone: names.index(bone) for bone in BONES}, list[str]()
        axes, rests_as_a_body = dict.fromkeys(BONES, Rotation.identity()), True
    else:
        joints, notes = match_bones(tree, {b: names.index(name) if name else None for b, name in hints.joints.items()})
        _check_limbs(tree, joints)
        axes, rests_as_a_body = find_axes(tree, joints, y_up_points(np.eye(3), up_axis)[:, 1])
    rest = _rest_positions(tree, joints, axes)
    stature_m = _leg_length(rest) / _leg_length(_AVERAGE.rest_positions)
    if not 0.3 < stature_m < 5.0:
        raise LivetrackError(f"It is {stature_m:.3g} m tall if a unit is {metres_per_unit:g} m.")
    _fill_in(rest, stature_m)
    toes, hips_offset = both_sides("Toes"), rest[0].copy()
    rest -= (rest[0, 0], rest[toes, 1].min() - stature_m * _AVERAGE.rest_positions[toes[0], 1], rest[0, 2])
    return Rig(metres_per_unit, up_axis, joints, axes, rests_as_a_body, humanoid(rest), hips_offset, is_own, notes)
