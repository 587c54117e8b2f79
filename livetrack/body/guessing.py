"""What a BVH does not say about itself: its feet, its unit and which way is up."""

import re

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.geometry.axes import UP_AXES, y_up_points

_FOOT = re.compile(r"foot|ankle|toe|heel|ball", re.IGNORECASE)
_NOT_A_CONTACT = re.compile(r"end|nub|tip|site|twist|share|ik|eye|(toe|index|mid|ring|pinky)\D*[1-9]", re.IGNORECASE)
_FOOT_TO_HAND_M = 2.25  # along an adult's bones
_UNITS_M = (1.0, 0.1, 0.0254 / 0.45, 0.0254, 0.01, 0.001)  # the third is that of the CMU database


def foot_joints(names: tuple[str, ...]) -> list[str]:
    """The ankles, which stand for the heels, and the toes."""
    return [name for name in names if _FOOT.search(own := name.split(":")[-1]) and not _NOT_A_CONTACT.search(own)]


def metres_per_unit(motion: Motion) -> float:
    """A usual unit if that makes the skeleton about the size of a person; otherwise whatever does."""
    lengths = np.linalg.norm(motion.translations[0], axis=1)
    parents = motion.skeleton.parents
    depths = np.zeros(len(lengths))
    longest = 0.0
    for joint in range(len(lengths) - 1, 0, -1):
        longest = max(longest, depths[parents[joint]] + depths[joint] + lengths[joint])
        depths[parents[joint]] = max(depths[parents[joint]], depths[joint] + lengths[joint])
    estimate = _FOOT_TO_HAND_M / longest if longest else 1.0
    nearest = min(_UNITS_M, key=lambda unit: abs(np.log(unit / estimate)))
    return nearest if 0.7 < nearest / estimate < 1.35 else float(estimate)


def up_axis(names: tuple[str, ...], positions: Floats) -> str:
    """The axis, such as "y" or "-z", across which the floor lies. `positions` are in metres."""
    lowest = {axis: y_up_points(positions, axis)[..., 1].min(axis=1) for axis in UP_AXES}
    feet = [names.index(name) for name in foot_joints(names)] or list(range(len(names)))
    above = positions.mean(axis=(0, 1)) - positions[:, feet].mean(axis=(0, 1))
    # The body is above its feet, unless it lies or crawls. Whatever it does, it rests on a floor that is usually at 0.
    scores = {
        axis: y_up_points(above, axis)[1]
        + 0.9 * (np.mean(abs(lowest[axis]) < 0.15) > 0.6)
        + 0.25 * (axis == "y")
        + 0.1 * (axis == "z")
        for axis in UP_AXES
    }
    return max(scores, key=scores.__getitem__)


def floor_under(motion: Motion) -> float:
    """The height to draw the floor at: 0, unless the motion clearly stands on another. Metres, with Y up."""
    lowest = float(np.percentile(motion.sampled().world_poses()[0][..., 1].min(axis=1), 10))
    return 0.0 if -0.05 < lowest < 0.12 or len(motion.skeleton.names) < 3 else lowest
