"""A take's sound, from its first tick to its last."""

from datetime import datetime

import numpy as np

from livetrack.formats.wav.broadcast import SAMPLE_RATE_HZ, WavWriter
from livetrack.outputs.tick import Tick
from livetrack.service.recording.live_file import LiveFile
from livetrack.service.sound.microphone import Tap
from livetrack.service.sound.resampler import Piece

_LONGEST_WAIT_S = 1.0  # for the sound of the last tick
_MOST_AT_ONCE = 10 * SAMPLE_RATE_HZ  # of silence


class WavOutput:
    """The file is made when the first sound comes. Silence stands for any that never does."""

    def __init__(self, file: LiveFile, first: Tick, tap: Tap) -> None:
        self.file = file
        self._tap = tap
        self._started = datetime.fromtimestamp(first.status.wall_time)
        self._first_time = first.frame.time
        self._sync = first.status.sync  # from which the take's start is known
        self._first = round(first.status.clock_s * SAMPLE_RATE_HZ)  # counted as a Piece is
        self._written_to = self._first
        self._end = self._first  # the latest tick's
        self._silent = 0
        self._writer: WavWriter | None = None

    def write(self, item: object) -> None:
        if isinstance(item, Tick):
            self._end = round(item.status.clock_s * SAMPLE_RATE_HZ)
            if self._sync.source == "time of day":  # LTC that comes late holds for the whole take
                self._sync = item.status.sync

    def flush(self) -> None:
        """Write the sound that has come, as far as the take is known to go."""
        pieces = self._tap.pieces
        while pieces and self._written_to < self._end:
            piece = pieces.popleft()
            self._add(piece)
            if piece.end > self._end:
                pieces.appendleft(piece)

    def close(self) -> None:
        try:
            self._tap.wait_for(self._end, _LONGEST_WAIT_S)
            self.flush()
            if self._writer:
                self._add_silence(self._end)
        finally:
            self.file.close()

    def summary(self) -> str:
        if not self._writer:
            return f"Did not write {self.file.path}: no sound came."
        missing = f", of which {self._silent / SAMPLE_RATE_HZ:.2f} s were LOST and are silent" if self._silent else ""
        return f"Wrote {self.file.path}: {self._writer.sample_count / SAMPLE_RATE_HZ:.1f} s of sound{missing}."

    def _add(self, piece: Piece) -> None:
        if piece.end <= self._written_to:
            return
        start = self._sync.at(self._first_time)
        if not self._writer:
            self._writer = WavWriter(self.file, self.file.path.stem, self._started, start)
        self._writer.start = start
        self._add_silence(min(piece.first, self._end))
        if self._written_to < self._end:
            self._writer.add(piece.samples[self._written_to - piece.first : self._end - piece.first])
            self._written_to = min(piece.end, self._end)

    def _add_silence(self, end: int) -> None:
        assert self._writer
        while (count := min(end - self._written_to, _MOST_AT_ONCE)) > 0:
            self._writer.add(np.zeros(count, np.float32))
            self._written_to += count
            self._silent += count
