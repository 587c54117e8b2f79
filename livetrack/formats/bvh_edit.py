"""Saving a changed motion in the very hierarchy and channels of the BVH that it came from."""

from pathlib import Path

import numpy as np

from livetrack.body.motion import Motion
from livetrack.formats.bvh_reader import BvhFile
from livetrack.formats.files import whole_file
from livetrack.geometry.euler import follow_euler_angles


def channel_axes(channels: list[str], kind: str) -> list[int]:
    """The axes of a joint's "position" or "rotation" channels, in their order."""
    return ["xyz".index(channel[0]) for channel in channels if channel.endswith(kind)]


def save_edited(bvh: BvhFile, motion: Motion, turned: list[int] | None, path: Path) -> None:
    """Positions are the motion's, and so are the rotations of the `turned` joints, which need three channels.

    None turns every joint that has three.
    """
    if turned is None:
        turned = [joint for joint, own in enumerate(bvh.channels) if sorted(channel_axes(own, "rotation")) == [0, 1, 2]]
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
    header = f"{bvh.hierarchy.rstrip()}\nMOTION\nFrames: {len(values)}\nFrame Time: {motion.frame_time_s:.12f}"
    with whole_file(path) as draft:
        np.savetxt(draft, values, "%.6f", header=header, comments="", encoding="utf-8")
