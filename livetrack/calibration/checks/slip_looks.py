"""One look at how far each strap is from where it should be. `slips` judges many such looks.

A look is four numbers: the rotation vector by which the device is turned, and the height by which it has slid.

- On the hips, chest and legs it is taken whenever the performer stands upright. Each device should then be back at its
  calibrated height, and its bone level and facing as the others do.
- On an arm it is the turn from the solved bone to the bone that the device implies. The solver follows an elbow's
  device in twist, so that is held against the elbow's hinge instead, where the hand has a device too.
"""

import math

import numpy as np

from livetrack.arrays import Floats, Ints, Record, Records
from livetrack.body.limbs import ARMS, HEAD, HIPS, LEFT_LEG, RIGHT_LEG
from livetrack.calibration.calibration import Calibration
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import (
    from_rotation_vector,
    heading_of,
    inverse,
    multiply,
    quaternion,
    rotate,
    to_rotation_vector,
)
from livetrack.geometry.vectors import add, store, subtract, vector
from livetrack.tracking.gate import OK
from livetrack.tracking.roles import place_of

LOOKS_KEPT = 25
_STANDING_PLACES = ("waist", "chest", "knee", "ankle", "foot")
_ARM_PLACES = ("shoulder", "elbow", "wrist")

_UPRIGHT_M = 0.05  # how near to its standing height an upright body is
_LIFTED_M = 0.1  # a foot that is higher is not stood on
# A fighting stance or a stride turns the legs' devices for good reasons.
_WIDEST_STANCE_M = 0.4
_LONGEST_STANCE_M = 0.3
_BENT_M = 0.07  # a wrist this far from the upper arm's line shows which way the elbow bends
_TWIST_SHARE = 0.7  # the upper arm's skin lags its bone, so its twist counts for less

_LEFT_FOOT = LEFT_LEG.end
_RIGHT_FOOT = RIGHT_LEG.end
_NO_MOUNT = -1

STRAP = np.dtype(
    [
        # From the calibration.
        ("bone", "i8"),
        ("offset", "f8", 3),  # the device's position in its bone's frame
        ("bone_from_device", "f8", 4),
        ("standing_height_m", "f8"),  # in the devices' space
        ("is_standing", "i8"),  # whether it is looked at while the performer stands
        ("is_on_arm", "i8"),
        ("shows_facing", "i8"),
        ("hand", "i8"),  # for an elbow's strap, the mount on the same arm's hand; otherwise _NO_MOUNT
        # From this frame. The poses are stale unless it is trusted.
        ("is_trusted", "i8"),
        ("position", "f8", 3),
        ("world_from_bone", "f8", 4),  # as the device implies
        ("has_new_look", "i8"),
        # From all frames.
        ("look_count", "i8"),
        ("looks", "f8", (LOOKS_KEPT, 4)),  # the latest, in a ring
    ]
)


def strap_records(calibration: Calibration) -> Records:
    """Return a STRAP record for each mount, with no looks yet."""
    straps: Records = np.zeros(len(calibration.mounts), STRAP)
    for strap, mount in zip(straps, calibration.mounts, strict=True):
        place = place_of(mount.role)
        rest_height_m = calibration.body.rest_positions[mount.bone, 1]
        strap["bone"] = mount.bone
        strap["offset"] = mount.position
        strap["bone_from_device"] = mount.rotation
        strap["standing_height_m"] = rest_height_m + mount.position[1] + calibration.floor_y
        strap["is_standing"] = place in _STANDING_PLACES
        strap["is_on_arm"] = place in _ARM_PLACES
        strap["shows_facing"] = place in _STANDING_PLACES or mount.bone == HEAD
    straps["hand"] = _NO_MOUNT
    bones = straps["bone"].tolist()
    for arm in ARMS:
        if arm.upper in bones and arm.end in bones:
            straps["hand"][bones.index(arm.upper)] = bones.index(arm.end)
    return straps


@compiled
def read_devices(straps: Records, samples: Records, slots: Ints, health: Ints) -> None:
    """Note where a frame has each strap's device. `slots` says which of its samples that is, or -1."""
    for index in range(len(straps)):
        strap = straps[index]
        slot = slots[index]
        strap.has_new_look = False
        strap.is_trusted = slot >= 0 and health[slot] == OK
        if strap.is_trusted:
            device_from_bone = inverse(quaternion(strap.bone_from_device))
            store(strap.position, vector(samples[slot].position))
            store(strap.world_from_bone, multiply(quaternion(samples[slot].rotation), device_from_bone))


@compiled
def take_looks(straps: Records, world_poses: Floats, rest_positions: Floats) -> None:
    """Add a look to each strap that the devices just read, and the body solved from them, say anything about."""
    is_upright = _is_upright(straps, world_poses, rest_positions)
    facing_rad = _common_heading(straps) if is_upright else 0.0
    body_from_world = from_rotation_vector((0.0, -facing_rad, 0.0))
    for index in range(len(straps)):
        strap = straps[index]
        if not strap.is_trusted:
            continue
        world_from_bone = quaternion(strap.world_from_bone)
        if strap.is_standing and is_upright:
            turn = to_rotation_vector(multiply(body_from_world, world_from_bone))
            _keep(strap, (*turn, strap.position[1] - strap.standing_height_m))
        elif strap.is_on_arm:
            solved_from_world = inverse(quaternion(world_poses[strap.bone, 3:]))
            twist, yaw, pitch = to_rotation_vector(multiply(solved_from_world, world_from_bone))
            if strap.hand != _NO_MOUNT:
                twist = _twist_from_hinge(strap, straps[strap.hand])
            if not math.isnan(twist):
                _keep(strap, (twist, yaw, pitch, 0.0))


@compiled
def _keep(strap: Record, look: tuple[float, float, float, float]) -> None:
    store(strap.looks[strap.look_count % LOOKS_KEPT], look)
    strap.look_count += 1
    strap.has_new_look = True


@compiled
def _twist_from_hinge(elbow: Record, hand: Record) -> float:
    """Return how far an elbow's strap is twisted, in radians, or NaN if the arm is too straight or the hand is lost.

    An elbow is a hinge, so a bent arm's wrist lies in the plane that the upper arm's device marks out.
    """
    if not hand.is_trusted:
        return math.nan
    wrist = subtract(vector(hand.position), rotate(quaternion(hand.world_from_bone), vector(hand.offset)))
    arm_from_world = inverse(quaternion(elbow.world_from_bone))
    _, aside, ahead = add(rotate(arm_from_world, subtract(wrist, vector(elbow.position))), vector(elbow.offset))
    if math.hypot(aside, ahead) <= _BENT_M:
        return math.nan
    return _TWIST_SHARE * math.atan2(aside, ahead)


@compiled
def _is_upright(straps: Records, world_poses: Floats, rest_positions: Floats) -> bool:
    """Return whether the performer stands at full height, with both feet down and near each other."""
    risen_m = world_poses[HIPS, 1] - rest_positions[HIPS, 1]
    for index in range(len(straps)):
        strap = straps[index]
        if strap.bone == HEAD and strap.is_trusted:  # a headset knows best, since a slipped strap drags the solve
            risen_m = strap.position[1] - strap.standing_height_m
            break
    left = vector(world_poses[_LEFT_FOOT])
    right = vector(world_poses[_RIGHT_FOOT])
    lifted_m = max(left[1] - rest_positions[_LEFT_FOOT, 1], right[1] - rest_positions[_RIGHT_FOOT, 1])
    across_m, _, ahead_m = rotate(inverse(quaternion(world_poses[HIPS, 3:])), subtract(left, right))
    are_feet_together = abs(across_m) < _WIDEST_STANCE_M and abs(ahead_m) < _LONGEST_STANCE_M
    return abs(risen_m) < _UPRIGHT_M and lifted_m < _LIFTED_M and are_feet_together


@compiled
def _turn_between(start_rad: float, end_rad: float) -> float:
    return (end_rad - start_rad + math.pi) % math.tau - math.pi


@compiled
def _common_heading(straps: Records) -> float:
    """Return the circular median of the trusted devices' headings, which one slipped strap cannot move far.

    It is the ordinary median, with the circle cut opposite the heading that is nearest to all the others.
    """
    headings = np.empty(len(straps), np.float64)
    count = 0
    for index in range(len(straps)):
        if straps[index].is_trusted and straps[index].shows_facing:
            headings[count] = heading_of(quaternion(straps[index].world_from_bone))
            count += 1
    if count == 0:
        return 0.0

    middle_rad = 0.0
    least_total_rad = math.inf
    for index in range(count):
        total_rad = 0.0
        for other in range(count):
            total_rad += abs(_turn_between(headings[index], headings[other]))
        if total_rad < least_total_rad:
            middle_rad = headings[index]
            least_total_rad = total_rad

    # An insertion sort, since Numba takes seconds to compile NumPy's median.
    turns = np.empty(count, np.float64)
    for index in range(count):
        turn_rad = _turn_between(middle_rad, headings[index])
        place = index
        while place > 0 and turns[place - 1] > turn_rad:
            turns[place] = turns[place - 1]
            place -= 1
        turns[place] = turn_rad
    return middle_rad + 0.5 * (turns[(count - 1) // 2] + turns[count // 2])
