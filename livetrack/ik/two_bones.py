"""Moving the end of one arm or leg a little, in closed form, and nothing else with it."""

import math

from livetrack.arrays import Floats
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import Quaternion, from_rotation_vector, normalized, rotate
from livetrack.geometry.vectors import Vector, add, cross, dot, length, scale, store, subtract, vector


@compiled
def _bend_rad(cosine: float) -> float:
    return math.acos(min(max(cosine, -1.0), 1.0))


@compiled
def limb_turns(
    upper: Vector, lower: Vector, hinge: Vector, shift: Vector, least_bend_rad: float
) -> tuple[Quaternion, Quaternion]:
    """Return the turns, in the world, that shift a limb's end: its middle joint's, and then the whole limb's.

    `upper` and `lower` run along its bones, and a positive turn about the unit vector `hinge` bends it. With a and b
    their parts across the hinge, a bend β gives a reach r² = r₀² + 2 |a| |b| (cos β - cos β₀), by the law of cosines.
    A limb that cannot reach stops at `least_bend_rad`, and points at its goal.
    """
    upper_across = cross(upper, hinge)
    lower_across = cross(lower, hinge)
    product = length(upper_across) * length(lower_across) + 1e-12
    reach = add(upper, lower)
    wanted = add(reach, shift)
    cosine = dot(upper_across, lower_across) / product
    old_rad = _bend_rad(cosine)
    new_rad = _bend_rad(cosine + (dot(wanted, wanted) - dot(reach, reach)) / (2.0 * product))
    bend = from_rotation_vector(scale(hinge, max(new_rad, min(old_rad, least_bend_rad)) - old_rad))
    bent = add(upper, rotate(bend, lower))
    x, y, z = cross(bent, wanted)
    return bend, normalized((x, y, z, length(bent) * length(wanted) + dot(bent, wanted) + 1e-12))


@compiled
def limb_turns_in_frames(joints: Floats, hinges: Floats, shifts: Floats, least_bend_rad: float, out: Floats) -> None:
    """Fill in `limb_turns` (frames, 2, 4), for the world positions (frames, 3, 3) of a limb's three joints."""
    for frame in range(len(joints)):
        upper = subtract(vector(joints[frame, 1]), vector(joints[frame, 0]))
        lower = subtract(vector(joints[frame, 2]), vector(joints[frame, 1]))
        bend, aim = limb_turns(upper, lower, vector(hinges[frame]), vector(shifts[frame]), least_bend_rad)
        store(out[frame, 0], bend)
        store(out[frame, 1], aim)
