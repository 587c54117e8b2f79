"""How people are built."""

from typing import NamedTuple

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import average_rest_positions, humanoid
from livetrack.body.shape import SHAPE_NAMES, shape_of, statures_m
from livetrack.simulation.population.drawing import draw_realness, one_of, those_who

SHORTEST_M = 1.15
TALLEST_M = 2.15
_ADULT_M = 1.71
_ADULT_SPREAD_M = 0.095
_ADULTS = 0.75  # the share of people; the rest are of any height

_AVERAGE = shape_of(humanoid(average_rest_positions(_ADULT_M)).offsets)
# Between real joints' centres, as shares of height: the means for women and men of de Leva (1996), J. Biomech. 29.
_REAL_ARM = {"LowerArm.x": 0.160, "Hand.x": 0.153}
_CAPTURED = (0.0, 0.8)  # the shares of real people and of skeletons that take after a captured one, where there are any
_THICKEST_SOLES_M = 0.03

_TRUNK = ("Spine", "Chest", "UpperChest", "Neck", "Head")
# Ways in which people of one height differ: the spread of each, and how much of it each length takes, as a share.
_TRAITS = {
    "long limbs": (0.028, {"LowerLeg.y": 1.0, "Foot.y": 1.0, "LowerArm.x": 1.0, "Hand.x": 1.0}),
    "long arms": (0.035, {"LowerArm.x": 1.0, "Hand.x": 1.0}),
    "long shins": (0.03, {"LowerLeg.y": -1.0, "Foot.y": 1.0}),
    "long forearms": (0.035, {"LowerArm.x": -1.0, "Hand.x": 1.0}),
    "broad shoulders": (0.07, {"Shoulder.x": 1.0, "UpperArm.x": 1.0}),
    "broad hips": (0.08, {"UpperLeg.x": 1.0}),
    "long feet": (0.08, {"Toes.z": 1.0}),
    "high ankles": (0.2, {"Toes.y": 1.0}),
    "long neck": (0.1, {"Head.y": 1.0}),
    "long back": (0.05, {f"{part}.y": 1.0 for part in (*_TRUNK[:-1], "Shoulder")}),
}
_LIMBS_PER_M = 0.12  # limbs grow faster than the trunk: a child's are short for their height
_NUDGED = (*(f"{part}.z" for part in _TRUNK), "UpperArm.y", "UpperArm.z", "UpperLeg.y", "UpperLeg.z")
_NUDGE_M = 0.008
_GIRTH_SPREAD = 0.13


class Builds(NamedTuple):
    shapes: Floats  # as in `body.shape`
    sizes: Floats  # each one's height, against an average adult's
    girths: Floats  # how thick their trunk and limbs are, against an average adult's
    is_real: Bools


def draw_builds(
    rng: np.random.Generator, count: int, captured: Floats | None = None, is_real: Bools | None = None
) -> Builds:
    """Return people's builds. `captured` has shapes from motion capture, whose joints lie otherwise than a table's."""
    is_real = draw_realness(rng, count) if is_real is None else is_real
    adults_m = np.clip(rng.normal(_ADULT_M, _ADULT_SPREAD_M, count), SHORTEST_M, TALLEST_M)
    heights_m = one_of(rng, [(_ADULTS, adults_m), (1.0 - _ADULTS, rng.uniform(SHORTEST_M, TALLEST_M, count))])
    shapes = np.tile(_AVERAGE, (count, 1))
    for name, share in _REAL_ARM.items():
        shapes[is_real, SHAPE_NAMES.index(name)] = share * _ADULT_M
    if captured is not None:
        shapes = np.where(those_who(rng, is_real, *_CAPTURED)[:, None], rng.choice(captured, count), shapes)

    for trait, (spread, shares) in _TRAITS.items():
        usual = _LIMBS_PER_M * (heights_m - _ADULT_M) if trait == "long limbs" else 0.0
        amounts = rng.normal(usual, spread, count)
        shapes *= np.exp(np.outer(amounts, [shares.get(name, 0.0) for name in SHAPE_NAMES]))
    shapes += rng.normal(0.0, _NUDGE_M, shapes.shape) * np.isin(SHAPE_NAMES, _NUDGED)
    shapes[:, SHAPE_NAMES.index("Toes.y")] -= is_real * rng.uniform(0.0, _THICKEST_SOLES_M, count)
    shapes *= (heights_m / statures_m(shapes))[:, None]
    return builds_of(rng, shapes, is_real)


def builds_of(rng: np.random.Generator, shapes: Floats, is_real: Bools | None = None) -> Builds:
    """Return people of these shapes, some slight and some stout."""
    sizes = statures_m(shapes) / _ADULT_M
    girths = sizes * rng.lognormal(0.0, _GIRTH_SPREAD, len(shapes))
    return Builds(shapes, sizes, girths, draw_realness(rng, len(shapes)) if is_real is None else is_real)
