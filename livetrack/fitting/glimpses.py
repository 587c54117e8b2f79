"""Choosing the moments of a recording that the body fit looks at."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.calibration.calibration import Calibration
from livetrack.geometry.batches import inverted, turn
from livetrack.geometry.quaternions import IDENTITY
from livetrack.pipeline.pipeline import ObservedPipeline
from livetrack.pipeline.presets import UNLOCKED
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import OK
from livetrack.tracking.roles import BONE_OF_ROLE

MOST_GLIMPSES = 240
_LOOK_INTERVAL_S = 0.08
_NOVEL_M = 0.05  # a glimpse is kept once some joint has moved this far, about the hips, since the last


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The calibration's devices at one moment, and a pose to start solving from."""

    positions: Floats
    rotations: Floats
    tracked: Bools
    local_poses: Floats


def calibration_pose(calibration: Calibration) -> Glimpse:
    """The devices as they were in the rest pose, by the calibration's own account."""
    body, mounts = calibration.body, calibration.mounts
    positions = np.array([body.rest_positions[BONE_OF_ROLE[mount.role]] + mount.position for mount in mounts])
    rotations = np.array([mount.rotation for mount in mounts])
    local_poses = np.hstack([body.offsets, np.tile(IDENTITY, (len(body.offsets), 1))])
    return Glimpse(positions, rotations, np.ones(len(mounts), bool), local_poses)


def collect_glimpses(frames: Iterable[Frame], calibration: Calibration) -> list[Glimpse]:
    """Poses that differ from each other, spread over the whole recording, in bounded memory."""
    pipeline = ObservedPipeline(calibration, UNLOCKED)
    glimpses: list[Glimpse] = []
    last_shape: Floats = np.array(np.inf)
    looked_at, novel_count, stride = -np.inf, 0, 1
    for frame in frames:
        solution = pipeline.step(frame)
        if not solution or frame.time - looked_at < _LOOK_INTERVAL_S:
            continue
        looked_at = frame.time
        shape = turn(inverted(solution.rotations[0]), solution.positions - solution.positions[0])
        if abs(shape - last_shape).max() < _NOVEL_M:
            continue
        last_shape, novel_count = shape, novel_count + 1
        slots = pipeline.mount_slots()
        tracked = (slots >= 0) & (pipeline.health()[slots] == OK)
        if novel_count % stride == 0 and tracked.sum() >= 2:
            positions = np.where(tracked[:, None], frame.positions[slots] - (0.0, calibration.floor_y, 0.0), 0.0)
            rotations = np.where(tracked[:, None], frame.rotations[slots].astype(float), IDENTITY)
            rotations /= np.linalg.norm(rotations, axis=1, keepdims=True)
            glimpses.append(Glimpse(positions, rotations, tracked, solution.local_poses.copy()))
            if len(glimpses) > MOST_GLIMPSES:
                glimpses, stride = glimpses[::2], 2 * stride
    return glimpses
