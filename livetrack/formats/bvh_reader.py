"""Reading BVH, in the file's own units and axes."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.kinds import require_kind
from livetrack.geometry.quaternions import IDENTITY
from livetrack.progress import Progress, counted, ignore_progress

_MOTION = re.compile(r"^\s*MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE | re.MULTILINE)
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
    if not all(math.isfinite(value) for value in map(float, words)):
        raise ValueError(f"an OFFSET is {' '.join(words)}")
    return tuple(map(float, words))


def _parse_hierarchy(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int | None] = []  # None for an End Site
    opening: int | None = None
    for line in filter(None, map(str.strip, re.sub(r"([{}])", r"\n\1\n", text).splitlines())):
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
        elif keyword not in ("HIERARCHY", "END"):
            raise ValueError(f"{line[:60]!r} makes no sense in the hierarchy")
    if not joints or open_joints:
        raise ValueError("its hierarchy is empty or its braces do not match")
    return joints


def _parse_rows(text: str, width: int) -> Floats:
    rows = [row for row in text.splitlines() if row.strip()]
    if rows and len(rows[-1].split()) < width:
        rows.pop()  # cut off in mid-row
    try:
        values = np.loadtxt(rows, ndmin=2) if rows else np.zeros((0, width))
    except ValueError as error:
        raise ValueError(f"its motion is not a table of numbers ({str(error).split(';')[0].rstrip('.')})") from None
    if values.shape[1] != width or not np.isfinite(values).all():
        raise ValueError(f"its motion must have {width} finite numbers a row, one a channel")
    return values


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
            rotations[:, index] = Rotation.from_euler(order, np.stack(angles, axis=1), degrees=True).as_quat()
    return Motion(skeleton, translations, rotations, frame_time_s)


def read_bvh_text(path: Path) -> str:
    require_kind(path, "bvh")
    with explain_file_errors(path, "read"):
        return path.read_text(encoding="utf-8-sig")


def read_bvh(path: Path, progress: Progress = ignore_progress) -> BvhFile:
    return parse_bvh(read_bvh_text(path), path, progress)


def parse_bvh(text: str, path: Path, progress: Progress = ignore_progress) -> BvhFile:
    """`path` is only for messages."""
    try:
        if not (head := _MOTION.search(text)):
            raise ValueError("it has no MOTION section with Frames and Frame Time")
        joints, frame_time_s = _parse_hierarchy(text[: head.start()]), float(head[2])
        if not 0.0 < frame_time_s < math.inf:
            raise ValueError(f"its Frame Time is {head[2]}")
        values = _parse_rows(text[head.end() :], sum(len(joint.channels) for joint in joints))
        motion = _to_motion(joints, values, frame_time_s, progress)
    except ValueError as error:
        raise LivetrackError(f"Cannot read {path} as BVH: {error}. Mend it, or export it again.") from None
    miscounted = f"{path} says that it has {head[1]} frames but holds {len(motion)}. All of those were read."
    channels = [joint.channels for joint in joints]
    tips = {index: np.array(joint.tip) for index, joint in enumerate(joints) if joint.tip}
    return BvhFile(motion, text[: head.start()], channels, values, tips, [miscounted] * (int(head[1]) != len(motion)))
