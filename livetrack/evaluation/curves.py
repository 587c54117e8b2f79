"""Anatomic angles as a table, with gait events and how each sample is known."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d

from livetrack.arrays import Bools
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS, both_sides
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.evaluation.anatomic import JOINTS, anatomic_angles, swings_side_first
from livetrack.evaluation.gait import gait_events
from livetrack.formats.lab.tidy_csv import write_table
from livetrack.offline.faults import FaultLog
from livetrack.offline.replayed import replay
from livetrack.pipeline.presets import Preset
from livetrack.tracking.frame import Frame
from livetrack.tracking.roles import BONE_OF_ROLE

_BLEND_BACK_S = 0.3  # for which a device that returns is not yet followed exactly
_BETWEEN_DEVICES = both_sides("LowerArm", "LowerLeg")


@dataclass(frozen=True, eq=False)
class Measured:
    motion: Motion
    states: dict[str, list[str]]  # by joint, and for "events"; one a frame

    @classmethod
    def of_unknown_origin(cls, motion: Motion) -> "Measured":
        return cls(motion, {name: ["unknown"] * len(motion) for name in ("events", *(j.name for j in JOINTS))})


def _fixed_bones(on_bone: Bools) -> Bools:
    """Which bones (frames, 22) devices fix: those that carry one, and a forearm or shin between two that do."""
    fixed = on_bone.copy()
    for bone in _BETWEEN_DEVICES:
        fixed[:, bone] |= on_bone[:, PARENTS[bone]] & on_bone[:, bone + 1]
    return fixed


def measure(frames: Iterable[Frame], calibration: Calibration, preset: Preset, fps: float) -> Measured:
    log = FaultLog(calibration, preset)
    replayed = replay(frames, log, fps, 1)
    times, doubtful = np.arange(len(replayed.motion)) / fps + replayed.first_time, ~replayed.trusted
    for gap in log.found.gaps:
        doubtful[(times > gap.start_s) & (times < gap.end_s)] = True
    span = math.ceil(_BLEND_BACK_S * fps)
    doubtful = maximum_filter1d(doubtful, span + 1, axis=0, origin=span // 2)
    carries = np.eye(len(BONES), dtype=bool)[[BONE_OF_ROLE[mount.role] for mount in calibration.mounts]]
    fixed_now, fixed_at_best = (
        _fixed_bones(~doubtful @ carries),
        _fixed_bones(replayed.trusted.max(0, keepdims=True) @ carries),
    )
    states = {}
    for joint in JOINTS:
        bones = [BONE_INDEX[joint.parent], BONE_INDEX[joint.bone]]
        otherwise = "filled" if fixed_at_best[0, bones].all() else "inferred"
        states[joint.name] = np.where(fixed_now[:, bones].all(axis=1), "tracked", otherwise).tolist()
    feet = np.array([both_sides("Foot"), both_sides("LowerLeg")])  # a device on either shows where the foot is
    otherwise = "filled" if fixed_at_best[0, feet].any(axis=0).all() else "inferred"
    states["events"] = np.where(fixed_now[:, feet].max(axis=1).min(axis=1), "tracked", otherwise).tolist()
    return Measured(replayed.motion, states)


def write_curves(path: Path, measured: Measured) -> int:
    """Return the number of gait events."""
    motion = measured.motion
    angles, events, marks = anatomic_angles(motion), gait_events(motion), [""] * len(motion)
    for frame, name in events:
        marks[frame] = f"{marks[frame]} {name}".strip()
    columns = {"time_s": (np.arange(len(motion)) * motion.frame_time_s).tolist(), "events": marks}
    columns["events_state"], orders = measured.states["events"], swings_side_first(motion)
    for joint in JOINTS:
        columns |= {f"{name}_deg": np.unwrap(angles[name], period=360.0).round(3).tolist() for name in joint.curves}
        columns[f"{joint.name}_state"] = measured.states[joint.name]
        if joint.name in orders:
            columns[f"{joint.name}_order"] = np.where(orders[joint.name], "side", "front").tolist()
    write_table(path, list(columns), zip(*columns.values(), strict=True))
    return len(events)
