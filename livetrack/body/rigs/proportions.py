"""The humanoid that has a rig's proportions."""

from collections.abc import Mapping

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, PARENTS, average_rest_positions, both_sides, humanoid
from livetrack.body.limbs import END_OF_BONE, HEAD, HIPS, LEFT_LEG, NECK
from livetrack.body.rigs.tpose import Axes
from livetrack.body.rigs.tree import Tree
from livetrack.geometry.rotations import inverse, multiply, rotate, unit_length

_AVERAGE = humanoid(average_rest_positions(1.0))
_FARTHEST_HIPS = 0.2  # statures from the hip joints; a root that is farther lies on the floor
_COLLAR_SHARE = 0.85  # of the way from a shoulder to the midline, where a collar bone starts


def _rest_positions(tree: Tree, joints: Mapping[str, int], turning: Mapping[str, int], axes: Axes) -> Floats:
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
        parent_from_world = inverse(
            multiply(unit_length(tree.rotations[:, turning[BONES[parent]]]), axes[BONES[parent]])
        )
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


def body_at_rest(
    tree: Tree, joints: Mapping[str, int], turning: Mapping[str, int], axes: Axes
) -> tuple[Floats, Floats]:
    """Return where all the bones are in the T-pose, standing on y = 0, and the hips' offset from their joint.

    `turning` has the joint whose rotation is each bone's.
    """
    rest = _rest_positions(tree, joints, turning, axes)
    stature_m = _leg_length(rest) / _leg_length(_AVERAGE.rest_positions)
    _fill_in(rest, stature_m)
    floor_y = rest[both_sides("Toes"), 1].min() - stature_m * _AVERAGE.rest_positions[LEFT_LEG.toes, 1]
    return rest - (rest[HIPS, 0], floor_y, rest[HIPS, 2]), rest[HIPS].copy()
