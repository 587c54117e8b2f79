"""Saving a motion in the very hierarchy and channels of another BVH."""

from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.formats.bvh_reader import BvhFile
from livetrack.formats.files import whole_file
from livetrack.geometry.euler import follow_euler_angles


def channel_axes(channels: list[str], kind: str) -> list[int]:
    """The axes of a joint's "position" or "rotation" channels, in their order."""
    return ["xyz".index(channel[0]) for channel in channels if channel.endswith(kind)]


def save_edited(bvh: BvhFile, motion: Motion, turned: list[int], path: Path) -> None:
    """Positions are the motion's, and so are the rotations of the `turned` joints, which need three channels."""
    values, ends = bvh.values.copy(), np.cumsum([len(channels) for channels in bvh.channels])

    def columns(joint: int, kind: str) -> list[int]:
        own = bvh.channels[joint]
        return [int(ends[joint]) - len(own) + at for at, channel in enumerate(own) if channel.endswith(kind)]

    for joint, own in enumerate(bvh.channels):
        values[:, columns(joint, "position")] = motion.translations[:, joint, channel_axes(own, "position")]
    for joint in turned:
        angles = np.ascontiguousarray(np.radians(values[:, columns(joint, "rotation")]))
        orders = np.tile(channel_axes(bvh.channels[joint], "rotation"), (len(angles), 1))
        follow_euler_angles(np.ascontiguousarray(motion.local_rotations[:, joint]), orders, angles)
        values[:, columns(joint, "rotation")] = np.degrees(angles)
    _save(bvh.hierarchy, values, motion.frame_time_s, path)


def save_motion(hierarchy: str, channels: list[list[str]], motion: Motion, path: Path) -> None:
    """A whole new motion. It may have more joints than there are lists of channels; those are left out."""
    own_axes = [channel_axes(own, "rotation") for own in channels]
    orders = np.array([list(dict.fromkeys([*axes, 0, 1, 2])) for axes in own_axes])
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


def _save(hierarchy: str, values: Floats, frame_time_s: float, path: Path) -> None:
    header = f"{hierarchy.rstrip()}\nMOTION\nFrames: {len(values)}\nFrame Time: {frame_time_s:.12f}"
    with whole_file(path) as draft:
        np.savetxt(draft, values, "%.6f", header=header, comments="", encoding="utf-8")
