"""Following one calibrated body from frame to frame, in one compiled call."""

import math

import numpy as np

from livetrack.arrays import Floats, Record, Records
from livetrack.body.humanoid import BONES, both_sides
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.mount_goals import mount_goals
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import quaternion
from livetrack.geometry.vectors import Vector, add, length, scale, store, vector
from livetrack.ik.model import apply_angles, make_goals
from livetrack.ik.solver import solve
from livetrack.pipeline import device_goals as devices
from livetrack.pipeline.foot_goals import aim_feet, foot_goals, foot_records, lock_slack_m
from livetrack.pipeline.presets import Preset
from livetrack.pipeline.solution import Solution
from livetrack.prior.anatomy import allow_overstretch, human_joints
from livetrack.prior.barriers import aim_barriers, barrier_goals
from livetrack.prior.belief import BELIEF, update_belief
from livetrack.prior.features import BUILD, POINTS, SEEN, WATCHED, build_of
from livetrack.prior.network import Weights, load_weights, make_scratch
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.roles import BONE_OF_ROLE

# The network is surer than it should be about people it has not seen, so its word is discounted.
_ANGLE_TRUST, _POINT_TRUST, _HIPS_TRUST, _ANATOMY_TRUST = 0.25, 0.55, 0.7, 0.6
_LEAST_ANGLE_SPREAD, _LEAST_POINT_SPREAD_M, _LEAST_HIPS_SPREAD = 0.06, 0.005, 0.02
_WANDER_RAD2_PER_S = 3.0  # how freely an angle leaves its last value
_FIRM_TORSO = 25.0
_LONGEST_GAP_S = 0.5  # after a longer one, the last pose is no guide
_WARM_STEPS, _COLD_STEPS, _ENOUGH_GAIN = 5, 60, 0.5
# Whether each believed point is fixed by a device on this watched bone or that one.
_OWN_SLOT = tuple(WATCHED.index(joint) if joint in WATCHED else WATCHED.index(joint - 1) for joint in POINTS)
_PARENT_SLOT = tuple(WATCHED.index(joint - 1) if joint - 1 in WATCHED and joint else 0 for joint in POINTS)
_POINT_COUNT = len(POINTS)

STATE = np.dtype(
    [
        ("time", "f8"),
        ("floor_y", "f8"),
        ("foot_slack_m", "f8"),
        ("prior_strength", "f8"),
        ("smoothing", "f8"),
        ("guides_feet", "i8"),
        ("girth", "f8"),
        ("firmness", "f8"),
        ("hips_height", "f8"),
        ("relaxed", "f8", (len(BONES), 3)),
        ("stiffness", "f8", (len(BONES), 3)),
        ("build", BUILD),
        ("belief", BELIEF),
    ]
)


@compiled
def _aim_believed(state: Record, goals: Records, seen: Records) -> None:
    belief, strength = state.belief, math.sqrt(state.prior_strength)  # these weights are squared
    for k in range(_POINT_COUNT):
        trust = 0.0 if seen[_OWN_SLOT[k]].tracked or seen[_PARENT_SLOT[k]].tracked else strength * _POINT_TRUST
        across, upward = (
            trust / (belief.point_spreads[k, 0] + _LEAST_POINT_SPREAD_M),
            trust / (belief.point_spreads[k, 1] + _LEAST_POINT_SPREAD_M),
        )
        store(goals[k].position, vector(belief.points[k]))
        store(goals[k].position_weight, (across, upward, across))
    store(goals[0].rotation, quaternion(belief.hips_rotation))
    goals[0].rotation_weight = (
        0.0 if seen[0].tracked else strength * _HIPS_TRUST / (belief.hips_spread + _LEAST_HIPS_SPREAD)
    )


@compiled
def _prefer_angles(state: Record, joints: Records, elapsed_s: float) -> None:
    """Each angle is pulled towards the belief, the relaxed pose and its last value; three springs make one."""
    steadiness = state.smoothing / (_WANDER_RAD2_PER_S * max(elapsed_s, 1e-4))
    for index in range(1, len(joints)):
        joint = joints[index]
        for axis in range(3):
            learned = _ANGLE_TRUST / (state.belief.angle_spreads[index, axis] + _LEAST_ANGLE_SPREAD) ** 2
            anatomical = _ANATOMY_TRUST * state.stiffness[index, axis]
            learned, anatomical = state.prior_strength * learned, state.prior_strength * anatomical
            joint.stiffness[axis] = total = learned + anatomical + steadiness
            pull = learned * state.belief.angles[index, axis] + anatomical * state.relaxed[index, axis]
            joint.preferred[axis] = (pull + steadiness * joint.angles[axis]) / total


@compiled
def _start_from_belief(belief: Record, joints: Records) -> None:
    for index in range(1, len(joints)):
        joint = joints[index]
        for axis in range(3):
            joint.angles[axis] = min(max(belief.angles[index, axis], joint.lower[axis]), joint.upper[axis])
    store(joints[0].translation, vector(belief.points[0]))
    store(joints[0].local_rotation, quaternion(belief.hips_rotation))
    apply_angles(joints)


@compiled
def _shift_body(joints: Records, shift: Vector) -> None:
    store(joints[0].translation, add(vector(joints[0].translation), shift))
    for index in range(len(joints)):
        store(joints[index].position, add(vector(joints[index].position), shift))


@compiled
def _floor_trust(worn: Records, goals: Records) -> float:
    """The floor gives way when a device is clearly below it, as on stairs."""
    lowest_m = 0.0
    for index in range(len(worn)):
        if worn[index].lost_s == 0.0:
            lowest_m = min(lowest_m, goals[index].position[1])
    return max(1.0 + lowest_m / 0.1, 0.0)


@compiled
def _solve_frame(
    state: Record,
    worn: Records,
    feet: Records,
    seen: Records,
    joints: Records,
    goals: Records,
    pace: Vector,
    elapsed_s: float,
) -> None:
    """`goals` holds those of the devices, the belief, the feet and the barriers, in that order."""
    cold, believed_at = math.isinf(elapsed_s), len(worn)
    feet_at, barriers_at = believed_at + _POINT_COUNT, believed_at + _POINT_COUNT + 4
    if cold:
        _start_from_belief(state.belief, joints)
    else:
        _shift_body(joints, scale(pace, elapsed_s))
    devices.weigh_devices(worn, goals)
    _aim_believed(state, goals[believed_at:], seen)
    if state.guides_feet:
        aim_feet(feet, goals[feet_at:], worn, goals, joints, state.belief, state.foot_slack_m, elapsed_s)
    standing = 0.0
    if not seen[0].tracked and feet[0].planted and feet[1].planted:  # at rest, and not on a seat
        upright = min(max(joints[0].position[1] / state.hips_height - 0.8, 0.0) / 0.1, 1.0)
        standing = upright * max(1.0 - length(pace) / 0.5, 0.0)
    on_floor = state.guides_feet * _floor_trust(worn, goals)
    aim_barriers(goals[barriers_at:], joints, state.build.size, on_floor, standing, state.girth, state.firmness)
    _prefer_angles(state, joints, elapsed_s)
    solve(joints, goals, _COLD_STEPS if cold else _WARM_STEPS, 0.0 if cold else _ENOUGH_GAIN)


@compiled
def _advance(
    states: Records,
    worn: Records,
    reaches: Floats,
    feet: Records,
    seen: Records,
    joints: Records,
    goals: Records,
    weights: Weights,
    scratch: Floats,
    tracks: Records,
    samples: Records,
    time: float,
    poses: Floats,
) -> None:
    state = states[0]
    devices.refuse_unreachable(worn, reaches, tracks, samples)
    trusted = 0
    for index in range(len(worn)):
        trusted += devices.is_trusted(worn[index], tracks)
    if trusted:
        elapsed_s = time - state.time
        if not 0.0 <= elapsed_s < _LONGEST_GAP_S:
            elapsed_s = math.inf
        state.time = time
        pace = devices.aim_devices(worn, goals, joints, tracks, samples, state.floor_y, elapsed_s)
        devices.show_to_prior(worn, goals, joints, seen, elapsed_s)
        update_belief(state.belief, seen, state.build, weights, scratch, elapsed_s)
        _solve_frame(state, worn, feet, seen, joints, goals, pace, elapsed_s)
    else:  # the body holds its pose, and will blend out of it
        state.time = time if math.isfinite(state.time) else state.time
        for index in range(len(worn)):
            worn[index].lost_s = math.inf
    devices.compare_with_body(worn, goals, joints, tracks, samples, state.floor_y)
    for index in range(len(joints)):
        joint = joints[index]
        store(poses[0, index], (*vector(joint.position), *quaternion(joint.rotation)))
        store(poses[1, index], (*vector(joint.translation), *quaternion(joint.local_rotation)))


class BodySolver:
    def __init__(self, calibration: Calibration, preset: Preset) -> None:
        body, uncertainty_m = calibration.body, calibration.uncertainty_m
        self._calibration = calibration
        self.joints, self.worn = human_joints(body), devices.worn_records(calibration)
        worn = {BONE_OF_ROLE[mount.role] for mount in calibration.mounts}
        measured = [
            hinge for hinge in both_sides("LowerArm", "LowerLeg") if hinge - 1 in worn and worn & {hinge, hinge + 1}
        ]
        allow_overstretch(self.joints, measured, preset.overstretch_rad)
        believed = make_goals(len(POINTS))
        believed["joint"] = POINTS
        self.goals = np.concatenate([mount_goals(calibration), believed, foot_goals(), barrier_goals(body)])
        state: Records = np.zeros(1, STATE)
        state["time"], state["floor_y"], state["hips_height"] = (
            -np.inf,
            calibration.floor_y,
            max(body.offsets[0, 1], 0.1),
        )
        state["foot_slack_m"] = lock_slack_m(calibration) if preset.locks_feet else 0.0
        state["prior_strength"], state["smoothing"] = preset.prior_strength, preset.smooths
        state["guides_feet"], state["girth"], state["firmness"] = preset.guides_feet, 1.0, 1.0
        self._state = state
        state["relaxed"], state["stiffness"] = self.joints["preferred"], self.joints["stiffness"]
        state["build"] = build_of(body, uncertainty_m)
        weights, seen = load_weights(), np.zeros(len(WATCHED), SEEN)
        feet, reaches = foot_records(calibration), devices.reaches_m(calibration)
        self.planted = feet["planted"]  # a view
        self._memory = (
            state,
            self.worn,
            reaches,
            feet,
            seen,
            self.joints,
            self.goals,
            weights,
            np.stack([make_scratch(weights)] * 2),
        )

    def keep_out_of_torso(self, girth: float, firm: bool) -> None:
        """A `firm` torso wins against a hand's device."""
        self._state["girth"], self._state["firmness"] = girth, _FIRM_TORSO if firm else 1.0

    def restart(self) -> None:
        """The next frame does not start from the last."""
        self._state["time"] = -np.inf

    def follow(self, frame_devices: tuple[Device, ...]) -> None:
        self.worn["slot"] = self._calibration.slots_in(frame_devices)

    def step(self, frame: Frame, tracks: Records) -> Solution:
        time, poses = float(frame.time), np.empty((2, len(BONES), 7))
        _advance(*self._memory, tracks, frame.samples, time, poses)
        return Solution(time, poses)
