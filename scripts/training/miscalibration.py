"""How a calibration from one held pose is wrong: a wrong body and wrong mounts, which together explain that pose.

Let a bone truly be at X in the held pose, and let the calibration believe it to be at X'. Its mount is then chosen so
that the device is explained, and from then on the bone is believed to be at

    X'(t) = X(t) E,  with  E = X⁻¹ X'

wherever on it the device sits. So the error is constant in the bone's frame, and vanishes from no pose but the held
one, where the believed limbs are straight and the believed feet are on the floor.
"""

from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, both_sides, part_of
from livetrack.body.limbs import ARMS, LEGS, LIMBS, Limb
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import from_rotation_vector, inverse, multiply, rotate, shortest_turn
from livetrack.prior.features import size_of
from scripts.training.bodies import offsets_of, rests_of, symmetric_noise
from scripts.training.library import AVERAGE_REST

USUAL_UNCERTAINTY_M = 0.02  # the errors below are for a calibration that states this, and grow in proportion

# Part: how far its joint is taken to be where an average person's is, from 0 to 1; how far off it is besides along X,
# Y and Z, in metres; and how far its bone is turned about those, in radians. Devices pin the ends of the body best.
_ERRORS = {
    "Hips": (0.9, (0.0, 0.015, 0.015), (0.1, 0.06, 0.04)),
    "Spine": (1.0, (0.0, 0.012, 0.008), (0.0, 0.0, 0.0)),
    "Chest": (1.0, (0.0, 0.012, 0.008), (0.0, 0.0, 0.0)),
    "UpperChest": (1.0, (0.0, 0.012, 0.008), (0.08, 0.06, 0.04)),
    "Neck": (0.9, (0.0, 0.012, 0.01), (0.0, 0.0, 0.0)),
    "Head": (0.3, (0.0, 0.015, 0.015), (0.09, 0.05, 0.04)),
    "Shoulder": (1.0, (0.005, 0.01, 0.008), (0.08, 0.08, 0.08)),
    "UpperArm": (0.6, (0.012, 0.015, 0.015), (0.22, 0.0, 0.0)),
    "LowerArm": (0.0, (0.0, 0.0, 0.0), (0.22, 0.0, 0.0)),
    "Hand": (0.0, (0.016, 0.012, 0.012), (0.18, 0.13, 0.13)),
    "UpperLeg": (0.7, (0.008, 0.015, 0.012), (0.0, 0.1, 0.0)),
    "LowerLeg": (0.0, (0.0, 0.0, 0.0), (0.0, 0.1, 0.0)),
    "Foot": (0.0, (0.008, 0.008, 0.016), (0.04, 0.11, 0.03)),
    "Toes": (0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)),
}
_PULLS, _SHIFTS_M, _TURNS_RAD = (np.array([_ERRORS[part_of(bone)][column] for bone in BONES]) for column in range(3))
_LOPSIDED_M = 0.006  # of each mount, which no symmetric body explains
_MIDDLE_SHARE_SPREAD = 0.02  # of where along a limb its knee or elbow is taken to be
# How much an elbow or knee that is taken to be straight is really bent, and about which axis on the left.
_UNSEEN_BENDS_RAD = dict.fromkeys(ARMS, (0.0, 0.15, 0.0)) | dict.fromkeys(LEGS, (0.07, 0.0, 0.0))
_ARM_DROPS_RAD = (0.0, 0.0, 0.75, 1.4)  # a T-pose, an A-pose, and arms at the sides


@dataclass(frozen=True)
class Miscalibrations:
    uncertainties_m: Floats  # as each calibration states it
    rests: Floats  # (bodies, joints, 3), as believed
    shifts: Floats  # (bodies, joints, 3) and
    turns: Floats  # (bodies, joints, 4): each bone's E


def _middle_share(rests: Floats, limb: Limb) -> Floats:
    """Return how far along a limb, from 0 to 1, its knee or elbow is."""
    upper = np.linalg.norm(rests[..., limb.lower, :] - rests[..., limb.upper, :], axis=-1, keepdims=True)
    lower = np.linalg.norm(rests[..., limb.end, :] - rests[..., limb.lower, :], axis=-1, keepdims=True)
    return upper / (upper + lower)


def _expected_bodies(rng: np.random.Generator, rests: Floats) -> Floats:
    """Return what a calibration expects of people of these sizes: something between the average and a few others."""
    sizes = size_of(rests)[:, None, None]
    others = (rests / sizes)[rng.integers(len(rests), size=(3, len(rests)))].mean(axis=0)
    return sizes * (AVERAGE_REST + rng.uniform(size=sizes.shape) * (others - AVERAGE_REST))


def _held_pose(rng: np.random.Generator, rests: Floats) -> tuple[Floats, Floats]:
    """Return the joints' true positions and rotations while the calibration is taken."""
    positions = rests.copy()
    rotations = np.tile(IDENTITY, (len(rests), len(BONES), 1))
    drops = rng.choice(_ARM_DROPS_RAD, (len(rests), 1, 1))
    for arm in ARMS:
        bones = [arm.upper, arm.lower, arm.end]
        rotations[:, bones] = from_rotation_vector(drops * (0.0, 0.0, -arm.sign))
        shoulder = rests[:, [arm.upper]]
        positions[:, bones] = shoulder + rotate(rotations[:, bones], rests[:, bones] - shoulder)
    return positions, rotations


def miscalibrate(rng: np.random.Generator, rests: Floats, uncertainties_m: Floats) -> Miscalibrations:
    """Return how calibrations that state these uncertainties might misjudge these bodies. One of 0 is exact."""
    count = len(rests)
    severity = (uncertainties_m / USUAL_UNCERTAINTY_M * rng.uniform(0.5, 1.3, count))[:, None, None]
    pull = np.minimum(uncertainties_m / USUAL_UNCERTAINTY_M * rng.uniform(0.6, 1.4, count), 1.0)[:, None, None]
    average = _expected_bodies(rng, rests)
    positions, rotations = _held_pose(rng, rests)
    believed = positions + pull * _PULLS[:, None] * (average - rests)
    believed += severity * _SHIFTS_M * symmetric_noise(rng, count)
    turns = from_rotation_vector(severity * _TURNS_RAD * rng.normal(size=rests.shape))
    offsets = offsets_of(believed)
    true_offsets = offsets_of(rests)

    share_errors = severity[:, 0] * rng.normal(0.0, _MIDDLE_SHARE_SPREAD, (count, 2))
    for limb in LIMBS:
        span = believed[:, limb.end] - believed[:, limb.upper]
        true_span = positions[:, limb.end] - positions[:, limb.upper]
        stretch = np.linalg.norm(span, axis=1, keepdims=True) / np.linalg.norm(true_span, axis=1, keepdims=True)
        true_share = _middle_share(rests, limb)
        share = true_share + 0.8 * pull[:, 0] * (_middle_share(average, limb) - true_share)
        share += share_errors[:, [int(limb in LEGS)]]
        offsets[:, limb.lower] = true_offsets[:, limb.lower] * stretch * share / true_share
        offsets[:, limb.end] = true_offsets[:, limb.end] * stretch * (1.0 - share) / (1.0 - true_share)

        # Both bones tilt with the limb, and against each other by the bend that went unseen.
        world_from_limb = rotations[:, limb.upper]
        span_in_limb = rotate(inverse(world_from_limb), span)
        tilt = shortest_turn(rotate(inverse(world_from_limb), true_span), span_in_limb)
        half_bend = 0.5 * severity[:, 0] * rng.normal(size=(count, 1)) * _UNSEEN_BENDS_RAD[limb]
        turns[:, limb.upper] = multiply(multiply(tilt, from_rotation_vector(half_bend)), turns[:, limb.upper])
        turns[:, limb.lower] = multiply(multiply(tilt, from_rotation_vector(-half_bend)), turns[:, limb.lower])
        upper = rotate(multiply(tilt, from_rotation_vector(half_bend)), offsets[:, limb.lower])
        believed[:, limb.lower] = believed[:, limb.upper] + rotate(world_from_limb, upper)

    toes = both_sides("Toes")
    offsets[:, toes] = true_offsets[:, toes] + pull * (offsets_of(average)[:, toes] - true_offsets[:, toes])
    shifts = rotate(inverse(rotations), believed - positions) + severity * rng.normal(0.0, _LOPSIDED_M, rests.shape)
    return Miscalibrations(uncertainties_m, rests_of(offsets), shifts, turns)
