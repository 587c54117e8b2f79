"""The filters around one body's solve: those on the devices before it, and those on the pose after it."""

import math

import numpy as np

from livetrack.animation.filters.cones import cone_table, limit_to_cones
from livetrack.animation.filters.ground import Ground, Space
from livetrack.animation.filters.settings import Filters
from livetrack.animation.filters.smoothing import make_smoothers, smooth_positions, smooth_rotations
from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONES
from livetrack.calibration.calibration import Calibration
from livetrack.pipeline.body_solver import BodySolver
from livetrack.pipeline.solution import Solution
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import OK
from livetrack.tracking.roles import BONE_OF_ROLE

_LIMB_OF_BONE = np.array([0] * 6 + [limb for limb in range(1, 5) for _ in range(4)])  # the trunk, arms and legs
_MS = 1e-3


class Filtering:
    def __init__(self, calibration: Calibration, solver: BodySolver) -> None:
        self._space = Space(calibration.floor_y)
        self._solver, self._ground, self._filters = (
            solver,
            Ground(calibration.body, calibration.mounts, calibration.floor_y),
            Filters(),
        )
        self._positions = make_smoothers(len(calibration.mounts))
        self._weak, self._rotations = make_smoothers(len(BONES)), make_smoothers(len(BONES))
        limbs = _LIMB_OF_BONE[[BONE_OF_ROLE[mount.role] for mount in calibration.mounts]]
        self._is_on_limb = _LIMB_OF_BONE[:, None] == limbs  # (bones, mounts)
        self._faulty_at = np.full(len(BONES), -np.inf)
        self._cones: Floats | None = None

    def use(self, filters: Filters) -> None:
        self._filters, torso = filters, filters.get("torso")
        self._solver.keep_out_of_torso(torso.size if torso else 0.0, bool(torso and torso.firm))
        self._cones = cone_table(filters.get("cones")) if filters.get("cones") else None
        positions, rotations = filters.parameters["positions"], filters.parameters["rotations"]
        for smoothers, own in ((self._positions, positions), (self._rotations, rotations)):
            smoothers["smoothing_s"], smoothers["trend_s"] = own.smoothing_ms * _MS, own.trend_ms * _MS
            smoothers["prediction_s"] = own.prediction_ms * _MS
        self._positions["jitter"], self._positions["most"] = positions.jitter_mm / 1e3, positions.most_mm / 1e3
        self._rotations["jitter"], self._rotations["most"] = np.radians(
            [rotations.jitter_degrees, rotations.most_degrees]
        )

    def restart(self) -> None:
        """Forget where the devices were."""
        self._positions["time"] = -math.inf

    def filter_devices(self, frame: Frame, tracks: Records) -> tuple[Frame, Space]:
        tilt, floor, positions = map(self._filters.get, ("tilt", "floor", "positions"))
        has_ground = tilt or floor or not self._ground.is_at_rest()  # a correction eases out, too
        if not (has_ground or positions):
            return frame, self._space
        samples, slots = frame.samples.copy(), self._solver.worn["slot"]
        if has_ground:
            self._space = self._ground.follow(frame, slots, tracks["health"] == OK, tilt, floor)
            sound = np.flatnonzero(frame.positions.any(axis=1))  # a zero pose must stay zero, and so invalid
            poses = self._space.poses_of(frame)[sound]
            samples["position"][sound] = poses[:, :3] + (0.0, self._space.pivot_y, 0.0)
            samples["rotation"][sound] = poses[:, 3:]
        if positions:
            smooth_positions(self._positions, samples, slots.copy(), tracks)
        return frame.with_samples(samples), self._space

    def filter_pose(self, solution: Solution) -> Solution:
        weak, rotations, time = self._filters.get("weak_limbs"), self._filters.get("rotations"), solution.time
        if not (weak or rotations or self._cones is not None):
            return solution
        poses = solution.local_poses.copy()
        if weak:
            worn = self._solver.worn
            self._faulty_at[self._is_on_limb @ ((worn["lost_s"] > 0.0) & (worn["slot"] >= 0))] = time
            weakness = np.clip(1.0 - (time - self._faulty_at) / (weak.recovery_ms * _MS), 0.0, 1.0)
            self._weak["smoothing_s"] = weak.smoothing_ms * _MS * weakness
            smooth_rotations(self._weak, poses, time)
        if rotations:
            smooth_rotations(self._rotations, poses, time)
        if self._cones is not None:  # last, so that no overshoot leaves a cone
            limit_to_cones(self._cones, poses)
        return Solution.from_local(time, poses)
