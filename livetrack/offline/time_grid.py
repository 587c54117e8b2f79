"""The steps of a whole recording, on an even grid of time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.details import NO_DETAILS, DetailMotion, Details, details_between
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.resampling import Resampler
from livetrack.geometry.rotations import unit_length
from livetrack.pipeline.result import StepResult
from livetrack.tracking.channels import details_in
from livetrack.tracking.faults import Gap

# A row between a known pose and this one is unknown too.
_UNKNOWN = np.array([[np.nan, np.nan, np.nan, *IDENTITY]])
_NEAR_S = 1e-4  # a step this near to a row may count as being on either side of it


@dataclass(frozen=True)
class Grid:
    """The times that motion is wanted at."""

    fps: float
    rows_per_frame: int = 1  # more rows than frames, for work that needs a finer grid
    early_s: float = 0.0  # how long before the first step the first row is; less than a frame

    @property
    def rate_hz(self) -> float:
        return self.fps * self.rows_per_frame


@dataclass(frozen=True, eq=False)
class LiveRows:
    """Some rows of a recording as it was solved live."""

    motion: Motion
    device_poses: Floats  # (rows, mounts, 7), in the body's space; NaN positions where a device is not trusted
    in_gap: Bools  # whether each row falls where the recording has no frames
    details: DetailMotion

    @property
    def trusted(self) -> Bools:
        """Whether each device (rows, mounts) passed the gate."""
        return np.isfinite(self.device_poses[..., 0])


def _poses_in(result: StepResult) -> Floats:
    """Return the body's local poses, followed by those of the calibration's devices."""
    assert result.solution
    devices = np.concatenate([result.space.poses_of(result.frame), _UNKNOWN])
    slots = np.where(result.trusted_mounts(), result.mount_slots, -1)
    return np.concatenate([result.solution.local_poses, devices[slots]])


class _Row(NamedTuple):
    poses: Floats
    is_in_gap: bool
    details: Details


def _next_to_rows(results: Iterable[StepResult], grid: Grid) -> Iterator[StepResult]:
    """Give the first step, the last, and those on each side of a row. In a fast recording, most are none of these."""
    origin_time = None
    passed_over = None
    last_row = 0
    for result in results:
        time = result.frame.time
        is_first = origin_time is None
        origin_time = time - grid.early_s if origin_time is None else origin_time
        earliest, latest = (math.floor((time - origin_time + side * _NEAR_S) * grid.rate_hz) for side in (-1, 1))
        if is_first or latest > last_row:
            yield from filter(None, (passed_over, result))
            passed_over = None
            last_row = earliest
        else:
            passed_over = result
    if passed_over:
        yield passed_over


def _rows(results: Iterable[StepResult], grid: Grid) -> Iterator[_Row]:
    resampler = None
    details = NO_DETAILS
    for result in _next_to_rows(results, grid):
        poses = _poses_in(result)
        last_details = details
        details = details_in(result.frame.channels)
        if resampler is None:
            origin_time = result.frame.time - grid.early_s
            resampler = Resampler(grid.rate_hz, origin_time)
            last_details = details
            yield from (_Row(row, False, details) for row in resampler.add(origin_time, poses))
        follows_a_gap = any(isinstance(event, Gap) for event in result.events)
        for row, share in resampler.add_with_shares(result.frame.time, poses):
            yield _Row(row, follows_a_gap and share < 1.0, details_between(last_details, details, share))
    if resampler:
        for row in resampler.finish(grid.rows_per_frame):
            yield _Row(row, False, details)


def on_grid(
    results: Iterable[StepResult], body: Skeleton, grid: Grid, most_rows: int | None = None
) -> Iterator[LiveRows]:
    """Give the rows from the first step's time to the frame nearest the last's: all together, or so many at a time."""
    rows = _rows(results, grid)
    while batch := list(islice(rows, most_rows)):
        poses = np.array([row.poses for row in batch])
        poses[..., 3:] = unit_length(poses[..., 3:])
        bones, devices = np.split(poses, [len(body.names)], axis=1)
        motion = Motion.rigid(body, bones[:, 0, :3], bones[..., 3:].copy(), 1.0 / grid.rate_hz)
        in_gap = np.array([row.is_in_gap for row in batch])
        yield LiveRows(motion, devices.copy(), in_gap, DetailMotion.of([row.details for row in batch]))
