"""Turning devices into goals, and bridging the time that one is gone."""

import math

import numpy as np

from livetrack.arrays import Floats, Ints, Record, Records
from livetrack.calibration.calibration import Calibration
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import Quaternion, difference, multiply, normalized, quaternion, rotate, turned
from livetrack.geometry.rotations import inverse
from livetrack.geometry.vectors import Vector, add, at_most, length, scale, store, subtract, vector
from livetrack.ik.jacobian import goal_point
from livetrack.prior.features import WATCHED, observe
from livetrack.tracking.gate import JUMPED, OK, vouch_for
from livetrack.tracking.roles import BONE_OF_ROLE, place_of

# In metres and radians: a device's own error, and what each metre of the calibration's uncertainty adds. A strap on
# the bony shin keeps its angle.
_SENSOR_ERROR = np.array([0.003, 0.02])
_USUAL_ERROR_GROWTH, _ERROR_GROWTH = (0.25, 4.0), {"ankle": (0.25, 0.25)}
# A lost device coasts to the body's pace, and the goal that it leaves grows vaguer until the prior has taken over.
_COAST_S, _VAGUER_M_S, _VAGUER_RAD_S, _FORGOTTEN_S = 0.15, 0.5, 2.0, 1.5
_RETURN_HALF_LIFE_S, _FASTEST_RETURN_M_S = 0.06, 3.0
_BEYOND_REACH_M = 0.3

WORN = np.dtype(
    [
        ("slot", "i8"),  # the device's index in the frame, or -1
        ("watched", "i8"),  # its bone's index among those that the prior watches
        ("bone_in_device", "f8", 4),
        ("tolerance", "f8", 2),  # in metres and radians
        ("error_m", "f8"),
        ("lost_s", "f8"),
        ("out_of_reach", "i8"),
        ("was_out_of_reach", "i8"),
        ("velocity", "f8", 3),
        # What is left of the gap between the body and a device that came back.
        ("shift", "f8", 3),
        ("turn", "f8", 3),
    ]
)


def tolerances(calibration: Calibration) -> Floats:
    """How far, in metres and radians, the body may be from each device."""
    growth = [_ERROR_GROWTH.get(place_of(mount.role), _USUAL_ERROR_GROWTH) for mount in calibration.mounts]
    return _SENSOR_ERROR + calibration.uncertainty_m * np.array(growth)


def worn_records(calibration: Calibration) -> Records:
    worn: Records = np.zeros(len(calibration.mounts), WORN)
    worn["watched"] = [WATCHED.index(BONE_OF_ROLE[mount.role]) for mount in calibration.mounts]
    worn["bone_in_device"] = inverse(
        np.array([mount.rotation / np.linalg.norm(mount.rotation) for mount in calibration.mounts])
    )
    worn["lost_s"], worn["tolerance"] = np.inf, tolerances(calibration)
    return worn


def reaches_m(calibration: Calibration) -> Floats:
    """The farthest apart that each two devices can be."""
    body, lengths = calibration.body, np.linalg.norm(calibration.body.offsets, axis=1)
    chains = np.array([body.chain_to(BONE_OF_ROLE[mount.role]) for mount in calibration.mounts])
    straps = np.linalg.norm([mount.position for mount in calibration.mounts], axis=1)
    return (chains[:, None] ^ chains) @ lengths + straps[:, None] + straps


@compiled
def is_trusted(device: Record, tracks: Records) -> bool:
    return device.slot >= 0 and tracks[device.slot].health == OK and not device.out_of_reach


@compiled
def refuse_unreachable(worn: Records, reaches: Floats, tracks: Records, samples: Records) -> None:
    """A device that drifted off, or was away from the start, has no jump to give it away. The worst goes first."""
    for index in range(len(worn)):
        worn[index].was_out_of_reach, worn[index].out_of_reach = worn[index].out_of_reach, 0
    while True:
        worst, most_conflicts = -1, 1  # between two devices, there is no telling which is wrong
        for index in range(len(worn)):
            device, conflicts = worn[index], 0
            for other in range(len(worn) if is_trusted(device, tracks) else 0):
                if is_trusted(worn[other], tracks):
                    apart = subtract(vector(samples[device.slot].position), vector(samples[worn[other].slot].position))
                    margin_m = _BEYOND_REACH_M * (0.5 if device.was_out_of_reach else 1.0)
                    conflicts += length(apart) > reaches[index, other] + margin_m
            if conflicts > most_conflicts:
                worst, most_conflicts = index, conflicts
        if worst < 0:
            return
        worn[worst].out_of_reach = 1


@compiled
def bone_pose(goal: Record) -> tuple[Vector, Quaternion]:
    """Where a device's goal puts its bone."""
    rotation = quaternion(goal.rotation)
    return subtract(vector(goal.position), rotate(rotation, vector(goal.offset))), rotation


@compiled
def _follow(device: Record, goal: Record, joint: Record, sample: Record, floor_y: float, elapsed_s: float) -> None:
    position = subtract(vector(sample.position), (0.0, floor_y, 0.0))
    rotation = multiply(normalized(quaternion(sample.rotation)), quaternion(device.bone_in_device))
    if device.lost_s > 0.0:
        store(device.shift, subtract(goal_point(goal, joint), position))
        store(device.turn, difference(quaternion(joint.rotation), rotation))
    closing = 1.0 - 0.5 ** (elapsed_s / _RETURN_HALF_LIFE_S)
    shift = vector(device.shift)
    store(device.shift, subtract(shift, at_most(scale(shift, closing), _FASTEST_RETURN_M_S * elapsed_s)))
    store(device.turn, scale(vector(device.turn), 1.0 - closing))
    store(goal.position, add(position, vector(device.shift)))
    store(goal.rotation, turned(rotation, vector(device.turn)))
    device.lost_s = 0.0


@compiled
def aim_devices(
    worn: Records, goals: Records, joints: Records, tracks: Records, samples: Records, floor_y: float, elapsed_s: float
) -> Vector:
    """Move the goals of the trusted devices, let the others coast, and return the body's velocity."""
    pace, count = (0.0, 0.0, 0.0), 0.0
    for index in range(len(worn)):
        device, goal = worn[index], goals[index]
        if is_trusted(device, tracks):
            _follow(device, goal, joints[goal.joint], samples[device.slot], floor_y, elapsed_s)
            store(device.velocity, vector(tracks[device.slot].velocity))
            say = 1.0 if device.watched < 3 else 0.05  # the trunk and the head, not the swinging limbs
            pace, count = add(pace, scale(vector(device.velocity), say)), count + say
    pace = scale(pace, 1.0 / max(count, 1e-9))
    for index in range(len(worn)):
        device, goal = worn[index], goals[index]
        if not is_trusted(device, tracks):
            device.lost_s += max(elapsed_s, 1e-6)
            if device.lost_s < _FORGOTTEN_S:
                kept = math.exp(-elapsed_s / _COAST_S)
                store(device.velocity, add(scale(vector(device.velocity), kept), scale(pace, 1.0 - kept)))
                store(goal.position, add(vector(goal.position), scale(vector(device.velocity), elapsed_s)))
    return pace


@compiled
def weigh_devices(worn: Records, goals: Records) -> None:
    for index in range(len(worn)):
        lost_s = min(worn[index].lost_s, _FORGOTTEN_S)
        error_m, error_rad = worn[index].tolerance[0], worn[index].tolerance[1]
        memory = 1.0 - lost_s / _FORGOTTEN_S
        store(goals[index].position_weight, scale((1.0, 1.0, 1.0), memory / (error_m + _VAGUER_M_S * lost_s)))
        goals[index].rotation_weight = memory / (error_rad + _VAGUER_RAD_S * lost_s)


@compiled
def show_to_prior(worn: Records, goals: Records, joints: Records, seen: Records, elapsed_s: float) -> None:
    for slot in range(len(seen)):
        seen[slot].tracked = 0
    for index in range(len(worn)):
        bone, goal = seen[worn[index].watched], goals[index]
        if worn[index].lost_s == 0.0 and not bone.tracked:
            bone.tracked = 1
            position, rotation = bone_pose(goal)
            observe(bone, position, rotation, elapsed_s)
    for index in range(len(worn)):
        bone, joint = seen[worn[index].watched], joints[goals[index].joint]
        if not bone.tracked:  # it trails the solved bone, so that it has a past when its device is back
            observe(bone, vector(joint.position), quaternion(joint.rotation), elapsed_s)


@compiled
def compare_with_body(
    worn: Records, goals: Records, joints: Records, tracks: Records, samples: Records, floor_y: float
) -> None:
    for index in range(len(worn)):
        device, goal = worn[index], goals[index]
        carried = goal_point(goal, joints[goal.joint])
        device.error_m = length(subtract(carried, vector(goal.position))) if device.lost_s == 0.0 else np.nan
        if device.slot >= 0 and tracks[device.slot].health == JUMPED:
            sample = samples[device.slot]
            implied = multiply(quaternion(sample.rotation), quaternion(device.bone_in_device))
            turned_rad = length(difference(implied, quaternion(joints[goal.joint].rotation)))
            vouch_for(tracks[device.slot], sample, add(carried, (0.0, floor_y, 0.0)), turned_rad)


@compiled
def report(worn: Records, tracks: Records) -> tuple[Ints, Floats]:
    """For each of the frame's devices: its health, and how far it is from the body, or NaN if it is not in use."""
    health, errors_m = np.empty(len(tracks), np.int64), np.empty(len(tracks))
    for slot in range(len(tracks)):
        health[slot], errors_m[slot] = tracks[slot].health, np.nan
    for index in range(len(worn)):
        if worn[index].slot >= 0:
            errors_m[worn[index].slot] = worn[index].error_m
            if worn[index].out_of_reach:
                health[worn[index].slot] = JUMPED
    return health, errors_m
