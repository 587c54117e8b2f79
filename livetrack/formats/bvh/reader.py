"""Reading BVH, in the file's own units and axes."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from livetrack import limits
from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.formats.kinds import require_kind
from livetrack.formats.text import read_text
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import from_euler
from livetrack.progress import Progress, counted, ignore_progress, part_of_work

_MOTION = re.compile(r"\bMOTION\s+Frames\s*:?\s*(\d{1,20})\s+Frame\s*Time\s*:?\s*(\S+)", re.IGNORECASE)
_KEYWORD = re.compile(r"(?<=\S)[ \t]+(?=(OFFSET|CHANNELS|JOINT|ROOT|End Site)\b)")  # where a line holds several
_COMMENT = re.compile(r"^[ \t]*(#|//).*\n?", re.MULTILINE)
_LARGEST_NUMBER = 1e9
_ROWS_AT_ONCE = 2000
_POSE_FRAME_TIME_S = 1 / 30  # files of one pose often say 0
_TOO_LONG = f"its frames times its joints pass {limits.MOST_JOINT_FRAMES:,}"
_CHANNEL = re.compile(r"[xyz](position|rotation)")


@dataclass
class _Joint:
    name: str
    parent: int
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: list[str] = field(default_factory=list)
    tip: tuple[float, ...] | None = None


@dataclass(frozen=True)
class BvhFile:
    motion: Motion
    hierarchy: str  # as the file has it
    channels: list[list[str]]  # of each joint, in lower case
    values: Floats  # (frames, channels)
    tips: dict[int, Floats]  # the End Sites' offsets, by joint
    warnings: list[str]


def _offset(words: list[str]) -> tuple[float, ...]:
    offset = tuple(float(word.replace(",", ".")) for word in words)
    if not all(abs(value) < _LARGEST_NUMBER for value in offset):
        raise ValueError(f"an OFFSET is {' '.join(words)[:60]}")
    return offset


def _parse_hierarchy(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int | None] = []  # None for an End Site
    opening: int | None = None
    for line in filter(None, map(str.strip, _KEYWORD.sub("\n", re.sub(r"([{}])", r"\n\1\n", text)).splitlines())):
        if len(joints) > limits.MOST_JOINTS or len(open_joints) > limits.DEEPEST_NESTING:
            raise ValueError(
                f"it has more than {limits.MOST_JOINTS} joints, or nests them over {limits.DEEPEST_NESTING} deep"
            )
        keyword, *words = line.split()
        keyword, inside = keyword.upper(), open_joints[-1] if open_joints else None
        if keyword in ("ROOT", "JOINT"):
            if inside is None and joints:
                raise ValueError(f"{line!r} is outside the first skeleton")
            opening = len(joints)
            joints.append(_Joint(" ".join(words), -1 if inside is None else inside))
        elif keyword == "{":
            open_joints.append(opening)
            opening = None
        elif keyword == "}" and open_joints:
            open_joints.pop()
        elif keyword == "OFFSET" and len(words) == 3:
            if inside is not None:
                joints[inside].offset = _offset(words)
            elif len(open_joints) > 1 and (owner := open_joints[-2]) is not None:
                joints[owner].tip = _offset(words)
        elif keyword == "CHANNELS" and inside is not None and all(_CHANNEL.fullmatch(w.lower()) for w in words[1:]):
            joints[inside].channels = [word.lower() for word in words[1:]]
            if len(words) > 7:
                raise ValueError(f"{joints[inside].name} has more than six channels")
        elif keyword not in ("HIERARCHY", "END"):
            raise ValueError(f"{line[:60]!r} makes no sense in the hierarchy")
    if not joints or open_joints:
        raise ValueError("its hierarchy is empty or its braces do not match")
    return joints


def _parse_rows(text: str, joints: list[_Joint], progress: Progress) -> Floats:
    width = sum(len(joint.channels) for joint in joints)
    if text.count("\n") * len(joints) > 2 * limits.MOST_JOINT_FRAMES:  # before any memory is spent on them
        raise ValueError(_TOO_LONG)
    rows = [
        row for row in text.replace(",", ".").split("\n") if row.strip() and not row.lstrip().startswith(("#", "//"))
    ]
    if rows and len(rows[-1].split()) < width:
        rows.pop()  # cut off in mid-row
    if len(rows) * len(joints) > limits.MOST_JOINT_FRAMES:
        raise ValueError(_TOO_LONG)
    parts: list[Floats] = [np.zeros((0, width))]
    for start in counted(range(0, len(rows), _ROWS_AT_ONCE), progress):
        some = rows[start : start + _ROWS_AT_ONCE]
        if (part := _numbers(some, width)) is None:
            frame = start + next((at for at, row in enumerate(some) if _numbers([row], width) is None), 0)
            raise ValueError(
                f"frame {frame} must have {width} finite numbers, one a channel, unlike {rows[frame][:40]!r}"
            )
        parts.append(part)
    return np.concatenate(parts)


def _numbers(rows: list[str], width: int) -> Floats | None:
    with suppress(ValueError):
        if (values := np.loadtxt(rows, ndmin=2, comments=None)).shape[1] == width and (
            abs(values) < _LARGEST_NUMBER
        ).all():
            return values
    return None


def _frame_time_s(text: str, frame_count: int) -> float:
    seconds, (slowest, fastest) = float(text.replace(",", ".")), limits.FRAME_RATES_HZ
    if not 1.0 / fastest <= seconds <= 1.0 / slowest:
        if frame_count > 1:
            raise ValueError(
                f"its Frame Time is {text[:20]}, and must be from {1 / fastest:g} to {1 / slowest:g} seconds"
            )
        return _POSE_FRAME_TIME_S
    if frame_count * seconds > limits.LONGEST_S:
        raise ValueError(f"it lasts more than {limits.LONGEST_S / 3600:g} hours")
    return seconds


def _to_motion(joints: list[_Joint], values: Floats, frame_time_s: float, progress: Progress) -> Motion:
    offsets = np.array([joint.offset for joint in joints])
    skeleton = Skeleton(tuple(joint.name for joint in joints), tuple(joint.parent for joint in joints), offsets)
    translations = np.tile(offsets, (len(values), 1, 1))
    rotations = np.tile(IDENTITY, (len(values), len(joints), 1))
    columns = iter(values.T)
    for index, joint in enumerate(counted(joints, progress)):
        order, angles = "", []
        for channel, column in zip(joint.channels, columns, strict=False):
            if channel.endswith("position"):
                translations[:, index, "xyz".index(channel[0])] = column
            else:
                order += channel[0].upper()
                angles.append(column)
        if order and len(values):
            rotations[:, index] = from_euler(order, np.radians(np.stack(angles, axis=1)))
    return Motion(skeleton, translations, rotations, frame_time_s)


def read_bvh_text(path: Path) -> str:
    require_kind(path, "bvh")
    return read_text(path, "BVH")


def read_bvh(path: Path, progress: Progress = ignore_progress) -> BvhFile:
    return parse_bvh(read_bvh_text(path), path, progress)


def parse_bvh(text: str, path: Path, progress: Progress = ignore_progress) -> BvhFile:
    """`path` is only for messages."""
    try:
        if not (head := _MOTION.search(text)):
            raise ValueError("it has no MOTION section with Frames and Frame Time")
        if head.start() > limits.LARGEST_HIERARCHY:
            raise ValueError(f"its hierarchy is over {limits.LARGEST_HIERARCHY >> 20} MB")
        hierarchy = _COMMENT.sub("", text[: head.start()])
        hierarchy = hierarchy[start.start() if (start := re.search("(?i)HIERARCHY", hierarchy)) else 0 :].lstrip()
        joints = _parse_hierarchy(hierarchy)
        values = _parse_rows(text[head.end() :], joints, part_of_work(progress, 0.0, 0.6))
        frame_time_s = _frame_time_s(head[2], len(values))
        motion = _to_motion(joints, values, frame_time_s, part_of_work(progress, 0.6, 1.0))
    except ValueError as error:
        raise LivetrackError(f"Cannot read {path} as BVH: {error}. Mend it, or export it again.") from None
    miscounted = f"{path} says that it has {head[1]} frames but holds {len(motion)}. All of those were read."
    channels = [joint.channels for joint in joints]
    tips = {index: np.array(joint.tip) for index, joint in enumerate(joints) if joint.tip}
    return BvhFile(
        motion,
        re.sub(r"(?i)OFFSET.*", lambda line: line[0].replace(",", "."), hierarchy),
        channels,
        values,
        tips,
        [miscounted] * (int(head[1]) != len(motion)),
    )
