"""What no data is needed for: bodies stay above the floor, arms outside the trunk, and weight over the feet."""

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONE_INDEX, both_sides
from livetrack.body.skeleton import Skeleton
from livetrack.compiling import compiled
from livetrack.geometry.vectors import add, length, level, nearest_on_segment, scale, store, subtract, vector
from livetrack.ik.model import make_goals

_CHEST, _NECK = BONE_INDEX["Chest"], BONE_INDEX["Neck"]
_FEET, _TOES = tuple(both_sides("Foot")), tuple(both_sides("Toes"))
# How high each joint is, in metres, when its flesh touches the floor.
_CLEARANCES_M = {0: 0.06, _NECK: 0.05, BONE_INDEX["Head"]: 0.06}
_CLEARANCES_M |= dict.fromkeys(both_sides("LowerArm", "LowerLeg", "Foot"), 0.025)
_CLEARANCES_M |= dict.fromkeys(both_sides("Hand", "Toes"), 0.005)
_KEPT_OUT = tuple(both_sides("LowerArm", "Hand"))
_TRUNK_RADII_M = (0.13, 0.13, 0.1, 0.1)  # to each of those joints, for an average adult
_FLOOR_COUNT = len(_CLEARANCES_M)
_FLOOR_WEIGHT, _TRUNK_WEIGHT, _BALANCE_WEIGHT = 100.0, 60.0, 15.0
_FOOTHOLD_M = 0.08  # how far beyond the line between the feet the weight may rest


def floor_clearances_m(body: Skeleton, joints: list[int]) -> Floats:
    """How low these joints may go. A body may be built to rest lower than flesh would allow."""
    return np.minimum([_CLEARANCES_M[joint] for joint in joints], body.rest_positions[joints, 1])


def barrier_goals(body: Skeleton) -> Records:
    goals = make_goals(_FLOOR_COUNT + len(_KEPT_OUT) + 1)
    goals["joint"] = [*_CLEARANCES_M, *_KEPT_OUT, _CHEST]
    goals["position"][:_FLOOR_COUNT, 1] = floor_clearances_m(body, list(_CLEARANCES_M))
    return goals


@compiled
def aim_barriers(
    goals: Records, joints: Records, size: float, on_floor: float, standing: float, girth: float, firmness: float
) -> None:
    """`on_floor` and `standing` are how far, from 0 to 1, the floor and balance apply. The rest scale the trunk's."""
    for index in range(_FLOOR_COUNT):
        goals[index].barrier_normal[1] = on_floor * _FLOOR_WEIGHT
    for k in range(len(_KEPT_OUT)):
        goal, point = goals[_FLOOR_COUNT + k], vector(joints[_KEPT_OUT[k]].position)
        spine = nearest_on_segment(point, vector(joints[0].position), vector(joints[_NECK].position))
        outward = scale(subtract(point, spine), 1.0 / (length(subtract(point, spine)) + 1e-9))
        store(goal.position, add(spine, scale(outward, girth * size * _TRUNK_RADII_M[k])))
        store(goal.barrier_normal, scale(outward, firmness * _TRUNK_WEIGHT))
    # The chest joint stands in for the centre of mass.
    goal, weight = goals[len(goals) - 1], level(vector(joints[_CHEST].position))
    left = scale(level(add(vector(joints[_FEET[0]].position), vector(joints[_TOES[0]].position))), 0.5)
    right = scale(level(add(vector(joints[_FEET[1]].position), vector(joints[_TOES[1]].position))), 0.5)
    support = nearest_on_segment(weight, left, right)
    inward = scale(subtract(support, weight), 1.0 / (length(subtract(support, weight)) + 1e-9))
    store(goal.position, subtract(support, scale(inward, size * _FOOTHOLD_M)))
    store(goal.barrier_normal, scale(inward, standing * _BALANCE_WEIGHT))
