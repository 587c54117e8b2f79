"""The records of an MCAP file, in file order, up to the first that is damaged.

MCAP's own reader believes the sizes that a file claims, and takes a tail of zeros for endless empty records.
"""

import struct
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

from lz4.frame import LZ4FrameDecompressor
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Metadata
from mcap.stream_reader import breakup_chunk
from zstandard import ZstdDecompressor

from livetrack.formats.take.schema import MAGIC
from livetrack.limits import LARGEST_RECORD_BYTES

_RECORD_HEAD = struct.Struct("<BQ")  # the opcode, and the size of the body


class Damage(Exception):
    """The file is cut short or corrupt from here on."""


def _inflated(chunk: Chunk) -> Chunk:
    """Return a chunk uncompressed. One that is not of its stated size is damage, and is not inflated much past it."""
    if chunk.uncompressed_size > LARGEST_RECORD_BYTES:
        raise Damage
    most = chunk.uncompressed_size + 1  # one byte more shows that there is too much
    data = chunk.data
    if chunk.compression == "zstd":
        data = ZstdDecompressor().stream_reader(data).read(most)
    elif chunk.compression == "lz4":
        data = LZ4FrameDecompressor().decompress(data, most)
    if len(data) != chunk.uncompressed_size:
        raise Damage
    return replace(chunk, compression="", data=data)


def _expect_magic(file: BinaryIO) -> None:
    if file.read(len(MAGIC)) != MAGIC:
        raise Damage


def _next_record(file: BinaryIO) -> tuple[int, bytes]:
    """Read one record's opcode and body."""
    opcode, size = _RECORD_HEAD.unpack(file.read(_RECORD_HEAD.size))
    if not opcode or size > LARGEST_RECORD_BYTES:
        raise Damage
    body = file.read(size)
    if len(body) < size:
        raise Damage
    return opcode, body


def _parsed(opcode: int, body: bytes) -> list[McapRecord]:
    """Return what a record holds. Indexes and summaries are of no use in file order, and give nothing."""
    stream = ReadDataStream(BytesIO(body))
    match opcode:
        case Opcode.CHUNK:
            return breakup_chunk(_inflated(Chunk.read(stream)), validate_crc=True)
        case Opcode.MESSAGE:
            return [Message.read(stream, len(body))]
        case Opcode.CHANNEL:
            return [Channel.read(stream)]
        case Opcode.METADATA:
            return [Metadata.read(stream)]
    return []


def intact_records(file: BinaryIO) -> Iterator[McapRecord]:
    """Yield a file's metadata, channels and messages. Raise `Damage` if it does not reach its proper end."""
    try:
        _expect_magic(file)
        opcode = None
        while opcode != Opcode.FOOTER:
            opcode, body = _next_record(file)
            yield from _parsed(opcode, body)
        _expect_magic(file)
    except OSError:
        raise
    except Exception:  # damage surfaces as errors of mcap, struct, zstd, lz4 or text decoding
        raise Damage from None
