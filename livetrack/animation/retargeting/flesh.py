"""How thick an avatar is, as a few simple shapes. Offsets are from a bone's joint in the T-pose, in our axes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats

# Each rounded part: the bones whose skin it has. It moves with the first of them that the avatar has.
ROUND_PARTS = {"head": ("Head",), "chest": ("Chest", "UpperChest"), "belly": ("Hips", "Spine")}
_FEWEST_POINTS = 8
_STRAYS_PERCENT = 3.0  # of a part's points on each side, which may be a spur or a strand of hair
_MOST_BOXINESS = 1.25  # by which an ellipsoid grows beyond a part's width to take in its corners
_TRUNK_STRETCH = (1.0, 1.4, 1.0)  # the trunk goes on above and below each of its parts


class Ellipsoid(NamedTuple):
    centre: Floats
    radii: Floats


class Flesh(NamedTuple):
    """Both sides are taken to be alike. Lengths are in metres."""

    thigh_m: float  # the radius about the bone
    shin_m: float
    foot_m: float  # the radius about the line from `heel` to `toe`
    heel: Floats  # from the ankle
    toe: Floats
    hand_m: float  # half of its thickness
    knuckle_m: float  # from the wrist to the middle of the hand
    round_parts: Mapping[str, Ellipsoid]  # by the bone that each moves with


def slim_flesh(joints: Mapping[str, Floats]) -> Flesh:
    """Return the flesh of a slim adult whose legs and trunk are as long as those of bones at these positions."""
    leg_m = float(np.linalg.norm(joints["LeftUpperLeg"] - joints["LeftFoot"]))
    trunk_m = float(np.linalg.norm(joints["LeftUpperArm"] - joints["LeftUpperLeg"]))
    parts = {
        "Head": Ellipsoid(trunk_m * np.array([0.0, 0.14, 0.03]), trunk_m * np.array([0.16, 0.22, 0.19])),
        "Hips": Ellipsoid(trunk_m * np.array([0.0, 0.2, 0.0]), trunk_m * np.array([0.28, 0.7, 0.2])),
    }
    return Flesh(
        thigh_m=0.065 * leg_m,
        shin_m=0.05 * leg_m,
        foot_m=0.045 * leg_m,
        heel=leg_m * np.array([0.0, -0.04, 0.0]),
        toe=leg_m * np.array([0.0, -0.05, 0.18]),
        hand_m=0.03 * trunk_m,
        knuckle_m=0.19 * trunk_m,
        round_parts=parts,
    )


def _box(points: Floats) -> Ellipsoid:
    """Return the middle and the half sizes of the box round all but the stray points."""
    least, most = np.percentile(points, (_STRAYS_PERCENT, 100.0 - _STRAYS_PERCENT), axis=0)
    return Ellipsoid((least + most) / 2.0, np.maximum((most - least) / 2.0, 1e-3))


def _rounded(points: Floats) -> Ellipsoid:
    centre, radii = _box(points)
    boxiness = np.median(np.linalg.norm((points - centre) / radii, axis=1))
    return Ellipsoid(centre, radii * np.clip(boxiness, 1.0, _MOST_BOXINESS))


def measured_flesh(joints: Mapping[str, Floats], skin: Mapping[str, Floats]) -> Flesh | None:
    """Return the flesh that has these points (n, 3) of skin for each bone in the T-pose, or None if there are few.

    A part with no skin of its own is a slim adult's. Hands that have none cannot be seen, and are kept out of nothing.
    """

    def points_of(bones: tuple[str, ...]) -> Floats:
        return np.concatenate([skin[bone] for bone in bones]) - joints[bones[0]]

    def box_of(*parts: str) -> Ellipsoid | None:
        left, right = (
            points_of(tuple(side + part for part in parts if side + part in joints)) for side in ("Left", "Right")
        )
        points = np.concatenate([left, right * (-1.0, 1.0, 1.0)])
        return _box(points) if len(points) >= _FEWEST_POINTS else None

    slim = flesh = slim_flesh(joints)
    if (thigh := box_of("UpperLeg")) and (shin := box_of("LowerLeg")):
        flesh = flesh._replace(thigh_m=float(thigh.radii[::2].mean()), shin_m=float(shin.radii[::2].mean()))
    if foot := box_of("Foot", "Toes"):
        half_width, _, half_length = foot.radii
        along = np.array([0.0, 0.0, max(half_length - half_width, 0.0)])
        middle = foot.centre * (0.0, 1.0, 1.0)
        flesh = flesh._replace(foot_m=float(half_width), heel=middle - along, toe=middle + along)
    if not (hand := box_of("Hand")):
        return None if flesh is slim else flesh._replace(round_parts={})
    flesh = flesh._replace(hand_m=float(hand.radii[1:].min()), knuckle_m=max(float(hand.centre[0]), 0.0))
    for name, wanted in ROUND_PARTS.items():
        bones = tuple(bone for bone in wanted if bone in joints)
        if bones and len(points := points_of(bones)) >= _FEWEST_POINTS:
            centre, radii = _rounded(points)
            part = Ellipsoid(centre, radii if name == "head" else radii * _TRUNK_STRETCH)
            flesh = flesh._replace(round_parts={**flesh.round_parts, bones[0]: part})
    return flesh
