"""What a BVH does not say about itself: its feet, its unit and which way is up."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.geometry.axes import UP_AXES, y_up_points

_FOOT = re.compile(r"foot|ankle|toe|heel|ball", re.IGNORECASE)
_NOT_A_CONTACT = re.compile(r"end|nub|tip|site|twist|share|ik|eye|(toe|index|mid|ring|pinky)\D*[1-9]", re.IGNORECASE)
_FOOT_TO_HAND_M = 2.25  # along an adult's bones
LYING_HEIGHT_M = 0.03  # the least by which the middle of a body is above its floor
_FEWEST_BONES = 12  # of a skeleton that may be a person's
_LONGEST_BONE = 2.5  # times a bone of the leg
_LEAST_LENGTH = 1e-9  # of a skeleton that has a size
_HABITS = {"y": 0.25, "z": 0.1}  # how much likelier these are to be up, in metres of body above the feet
_UNITS_M = (1.0, 0.1, 0.0254 / 0.45, 0.0254, 0.01, 0.001)  # the third is that of the CMU database
_FOOT_M = 0.3048  # is rarer, so it must fit better


def foot_joints(names: tuple[str, ...]) -> list[str]:
    """The ankles, which stand for the heels, and the toes."""
    return [name for name in names if _FOOT.search(own := name.split(":")[-1]) and not _NOT_A_CONTACT.search(own)]


def is_usual_unit(unit_m: float) -> bool:
    return unit_m in (*_UNITS_M, _FOOT_M)


def unit_near(estimate_m: float) -> float:
    """Return a usual unit if one is as near to an estimate as people's sizes differ, and otherwise the estimate."""
    if 0.85 < _FOOT_M / estimate_m < 1.12:
        return _FOOT_M
    nearest = min(_UNITS_M, key=lambda unit: abs(np.log(unit / estimate_m)))
    return nearest if 0.7 < nearest / estimate_m < 1.35 else float(estimate_m)


def _bone_lengths(motion: Motion) -> Floats:
    """Return each joint's distance from its parent, or 0 where that is no bone but says where the body stands."""
    translations = motion.sampled().translations
    lengths = np.linalg.norm(np.median(translations, axis=0), axis=1)
    lengths[np.linalg.norm(np.ptp(translations, axis=0), axis=1) > lengths] = 0.0
    lengths[0] = 0.0
    if np.count_nonzero(lengths) >= _FEWEST_BONES:
        leg_bone = np.sort(lengths)[-4]  # two thighs and two shins are the longest
        lengths[lengths > _LONGEST_BONE * leg_bone] = 0.0
    return lengths


def metres_per_unit(motion: Motion, among: Collection[int] | None = None) -> float:
    """Return a unit that gives the longest path along a skeleton's bones, or along those `among`, a person's length."""
    lengths = _bone_lengths(motion)
    if among is not None:
        lengths[[joint for joint in range(len(lengths)) if joint not in among]] = 0.0
    parents = motion.skeleton.parents
    depths = np.zeros(len(lengths))
    longest = 0.0
    for joint in range(len(lengths) - 1, 0, -1):
        longest = max(longest, depths[parents[joint]] + depths[joint] + lengths[joint])
        depths[parents[joint]] = max(depths[parents[joint]], depths[joint] + lengths[joint])
    return unit_near(_FOOT_TO_HAND_M / longest) if longest > _LEAST_LENGTH else 1.0


def has_floor(positions: Floats, axis: str) -> bool:
    """Return whether a body's lowest joint along an axis is mostly at 0. `positions` are in metres."""
    lowest = y_up_points(positions, axis)[..., 1].min(axis=1)
    return bool(np.mean(abs(lowest) < 0.15) > 0.6)


def up_axis(positions: Floats, feet: Sequence[int], rest_up: Floats | None = None) -> str:
    """Return the axis, such as "y" or "-z", across which the floor lies.

    `positions` (frames, joints, 3) are in metres. `rest_up` is the direction from the feet to the head at rest.
    """
    middle = positions.mean(axis=(0, 1))
    above = middle - positions[:, list(feet)].mean(axis=(0, 1)) if feet else np.zeros(3)

    def score(axis: str) -> float:
        """The body is above its feet, unless it lies or crawls. Whatever it does, its floor is usually at 0."""
        total = y_up_points(above, axis)[1] + _HABITS.get(axis, 0.0)
        if has_floor(positions, axis):
            is_on_it = y_up_points(middle, axis)[1] > LYING_HEIGHT_M  # and does not merely stand astride of that plane
            total += 0.9 if is_on_it else 0.55
        if rest_up is not None:
            total += 0.3 * y_up_points(rest_up, axis)[1]
        return float(total)

    return max(UP_AXES, key=score)


def floor_under(motion: Motion) -> float:
    """The height to draw the floor at: 0, unless the motion clearly stands on another. Metres, with Y up."""
    lowest = float(np.percentile(motion.sampled().world_poses()[0][..., 1].min(axis=1), 10))
    return 0.0 if -0.05 < lowest < 0.12 or len(motion.skeleton.names) < 3 else lowest
