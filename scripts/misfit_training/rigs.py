"""Rigs whose calibration is honestly inexact, and the mishaps that make one wrong."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from livetrack.arrays import Bools, Floats, Ints
from livetrack.body.humanoid import BONE_INDEX, OPPOSITE, PARENTS
from livetrack.body.shape import offsets_of
from livetrack.calibration.checks import judge
from livetrack.calibration.checks.relations import RELATION_COUNT, describe_relations
from livetrack.geometry.rotations import directions, from_rotation_vector, inverse, multiply, rotate, unit_length
from livetrack.simulation.population.builds import draw_builds
from livetrack.simulation.population.drawing import one_of, turns
from livetrack.simulation.population.wearing import draw_wearing
from livetrack.tracking.roles import BONE_OF_ROLE, GAIT_RIG, LAYOUTS, WITH_ANKLES, WORN_ROLES, place_of
from scripts.misfit_training.poses import Captured, draw_poses

_BONES = np.array(list(BONE_OF_ROLE.values()))
_TWINS = np.array([_BONES.tolist().index(OPPOSITE[bone]) for bone in _BONES])
_PLACES = np.array([place_of(role) for role in WORN_ROLES])
_IS_ON_ARM = np.isin(_PLACES, ("shoulder", "elbow", "wrist", "hand"))
_IS_ON_LEG = np.isin(_PLACES, ("knee", "ankle", "foot"))
_LONG_AXES = np.eye(3)[np.where(_IS_ON_ARM, 0, np.where(_PLACES == "foot", 2, 1))]  # that each strap goes round
_WAIST = WORN_ROLES.index("waist")

_KNEES = ("left_knee", "right_knee")
_USUAL_RIGS = (  # each with its share; the rest wear any devices
    (0.06, LAYOUTS[3]),
    (0.08, LAYOUTS[5]),
    (0.2, LAYOUTS[6]),
    (0.12, WITH_ANKLES),
    (0.04, (*LAYOUTS[6], *_KNEES)),
    (0.14, LAYOUTS[10]),
    (0.08, (*WITH_ANKLES, *_KNEES, "left_wrist", "right_wrist")),
    (0.07, LAYOUTS[11]),
    (0.04, GAIT_RIG),
)
_LOST = 0.04  # the share of devices

# The spreads, on each axis, of the least exact calibrations that are still sound.
_MOUNT_ERROR_M = 0.027
_MOUNT_ERROR_DEG = 10.0
_SIZE_ERROR = 0.025
_LENGTH_ERROR = 0.06
_WORSE = 0.08  # the share of devices whose errors are larger,
_WORSE_BY = 1.7  # by this factor
# What a pose cannot show, or the skin does not follow: more spread, in degrees about the bone's X, Y and Z.
_LOOSE_DEG = {
    "head": (6, 6, 0),
    "waist": (7, 3, 0),
    "elbow": (16, 0, 0),
    "wrist": (28, 0, 0),
    "hand": (14, 10, 10),
    "knee": (0, 10, 0),
    "ankle": (0, 8, 0),
    "foot": (0, 5, 0),
}
_HIGH_BELTS = 0.3  # the share that ride on the spine

_LEAST_TURN_DEG = 40.0
_SLIDES_M = (0.11, 0.35)
_OTHER_SIZES = (1.11, 1.4)  # the ratio of the taller's height to the shorter's


@dataclass
class _Rigs:
    """Many people's rigs. Arrays are (people, roles, ...), by the role that the calibration gives each device."""

    is_worn: Bools
    shapes: Floats  # that the calibration has
    mounts_m: Floats  # likewise
    mount_rotations: Floats
    bones: Ints  # that the devices really ride on
    places_m: Floats  # where they really are on those
    place_rotations: Floats
    truths: Floats  # 1 for each of the judge's statements that holds


def draw_examples(rng: np.random.Generator, captured: Captured, count: int) -> tuple[Floats, Floats]:
    """Return the relations of one instant for each of some people, and which of the judge's statements hold."""
    builds = draw_builds(rng, count, captured.shapes)
    wearing = draw_wearing(rng, builds)
    rigs = _Rigs(
        is_worn=_draw_layouts(rng, count),
        shapes=builds.shapes.copy(),
        mounts_m=wearing.positions_m.copy(),
        mount_rotations=wearing.rotations.copy(),
        bones=np.tile(_BONES, (count, 1)),
        places_m=wearing.positions_m,
        place_rotations=wearing.rotations,
        truths=np.zeros((count, judge.STATEMENT_COUNT), np.float32),
    )
    shares, mishaps = zip(*_MISHAPS, strict=True)
    kinds = rng.choice(len(shares) + 1, count, p=(*shares, 1.0 - sum(shares)))
    for kind, mishap in enumerate(mishaps):
        mishap(rng, rigs, np.flatnonzero(kinds == kind))
    rigs.truths[:, judge.ANYTHING] = rigs.truths.any(axis=1)
    _blur(rng, rigs)
    poses = _implied_poses(rng, rigs, *draw_poses(rng, captured, offsets_of(builds.shapes)))

    rest_positions = offsets_of(rigs.shapes)
    for joint, parent in list(enumerate(PARENTS))[1:]:
        rest_positions[:, joint] += rest_positions[:, parent]
    relations = np.empty((count, RELATION_COUNT), np.float32)
    for example in zip(poses, rigs.is_worn, rest_positions, relations, strict=True):
        describe_relations(*example)
    return relations, rigs.truths


def _draw_layouts(rng: np.random.Generator, count: int) -> Bools:
    usual: list[tuple[float, Any]] = [
        (share, np.tile(np.isin(WORN_ROLES, roles), (count, 1))) for share, roles in _USUAL_RIGS
    ]
    chances = np.where(np.isin(_PLACES, ("head", "hand", "waist")), 0.85, 0.45)
    in_pairs: Any = rng.random((count, len(WORN_ROLES)))[:, np.minimum(_TWINS, np.arange(len(_TWINS)))] < chances
    is_worn = one_of(rng, [*usual, (1.0 - sum(share for share, _ in usual), in_pairs)]).astype(bool)
    return is_worn & (rng.random(is_worn.shape) > _LOST)


def _blur(rng: np.random.Generator, rigs: _Rigs) -> None:
    """Make every calibration inexact, some hardly and some by much."""
    count = len(rigs.shapes)
    levels = np.minimum(rng.uniform(0.1, 1.25, (count, 1)), 1.0)
    size_errors = rng.normal(0.0, _SIZE_ERROR, (count, 1))
    rigs.shapes *= np.exp(levels * rng.normal(size_errors, _LENGTH_ERROR, rigs.shapes.shape))
    levels = (levels * np.where(rng.random(rigs.is_worn.shape) < _WORSE, _WORSE_BY, 1.0))[..., None]
    rigs.mounts_m += levels * rng.normal(0.0, _MOUNT_ERROR_M, rigs.mounts_m.shape)
    spreads_deg = np.hypot(levels * _MOUNT_ERROR_DEG, [_LOOSE_DEG.get(place, (0, 0, 0)) for place in _PLACES])
    errors = from_rotation_vector(rng.normal(0.0, np.radians(spreads_deg)))
    rigs.mount_rotations = multiply(errors, rigs.mount_rotations)


def _implied_poses(rng: np.random.Generator, rigs: _Rigs, positions: Floats, rotations: Floats) -> Floats:
    """Return the bones' poses (people, roles, 7) that the calibrations make of the devices on these bodies."""
    people = np.arange(len(positions))[:, None]
    joints_m = positions[people, rigs.bones]
    world_from_bones = rotations[people, rigs.bones]
    high = np.flatnonzero((rng.random(len(positions)) < _HIGH_BELTS) & (rigs.bones[:, _WAIST] == _BONES[_WAIST]))
    world_from_bones[high, _WAIST] = rotations[high, rng.choice([BONE_INDEX["Spine"], BONE_INDEX["Chest"]], len(high))]
    devices_m = joints_m + rotate(world_from_bones, rigs.places_m)
    implied = multiply(multiply(world_from_bones, rigs.place_rotations), inverse(rigs.mount_rotations))
    return np.concatenate([devices_m - rotate(implied, rigs.mounts_m), implied], axis=-1)


def _pick(rng: np.random.Generator, candidates: Bools) -> Bools:
    """Return one of each row's candidates, as a row of the same kind. A row without any stays empty."""
    draws = rng.random(candidates.shape) * candidates
    return candidates & (draws == draws.max(axis=1, keepdims=True))


def _exchange(rng: np.random.Generator, rigs: _Rigs, who: Ints, partners: Ints) -> None:
    """Put each device of these people in the place of its partner, which is the device itself if it stays."""
    has_moved = partners != np.arange(len(WORN_ROLES))
    theirs = (who[:, None], partners)
    own_rotations = rigs.place_rotations[who]
    half_turned = multiply(from_rotation_vector(np.pi * _LONG_AXES[partners]), own_rotations)
    any_way = unit_length(rng.normal(size=own_rotations.shape))
    rotations = one_of(
        rng, [(0.35, rigs.place_rotations[theirs]), (0.5, own_rotations), (0.1, half_turned), (0.05, any_way)]
    )
    rigs.place_rotations[who] = np.where(has_moved[..., None], rotations, own_rotations)
    rigs.places_m[who] = rigs.places_m[theirs]
    rigs.bones[who] = _BONES[partners]
    rigs.truths[who, judge.SWAPPED : judge.TURNED] = has_moved


def _swap_sides(rng: np.random.Generator, rigs: _Rigs, who: Ints) -> None:
    """Swap one pair of twins, or all those on the legs, on the arms, or on both."""
    own = np.arange(len(WORN_ROLES))
    has_twin = rigs.is_worn[who] & rigs.is_worn[who][:, _TWINS] & (own != _TWINS)
    one = _pick(rng, has_twin & (_IS_ON_LEG | (rng.random((len(who), 1)) < 0.6)))
    groups: list[tuple[float, Any]] = [
        (0.8, one | one[:, _TWINS]),
        (0.1, has_twin & _IS_ON_LEG),
        (0.05, has_twin & _IS_ON_ARM),
        (0.05, has_twin),
    ]
    _exchange(rng, rigs, who, np.where(one_of(rng, groups), _TWINS, own))


def _swap_any(rng: np.random.Generator, rigs: _Rigs, who: Ints) -> None:
    first = _pick(rng, rigs.is_worn[who])
    second = _pick(rng, rigs.is_worn[who] & ~first)
    partners = np.tile(np.arange(len(WORN_ROLES)), (len(who), 1))
    are_two = second.any(axis=1, keepdims=True)
    partners = np.where(first & are_two, second.argmax(axis=1)[:, None], partners)
    partners = np.where(second, first.argmax(axis=1)[:, None], partners)
    _exchange(rng, rigs, who, partners)


def _turn(rng: np.random.Generator, rigs: _Rigs, who: Ints, which: Bools) -> None:
    """Turn these devices round their limbs, or where they are."""
    rows, roles = np.nonzero(which)
    at = (who[rows], roles)
    is_round_limb = rng.random((len(rows), 1)) < 0.4
    upward = np.tile((0.0, 1.0, 0.0), (len(rows), 1))  # the screw of a tracker on a shoe, or on top of an arm
    own_axes = one_of(rng, [(0.4, upward), (0.6, directions(rng.normal(size=upward.shape)))])
    axes = np.where(is_round_limb, _LONG_AXES[roles], own_axes)
    degrees = rng.choice((-1, 1), len(rows)) * np.minimum(_LEAST_TURN_DEG + rng.exponential(55.0, len(rows)), 180.0)
    turn = from_rotation_vector(axes * np.radians(degrees)[:, None])
    rigs.places_m[at] = np.where(is_round_limb, rotate(turn, rigs.places_m[at]), rigs.places_m[at])
    rigs.place_rotations[at] = multiply(turn, rigs.place_rotations[at])
    rigs.truths[who[rows], judge.TURNED + roles] = 1.0


def _turn_one(rng: np.random.Generator, rigs: _Rigs, who: Ints) -> None:
    _turn(rng, rigs, who, _pick(rng, rigs.is_worn[who]))


def _strap_anew(rng: np.random.Generator, rigs: _Rigs, who: Ints) -> None:
    """Turn several trackers, as on another day."""
    is_strapped = rigs.is_worn[who] & ~np.isin(_PLACES, ("head", "hand"))
    _turn(rng, rigs, who, is_strapped & (rng.random(is_strapped.shape) < rng.uniform(0.3, 1.0, (len(who), 1))))


def _slide_one(rng: np.random.Generator, rigs: _Rigs, who: Ints) -> None:
    """Move a device along its limb or any way; now and then as far as one that has come off."""
    rows, roles = np.nonzero(_pick(rng, rigs.is_worn[who]))
    along = _LONG_AXES[roles] * rng.choice((-1, 1), (len(rows), 1))
    ways = one_of(rng, [(0.6, along), (0.4, directions(rng.normal(size=along.shape)))])
    slides_m = one_of(rng, [(0.85, rng.uniform(*_SLIDES_M, len(rows))), (0.15, rng.uniform(0.35, 1.5, len(rows)))])
    rigs.places_m[who[rows], roles] += ways * slides_m[:, None]
    rigs.truths[who[rows], judge.SLID + roles] = 1.0


def _be_someone_else(rng: np.random.Generator, rigs: _Rigs, who: Ints) -> None:
    """Give these people the calibration of a taller or shorter one, who may also have turned the trackers otherwise."""
    is_wearer_taller = rng.random(len(who)) < 0.5
    ratios = rng.uniform(*_OTHER_SIZES, len(who)) ** np.where(is_wearer_taller, -1.0, 1.0)
    rigs.shapes[who] *= ratios[:, None]
    rigs.mounts_m[who] *= ratios[:, None, None] ** rng.random((len(who), 1, 1))
    rigs.truths[who, np.where(is_wearer_taller, judge.TALLER, judge.SHORTER)] = 1.0
    _strap_anew(rng, rigs, who[rng.random(len(who)) < 0.2])


def _face_backwards(rng: np.random.Generator, rigs: _Rigs, who: Ints) -> None:
    """Calibrate as if these people had stood the other way round, so mostly with their sides exchanged as well."""
    own = np.arange(len(WORN_ROLES))
    partners = np.where(rng.random((len(who), 1)) < 0.8, _TWINS, own)
    theirs = (who[:, None], partners)
    rigs.bones[who] = _BONES[partners]
    rigs.places_m[who] = rigs.places_m[theirs]
    rigs.place_rotations[who] = rigs.place_rotations[theirs]
    half_turn = turns(y=180.0)
    # The calibration also puts each joint where it usually is from its device, which may now be on the wrong side.
    turned_m = rotate(half_turn, rigs.places_m[who])
    rigs.mounts_m[who] = one_of(rng, [(0.5, turned_m), (0.5, turned_m * (1.0, 1.0, -1.0))])
    rigs.mount_rotations[who] = multiply(half_turn, rigs.place_rotations[who])
    rigs.truths[who, judge.BACKWARDS] = 1.0


_MISHAPS = (  # each with its share of all rigs
    (0.13, _swap_sides),
    (0.025, _swap_any),
    (0.15, _turn_one),
    (0.02, _strap_anew),
    (0.08, _slide_one),
    (0.075, _be_someone_else),
    (0.03, _face_backwards),
)
