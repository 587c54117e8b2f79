"""What the learned prior is shown, and what it answers. Training and tracking both use this file."""

import math

import numpy as np

from livetrack.arrays import Floats, Record, Records
from livetrack.body.humanoid import BONE_INDEX, BONES, average_rest_positions, both_sides, humanoid
from livetrack.body.skeleton import Skeleton
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import Quaternion, from_rotation_vector, inverse, multiply, quaternion, rotate
from livetrack.geometry.vectors import Vector, add, scale, store, subtract, vector
from livetrack.tracking.roles import BONE_OF_ROLE

WATCHED = tuple(sorted(BONE_OF_ROLE.values()))  # the bones that can carry a device; the hips come first
_HEAD = WATCHED.index(BONE_INDEX["Head"])
_CHEST = WATCHED.index(BONE_INDEX["UpperChest"])
# How well each watched bone tells which way the body faces. Arms do not, unless there is nothing else.
_FACING_WEIGHTS = tuple(1e-3 if "Arm" in BONES[bone] or "Hand" in BONES[bone] else 1.0 for bone in WATCHED)

# The past is kept as trails, which lag by these times, so it looks the same at any frame rate.
_LAGS_S = (0.04, 0.15, 0.5)
_TRAIL_GAINS = (12.0, 4.0, 1.6)
_TURN_LAG_S = 0.25
SEEN = np.dtype(
    [
        ("tracked", "i8"),
        ("position", "f8", 3),
        ("rotation", "f8", 4),
        ("trails", "f8", (4, 3)),  # how far the position is ahead of each trail, then the same for the bone's X axis
    ]
)

_PER_BONE = 23
_SHAPE_JOINTS = 13  # the trunk and the left side
GENERAL_INPUTS = 5 + 3 * _SHAPE_JOINTS
INPUTS = GENERAL_INPUTS + _PER_BONE * len(WATCHED)

# The answer: each joint's angles; the hips' X and Y axes; some joints' positions; whether each foot is planted; and
# the logarithms of how far off those usually are. Positions are in body sizes, with a spread across and one upward.
POINTS = (0, BONE_INDEX["Neck"], *both_sides("UpperArm", "LowerArm", "LowerLeg", "Foot"))
ANGLES_AT = 0
HIPS_AXES_AT = ANGLES_AT + 3 * (len(BONES) - 1)
POINTS_AT = HIPS_AXES_AT + 6
PLANTED_AT = POINTS_AT + 3 * len(POINTS)
ANGLE_SPREADS_AT = PLANTED_AT + 2
HIPS_SPREAD_AT = ANGLE_SPREADS_AT + 3 * (len(BONES) - 1)
POINT_SPREADS_AT = HIPS_SPREAD_AT + 1
OUTPUTS = POINT_SPREADS_AT + 2 * len(POINTS)

BUILD = np.dtype([("size", "f8"), ("uncertainty_m", "f8"), ("shape", "f8", 3 * _SHAPE_JOINTS)])
_AVERAGE = humanoid(average_rest_positions(1.7))


def build_of(body: Skeleton, uncertainty_m: float) -> Records:
    """One BUILD record: the body's size against an average adult's, and how its proportions differ."""
    head = BONE_INDEX["Head"]
    foot = BONE_INDEX["LeftFoot"]
    heights = [np.linalg.norm(b.rest_positions[head] - b.rest_positions[foot]) for b in (body, _AVERAGE)]
    size = max(float(heights[0] / heights[1]), 0.05)
    differences = (body.offsets / size - _AVERAGE.offsets)[1 : 1 + _SHAPE_JOINTS]
    return np.array([(size, uncertainty_m, np.clip(6.0 * differences, -0.7, 0.7).ravel())], BUILD)


@compiled
def _lag(trail: Floats, moved: Vector, elapsed_s: float, lag_s: float) -> None:
    kept = math.exp(-elapsed_s / lag_s)
    store(trail, add(scale(vector(trail), kept), scale(moved, (1.0 - kept) * lag_s / elapsed_s)))


@compiled
def observe(seen: Record, position: Vector, rotation: Quaternion, elapsed_s: float) -> None:
    """Move a watched bone. An infinite `elapsed_s` forgets its past."""
    if math.isinf(elapsed_s):
        for k in range(4):
            store(seen.trails[k], (0.0, 0.0, 0.0))
    elif elapsed_s > 0.0:
        for k in range(3):
            _lag(seen.trails[k], subtract(position, vector(seen.position)), elapsed_s, _LAGS_S[k])
        turned = subtract(rotate(rotation, (1.0, 0.0, 0.0)), rotate(quaternion(seen.rotation), (1.0, 0.0, 0.0)))
        _lag(seen.trails[3], turned, elapsed_s, _TURN_LAG_S)
    store(seen.position, position)
    store(seen.rotation, rotation)


@compiled
def reference_frame(seen: Records) -> tuple[Vector, Quaternion]:
    """The hips where they are tracked. Otherwise a level frame on the floor, under the head and facing as it does."""
    if seen[0].tracked:
        return vector(seen[0].position), quaternion(seen[0].rotation)
    middle = (0.0, 0.0, 0.0)
    total = 0.0
    cosine = 0.0
    sine = 0.0
    for slot in range(len(seen)):
        if seen[slot].tracked:
            _, y, _, w = quaternion(seen[slot].rotation)
            cosine += _FACING_WEIGHTS[slot] * (w * w - y * y)
            sine += _FACING_WEIGHTS[slot] * 2.0 * w * y
            weight = 1e3 if slot == _HEAD or slot == _CHEST else 1.0  # noqa: SIM109
            middle = add(middle, scale(vector(seen[slot].position), weight))
            total = total + weight
    return (middle[0] / total, 0.0, middle[2] / total), from_rotation_vector((0.0, math.atan2(sine, cosine), 0.0))


@compiled
def _put(inputs: Floats, at: int, values: Vector) -> None:
    for k in range(3):
        inputs[at + k] = min(max(values[k], -6.0), 6.0)


@compiled
def describe(seen: Records, build: Record, inputs: Floats) -> tuple[Vector, Quaternion]:
    """Fill in the network's inputs, and return the frame that they and its answer are in."""
    origin, world_from_frame = reference_frame(seen)
    frame_from_world = inverse(world_from_frame)
    per_size = 1.0 / build.size
    for k in range(len(inputs)):
        inputs[k] = 0.0
    _put(inputs, 0, rotate(frame_from_world, (0.0, 1.0, 0.0)))
    inputs[3] = 1.0 - seen[0].tracked
    inputs[4] = min(50.0 * build.uncertainty_m, 1.5)
    for k in range(3 * _SHAPE_JOINTS):
        inputs[5 + k] = build.shape[k]
    for slot in range(len(seen)):
        bone = seen[slot]
        at = GENERAL_INPUTS + _PER_BONE * slot
        if bone.tracked:
            rotation = multiply(frame_from_world, quaternion(bone.rotation))
            inputs[at] = 1.0
            inputs[at + 1] = min(max(2.0 * per_size * bone.position[1], -0.5), 5.0)
            _put(inputs, at + 2, scale(rotate(frame_from_world, subtract(vector(bone.position), origin)), 3 * per_size))
            _put(inputs, at + 5, rotate(rotation, (1.0, 0.0, 0.0)))
            _put(inputs, at + 8, rotate(rotation, (0.0, 1.0, 0.0)))
            for k in range(4):
                gain = _TRAIL_GAINS[k] * per_size if k < 3 else 1.5
                _put(inputs, at + 11 + 3 * k, scale(rotate(frame_from_world, vector(bone.trails[k])), gain))
    return origin, world_from_frame
