"""A rig that is understood, and its motion on the humanoid."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from livetrack.arrays import Floats
from livetrack.body import guessing
from livetrack.body.humanoid import BONES, PARENTS, SIDES, average_rest_positions, both_sides, humanoid
from livetrack.body.kinematics import local_rotations_of
from livetrack.body.limbs import END_OF_BONE, HEAD, HIPS, LEFT_LEG, NECK
from livetrack.body.motion import Motion
from livetrack.body.rigs.hinges import HINGED_LIMBS, is_tpose, twists_into_hinge_plane
from livetrack.body.rigs.matching import match_bones, missing_bones
from livetrack.body.rigs.tpose import Axes, find_axes, swung
from livetrack.body.rigs.tree import Tree, without_tips
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError, unknown_name
from livetrack.geometry.axes import y_up_points, y_up_rotation
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import from_rotation_vector, inverse, multiply, rotate, unit_length

_AVERAGE = humanoid(average_rest_positions(1.0))
_OWN_UNIT_M = 0.01
_SHORTEST_AIMED_M = 0.03
_FARTHEST_HIPS = 0.2  # statures from the hip joints; a root that is farther lies on the floor
_COLLAR_SHARE = 0.85  # of the way from a shoulder to the midline, where a collar bone starts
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
        """Return the rig's motion, whose End Sites are joints, on the humanoid. It is turned Y up, and not moved."""
        positions, rotations = replace(motion, translations=motion.translations * self.metres_per_unit).world_poses()
        upright = y_up_rotation(self.up_axis)
        at = {bone: rotate(upright, positions[:, joint]) for bone, joint in self.joints.items()}
        world = {
            bone: multiply(multiply(upright, unit_length(rotations[:, joint])), self.axes[bone])
            for bone, joint in self.joints.items()
        }
        if not self.is_own:
            self._follow_skipped_joints(at, world)
            _square_loose_hinges(world)
        for bone, parent in zip(BONES, PARENTS, strict=True):
            world.setdefault(bone, world[BONES[max(parent, HIPS)]])
        local = local_rotations_of(PARENTS, np.stack([world[bone] for bone in BONES], axis=1))
        return Motion.rigid(self.body, at["Hips"] + rotate(world["Hips"], self.hips_offset), local, motion.frame_time_s)

    def _follow_skipped_joints(self, at: Mapping[str, Floats], world: Axes) -> None:
        """Point each bone that stands for several joints at where they put the next one."""
        for parent, child in END_OF_BONE.items():
            bone = BONES[parent]
            offset = self.body.offsets[child]
            is_chain = PARENTS.count(parent) == 1 and {bone, BONES[child]} <= at.keys()
            if is_chain and np.linalg.norm(offset) > _SHORTEST_AIMED_M:
                world[bone] = swung(world[bone], offset, at[BONES[child]] - at[bone])


def _square_loose_hinges(world: Axes) -> None:
    """Give a person's twist to the bone above an elbow or a knee that is a ball joint, where the rig's is arbitrary."""
    for limb in HINGED_LIMBS:
        pointing = rotate(multiply(inverse(world[limb.upper]), world[limb.lower]), limb.along)
        aside = pointing @ np.cross(limb.along, limb.bending)
        if np.sqrt(np.mean(aside**2)) > _LOOSEST_HINGE:
            twists = twists_into_hinge_plane(pointing, limb.along, limb.bending)
            world[limb.upper] = multiply(world[limb.upper], from_rotation_vector(twists))


def _rest_positions(tree: Tree, joints: Mapping[str, int], axes: Axes) -> Floats:
    """Return where the bones are in the T-pose, with the hips' joint at 0, and NaN for bones that the rig lacks."""
    rest = np.full((len(BONES), 3), np.nan)
    rest[HIPS] = 0.0
    for index, bone in enumerate(BONES):
        if index == HIPS or bone not in joints:
            continue
        parent = PARENTS[index]
        while parent != HIPS and BONES[parent] not in joints:
            parent = PARENTS[parent]
        joint = joints[BONES[parent]]
        parent_from_world = inverse(multiply(unit_length(tree.rotations[:, joint]), axes[BONES[parent]]))
        offsets = rotate(parent_from_world, tree.positions[:, joints[bone]] - tree.positions[:, joint])
        rest[index] = rest[parent] + np.median(offsets, axis=0)
    return rest


def _leg_length(rest: Floats) -> float:
    joints = rest[[LEFT_LEG.upper, LEFT_LEG.lower, LEFT_LEG.end]]
    return float(np.linalg.norm(np.diff(joints, axis=0), axis=1).sum())


def _fill_in(rest: Floats, stature_m: float) -> None:
    """Put the bones that the rig lacks where an average body has them. They will move with their parents."""
    usual = stature_m * _AVERAGE.rest_positions
    hip_joints = both_sides("UpperLeg")
    shoulders = both_sides("UpperArm")
    if np.linalg.norm(rest[hip_joints].mean(axis=0)) > _FARTHEST_HIPS * stature_m:
        rest[HIPS] = rest[hip_joints].mean(axis=0) + usual[HIPS] - usual[hip_joints].mean(axis=0)
    if np.isnan(rest[NECK, 0]):
        rest[NECK] = rest[shoulders].mean(axis=0) + usual[NECK] - usual[shoulders].mean(axis=0)
        rest[NECK, 1] = np.fmin(rest[NECK, 1], rest[HEAD, 1])
    for bone in np.flatnonzero(np.isnan(rest[:, 0])).tolist():
        parent = PARENTS[bone]
        if BONES[bone] in ("Spine", "Chest", "UpperChest"):
            share = (usual[bone, 1] - usual[parent, 1]) / (usual[NECK, 1] - usual[parent, 1])
            rest[bone] = rest[parent] + share * (rest[NECK] - rest[parent])
        elif BONES[bone].endswith("Shoulder"):
            shoulder = rest[END_OF_BONE[bone]]
            rest[bone] = shoulder + _COLLAR_SHARE * (rest[shoulders].mean(axis=0) - shoulder)
        else:
            rest[bone] = rest[parent] + usual[bone] - usual[parent]


def _is_own(motion: Motion) -> bool:
    """Return whether a skeleton has the 22 bones by name, in a T-pose that faces +Z, in centimetres."""
    skeleton = motion.skeleton
    if not set(BONES) <= set(skeleton.names):
        return False
    order = [skeleton.names.index(bone) for bone in BONES]
    rest = skeleton.rest_positions[order] * _OWN_UNIT_M
    at = dict(zip(BONES, rest, strict=True))
    return (
        [skeleton.parents[joint] for joint in order] == [-1, *(order[parent] for parent in PARENTS[1:])]
        and is_tpose(at)
        and 0.3 < np.ptp(rest[:, 1]) < 5.0
    )


def _check_limbs(tree: Tree, joints: Mapping[str, int]) -> None:
    if missing := missing_bones(joints):
        raise LivetrackError(f"It is not a whole humanoid: nothing was found for {', '.join(missing)}.")
    for upper, lower, end, *_ in HINGED_LIMBS:
        lengths = [tree.distance_m(joints[a], joints[b]) for a, b in ((upper, lower), (lower, end))]
        if min(lengths) <= 0.25 * max(lengths):
            named = ", ".join(f"{tree.names[joints[bone]]} as {bone}" for bone in (upper, lower, end))
            raise LivetrackError(f"These do not make a human limb: {named}.")
    for side in SIDES:
        for a, b in ((f"{side}UpperLeg", "LeftUpperArm"), ("LeftUpperArm", "RightUpperArm")):
            if not tree.distance_m(joints[a], joints[b]):
                raise LivetrackError(f"It has no trunk: {a} and {b} are in one place.")


def find_rig(motion: Motion, hints: Hints) -> Rig:
    """Work out the rig of a motion, which has at least one frame and its End Sites as joints."""
    names = motion.skeleton.names
    is_own = _is_own(motion) and not hints.joints
    for name in hints.joints.values():
        if name and name not in names:
            raise unknown_name("joint", name, names)
    metres_per_unit = hints.metres_per_unit or (
        _OWN_UNIT_M if is_own else guessing.metres_per_unit(without_tips(motion))
    )
    tree = Tree(motion, metres_per_unit)
    up_axis = hints.up_axis or ("y" if is_own else guessing.up_axis(names, tree.positions))
    if is_own:
        joints = {bone: names.index(bone) for bone in BONES}
        notes = list[str]()
        axes: Axes = dict.fromkeys(BONES, np.array(IDENTITY))
        rests_as_a_body = True
    else:
        joints, notes = match_bones(tree, {b: names.index(name) if name else None for b, name in hints.joints.items()})
        _check_limbs(tree, joints)
        axes, rests_as_a_body = find_axes(tree, joints, y_up_points(np.eye(3), up_axis)[:, 1])
    rest = _rest_positions(tree, joints, axes)
    stature_m = _leg_length(rest) / _leg_length(_AVERAGE.rest_positions)
    if not 0.3 < stature_m < 5.0:
        raise LivetrackError(f"It is {stature_m:.3g} m tall if a unit is {metres_per_unit:g} m.")
    _fill_in(rest, stature_m)
    hips_offset = rest[HIPS].copy()
    floor_y = rest[both_sides("Toes"), 1].min() - stature_m * _AVERAGE.rest_positions[LEFT_LEG.toes, 1]
    rest -= (rest[HIPS, 0], floor_y, rest[HIPS, 2])
    return Rig(
        metres_per_unit=metres_per_unit,
        up_axis=up_axis,
        joints=joints,
        axes=axes,
        rests_as_a_body=rests_as_a_body,
        body=humanoid(rest),
        hips_offset=hips_offset,
        is_own=is_own,
        notes=notes,
    )
