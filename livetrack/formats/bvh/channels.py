"""Saving a motion in the very hierarchy and channels of another BVH."""

from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.formats.bvh.reader import BvhFile
from livetrack.formats.files import whole_file
from livetrack.geometry.euler import follow_euler_angles
from livetrack.progress import Progress, counted, ignore_progress

_ROWS_AT_ONCE = 1000


def channel_axes(channels: list[str], kind: str) -> list[int]:
    """The axes of a joint's "position" or "rotation" channels, in their order."""
    return ["xyz".index(channel[0]) for channel in channels if channel.endswith(kind)]


def _euler_order(axes: list[int]) -> list[int]:
    """A joint with fewer than three rotation channels has the missing ones last."""
    return list(dict.fromkeys([*axes, 0, 1, 2]))


def save_edited(bvh: BvhFile, motion: Motion, path: Path, progress: Progress = ignore_progress) -> None:
    """Each frame gets the Euler angles nearest to its row of `bvh.values`, so what was not edited keeps its numbers."""
    values, start = bvh.values.copy(), 0
    for joint, own in enumerate(bvh.channels):
        shifts, turns = (
            [start + at for at, name in enumerate(own) if kind in name] for kind in ("position", "rotation")
        )
        values[:, shifts] = motion.translations[:, joint, channel_axes(own, "position")]
        axes, angles = channel_axes(own, "rotation"), np.zeros((len(values), 3))
        if len(set(axes)) == len(axes):  # an order such as ZXZ is never edited
            angles[:, : len(axes)], orders = np.radians(values[:, turns]), np.tile(_euler_order(axes), (len(values), 1))
            follow_euler_angles(np.ascontiguousarray(motion.local_rotations[:, joint]), orders, angles)
            values[:, turns] = np.degrees(angles[:, : len(axes)])
        start += len(own)
    _save(bvh.hierarchy, values, motion.frame_time_s, path, progress)


def save_motion(hierarchy: str, channels: list[list[str]], motion: Motion, path: Path) -> None:
    """A whole new motion. It may have more joints than there are lists of channels; those are left out."""
    orders = np.array([_euler_order(channel_axes(own, "rotation")) for own in channels])
    following, degrees = np.zeros((len(channels), 3)), np.empty((len(motion), len(channels), 3))
    for frame, rotations in enumerate(motion.local_rotations):
        follow_euler_angles(np.ascontiguousarray(rotations[: len(channels)]), orders, following)
        degrees[frame] = np.degrees(following)
    columns = [
        motion.translations[:, joint, axis]
        if channel.endswith("position")
        else degrees[:, joint, orders[joint].tolist().index(axis)]
        for joint, own in enumerate(channels)
        for channel in own
        for axis in ["xyz".index(channel[0])]
    ]
    _save(hierarchy, np.stack(columns, axis=1), motion.frame_time_s, path)


def _save(
    hierarchy: str, values: Floats, frame_time_s: float, path: Path, progress: Progress = ignore_progress
) -> None:
    header = f"{hierarchy.rstrip()}\nMOTION\nFrames: {len(values)}\nFrame Time: {frame_time_s:.12f}"
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        print(header, file=file)
        for start in counted(range(0, len(values), _ROWS_AT_ONCE), progress):
            np.savetxt(file, values[start : start + _ROWS_AT_ONCE], "%.6f")
