"""Anatomic angles as a table, with gait events and how each sample is known."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d

from livetrack.animation.performance import Performance
from livetrack.arrays import Bools
from livetrack.body.humanoid import BONE_INDEX, BONES
from livetrack.body.limbs import LEGS, LIMBS
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.evaluation.anatomic import JOINTS, anatomic_angles, swings_side_first
from livetrack.evaluation.gait import gait_events
from livetrack.formats.lab.tidy_csv import write_table
from livetrack.offline.solve import tracked_curve

_BLEND_BACK_S = 0.3  # for which a device that returns is not yet followed exactly


@dataclass(frozen=True, eq=False)
class Measured:
    motion: Motion
    states: dict[str, list[str]]  # by joint, and for "events"; one a frame

    @classmethod
    def of_unknown_origin(cls, motion: Motion) -> "Measured":
        return cls(motion, {name: ["unknown"] * len(motion) for name in ("events", *(j.name for j in JOINTS))})


def _fixed_bones(tracked: Bools, calibration: Calibration) -> Bools:
    """Return which bones (frames, 22) the tracked devices (frames, mounts) fix.

    They are those that carry one, and a forearm or shin between two that do.
    """
    on_bone = tracked @ np.eye(len(BONES), dtype=bool)[[mount.bone for mount in calibration.mounts]]
    fixed = on_bone.copy()
    for limb in LIMBS:
        fixed[:, limb.lower] |= on_bone[:, limb.upper] & on_bone[:, limb.end]
    return fixed


def _states(is_known: Bools, is_ever_known: bool) -> list[str]:
    return np.where(is_known, "tracked", "filled" if is_ever_known else "inferred").tolist()


def _shows_both_feet(fixed: Bools) -> Bools:
    """A device on either the foot or the shin shows where a foot is."""
    return np.all([fixed[:, leg.end] | fixed[:, leg.lower] for leg in LEGS], axis=0)


def measure(performance: Performance, calibration: Calibration) -> Measured:
    """Return a solved performance's motion, with how each joint's angles are known in each frame."""
    tracked = np.stack([performance.actor.curves[tracked_curve(mount)] == 1.0 for mount in calibration.mounts], axis=1)
    span = math.ceil(_BLEND_BACK_S / performance.frame_time_s - 1e-9)
    followed = ~maximum_filter1d(~tracked, span + 1, axis=0, origin=span // 2)
    fixed_now = _fixed_bones(followed, calibration)
    fixed_at_best = _fixed_bones(tracked.max(axis=0, keepdims=True), calibration)
    states = {}
    for joint in JOINTS:
        bones = [BONE_INDEX[joint.parent], BONE_INDEX[joint.bone]]
        states[joint.name] = _states(fixed_now[:, bones].min(axis=1), bool(fixed_at_best[0, bones].all()))
    states["events"] = _states(_shows_both_feet(fixed_now), _shows_both_feet(fixed_at_best)[0])
    return Measured(performance.motion, states)


def write_curves(path: Path, measured: Measured) -> int:
    """Write the table, and return the number of gait events in it."""
    motion = measured.motion
    angles = anatomic_angles(motion)
    orders = swings_side_first(motion)
    events = gait_events(motion)
    marks = [""] * len(motion)
    for frame, name in events:
        marks[frame] = f"{marks[frame]} {name}".strip()
    columns = {"time_s": (np.arange(len(motion)) * motion.frame_time_s).tolist(), "events": marks}
    columns["events_state"] = measured.states["events"]
    for joint in JOINTS:
        columns |= {f"{name}_deg": np.unwrap(angles[name], period=360.0).round(3).tolist() for name in joint.curves}
        columns[f"{joint.name}_state"] = measured.states[joint.name]
        if joint.name in orders:
            columns[f"{joint.name}_order"] = np.where(orders[joint.name], "side", "front").tolist()
    write_table(path, list(columns), zip(*columns.values(), strict=True))
    return len(events)
