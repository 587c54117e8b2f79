"""Two clips on the same frames, ready to be scored."""

from pathlib import Path

import numpy as np
from scipy.signal import correlate

from livetrack.animation.retiming import motion_at
from livetrack.body.humanoid import both_sides
from livetrack.body.motion import Motion
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.humanoid_clip import HumanoidClip, humanoid_clip
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.progress import Progress, Say, ignore_progress, part_of_work

_EXTREMITIES = both_sides("Hand", "Foot")
_SAME_LENGTH_FRAMES = 2.5
_SHIFTED_M = 0.03
_UNRELATED_M = 0.3


def _share_a_rig(a: HumanoidClip, b: HumanoidClip) -> bool:
    first = a.source.skeleton
    second = b.source.skeleton
    return (first.names, first.parents) == (second.names, second.parents) and np.allclose(first.offsets, second.offsets)


def read_pair(
    reference: Path, estimate: Path, mapping: Path | None, other_mapping: Path | None, warn: Say
) -> tuple[HumanoidClip, HumanoidClip]:
    """One mapping serves both files if they have the same joints."""
    first = read_bvh(reference)
    second = read_bvh(estimate)
    if first.motion.skeleton.names == second.motion.skeleton.names:
        other_mapping = other_mapping or mapping
    clips = (
        humanoid_clip(first, reference, load_mapping(mapping)),
        humanoid_clip(second, estimate, load_mapping(other_mapping), "--other-mapping"),
    )
    for warning in (*clips[0].notices, *clips[1].notices):
        warn(warning)
    return clips


def _best_offset_s(reference: Motion, estimate: Motion) -> float:
    """Where the shorter lies within the longer, to a frame of the reference, by how the hands and feet move."""
    step_s = reference.frame_time_s
    estimate = motion_at(estimate, np.arange(round(estimate.duration_s / step_s) + 1) * step_s, step_s)
    sign = 1 if len(estimate) > len(reference) else -1
    short, long = (m.world_poses()[0][:, _EXTREMITIES].reshape(len(m), -1) for m in (reference, estimate)[::sign])
    long = np.pad(long, ((1, 1), (0, 0)), "edge")  # either may have lost its last frame to rounding
    window = np.ones((len(short), 1))
    energy = (correlate(long**2, window, "valid") - correlate(long, window, "valid") ** 2 / len(short)).sum(axis=1)
    misfit = energy - 2.0 * correlate(long, short - short.mean(axis=0), "valid")[:, 0]
    return sign * max(int(misfit.argmin()) - 1, 0) * step_s


def on_shared_frames(
    reference: Motion, estimate: Motion, offset_s: float, on_estimate: bool, progress: Progress
) -> tuple[Motion, Motion, float]:
    """Return two motions on the same frames, given the estimate's time at the reference's first, and their start."""
    grid, other, lag_s = (estimate, reference, -offset_s) if on_estimate else (reference, estimate, offset_s)
    step_s = grid.frame_time_s
    times = np.arange(len(grid)) * step_s
    times = times[abs(times + lag_s - other.duration_s / 2.0) <= (other.duration_s + step_s) / 2.0]
    if not len(times):
        raise LivetrackError(f"With an offset of {offset_s:g} s the clips have no time in common. Give a smaller one.")
    grid = motion_at(grid, times, step_s)
    other = motion_at(other, times + lag_s, step_s, progress)
    return (other, grid, float(times[0])) if on_estimate else (grid, other, float(times[0]))


def paired(
    reference_clip: HumanoidClip,
    estimate_clip: HumanoidClip,
    offset_s: float | None,
    say: Say,
    on_estimate: bool = False,
    progress: Progress = ignore_progress,
) -> tuple[Motion, Motion, float]:
    """Return both clips on the reference's frames, as far as both go, and the reference's time at the first of those.

    `offset_s` is the estimate's time at the reference's first frame. `on_estimate` takes the estimate's frames instead.
    """
    if _share_a_rig(reference_clip, estimate_clip):
        reference = reference_clip.motion()
        estimate = estimate_clip.motion(reference_clip.rig)
    else:
        reference = reference_clip.on_floor()
        estimate = estimate_clip.on_floor()
    progress(0.5)
    same_length_s = _SAME_LENGTH_FRAMES * max(reference.frame_time_s, estimate.frame_time_s)
    if offset_s is None and abs(reference.duration_s - estimate.duration_s) > same_length_s:
        offset_s = _best_offset_s(reference, estimate)
        say(
            f"The clips last {reference.duration_s:.2f} and {estimate.duration_s:.2f} s. They match best with "
            f"an offset of {offset_s:.3f} s, which was used."
        )
    reference, estimate, start_s = on_shared_frames(
        reference, estimate, offset_s or 0.0, on_estimate, part_of_work(progress, 0.6, 1.0)
    )
    misses = estimate.world_poses()[0] - reference.world_poses()[0]
    shift = np.median(misses, axis=(0, 1))
    if np.linalg.norm(misses - shift, axis=-1).mean() > _UNRELATED_M:
        say("The two are so far apart that they may be different motions.")
    elif np.linalg.norm(shift) > _SHIFTED_M:
        say(
            f"One is shifted from the other by {(100 * shift).round(1).tolist()} cm throughout, which counts as error. "
            "For a simulation, compare with what simulate --truth writes."
        )
    return reference, estimate, start_s


def paired_within(
    reference: Motion, estimate: Motion, start_s: float, first_frame: int, last_frame: int
) -> tuple[Motion, Motion, float]:
    """Return what `paired` gave, for only these frames of the reference's file and those between."""
    step_s = reference.frame_time_s
    skipped = round(start_s / step_s)
    rows = slice(max(first_frame - skipped, 0), min(last_frame + 1 - skipped, len(reference)))
    if rows.start >= rows.stop:
        raise LivetrackError(
            f"The clips have only {start_s:.2f} to {start_s + reference.duration_s:.2f} s of the reference in common. "
            "Give a range within that."
        )
    return reference.part(rows), estimate.part(rows), start_s + rows.start * step_s
