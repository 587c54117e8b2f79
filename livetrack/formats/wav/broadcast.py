"""Broadcast WAV (EBU Tech 3285) that is whole at every instant, and becomes RF64 (Tech 3306) when it outgrows 4 GB."""

import struct
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.growing_file import GrowingFile
from livetrack.tracking.timecode import Timecode

SAMPLE_RATE_HZ = 48000
_SAMPLE_BYTES = 3
_FULL_SCALE = 1 << 23
_LARGEST_RIFF_BYTES = 0xFFFFFFFF  # which in RF64 stands for any size that the ds64 chunk gives
_ORIGINATOR = b"livetrack"
_PCM = 1
_BEXT_VERSION = 1

# Description, originator, its reference, date, time, TimeReference and version; then an empty UMID and reserved bytes.
_BEXT = struct.Struct("<256s32s32s10s8sQH254x")
_DS64 = struct.Struct("<QQQI")  # the sizes of the file and of the data, the number of samples, and an empty table
_FMT = struct.Struct("<HHIIHH")
_IXML_BYTES = 256  # fixed, so that the header can be written again in place
_DS64_AT = 20
_BEXT_AT = _DS64_AT + _DS64.size + 8 + _FMT.size + 8
_HEADER_BYTES = _BEXT_AT + _BEXT.size + 8 + _IXML_BYTES + 8


def _chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack("<I", len(body)) + body


def _ixml(start: Timecode) -> bytes:
    """Return the chunk's body that tells an editor at what rate to show the timecode, which bext cannot."""
    fps = start.rate.fps
    flag = "DF" if start.rate.is_drop_frame else "NDF"
    speed = f"<TIMECODE_RATE>{fps.numerator}/{fps.denominator}</TIMECODE_RATE><TIMECODE_FLAG>{flag}</TIMECODE_FLAG>"
    text = f'<?xml version="1.0" encoding="UTF-8"?><BWFXML><SPEED>{speed}</SPEED></BWFXML>'
    return text.encode().ljust(_IXML_BYTES)


class WavWriter:
    """Writes one channel of 24 bits. The header follows the samples, so it never counts more than the file holds."""

    def __init__(self, file: GrowingFile, description: str, started: datetime, start: Timecode) -> None:
        """`start` is the first sample's timecode, and may be changed until the last `add`."""
        self.start = start
        self.sample_count = 0
        self._file = file
        self._description = description
        self._started = started

    def add(self, samples: Floats) -> None:
        """Add samples from -1 to 1. The file appears with the first, since some readers refuse an empty one."""
        levels = np.clip(np.rint(samples * _FULL_SCALE), -_FULL_SCALE, _FULL_SCALE - 1).astype("<i4")
        data = levels.view(np.uint8).reshape(-1, 4)[:, :_SAMPLE_BYTES].tobytes()
        if not data:
            return
        bytes_before = self.sample_count * _SAMPLE_BYTES
        self.sample_count += len(samples)
        data += bytes(self.sample_count % 2)  # a chunk's length is even
        if not bytes_before:
            self._file.append(self._header() + data)
            return
        old_padding = bytes_before % 2
        self._file.append(data[old_padding:])
        self._file.patch(_HEADER_BYTES + bytes_before, data[:old_padding])
        self._file.patch(0, self._header())

    def _header(self) -> bytes:
        data_bytes = self.sample_count * _SAMPLE_BYTES
        riff_bytes = _HEADER_BYTES - 8 + data_bytes + data_bytes % 2
        if riff_bytes < _LARGEST_RIFF_BYTES:
            opening = struct.pack("<4sI4s", b"RIFF", riff_bytes, b"WAVE") + _chunk(b"JUNK", bytes(_DS64.size))
            data_head = struct.pack("<4sI", b"data", data_bytes)
        else:
            sizes = _DS64.pack(riff_bytes, data_bytes, self.sample_count, 0)
            opening = struct.pack("<4si4s", b"RF64", -1, b"WAVE") + _chunk(b"ds64", sizes)
            data_head = struct.pack("<4si", b"data", -1)
        fmt = _FMT.pack(_PCM, 1, SAMPLE_RATE_HZ, SAMPLE_RATE_HZ * _SAMPLE_BYTES, _SAMPLE_BYTES, 8 * _SAMPLE_BYTES)
        bext = _BEXT.pack(
            self._description.encode("ascii", errors="replace"),
            _ORIGINATOR,
            b"",
            f"{self._started:%Y-%m-%d}".encode(),
            f"{self._started:%H:%M:%S}".encode(),
            round(self.start.seconds * SAMPLE_RATE_HZ),
            _BEXT_VERSION,
        )
        return opening + _chunk(b"fmt ", fmt) + _chunk(b"bext", bext) + _chunk(b"iXML", _ixml(self.start)) + data_head


class WavTimes(NamedTuple):
    start_s: float  # the first sample's timecode, as seconds since 00:00:00:00
    duration_s: float


def read_wav_times(path: Path) -> WavTimes | None:
    """Return the times of a file that WavWriter wrote, or None for any other."""
    with path.open("rb") as file:
        return wav_times(file.read(_HEADER_BYTES))


def wav_times(start: bytes) -> WavTimes | None:
    """Return `read_wav_times` of a file that starts with these bytes."""
    header = start[:_HEADER_BYTES]
    if len(header) < _HEADER_BYTES or header[-8:-4] != b"data":
        return None
    _, originator, _, _, _, time_reference, _ = _BEXT.unpack_from(header, _BEXT_AT)
    if originator.rstrip(b"\0") != _ORIGINATOR:
        return None
    if header.startswith(b"RF64"):
        _, data_bytes, _, _ = _DS64.unpack_from(header, _DS64_AT)
    else:
        data_bytes = int.from_bytes(header[-4:], "little")
    return WavTimes(time_reference / SAMPLE_RATE_HZ, data_bytes / _SAMPLE_BYTES / SAMPLE_RATE_HZ)
