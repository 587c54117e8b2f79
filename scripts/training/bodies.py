"""Other bodies for a clip to be played on. A body is its rest positions, and each function takes many at once."""

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, OPPOSITE, PARENTS, both_sides, side_sign
from livetrack.body.limbs import HEAD, HIPS, LEFT_LEG, NECK
from livetrack.body.shape import TOE_HEIGHT_M
from scripts.training.library import AVERAGE_REST

_LEFT_TWIN = np.minimum(np.arange(len(BONES)), OPPOSITE)
_SIDE_SIGNS = np.array([(side_sign(bone), 1.0, 1.0) for bone in BONES])
_SPINE = [BONE_INDEX[bone] for bone in ("Spine", "Chest", "UpperChest")]
_NUDGED = [*_SPINE[1:], NECK, HEAD, *both_sides("UpperArm", "UpperLeg", "Toes")]
_LENGTH_SPREAD = 0.07  # as a share of each bone
_NUDGE_M = 0.01
_LONG_FOREARM = 0.9  # of the upper arm


def offsets_of(rests: Floats) -> Floats:
    """Return each joint's offset from its parent (bodies, joints, 3). The hips' is their rest position."""
    offsets = rests.copy()
    offsets[:, 1:] -= rests[:, list(PARENTS[1:])]
    return offsets


def rests_of(offsets: Floats) -> Floats:
    """Return the rest positions (bodies, joints, 3) that these offsets give, standing on the floor."""
    rests = offsets.copy()
    for joint in range(1, len(BONES)):
        rests[:, joint] += rests[:, PARENTS[joint]]
    rests[..., 1] += TOE_HEIGHT_M - rests[:, both_sides("Toes"), 1].min(axis=1, keepdims=True)
    return rests


def symmetric_noise(rng: np.random.Generator, count: int) -> Floats:
    """Return unit normal shifts (count, joints, 3) that keep a body symmetric."""
    noise = rng.normal(size=(count, len(BONES), 3))[:, _LEFT_TWIN] * _SIDE_SIGNS
    noise[:, : HEAD + 1, 0] = 0.0
    return noise


def _rerigged(rng: np.random.Generator, rests: Floats) -> Floats:
    """Return the same figures as other riggers might joint them."""
    count = len(rests)
    rests = rests.copy()
    rests[:, HIPS, 1:] = rests[:, LEFT_LEG.upper, 1:] + rng.uniform((-0.02, -0.05), (0.13, 0.02), (count, 2))
    rests[:, HEAD, 1] += rng.uniform(-0.06, 0.03, count)
    rests[:, NECK, 1] = rests[:, HEAD, 1] - rng.uniform(0.05, 0.21, count)

    lengths = rng.dirichlet([1.2, 2.0, 1.5, 3.0], count)
    lengths[rng.uniform(size=(count, 4)) < (0.2, 0.0, 0.25, 0.0)] = 0.0  # some rigs have fewer joints
    shares = np.cumsum(lengths, axis=1)[:, :3] / lengths.sum(axis=1, keepdims=True)
    rests[:, _SPINE, 1] = rests[:, [HIPS], 1] + (rests[:, [NECK], 1] - rests[:, [HIPS], 1]) * shares
    leans = rng.normal(0.0, 0.015, (count, 5))
    leans[:, :4][lengths == 0.0] = 0.0
    rests[:, 1 : HEAD + 1, 2] += np.cumsum(leans, axis=1)

    arms = both_sides("UpperArm", "LowerArm", "Hand")
    rests[:, arms] += rng.uniform((-0.05, -0.05, -0.03), (0.04, 0.04, 0.03), (count, 1, 3)) * _SIDE_SIGNS[arms]
    collars = both_sides("Shoulder")
    roots = rng.uniform((0.0, -0.12, -0.03), (0.08, 0.05, 0.04), (count, 1, 3)) * _SIDE_SIGNS[collars]
    rests[:, collars] = rests[:, both_sides("UpperArm")] * (0.0, 1.0, 1.0) + roots
    return rests


def other_bodies(rng: np.random.Generator, own: Floats, likeness: Floats, rerig: Bools) -> Floats:
    """Return bodies between the rigs' own proportions (likeness 0) and the average (1), with each bone varied."""
    count = len(own)
    offsets = offsets_of(own + likeness[:, None, None] * (AVERAGE_REST - own))
    # CMU's forearm comes in two lengths: some conversions keep its wrist bone, half as long as the radius.
    forearms = offsets[:, BONE_INDEX["LeftHand"], 0] / offsets[:, BONE_INDEX["LeftLowerArm"], 0]
    shortened = (likeness == 0.0) & (forearms > _LONG_FOREARM) & (rng.uniform(size=count) < 0.4)
    offsets[np.ix_(shortened, both_sides("Hand"))] /= 1.5

    variety = rng.uniform(0.3, 1.3, (count, 1, 1))
    offsets *= np.exp(variety * rng.normal(0.0, _LENGTH_SPREAD, (count, len(BONES), 1))[:, _LEFT_TWIN])
    offsets[:, _NUDGED] += variety * _NUDGE_M * symmetric_noise(rng, count)[:, _NUDGED]
    rests = rests_of(offsets)
    rests[rerig] = _rerigged(rng, rests[rerig])
    return rests
