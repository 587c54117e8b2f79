"""Copying a take with more channels. Every other message is copied as it is, so nothing depends on what it says.

Damage is copied too. A copy that looked whole could take the place of files that hold what it lacks.
"""

import struct
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from livetrack.formats.growing_file import GrowingFile
from livetrack.formats.take import schema
from livetrack.formats.take.channels import CHANNEL_TOPICS, ChannelDecoder
from livetrack.formats.take.chunks import ChunkWriter
from livetrack.formats.take.entries import EndOfData, Entry, Message, Totals, entries
from livetrack.formats.take.messages import MALFORMED
from livetrack.formats.take.records import Skipped
from livetrack.formats.take.writer import recap_json
from livetrack.tracking.frame import Channel

# From a frame's time and channels to those that it is to have.
ChannelChange = Callable[[float, Mapping[str, Channel]], Mapping[str, Channel]]


class _Copy:
    def __init__(self, file: GrowingFile, about: Mapping[str, str], change: ChannelChange) -> None:
        self._change = change
        self._decoder = ChannelDecoder()
        self._chunks = ChunkWriter(file, about)
        self._devices_json = b""
        self._bare_recap = recap_json(about)
        self._last_recap = self._bare_recap
        self._totals: Totals | None = None
        self._has_data_ended = False
        self._is_damaged = False  # anywhere but in its summary

    def take_in(self, entry: Entry) -> None:
        match entry:
            case Message():
                try:
                    self._add(entry)
                except MALFORMED:  # which the reader counts as damage
                    self._add_damage(len(entry.data))
            case Skipped() if not self._has_data_ended:
                self._add_damage(entry.size)
            case EndOfData():
                self._has_data_ended = True
            case Totals():
                self._totals = entry

    def end(self) -> None:
        """End the copy as the take ends: properly, or just stopping."""
        if not self._is_damaged:
            self._chunks.finish(self._last_recap)
        elif self._totals:  # from which a reader knows how much is lost at each end, so the copy must span as much
            self._chunks.wall_ns = self._totals.first_wall_ns
            self._chunks.add(schema.RECAP, self._bare_recap)
            self._chunks.wall_ns = self._totals.last_wall_ns
            self._chunks.finish(self._bare_recap)
        else:
            self._chunks.flush()

    def _add(self, message: Message) -> None:
        self._chunks.wall_ns = message.wall_ns
        match message.topic:
            case topic if topic in CHANNEL_TOPICS:
                self._decoder.read(topic, message.data)
            case schema.DEVICES:
                self._devices_json = message.data
            case schema.FRAMES:
                self._has_data_ended = False
                time, _ = struct.unpack_from(schema.FRAME_HEAD, message.data)
                channels = self._change(time, self._decoder.channels)
                self._chunks.make_room(time)
                self._chunks.add_frame(message.data, message.sequence, self._devices_json, channels)
            case schema.RECAP:
                self._last_recap = message.data
                self._chunks.declare_again()
                self._chunks.add(message.topic, message.data)
                self._chunks.flush()
            case topic if topic in schema.TOPICS:
                self._chunks.add(topic, message.data)

    def _add_damage(self, size: int) -> None:
        self._is_damaged = True
        self._chunks.add_damage(size)


def copy_take(path: Path, output: Path, about: Mapping[str, str], change: ChannelChange) -> None:
    """Write all that is left of a take, which has this metadata, with each frame's channels changed."""
    with path.open("rb") as take, closing(GrowingFile(output)) as file:
        copy = _Copy(file, about, change)
        for entry in entries(take):
            copy.take_in(entry)
        copy.end()
