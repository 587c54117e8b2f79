"""A take's length, markers and events, found through its index so that a long take is not read through."""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap.opcode import Opcode

from livetrack.errors import explain_file_errors
from livetrack.formats.take import schema
from livetrack.formats.take.entries import Message, entries_in
from livetrack.formats.take.messages import MALFORMED
from livetrack.formats.take.reader import TakeReader
from livetrack.formats.take.records import Skipped, TooInflated, records_of_chunks
from livetrack.limits import LARGEST_RECORD_BYTES

_FOOTER = struct.Struct(f"<9xQ8xI{len(schema.MAGIC)}s")  # where the summary begins, its checksum, and the magic bytes
_UNCHECKED_BYTES = 4 + len(schema.MAGIC)  # at the file's end, which the summary's checksum leaves out
_CHUNK_INDEX = struct.Struct("<16xQ8xI")  # where the chunk begins, and the size of its list of channels
_CHANNEL_ENTRY = struct.Struct("<H8x")
_FRAMES = schema.TOPICS.index(schema.FRAMES) + 1
_NOTES = {schema.TOPICS.index(topic) + 1 for topic in (schema.EVENTS, schema.COMMANDS)}
_MOST_CHECKED = 400  # chunks, which is all of a take of about 40 s


@dataclass
class Outline:
    """What a list of takes needs of one, besides its opening."""

    duration_s: float = 0.0
    markers: list[tuple[float, str]] = field(default_factory=list)  # in seconds from the first frame
    events: list[str] = field(default_factory=list)  # what the run told its user
    damage: str = ""  # in words


class _Chunk(NamedTuple):
    offset: int
    channels: set[int]


def has_its_end(path: Path) -> bool:
    """Return whether a take was finished, which one that is being recorded or was cut short is not."""
    with explain_file_errors(path, "read"), path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - len(schema.MAGIC), 1))
        return file.read() == schema.MAGIC


def _summary(file: BinaryIO) -> bytes:
    """Return the records that follow a take's data, or nothing if they are missing or damaged."""
    size = file.seek(0, os.SEEK_END)
    if size < _FOOTER.size:
        return b""
    file.seek(size - _FOOTER.size)
    start, checksum, magic = _FOOTER.unpack(file.read())
    if magic != schema.MAGIC or not 0 < size - start <= LARGEST_RECORD_BYTES:
        return b""
    file.seek(start)
    summary = file.read()
    return summary[: -_FOOTER.size] if zlib.crc32(summary[:-_UNCHECKED_BYTES]) == checksum else b""


def _chunks(summary: bytes) -> Iterator[_Chunk]:
    at = 0
    while at < len(summary):
        opcode, size = schema.RECORD_HEAD.unpack_from(summary, at)
        at += schema.RECORD_HEAD.size
        if opcode == Opcode.CHUNK_INDEX:
            offset, list_size = _CHUNK_INDEX.unpack_from(summary, at)
            listed = summary[at + _CHUNK_INDEX.size : at + _CHUNK_INDEX.size + list_size]
            yield _Chunk(offset, {channel for (channel,) in _CHANNEL_ENTRY.iter_unpack(listed)})
        at += size


def _by_the_index(file: BinaryIO) -> Outline | None:
    """Return the outline of a take that has an index and shows no damage, and otherwise None."""
    chunks = list(_chunks(_summary(file)))
    with_frames = [chunk.offset for chunk in chunks if _FRAMES in chunk.channels]
    if not with_frames:
        return None
    wanted = {with_frames[0], with_frames[-1], *(chunk.offset for chunk in chunks if chunk.channels & _NOTES)}
    samples = [chunk.offset for chunk in chunks[:: len(chunks) // _MOST_CHECKED + 1]]
    outline = Outline()
    first_time = None
    for entry in entries_in(records_of_chunks(file, sorted(wanted), samples)):
        match entry:
            case Skipped():
                return None
            case Message(topic=schema.FRAMES):
                time, _ = struct.unpack_from(schema.FRAME_HEAD, entry.data)
                first_time = time if first_time is None else first_time
                outline.duration_s = time - first_time
            case Message(topic=schema.EVENTS):
                outline.events.append(str(json.loads(entry.data)["text"]))
            case Message(topic=schema.COMMANDS) if (command := json.loads(entry.data))["command"] == "marker":
                time_s = 0.0 if first_time is None else command["time"] - first_time
                outline.markers.append((time_s, " ".join(map(str, command["arguments"]))))
    return outline


def _by_reading_through(path: Path) -> Outline:
    take = TakeReader(path)
    times = [frame.time for frame in take.frames()]
    return Outline(
        duration_s=times[-1] - times[0] if times else 0.0,
        markers=take.markers,
        events=[text for _, text in take.events],
        damage=take.damage.describe(path) if take.damage else "",
    )


def read_outline(path: Path) -> Outline:
    """Return a take's outline. Damage is found in all of a short take, and in samples from all along a long one."""
    with explain_file_errors(path, "read"), path.open("rb") as file:
        try:
            outline = _by_the_index(file)
        except (*MALFORMED, TooInflated):
            outline = None
    return outline or _by_reading_through(path)
