"""Which postures people take: a mixture of Gaussians, learned by scripts/train_postures.py.

A posture is every joint's angles, then the direction of up in the hips' frame, then the height of each foot's toes. So
each kind of posture knows, for one, that a leg which bears weight in a walk is nearly straight, with its foot flat on
the floor. The solver's prior cannot stand in for this: it answers to the devices, and says nothing of how likely they
are.

It was fitted to motion capture from the CMU Graphics Lab (mocap.cs.cmu.edu, funded by NSF EIA-0196217) and from ACCAD,
The Ohio State University (CC BY 3.0).
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.humanoid import BONES, OPPOSITE
from livetrack.body.limbs import ARMS, LEGS, Arm, Leg
from livetrack.geometry.axes import ANGLE_MIRROR, POINT_MIRROR

MIXTURE_PATH = Path(__file__).with_name("mixture.npz")
MIXTURE_VERSION = 1

ANGLES = slice(0, 3 * (len(BONES) - 1))  # the root has none
UP = slice(ANGLES.stop, ANGLES.stop + 3)
TOE_HEIGHTS = slice(UP.stop, UP.stop + 2)
POSTURE_SIZE = TOE_HEIGHTS.stop
_Z = 2
_LIMBS: tuple[Leg | Arm, ...] = (*LEGS, *ARMS)


def _parts() -> Floats:
    """Return 1 where a number of a posture belongs to the trunk, to a leg or to an arm: (parts, POSTURE_SIZE).

    The sideways angle of a knee or an elbow belongs to none, as a hinge stays one however oddly its owner moves.
    """
    part_of_joint = np.zeros(len(BONES), int)
    for part, limb in enumerate(_LIMBS, start=1):
        part_of_joint[list(limb.bones)] = part
    parts = np.zeros(POSTURE_SIZE, int)
    parts[ANGLES] = np.repeat(part_of_joint[1:], 3)
    parts[TOE_HEIGHTS] = part_of_joint[[leg.toes for leg in LEGS]]
    memberships = np.eye(parts.max() + 1)[parts].T
    memberships[:, [3 * (limb.lower - 1) + _Z for limb in _LIMBS]] = 0.0
    return memberships


PARTS = _parts()

# Added to every kind, for the ways of moving that were not captured.
_LEAST_SPREAD_RAD = 0.018
_LEAST_SPREAD_M = 0.01
_ROUGH_SPREAD_RAD = 0.15  # how far off a posture may be before it is fitted
_ROUGH_SPREAD_M = 0.04

# A performer's habits shift every posture alike: by this share of each number's spread, and by no less than the least.
_HABIT_SHARE = 0.3
_WIDEST_COUNTED_RAD = 0.3
_LEAST_HABIT_RAD = 0.03
_FLOOR_ERROR_M = 0.008
_SIDES_ALIKE = 0.8  # the correlation between a habit and its mirror image


class Mixture(NamedTuple):
    shares: Floats  # (kinds,)
    means: Floats  # (kinds, POSTURE_SIZE)
    covariances: Floats


def spreads_of(angle_rad: float, height_m: float) -> Floats:
    """Return a value for each number of a posture: one for the angles and the direction, and one for the heights."""
    spreads = np.full(POSTURE_SIZE, angle_rad)
    spreads[TOE_HEIGHTS] = height_m
    return spreads


def mirror_matrix() -> Floats:
    """Return the symmetric matrix that turns a posture into its mirror image."""
    mirror = np.zeros((POSTURE_SIZE, POSTURE_SIZE))
    mirror[ANGLES, ANGLES] = np.kron(np.eye(len(BONES))[list(OPPOSITE)][1:, 1:], np.diag(ANGLE_MIRROR))
    mirror[UP, UP] = np.diag(POINT_MIRROR)
    mirror[TOE_HEIGHTS, TOE_HEIGHTS] = np.eye(2)[::-1]
    return mirror


@cache
def postures() -> Mixture:
    """Return the mixture. Each stored kind stands for its mirror image too, so no side is favoured."""
    with np.load(MIXTURE_PATH) as stored:
        if stored["version"] != MIXTURE_VERSION or stored["means"].shape[1] != POSTURE_SIZE:
            raise RuntimeError(f"{MIXTURE_PATH} does not belong to this livetrack. Reinstall it.")
        shares, means, roots = (stored[name].astype(float) for name in ("shares", "means", "roots"))
    covariances = roots @ roots.mT + np.diag(spreads_of(_LEAST_SPREAD_RAD, _LEAST_SPREAD_M) ** 2)
    mirror = mirror_matrix()
    return Mixture(
        shares=np.tile(shares / 2.0, 2),
        means=np.vstack([means, means @ mirror]),
        covariances=np.vstack([covariances, mirror @ covariances @ mirror]),
    )


@cache
def habit_covariance() -> Floats:
    """Return the covariance of what a performer's habits add to every posture."""
    mixture = postures()
    usual = np.sqrt(np.einsum("k,kii->i", mixture.shares, mixture.covariances))
    spreads = np.hypot(_HABIT_SHARE * np.minimum(usual, _WIDEST_COUNTED_RAD), _LEAST_HABIT_RAD)
    spreads[TOE_HEIGHTS] = _FLOOR_ERROR_M
    correlations = (np.eye(POSTURE_SIZE) + _SIDES_ALIKE * mirror_matrix()) / (1.0 + _SIDES_ALIKE)
    return correlations * np.outer(spreads, spreads)


@cache
def _rough_whitening() -> Floats:
    rough = np.diag(spreads_of(_ROUGH_SPREAD_RAD, _ROUGH_SPREAD_M) ** 2)
    return np.linalg.inv(np.linalg.cholesky(postures().covariances + rough))


def likely_kinds(rough_postures: Floats, count: int) -> Ints:
    """Return the kinds (postures, count) under which each of these roughly known postures is likeliest."""
    mixture = postures()
    whitening = _rough_whitening()
    deviations = (rough_postures - mixture.means[:, None]) @ whitening.mT
    log_peaks = np.log(mixture.shares) + np.log(np.einsum("kii->ki", whitening)).sum(axis=1)
    surprises = 0.5 * (deviations**2).sum(axis=-1).T - log_peaks
    return np.argsort(surprises, axis=1)[:, :count]
