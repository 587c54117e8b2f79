"""Which of a rig's sides is its left, by the way that its knees bend and its feet point."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import SIDES
from livetrack.body.rigs.hinges import HINGED_LIMBS
from livetrack.body.rigs.tree import Tree
from livetrack.geometry.rotations import directions

# Sines of a bend, from which it shows the way that a body faces.
_CLEAR_KNEE = 0.15  # people stand with their knees up to 5 degrees past straight
_CLEAR_FOOT = 0.3
_ELBOW_WEIGHT = 0.25
_FAINTEST_M = 0.002


class Facing(NamedTuple):
    """Whether knees and feet say that a rig's left is on its left (1), or on its right (-1), or say nothing (0)."""

    knees: int
    feet: int


def _across(tree: Tree, bones: Mapping[str, int], part: str) -> Floats:
    """Return the direction from a right joint to the left one, in each frame."""
    return directions(tree.positions[:, bones[f"Left{part}"]] - tree.positions[:, bones[f"Right{part}"]])


def _bends(tree: Tree, left: Floats, start: int, middle: int, end: int) -> Floats:
    """Return the sine of the bend at `middle` about the axis `left`, in each frame. A knee's is positive."""
    at = tree.positions
    return np.sum(np.cross(directions(at[:, middle] - at[:, start]), directions(at[:, end] - at[:, middle])) * left, -1)


def _vote(sines: list[Floats], clear: float) -> int:
    """Return the way that some bends go, if the middle of their range is clearly to one side."""
    usual = float(np.percentile(sines, (5, 95)).mean()) if sines else 0.0
    return int(np.sign(usual)) if abs(usual) > clear else 0


def facing_of(tree: Tree, bones: Mapping[str, int]) -> Facing:
    """Return what the legs say. It holds in any posture and for any way of travelling, backwards too."""
    left = _across(tree, bones, "UpperLeg")
    knees = []
    feet = []
    for side in SIDES:
        hip, knee, ankle = (bones[side + part] for part in ("UpperLeg", "LowerLeg", "Foot"))
        knees.append(_bends(tree, left, hip, knee, ankle))
        front = bones.get(f"{side}Toes", tree.farthest_child(ankle))
        if front is not None and not tree.is_on_its_parent(front):
            feet.append(-_bends(tree, left, knee, ankle, front))
    return Facing(_vote(knees, _CLEAR_KNEE), _vote(feet, _CLEAR_FOOT))


def faint_facing(tree: Tree, bones: Mapping[str, int]) -> float:
    """Return how far, in all, knees stand out in front and elbows behind, if the rig's left is on its left."""
    at = {bone: tree.positions[:, joint] for bone, joint in bones.items()}
    ahead = directions(np.cross(_across(tree, bones, "UpperLeg"), at["LeftUpperArm"] - at["LeftUpperLeg"]))
    total = 0.0
    for limb in HINGED_LIMBS:
        standing_out = at[limb.lower] - (at[limb.upper] + at[limb.end]) / 2.0
        weight = -_ELBOW_WEIGHT if limb.is_arm else 1.0
        total += weight * float(np.median(np.sum(standing_out * ahead, axis=-1)))
    return total if abs(total) > _FAINTEST_M else 0.0


def are_arms_crossed(tree: Tree, bones: Mapping[str, int]) -> bool:
    """Return whether the left arm starts on the side of the right leg."""
    return bool(np.median(np.sum(_across(tree, bones, "UpperLeg") * _across(tree, bones, "UpperArm"), axis=-1)) < 0.0)
