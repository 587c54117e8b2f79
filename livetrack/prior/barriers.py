"""What no data is needed for: bodies stay above the floor, arms outside the trunk, and weight over the feet.

Each is a barrier goal of the solver: a plane that a joint is kept on one side of. The trunk and the feet are not flat,
so their planes are tangents, aimed afresh from the pose as it stands.
"""

import numpy as np

from livetrack.arrays import Floats, Record, Records
from livetrack.body.humanoid import BONE_INDEX, both_sides
from livetrack.body.limbs import HEAD, HIPS, LEFT_LEG, NECK, RIGHT_LEG
from livetrack.body.skeleton import Skeleton
from livetrack.compiling import compiled
from livetrack.geometry.vectors import Vector, add, length, level, nearest_on_segment, scale, store, subtract, vector
from livetrack.ik.model import make_goals

# How high each joint is when its flesh touches the floor.
_CLEARANCES_M = {HIPS: 0.06, NECK: 0.05, HEAD: 0.06}
_CLEARANCES_M |= dict.fromkeys(both_sides("LowerArm", "LowerLeg", "Foot"), 0.025)
_CLEARANCES_M |= dict.fromkeys(both_sides("Hand", "Toes"), 0.005)
_FLOOR_WEIGHT = 100.0  # per metre, as are the other weights

# How near each joint may come to the line from the hips to the neck, in an average adult.
_KEPT_OUT_M = dict.fromkeys(both_sides("LowerArm"), 0.13) | dict.fromkeys(both_sides("Hand"), 0.1)
_TRUNK_RADII_M = tuple(_KEPT_OUT_M.values())  # compiled code cannot read a dictionary
_TRUNK_WEIGHT = 60.0

_CENTRE_OF_MASS = BONE_INDEX["Chest"]  # the joint that stands in for it
_FOOTHOLD_M = 0.08  # how far beyond the line between the feet the weight may rest
_BALANCE_WEIGHT = 15.0
_LEFT_FOOT = (LEFT_LEG.end, LEFT_LEG.toes)
_RIGHT_FOOT = (RIGHT_LEG.end, RIGHT_LEG.toes)

# The goals are the floor's, then the trunk's, then one for balance.
_FLOOR_COUNT = len(_CLEARANCES_M)
_BALANCE_GOAL = _FLOOR_COUNT + len(_KEPT_OUT_M)

_NO_LENGTH_M = 1e-9


def floor_clearances_m(body: Skeleton, joints: list[int]) -> Floats:
    """Return how low these joints may go. A body may be built to rest lower than flesh would allow."""
    return np.minimum([_CLEARANCES_M[joint] for joint in joints], body.rest_positions[joints, 1])


def barrier_goals(body: Skeleton) -> Records:
    """Return a body's goals for the floor, the trunk and balance, which do nothing until `aim_barriers` is called."""
    joints = [*_CLEARANCES_M, *_KEPT_OUT_M, _CENTRE_OF_MASS]
    goals = make_goals(len(joints))
    goals["joint"] = joints
    goals["position"][:_FLOOR_COUNT, 1] = floor_clearances_m(body, list(_CLEARANCES_M))
    return goals


@compiled
def aim_barriers(
    goals: Records, joints: Records, size: float, on_floor: float, standing: float, girth: float, firmness: float
) -> None:
    """Set the planes and weights of the goals from `barrier_goals`, for the pose that the joints are in.

    `size` is the body's, over an average adult's. `on_floor` and `standing` are how far, from 0 to 1, the floor and
    balance apply. `girth` scales the trunk's radius, and `firmness` its weight.
    """
    for index in range(_FLOOR_COUNT):
        goals[index].barrier_normal[1] = on_floor * _FLOOR_WEIGHT
    for index in range(len(_TRUNK_RADII_M)):
        radius_m = girth * size * _TRUNK_RADII_M[index]
        _aim_out_of_trunk(goals[_FLOOR_COUNT + index], joints, radius_m, firmness * _TRUNK_WEIGHT)
    _aim_over_feet(goals[_BALANCE_GOAL], joints, size * _FOOTHOLD_M, standing * _BALANCE_WEIGHT)


@compiled
def _aim_out_of_trunk(goal: Record, joints: Records, radius_m: float, weight: float) -> None:
    """Lay the goal's plane against the trunk, a capsule from the hips to the neck, where its joint is nearest."""
    point = vector(joints[goal.joint].position)
    spine = nearest_on_segment(point, vector(joints[HIPS].position), vector(joints[NECK].position))
    outward = _direction(spine, point)
    store(goal.position, add(spine, scale(outward, radius_m)))
    store(goal.barrier_normal, scale(outward, weight))


@compiled
def _aim_over_feet(goal: Record, joints: Records, foothold_m: float, weight: float) -> None:
    """Stand the goal's plane at the edge of the foothold round the line between the feet, on its joint's side."""
    centre = level(vector(joints[goal.joint].position))
    support = nearest_on_segment(centre, _under_foot(joints, _LEFT_FOOT), _under_foot(joints, _RIGHT_FOOT))
    inward = _direction(centre, support)
    store(goal.position, subtract(support, scale(inward, foothold_m)))
    store(goal.barrier_normal, scale(inward, weight))


@compiled
def _under_foot(joints: Records, foot: tuple[int, int]) -> Vector:
    """Return the point on the floor midway between a foot's ankle and toes."""
    ankle, toes = foot
    return scale(level(add(vector(joints[ankle].position), vector(joints[toes].position))), 0.5)


@compiled
def _direction(start: Vector, end: Vector) -> Vector:
    """Return the unit vector from one point to another, or zero if they coincide."""
    way = subtract(end, start)
    return scale(way, 1.0 / (length(way) + _NO_LENGTH_M))
