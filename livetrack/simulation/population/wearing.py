"""What people wear, and where they strap it. Places are described for the left side, in the bone's frame."""

from typing import NamedTuple

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.limbs import END_OF_BONE, LEFT_ARM, LEFT_LEG
from livetrack.body.shape import TOE_HEIGHT_M, offsets_of
from livetrack.geometry.axes import POINT_MIRROR, TURN_MIRROR
from livetrack.geometry.rotations import (
    from_rotation_vector,
    multiply,
    quarter_turns,
    rotate,
    shortest_turn,
    unit_length,
)
from livetrack.simulation.population.builds import Builds
from livetrack.simulation.population.drawing import one_of, those_who, turns
from livetrack.tracking.roles import BONE_OF_ROLE, WORN_ROLES, place_of

_HEADSETS = 0.7  # the share of people; the rest have a tracker on the head
_CONTROLLERS = 0.8  # the rest have trackers on the backs of their hands
_SIDES_ALIKE = 0.65  # the share of people who strap the right side as they did the left
_SIDES_DIFFER_M = 0.008  # even so
# A Vive tracker's Z points through its base, into whatever it is strapped to. Other makes, and brackets, differ.
_FLAT_ON_STRAPS = (0.75, 0.06)  # the shares of real people and of skeletons whose trackers lie so
_HOLLOW_BACKS = (0.9, 0.15)  # and whose belt is further forward the higher it is
_ASKEW_ON_STRAP_RAD = 0.22
_SQUARELY = 0.35  # of the other trackers, those that are turned by quarter turns; the rest are turned any way
_ASKEW_RAD = 0.12
_TRACKER_BASE_M = 0.012  # from the skin to a tracker's origin


class _Strap(NamedTuple):
    """A strap round a limb. Angles round it begin on top of an arm or in front of a leg, and go behind or outward."""

    alongs: tuple[tuple[float, float, float], ...]  # how often, and between which shares of the bone's length
    radii_m: tuple[float, float]  # at the bone's upper and lower end
    rounds: tuple[tuple[float, float, float], ...]  # how often, and about which angle with what spread, in degrees


_ROUND_AN_ARM = ((0.55, 0.0, 22.0), (0.2, 80.0, 25.0), (0.1, -70.0, 25.0), (0.15, 0.0, 100.0))
_STRAPS = {
    "elbow": _Strap(((1.0, 0.35, 0.95),), (0.05, 0.04), _ROUND_AN_ARM),
    "wrist": _Strap(((0.6, 0.65, 0.97), (0.4, 0.03, 0.7)), (0.045, 0.027), _ROUND_AN_ARM),
    "knee": _Strap(((1.0, 0.45, 0.95),), (0.095, 0.058), ((0.55, 5.0, 18.0), (0.3, 80.0, 20.0), (0.15, 50.0, 60.0))),
    "ankle": _Strap(
        ((0.6, 0.65, 0.93), (0.4, 0.2, 0.8)),
        (0.06, 0.038),
        ((0.4, 5.0, 20.0), (0.4, 85.0, 20.0), (0.2, 130.0, 50.0)),
    ),
}


class _Controller(NamedTuple):
    share: float
    grip_m: tuple[float, float, float]  # the middle of the fist, in a left controller's frame
    slide_m: float  # the spread of that along the handle
    tilt_deg: tuple[float, float]  # the mean and spread of how far it points from the fingers towards the thumb


_KINDS_OF_CONTROLLER = {
    "wand": _Controller(0.36, (0.0, 0.003, 0.085), 0.025, (35.0, 16.0)),
    "Index": _Controller(0.28, (0.0, -0.015, 0.130), 0.008, (48.0, 11.0)),
    "Touch": _Controller(0.28, (0.007, -0.002, 0.102), 0.008, (45.0, 11.0)),
    "one that reports its grip": _Controller(0.08, (0.0, 0.0, 0.02), 0.02, (45.0, 22.0)),
}
_FIST_M = np.array([0.075, -0.027, 0.0])  # from an average adult's wrist


class Wearing(NamedTuple):
    """A mount for every one of WORN_ROLES. A rig wears some of them."""

    positions_m: Floats  # (people, roles, 3)
    rotations: Floats  # (people, roles, 4), bone from device
    is_tracker: Bools  # (people, roles); false for a headset or a controller


def draw_wearing(rng: np.random.Generator, builds: Builds) -> Wearing:
    """Return where these people wear their devices."""
    count = len(builds.shapes)
    offsets = offsets_of(builds.shapes)
    places = {"head": _tracker_on_head(rng, builds), "waist": _belt(rng, builds), "chest": _harness(rng, builds)}
    for role in WORN_ROLES:
        if role.startswith("left_"):
            place = role.removeprefix("left_")
            left, other = (_tracker_on_limb(rng, builds, offsets, place) for _ in range(2))
            alike = left + rng.normal(0.0, _SIDES_DIFFER_M, left.shape)
            places[role] = left
            places["right_" + place] = POINT_MIRROR * one_of(rng, [(_SIDES_ALIKE, alike), (1 - _SIDES_ALIKE, other)])
    wearing = Wearing(
        positions_m=np.stack([places[role] for role in WORN_ROLES], axis=1),
        rotations=_turned_on_straps(rng, count * len(WORN_ROLES)).reshape(count, -1, 4),
        is_tracker=np.ones((count, len(WORN_ROLES)), bool),
    )

    is_flat = those_who(rng, builds.is_real, *_FLAT_ON_STRAPS)
    for column, role in enumerate(WORN_ROLES):
        if place_of(role) in (*_STRAPS, "waist", "chest"):
            wearing.rotations[is_flat, column] = _flat_on_strap(rng, role, places[role][is_flat])

    def put_on(role: str, who: Bools, positions_m: Floats, rotations: Floats) -> None:
        at = who, WORN_ROLES.index(role)
        wearing.positions_m[at] = positions_m[who]
        wearing.rotations[at] = rotations[who]
        wearing.is_tracker[at] = False

    put_on("head", rng.random(count) < _HEADSETS, *_headset(rng, builds))
    has_controllers = rng.random(count) < _CONTROLLERS
    (left_m, left_turn), (right_m, right_turn) = _controllers(rng, builds)
    put_on("left_hand", has_controllers, left_m, left_turn)
    put_on("right_hand", has_controllers, right_m * POINT_MIRROR, right_turn * TURN_MIRROR)
    return wearing


def _turned_on_straps(rng: np.random.Generator, count: int) -> Floats:
    askew = from_rotation_vector(rng.normal(0.0, _ASKEW_RAD, (count, 3)))
    squarely = multiply(askew, rng.choice(quarter_turns(), count))
    return one_of(rng, [(_SQUARELY, squarely), (1.0 - _SQUARELY, unit_length(rng.normal(size=(count, 4))))])


def _flat_on_strap(rng: np.random.Generator, role: str, positions_m: Floats) -> Floats:
    """Return the rotations of trackers whose Z points at their bone, near enough, and that are spun any way on it."""
    count = len(positions_m)
    across_bone = (0.0, 1.0, 1.0) if place_of(role) in ("elbow", "wrist") else (1.0, 0.0, 1.0)
    inward = shortest_turn((0.0, 0.0, 1.0), -positions_m * across_bone)
    askew = from_rotation_vector(rng.normal(0.0, _ASKEW_ON_STRAP_RAD, (count, 3)))
    return multiply(multiply(askew, inward), turns(z=rng.uniform(0.0, 360.0, count)))


def _angles_rad(rng: np.random.Generator, count: int, *rounds: tuple[float, float, float]) -> Floats:
    """Return angles from a mixture, whose parts are each a share, and a mean and a spread in degrees."""
    return np.radians(one_of(rng, [(share, rng.normal(mean, spread, count)) for share, mean, spread in rounds]))


def _head_sizes(builds: Builds) -> Floats:
    """Return each head's size against an average adult's (people, 1). A child's is large for their height."""
    return np.sqrt(builds.sizes)[:, None]


def _headset(rng: np.random.Generator, builds: Builds) -> tuple[Floats, Floats]:
    """Return a headset's position and rotation. Its origin is at the eyes in some makes, and on the visor in others."""
    count = len(builds.shapes)
    positions_m = _head_sizes(builds) * rng.normal((0.0, 0.075, 0.12), (0.005, 0.022, 0.025), (count, 3))
    yaw, pitch, roll = rng.normal((180.0, 0.0, 0.0), (2.5, 6.5, 2.5), (count, 3)).T
    return positions_m, turns(y=yaw, x=pitch, z=roll)


def _tracker_on_head(rng: np.random.Generator, builds: Builds) -> Floats:
    """Return places on the skull: mostly its crown or the forehead, sometimes behind, and seldom over an ear."""
    count = len(builds.shapes)
    forward_rad = _angles_rad(rng, count, (0.45, 0.0, 18.0), (0.35, 65.0, 14.0), (0.2, -70.0, 18.0))
    sideways_rad = _angles_rad(rng, count, (0.93, 0.0, 6.0), (0.07, 0.0, 55.0))
    outward = rotate(turns(z=np.degrees(sideways_rad), x=np.degrees(forward_rad)), (0.0, 1.0, 0.0))
    middle_m = rng.normal((0.0, 0.085, 0.015), (0.003, 0.018, 0.015), (count, 3))
    return _head_sizes(builds) * (middle_m + outward * rng.uniform(0.095, 0.125, (count, 1)))


def _round_the_trunk(builds: Builds, angles_rad: Floats, half_width_m: float, half_depth_m: float) -> Floats:
    """Return the points of a level ellipse, at angles from the front towards the left."""
    across_m = (half_width_m * builds.girths + _TRACKER_BASE_M) * np.sin(angles_rad)
    ahead_m = (half_depth_m * builds.girths + _TRACKER_BASE_M) * np.cos(angles_rad)
    return np.stack([across_m, np.zeros_like(across_m), ahead_m], axis=1)


def _belt(rng: np.random.Generator, builds: Builds) -> Floats:
    """Return places on a belt, which sits anywhere from the hip joints to the lowest ribs."""
    count = len(builds.shapes)
    angles_rad = _angles_rad(
        rng, count, (0.38, 0.0, 12.0), (0.38, 180.0, 12.0), (0.08, 85.0, 20.0), (0.08, -85.0, 20.0), (0.08, 0.0, 120.0)
    )
    hip_joints_m = offsets_of(builds.shapes)[:, LEFT_LEG.upper] * (0.0, 1.0, 1.0)
    middle_m = hip_joints_m + rng.normal((0.0, 0.0, -0.022), (0.004, 0.0, 0.018), (count, 3))
    above_m = builds.sizes * rng.triangular(0.02, 0.12, 0.31, count)
    middle_m[:, 1] += above_m
    middle_m[:, 2] += above_m * rng.uniform(0.0, 0.4, count) * those_who(rng, builds.is_real, *_HOLLOW_BACKS)
    return middle_m + _round_the_trunk(builds, angles_rad, half_width_m=0.155, half_depth_m=0.112)


def _harness(rng: np.random.Generator, builds: Builds) -> Floats:
    """Return places on the breastbone or between the shoulder blades."""
    count = len(builds.shapes)
    offsets = offsets_of(builds.shapes)
    shoulders_m = offsets[:, [LEFT_ARM.shoulder, LEFT_ARM.upper]].sum(axis=1) * (0.0, 1.0, 1.0)
    middle_m = shoulders_m + rng.normal((0.0, 0.0, 0.015), (0.004, 0.0, 0.018), (count, 3))
    middle_m[:, 1] -= builds.sizes * rng.uniform(0.02, 0.2, count)
    angles_rad = _angles_rad(rng, count, (0.68, 0.0, 9.0), (0.32, 180.0, 9.0))
    return middle_m + _round_the_trunk(builds, angles_rad, half_width_m=0.16, half_depth_m=0.112)


def _tracker_on_limb(rng: np.random.Generator, builds: Builds, offsets: Floats, place: str) -> Floats:
    count = len(builds.shapes)
    if place == "hand":
        return builds.sizes[:, None] * rng.normal((0.06, 0.037, 0.0), (0.018, 0.008, 0.01), (count, 3))
    bone = BONE_OF_ROLE["left_" + place]
    bones_m = offsets[:, END_OF_BONE[bone]]
    if place == "foot":
        return _on_shoe(rng, builds, bones_m)
    if place == "shoulder":
        above_m = builds.girths[:, None] * rng.normal((0.0, 0.065, 0.0), (0.0, 0.012, 0.025), (count, 3))
        return bones_m * rng.uniform(0.5, 1.1, (count, 1)) + above_m
    strap = _STRAPS[place]
    alongs = one_of(rng, [(share, rng.uniform(low, high, count)) for share, low, high in strap.alongs])
    clothes_m = _TRACKER_BASE_M * rng.uniform(-0.5, 1.0, count)
    radii_m = builds.girths * np.interp(alongs, (0.0, 1.0), strap.radii_m) + _TRACKER_BASE_M + clothes_m
    angles_rad = _angles_rad(rng, count, *strap.rounds)[:, None]
    first, second = np.array([(0, 1, 0), (0, 0, -1)] if bone in LEFT_ARM.bones else [(0, 0, 1), (1, 0, 0)])
    outward = np.cos(angles_rad) * first + np.sin(angles_rad) * second
    return alongs[:, None] * bones_m + radii_m[:, None] * outward


def _on_shoe(rng: np.random.Generator, builds: Builds, toes_m: Floats) -> Floats:
    """Return places on the laces, or now and then on the outer side or the heel. `toes_m` is from the ankle."""
    count = len(builds.shapes)
    alongs = rng.uniform(0.3, 1.05, count)
    above_floor_m = builds.sizes * (0.125 - 0.055 * alongs + rng.normal(0.0, 0.014, count))
    laces_m = np.stack([rng.normal(0.004, 0.013, count), above_floor_m, alongs * toes_m[:, 2]], axis=1)
    side_m = builds.sizes[:, None] * rng.normal((0.06, 0.07, 0.03), (0.008, 0.018, 0.03), (count, 3))
    heel_m = builds.sizes[:, None] * rng.normal((0.0, 0.07, -0.08), (0.012, 0.018, 0.012), (count, 3))
    floor_m = (toes_m - TOE_HEIGHT_M) * (0.0, 1.0, 0.0)
    return floor_m + one_of(rng, [(0.88, laces_m), (0.08, side_m), (0.04, heel_m)])


def _controllers(rng: np.random.Generator, builds: Builds) -> list[tuple[Floats, Floats]]:
    """Return the positions and rotations of a pair of controllers, both as if they were in a left hand."""
    count = len(builds.shapes)

    def habits(kind: _Controller) -> Floats:
        grips_m = rng.normal(kind.grip_m, (0.0, 0.0, kind.slide_m), (count, 3))
        return np.column_stack([grips_m, rng.normal((kind.tilt_deg[0], 0, 0), (kind.tilt_deg[1], 8, 10), (count, 3))])

    usual = one_of(rng, [(kind.share, habits(kind)) for kind in _KINDS_OF_CONTROLLER.values()])
    fists_m = builds.sizes[:, None] * rng.normal(_FIST_M, 0.009, (count, 3))
    pair: list[tuple[Floats, Floats]] = []
    for _ in range(2):
        tilt, lift, roll = rng.normal(usual[:, 3:], 5.0).T
        # Untilted, it points along the fingers, with its face to the thumb's side.
        hand_from_device = multiply(turns(y=-tilt, z=lift, x=roll), turns(y=-90.0, z=-90.0))
        pair.append((rng.normal(fists_m, 0.006) - rotate(hand_from_device, usual[:, :3]), hand_from_device))
    return pair
