"""The filters around one body's solve: those on the devices before it, and those on the pose after it."""

import math

import numpy as np

from livetrack.animation.filters.cones import cone_table, limit_to_cones
from livetrack.animation.filters.ground import Ground, Space
from livetrack.animation.filters.settings import Filters, Positions, Rotations, WeakLimbs
from livetrack.animation.filters.smoothing import make_smoothers, smooth_positions, smooth_rotations
from livetrack.arrays import Bools, Floats, Records
from livetrack.body.humanoid import BONES
from livetrack.body.limbs import LIMBS
from livetrack.calibration.calibration import Calibration
from livetrack.pipeline.body_solver import BodySolver
from livetrack.pipeline.solution import Solution
from livetrack.tracking.frame import Frame, copy_of
from livetrack.tracking.gate import OK

_S_PER_MS = 1e-3
_MM_PER_M = 1e3


class Filtering:
    """Holds the filters' memories, which outlast a change of their settings."""

    def __init__(self, calibration: Calibration, solver: BodySolver, filters: Filters) -> None:
        self._solver = solver
        self._ground = Ground(calibration.body, calibration.mounts, calibration.floor_y)
        self._position_smoothers = make_smoothers(len(calibration.mounts))
        self._rotation_smoothers = make_smoothers(len(BONES))
        self._weak_smoothers = make_smoothers(len(BONES))
        self._shares_limb = _shares_limb(calibration)
        self._faulty_at = np.full(len(BONES), -np.inf)  # when a device on each bone's limb last was
        self.space = Space(calibration.floor_y)  # of the last frame
        self.use(filters)

    def use(self, filters: Filters) -> None:
        """Put filters in force. What is on is looked up here, so that a frame pays nothing for what is off."""
        self._tilt = filters.get("tilt")
        self._floor = filters.get("floor")
        self._positions = filters.get("positions")
        self._weak_limbs = filters.get("weak_limbs")
        self._rotations = filters.get("rotations")
        cones = filters.get("cones")
        self._cones = cone_table(cones) if cones else None
        self._filters_pose = bool(self._weak_limbs or self._rotations or cones)
        self._corrects_ground = self._needs_ground()

        if torso := filters.get("torso"):
            self._solver.keep_out_of_torso(torso.size, torso.firm)
        else:
            self._solver.keep_out_of_torso(0.0, firm=False)
        if positions := self._positions:
            _tune(self._position_smoothers, positions, positions.jitter_mm / _MM_PER_M, positions.most_mm / _MM_PER_M)
        if rotations := self._rotations:
            jitter_rad = math.radians(rotations.jitter_degrees)
            _tune(self._rotation_smoothers, rotations, jitter_rad, math.radians(rotations.most_degrees))

    def restart(self) -> None:
        """Forget where the devices were."""
        self._position_smoothers["time"] = -math.inf

    def filter_devices(self, frame: Frame, tracks: Records) -> Frame:
        """Return the frame that the solver should see, and bring `space` up to date."""
        if not (self._corrects_ground or self._positions):
            return frame
        samples = copy_of(frame.samples)
        if self._corrects_ground:
            self._correct_ground(frame, tracks, samples)
        if self._positions:
            smooth_positions(self._position_smoothers, samples, self._solver.mount_slots, tracks)
        return frame.with_samples(samples)

    def filter_pose(self, solution: Solution) -> Solution:
        """Return the solver's last solution as it should be shown."""
        if not self._filters_pose:
            return solution
        poses = solution.local_poses.copy()
        if self._weak_limbs:
            self._smooth_weak_limbs(self._weak_limbs, poses, solution.time)
        if self._rotations:
            smooth_rotations(self._rotation_smoothers, poses, solution.time)
        if self._cones is not None:  # last, so that no overshoot leaves a cone
            limit_to_cones(self._cones, poses)
        return Solution.from_local(solution.time, poses)

    def _needs_ground(self) -> bool:
        """Return whether the tilt or floor filter is on, or its correction is still easing out."""
        return bool(self._tilt or self._floor) or not self._ground.is_at_rest()

    def _correct_ground(self, frame: Frame, tracks: Records, samples: Records) -> None:
        """Write the frame's poses into `samples`, levelled and brought to the calibration's floor."""
        trusted = tracks["health"] == OK
        self.space = self._ground.follow(frame, self._solver.mount_slots, trusted, self._tilt, self._floor)
        self._corrects_ground = self._needs_ground()
        placed = np.flatnonzero(frame.positions.any(axis=1))  # a zero pose must stay zero, and so invalid
        poses = self.space.poses_of(frame)[placed]
        samples["position"][placed] = poses[:, :3] + (0.0, self.space.pivot_y, 0.0)
        samples["rotation"][placed] = poses[:, 3:]

    def _smooth_weak_limbs(self, settings: WeakLimbs, poses: Floats, time: float) -> None:
        """Smooth each limb that has a faulty device. Afterwards the smoothing wears off linearly."""
        self._faulty_at[self._shares_limb @ self._solver.faulty_mounts()] = time
        recovered = (time - self._faulty_at) / (settings.recovery_ms * _S_PER_MS)
        weakness = np.clip(1.0 - recovered, 0.0, 1.0)
        self._weak_smoothers["smoothing_s"] = settings.smoothing_ms * _S_PER_MS * weakness
        smooth_rotations(self._weak_smoothers, poses, time)


def _shares_limb(calibration: Calibration) -> Bools:
    """Return whether each bone is on the same limb as each mount (bones, mounts). The trunk counts as one limb."""
    limb_of = {bone: limb for limb in LIMBS for bone in limb.bones}
    worn_limbs = [limb_of.get(mount.bone) for mount in calibration.mounts]
    return np.array([[limb_of.get(bone) is limb for limb in worn_limbs] for bone in range(len(BONES))])


def _tune(smoothers: Records, settings: Positions | Rotations, jitter: float, most: float) -> None:
    """Give smoothers a filter's time constants, and its two radii in metres or in radians."""
    smoothers["smoothing_s"] = settings.smoothing_ms * _S_PER_MS
    smoothers["trend_s"] = settings.trend_ms * _S_PER_MS
    smoothers["prediction_s"] = settings.prediction_ms * _S_PER_MS
    smoothers["jitter"] = jitter
    smoothers["most"] = most
