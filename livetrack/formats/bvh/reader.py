"""Reading BVH, in the file's own units and axes."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from livetrack import limits
from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.hierarchy import LARGEST_NUMBER, Joint, parse_hierarchy
from livetrack.formats.kinds import require_kind
from livetrack.formats.text import read_text
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import from_euler
from livetrack.progress import Progress, counted, ignore_progress, part_of_work

_MOTION = re.compile(r"\bMOTION\s+Frames\s*:?\s*(\d{1,20})\s+Frame\s*Time\s*:?\s*(\S+)", re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t]*(#|//).*\n?", re.MULTILINE)
_ROWS_AT_ONCE = 2000
_ROWS_SHARE_OF_WORK = 0.6  # the rest is making rotations of them
_POSE_FRAME_TIME_S = 1 / 30  # files of one pose often say 0
_TOO_LONG = f"its frames times its joints pass {limits.MOST_JOINT_FRAMES:,}"


@dataclass(frozen=True)
class BvhFile:
    motion: Motion
    hierarchy: str  # as the file has it
    channels: list[list[str]]  # of each joint, in lower case
    values: Floats  # (frames, channels)
    tips: dict[int, Floats]  # the End Sites' offsets, by joint
    warnings: list[str]


def _bare_hierarchy(text: str) -> str:
    """Return what comes before the MOTION section, without its comments or anything before the word HIERARCHY."""
    text = _COMMENT.sub("", text)
    start = re.search("(?i)HIERARCHY", text)
    return text[start.start() :] if start else text.lstrip()


def _with_decimal_points(hierarchy: str) -> str:
    return re.sub(r"(?i)OFFSET.*", lambda line: line[0].replace(",", "."), hierarchy)


def _numbers(rows: list[str], width: int) -> Floats | None:
    """Return the numbers of some rows, or None unless each row has `width` of them that make sense."""
    try:
        values = np.loadtxt(rows, ndmin=2, comments=None)
    except ValueError:
        return None
    is_sound = values.shape[1] == width and (abs(values) < LARGEST_NUMBER).all()
    return values if is_sound else None


def _whole_rows(text: str, width: int) -> list[str]:
    """Return the rows of the MOTION section, but for blank ones, comments, and a last one that was cut off."""
    rows = [
        row for row in text.replace(",", ".").split("\n") if row.strip() and not row.lstrip().startswith(("#", "//"))
    ]
    if rows and len(rows[-1].split()) < width:
        rows.pop()
    return rows


def _parse_rows(text: str, joints: list[Joint], progress: Progress) -> Floats:
    """Return the values (frames, channels) of the MOTION section."""
    width = sum(len(joint.channels) for joint in joints)
    # This rough check, which allows for a blank line after each row, comes before any memory is spent on them.
    if text.count("\n") * len(joints) > 2 * limits.MOST_JOINT_FRAMES:
        raise ValueError(_TOO_LONG)
    rows = _whole_rows(text, width)
    if len(rows) * len(joints) > limits.MOST_JOINT_FRAMES:
        raise ValueError(_TOO_LONG)
    parts: list[Floats] = [np.zeros((0, width))]
    for start in counted(range(0, len(rows), _ROWS_AT_ONCE), progress):
        some = rows[start : start + _ROWS_AT_ONCE]
        part = _numbers(some, width)
        if part is None:
            frame = start + next((at for at, row in enumerate(some) if _numbers([row], width) is None), 0)
            raise ValueError(
                f"frame {frame} must have {width} finite numbers, one a channel, unlike {rows[frame][:40]!r}"
            )
        parts.append(part)
    return np.concatenate(parts)


def _frame_time_s(text: str, frame_count: int) -> float:
    seconds = float(text.replace(",", "."))
    slowest_hz, fastest_hz = limits.FRAME_RATES_HZ
    shortest_s = 1.0 / fastest_hz
    longest_s = 1.0 / slowest_hz
    if not shortest_s <= seconds <= longest_s:
        if frame_count > 1:
            raise ValueError(f"its Frame Time is {text[:20]}, and must be from {shortest_s:g} to {longest_s:g} seconds")
        return _POSE_FRAME_TIME_S
    if frame_count * seconds > limits.LONGEST_S:
        raise ValueError(f"it lasts more than {limits.LONGEST_S / 3600:g} hours")
    return seconds


def _to_motion(joints: list[Joint], values: Floats, frame_time_s: float, progress: Progress) -> Motion:
    """Return the motion that the channels' values describe.

    A position channel replaces the offset along its axis. Rotation channels are intrinsic Euler angles, in their order.
    """
    offsets = np.array([joint.offset for joint in joints])
    skeleton = Skeleton(tuple(joint.name for joint in joints), tuple(joint.parent for joint in joints), offsets)
    translations = np.tile(offsets, (len(values), 1, 1))
    rotations = np.tile(IDENTITY, (len(values), len(joints), 1))
    columns = iter(values.T)
    for index, joint in enumerate(counted(joints, progress)):
        order = ""
        degrees = []
        for channel in joint.channels:
            axis = channel[0]
            if channel.endswith("position"):
                translations[:, index, "xyz".index(axis)] = next(columns)
            else:
                order += axis.upper()
                degrees.append(next(columns))
        if order and len(values):
            rotations[:, index] = from_euler(order, np.radians(np.stack(degrees, axis=1)))
    return Motion(skeleton, translations, rotations, frame_time_s)


def read_bvh_text(path: Path) -> str:
    require_kind(path, "bvh")
    return read_text(path, "BVH")


def read_bvh(path: Path, progress: Progress = ignore_progress) -> BvhFile:
    return parse_bvh(read_bvh_text(path), path, progress)


def parse_bvh(text: str, path: Path, progress: Progress = ignore_progress) -> BvhFile:
    """Parse the text of a BVH, whose path serves only to name it in messages."""
    try:
        head = _MOTION.search(text)
        if not head:
            raise ValueError("it has no MOTION section with Frames and Frame Time")
        if head.start() > limits.LARGEST_HIERARCHY:
            raise ValueError(f"its hierarchy is over {limits.LARGEST_HIERARCHY >> 20} MB")
        stated_frames, stated_frame_time = head.groups()
        hierarchy = _bare_hierarchy(text[: head.start()])
        joints = parse_hierarchy(hierarchy)
        values = _parse_rows(text[head.end() :], joints, part_of_work(progress, 0.0, _ROWS_SHARE_OF_WORK))
        frame_time_s = _frame_time_s(stated_frame_time, len(values))
        motion = _to_motion(joints, values, frame_time_s, part_of_work(progress, _ROWS_SHARE_OF_WORK, 1.0))
    except ValueError as error:
        raise LivetrackError(f"Cannot read {path} as BVH: {error}. Mend it, or export it again.") from None
    warnings = []
    if int(stated_frames) != len(motion):
        warnings.append(
            f"{path} says that it has {stated_frames} frames but holds {len(motion)}. All of those were read."
        )
    return BvhFile(
        motion=motion,
        hierarchy=_with_decimal_points(hierarchy),
        channels=[joint.channels for joint in joints],
        values=values,
        tips={index: np.array(joint.tip) for index, joint in enumerate(joints) if joint.tip},
        warnings=warnings,
    )
