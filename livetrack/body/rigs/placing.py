"""A rig's unit and up axis, from its bones alone: what else it has, and where it stands, play no part."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from livetrack.body import guessing
from livetrack.body.humanoid import SIDES
from livetrack.body.motion import Motion
from livetrack.body.rigs.tree import Tree
from livetrack.geometry.rotations import directions


def unit_of_body(motion: Motion, tree: Tree, joints: Mapping[str, int]) -> float:
    """Return the unit that the body's own bones suggest, without what carries it, or hangs on its trunk."""
    carrier = reduce(tree.fork, joints.values())
    ends = [joints[bone] for bone in joints if bone.endswith(("Hand", "Foot", "Head"))]
    body = {each for joint in joints.values() for each in tree.path(carrier, joint)}
    body |= {each for end in ends for each in tree.below(end) if not tree.is_tip(each)}
    return guessing.metres_per_unit(motion, body)


def guess_up_axis(tree: Tree, joints: Mapping[str, int], is_own: bool) -> str:
    """Return the tree's up axis. A rig that is like livetrack's own has y, unless it stands on another floor."""
    positions = tree.positions[:, list(joints.values())]
    feet = [at for at, bone in enumerate(joints) if bone.endswith(("Foot", "Toes"))]
    rest = tree.skeleton.rest_positions
    rest_up = sum(rest[joints[f"{side}UpperArm"]] - rest[joints[f"{side}Foot"]] for side in SIDES)
    axis = guessing.up_axis(positions, feet, directions(np.asarray(rest_up)))
    if is_own and guessing.has_floor(positions, "y") and positions[..., 1].mean() > guessing.LYING_HEIGHT_M:
        return "y"
    return "y" if is_own and not guessing.has_floor(positions, axis) else axis
