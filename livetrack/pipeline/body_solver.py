"""Following one calibrated body from frame to frame."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats, Record, Records
from livetrack.body.humanoid import BONES, both_sides
from livetrack.calibration.calibration import Calibration
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import (
    from_rotation_vector,
    inverse,
    multiply,
    normalized,
    quaternion,
    rotate,
    to_rotation_vector,
)
from livetrack.geometry.vectors import add, length, scale, store, subtract, vector
from livetrack.ik.jacobian import goal_point
from livetrack.ik.model import apply_angles, make_goals
from livetrack.ik.solver import solve
from livetrack.pipeline.solution import Solution
from livetrack.prior.anatomy import human_joints
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.gate import OK, judge
from livetrack.tracking.roles import BONE_OF_ROLE

_SENSOR_ERROR_M, _SENSOR_ERROR_RAD = 0.003, 0.02
_CALIBRATION_RAD_PER_M = 4.0
_JOINT_WANDER_RAD2_PER_S = 1.0  # how freely an angle leaves its last value
_RETURN_HALF_LIFE_S = 0.07
_WARM_STEPS, _COLD_STEPS, _ENOUGH_GAIN = 6, 60, 0.05

WORN = np.dtype(
    [
        ("slot", "i8"),  # the device's index in the frame, or -1
        ("bone_in_device", "f8", 4),
        ("error_m", "f8"),
        # What is left of the gap between the body and a device that came back.
        ("shift", "f8", 3),
        ("turn", "f8", 3),
    ]
)
STATE = np.dtype(
    [
        ("time", "f8"),
        ("floor_y", "f8"),
        ("position_weight", "f8"),
        ("rotation_weight", "f8"),
        ("relaxed", "f8", (len(BONES), 3)),
        ("stiffness", "f8", (len(BONES), 3)),
    ]
)


@compiled
def _aim_goals(
    state: Record, worn: Records, joints: Records, goals: Records, tracks: Records, samples: Records, fading: float
) -> int:
    tracked = 0
    for index in range(len(worn)):
        device, goal = worn[index], goals[index]
        trust = 1.0 if device.slot >= 0 and tracks[device.slot].health == OK else 0.0
        if trust:
            tracked += 1
            sample, joint = samples[device.slot], joints[goal.joint]
            position = subtract(vector(sample.position), (0.0, state.floor_y, 0.0))
            rotation = multiply(normalized(quaternion(sample.rotation)), quaternion(device.bone_in_device))
            if goal.rotation_weight == 0.0:
                store(device.shift, subtract(goal_point(goal, joint), position))
                store(device.turn, to_rotation_vector(multiply(quaternion(joint.rotation), inverse(rotation))))
            store(device.shift, scale(vector(device.shift), fading))
            store(device.turn, scale(vector(device.turn), fading))
            store(goal.position, add(position, vector(device.shift)))
            store(goal.rotation, multiply(from_rotation_vector(vector(device.turn)), rotation))
        store(goal.position_weight, scale((1.0, 1.0, 1.0), trust * state.position_weight))
        goal.rotation_weight = trust * state.rotation_weight
    return tracked


@compiled
def _start_upright(state: Record, joints: Records, goals: Records, count: int) -> None:
    """A relaxed pose, turned like the tracked bone nearest to the hips and moved onto it."""
    nearest = -1
    for index in range(count):
        if goals[index].rotation_weight > 0.0 and (nearest < 0 or goals[index].joint < goals[nearest].joint):
            nearest = index
    goal = goals[nearest]
    for index in range(1, len(joints)):
        store(joints[index].angles, vector(state.relaxed[index]))
    rotation = quaternion(goal.rotation)
    if goal.joint > 0:
        ahead = rotate(rotation, (0.0, 0.0, 1.0))
        rotation = from_rotation_vector((0.0, math.atan2(ahead[0], ahead[2]), 0.0))
    store(joints[0].local_rotation, rotation)
    apply_angles(joints)
    shift = subtract(vector(goal.position), goal_point(goal, joints[goal.joint]))
    store(joints[0].translation, add(vector(joints[0].translation), shift))
    apply_angles(joints)


@compiled
def _advance(
    states: Records, worn: Records, joints: Records, goals: Records, tracks: Records, samples: Records, time: float
) -> Floats:
    state = states[0]
    cold = judge(tracks, samples, time) or not 0.0 <= time - state.time < 0.5
    fading = 0.0 if cold else 0.5 ** ((time - state.time) / _RETURN_HALF_LIFE_S)
    if _aim_goals(state, worn, joints, goals, tracks, samples, fading):
        steadiness = 0.0 if cold else 1.0 / (_JOINT_WANDER_RAD2_PER_S * max(time - state.time, 1e-4))
        if cold:
            _start_upright(state, joints, goals, len(worn))
        for index in range(1, len(joints)):
            joint = joints[index]
            for axis in range(3):
                pull = state.stiffness[index, axis]
                joint.stiffness[axis] = pull + steadiness
                joint.preferred[axis] = (pull * state.relaxed[index, axis] + steadiness * joint.angles[axis]) / (
                    pull + steadiness
                )
        solve(joints, goals, _COLD_STEPS if cold else _WARM_STEPS, 0.0 if cold else _ENOUGH_GAIN)
        state.time = time
    for index in range(len(worn)):
        goal = goals[index]
        miss = length(subtract(goal_point(goal, joints[goal.joint]), vector(goal.position)))
        worn[index].error_m = miss if goal.rotation_weight > 0.0 else np.nan
    poses = np.empty((2, len(joints), 7))
    for index in range(len(joints)):
        joint = joints[index]
        store(poses[0, index], (*vector(joint.position), *quaternion(joint.rotation)))
        store(poses[1, index], (*vector(joint.translation), *quaternion(joint.local_rotation)))
    return poses


class BodySolver:
    def __init__(self, calibration: Calibration) -> None:
        mounts = calibration.mounts
        self._serials = [mount.device for mount in mounts]
        self._joints = human_joints(calibration.body)
        self._worn: Records = np.zeros(len(mounts), WORN)
        self._worn["bone_in_device"] = Rotation.from_quat([mount.rotation for mount in mounts]).inv().as_quat()
        bones = [BONE_OF_ROLE[mount.role] for mount in mounts]
        standing = [foot for foot in both_sides("Foot") if not {foot, foot - 1} & set(bones)]
        self._goals = make_goals(len(mounts) + len(standing))
        self._goals["joint"] = bones + standing
        self._goals["offset"][: len(mounts)] = [mount.position for mount in mounts]
        self._goals["position"][len(mounts) :] = calibration.body.rest_positions[standing]
        self._goals["position_weight"][len(mounts) :] = (0.0, 50.0, 0.0)  # an untracked foot stands on the floor
        self._state: Records = np.zeros(1, STATE)
        self._state["time"], self._state["floor_y"] = -np.inf, calibration.floor_y
        self._state["position_weight"] = 1.0 / (_SENSOR_ERROR_M + 0.25 * calibration.uncertainty_m)
        self._state["rotation_weight"] = 1.0 / (_SENSOR_ERROR_RAD + _CALIBRATION_RAD_PER_M * calibration.uncertainty_m)
        self._state["relaxed"], self._state["stiffness"] = self._joints["preferred"], self._joints["stiffness"]

    def follow(self, devices: tuple[Device, ...]) -> None:
        slots = {device.serial: slot for slot, device in enumerate(devices)}
        self._worn["slot"] = [slots.get(serial, -1) for serial in self._serials]

    def step(self, frame: Frame, tracks: Records) -> Solution:
        time = float(frame.time)
        return Solution(time, _advance(self._state, self._worn, self._joints, self._goals, tracks, frame.samples, time))

    def fit_errors_m(self, count: int) -> Floats:
        """How far each of the frame's devices is from where the body carries it; NaN if it is not in use."""
        errors = np.full(count + 1, np.nan)
        errors[self._worn["slot"]] = self._worn["error_m"]
        return errors[:count]
