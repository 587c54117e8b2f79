"""Keeping a puppet's legs out of each other.

A leg is three capsules: the thigh, the shin and the foot. It has two ways out: a push of its foot, and a swivel of its
knee about the line from the hip to the ankle. Points along each leg are moved out of the other's capsules in turn, as
in position-based dynamics (Müller et al., 2007), starting from what is left of the last frame's push and swivel. The
way out is the direction between the same two points on the performer, so legs cross as theirs do, and never flip.
"""

import math

import numpy as np

from livetrack.animation.retargeting.flesh import Flesh
from livetrack.animation.retargeting.limb_moves import eased, shift_end
from livetrack.arrays import Floats, Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.interpolation import position_between
from livetrack.geometry.quaternions import quaternion, rotate
from livetrack.geometry.vectors import Vector, add, at_most, cross, dot, length, level, scale, store, subtract, vector

_CAPSULES = 3
_THIGH, _SHIN, _FOOT = range(_CAPSULES)
_POINTS = 5  # on each capsule
_FREE_THIGH = 0.6  # of the way to the knee; above that, thighs may press together
_SWEEPS = 3
_FIRST_SWEEPS = 30  # where there is no last frame to start from
_RELEASE_HALF_LIFE_S = 0.08
_MOST_SWIVEL_RAD = 0.5
_SWIVEL_RAD_S = 2.0
_DAMPING = 0.05
_SHARE_OF_REST = 0.99  # legs that touch in the T-pose may come this near to how they stand there
# At the performer's size.
_MARGIN_M = 0.015
_FEET_PARTED_M = 0.03  # by which feet that overlap in the T-pose may be set farther apart than they are there
_PUSH_M_S = 1.5
_JITTER_M_S = 0.05  # below which a planted foot of the performer's is still
_SWIVEL_COST_M = 0.2  # the push that is as readily made as a swivel of one radian

LEG = np.dtype(
    [
        ("heel", "f8", 3),  # the ends of the foot's capsule, from the ankle
        ("toe", "f8", 3),
        ("clearances", "f8", (_CAPSULES, _POINTS, _CAPSULES)),  # of each point from the other leg's capsules' lines
        ("is_guessed", "i8"),  # with no mesh to go by, legs may come as near as the performer's
        ("push", "f8", 3),
        ("swivel_rad", "f8"),
        # The rest is of one frame.
        ("ends", "f8", (_CAPSULES, 2, 3)),  # before the push and the swivel
        ("own_ends", "f8", (_CAPSULES, 2, 3)),  # the performer's, at the puppet's size
        ("swing", "f8", 3),  # how the knee moves for each radian of swivel
        ("last_push", "f8", 3),
        ("last_swivel_rad", "f8"),
        ("most_step_m", "f8"),  # by which the push may change along the floor
        ("most_turn_rad", "f8"),
        ("freedom", "f8"),  # of the foot: 0 if it is planted and still, and 1 if it is not planted
        ("lift", "f8"),  # its freedom to rise
    ]
)


@compiled
def _share_of(capsule: int, point: int) -> float:
    """Return how far along its capsule a point is."""
    first = _FREE_THIGH if capsule == _THIGH else 0.0
    return first + (1.0 - first) * point / (_POINTS - 1)


@compiled
def _nearest_share(point: Vector, start: Vector, end: Vector, capsule: int) -> float:
    along = subtract(end, start)
    share = dot(subtract(point, start), along) / (dot(along, along) + 1e-12)
    return min(max(share, _share_of(capsule, 0)), 1.0)


@compiled
def _levers(capsule: int, share: float) -> tuple[float, float]:
    """Return the shares of the foot's push, and of the knee's swing, that reach a point."""
    if capsule == _THIGH:
        return 0.5 * share, share
    if capsule == _SHIN:
        return 0.5 + 0.5 * share, 1.0 - share
    return 1.0, 0.0


@compiled
def _on(ends: Floats, capsule: int, share: float) -> Vector:
    start = (ends[capsule, 0, 0], ends[capsule, 0, 1], ends[capsule, 0, 2])
    return position_between(start, (ends[capsule, 1, 0], ends[capsule, 1, 1], ends[capsule, 1, 2]), share)


@compiled
def _moved(leg: Record, capsule: int, share: float) -> Vector:
    """Return where a point of a leg is after its push and swivel, to first order."""
    of_push, of_swing = _levers(capsule, share)
    move = add(scale(vector(leg.push), of_push), scale(vector(leg.swing), of_swing * leg.swivel_rad))
    return add(_on(leg.ends, capsule, share), move)


@compiled
def _give(leg: Record, capsule: int, share: float, way: Vector, size: float) -> tuple[Vector, float, float]:
    """Return the push and the swivel that a unit force along `way` gives, and how far they take its point that way."""
    of_push, of_swing = _levers(capsule, share)
    push = scale((way[0], way[1] * leg.lift, way[2]), of_push * leg.freedom)
    lever_m = of_swing * dot(vector(leg.swing), way)
    swivel_rad = lever_m / (size * _SWIVEL_COST_M) ** 2
    return push, swivel_rad, of_push * dot(push, way) + lever_m * swivel_rad


@compiled
def _move(leg: Record, push: Vector, swivel_rad: float) -> None:
    """Add to a leg's push and swivel, as far as they may change in one frame."""
    wanted = add(vector(leg.push), push)
    last = vector(leg.last_push)
    x, _, z = add(last, at_most(level(subtract(wanted, last)), leg.most_step_m))
    store(leg.push, (x, min(max(wanted[1], 0.0), last[1] + leg.most_step_m), z))
    turn_rad = min(max(leg.swivel_rad + swivel_rad - leg.last_swivel_rad, -leg.most_turn_rad), leg.most_turn_rad)
    leg.swivel_rad = min(max(leg.last_swivel_rad + turn_rad, -_MOST_SWIVEL_RAD), _MOST_SWIVEL_RAD)


@compiled
def _part(leg: Record, other: Record, capsule: int, point: int, other_capsule: int, size: float) -> bool:
    """Move one point and a capsule of the other leg apart, if they are too near, and return whether they were."""
    share = _share_of(capsule, point)
    position = _moved(leg, capsule, share)
    start = _moved(other, other_capsule, 0.0)
    end = _moved(other, other_capsule, 1.0)
    other_share = _nearest_share(position, start, end, other_capsule)
    apart = subtract(position, position_between(start, end, other_share))
    own_apart = subtract(_on(leg.own_ends, capsule, share), _on(other.own_ends, other_capsule, other_share))
    clearance_m = leg.clearances[capsule, point, other_capsule]
    if dot(apart, own_apart) > 0.0 and dot(apart, apart) > clearance_m**2:
        return False
    if leg.is_guessed:
        clearance_m = min(clearance_m, length(own_apart))
    way = scale(own_apart, 1.0 / (length(own_apart) + 1e-12))
    along_m = dot(apart, way)
    room = clearance_m**2 - (dot(apart, apart) - along_m**2)
    if room <= 0.0:
        return False
    # What has passed right through is brought back, but gently where it would only graze the capsule.
    depth_m = math.sqrt(room) - max(along_m, 0.0) - min(along_m, 0.0) * room / clearance_m**2
    if depth_m <= 0.0:
        return False
    push, swivel_rad, give = _give(leg, capsule, share, way, size)
    other_push, other_swivel_rad, other_give = _give(other, other_capsule, other_share, way, size)
    force = eased(depth_m, size * _MARGIN_M) / (give + other_give + _DAMPING)
    _move(leg, scale(push, force), swivel_rad * force)
    _move(other, scale(other_push, -force), -other_swivel_rad * force)
    return True


@compiled
def _lay_out(ends: Floats, leg: Record, hip: Vector, knee: Vector, ankle: Vector, foot: Floats) -> None:
    """Fill in the ends of a leg's capsules. `foot` is the foot's world rotation."""
    store(ends[_THIGH, 0], hip)
    store(ends[_THIGH, 1], knee)
    store(ends[_SHIN, 0], knee)
    store(ends[_SHIN, 1], ankle)
    store(ends[_FOOT, 0], add(ankle, rotate(quaternion(foot), vector(leg.heel))))
    store(ends[_FOOT, 1], add(ankle, rotate(quaternion(foot), vector(leg.toe))))


@compiled
def _see(leg: Record, limb: Record, joints: Records, performer: Floats, size: float) -> None:
    hip = vector(joints[limb.joints[0]].position)
    knee = vector(joints[limb.joints[1]].position)
    ankle = vector(joints[limb.joints[2]].position)
    _lay_out(leg.ends, leg, hip, knee, ankle, joints[limb.joints[2]].rotation)
    reach = subtract(ankle, hip)
    store(leg.swing, scale(cross(reach, subtract(knee, hip)), 1.0 / (length(reach) + 1e-12)))
    own_hip = scale(vector(performer[limb.bones[0]]), size)
    own_knee = scale(vector(performer[limb.bones[1]]), size)
    own_ankle = scale(vector(performer[limb.bones[2]]), size)
    _lay_out(leg.own_ends, leg, own_hip, own_knee, own_ankle, performer[limb.bones[2], 3:])


@compiled
def _release(leg: Record, foot: Record, size: float, elapsed_s: float) -> None:
    """Let the last frame's push and swivel fade. A planted foot's push changes only as the performer's slides."""
    speed = _PUSH_M_S
    if math.isfinite(elapsed_s) and (foot.heel.contact.planted or foot.toe.contact.planted):
        slowest = min(length(vector(foot.heel.contact.velocity)), length(vector(foot.toe.contact.velocity)))
        speed = max(slowest - _JITTER_M_S, 0.0)
    leg.freedom = speed / _PUSH_M_S
    leg.lift = 1.0 - foot.bearing
    leg.most_step_m = size * speed * elapsed_s
    leg.most_turn_rad = _SWIVEL_RAD_S * elapsed_s
    store(leg.last_push, vector(leg.push))
    leg.last_swivel_rad = leg.swivel_rad
    lost = 1.0 - 0.5 ** (elapsed_s / _RELEASE_HALF_LIFE_S)
    x, y, z = vector(leg.push)
    store(leg.push, (x * (1.0 - lost * leg.freedom), y * (1.0 - lost), z * (1.0 - lost * leg.freedom)))
    leg.swivel_rad *= 1.0 - lost


@compiled
def keep_legs_apart(
    legs: Records, limbs: Records, feet: Records, joints: Records, performer: Floats, size: float, elapsed_s: float
) -> None:
    """Change the legs' local rotations so that they do not collide. An infinite `elapsed_s` starts afresh."""
    for side in range(2):
        _see(legs[side], limbs[side], joints, performer, size)
        _release(legs[side], feet[side], size, elapsed_s)
    for _ in range(_SWEEPS if math.isfinite(elapsed_s) else _FIRST_SWEEPS):
        collides = False
        for capsule in range(_CAPSULES):
            for point in range(_POINTS):
                for other_capsule in range(_CAPSULES):
                    for side in range(2):
                        collides |= _part(legs[side], legs[1 - side], capsule, point, other_capsule, size)
        if not collides:
            break
    for side in range(2):
        leg = legs[side]
        if length(vector(leg.push)) + abs(leg.swivel_rad) > 1e-9:
            shift_end(limbs[side], joints, vector(leg.push), leg.swivel_rad)


def make_legs(flesh: Flesh, is_guessed: bool, rest_positions: Floats, size: float) -> Records:
    """Return the state of two legs, whose hips, knees and ankles stand at `rest_positions` (2, 3, 3) in the T-pose."""
    legs: Records = np.zeros(2, LEG)
    legs["heel"] = flesh.heel
    legs["toe"] = flesh.toe
    legs["is_guessed"] = is_guessed
    ends = np.array(
        [[(hip, knee), (knee, ankle), (ankle + flesh.heel, ankle + flesh.toe)] for hip, knee, ankle in rest_positions]
    )
    radii = (flesh.thigh_m, flesh.shin_m, flesh.foot_m)
    for side, capsule, point, other_capsule in np.ndindex(legs["clearances"].shape):
        position = _on(ends[side], capsule, _share_of(capsule, point))
        start, end = map(vector, ends[1 - side, other_capsule])
        nearest = position_between(start, end, _nearest_share(position, start, end, other_capsule))
        touching_m = radii[capsule] + radii[other_capsule] + size * _MARGIN_M
        at_rest_m = _SHARE_OF_REST * math.dist(position, nearest)
        if capsule == other_capsule == _FOOT and not is_guessed:
            at_rest_m += size * _FEET_PARTED_M
        legs["clearances"][side, capsule, point, other_capsule] = min(touching_m, at_rest_m)
    return legs
