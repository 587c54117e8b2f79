"""Playing a take's sound along with its motion."""

import math
import os
import time
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from livetrack.animation.performance import Performance
from livetrack.formats.wav.broadcast import SAMPLE_RATE_HZ, read_wav_times
from livetrack.formats.wav.naming import sound_path
from livetrack.service.sound.library import NoSoundLibrary, backends, load_miniaudio

_PERIOD_MS = 20
_QUEUED_S = 2 * _PERIOD_MS / 1000  # miniaudio keeps three periods, and asks for one when the other two are left
_STALLED_S = 0.25  # an output that has asked for nothing for this long has stopped
_LONGEST_LOST_START_S = 3600.0  # of a damaged take


class SoundFile(NamedTuple):
    path: Path
    offset_s: float = 0.0  # where in it the performance's first frame is


def sound_beside(path: Path, performance: Performance) -> SoundFile | None:
    """Return the sound that was recorded with a take or a BVH, such as take.wav for take.mcap or take.Ana.bvh."""
    stem = path.with_suffix("")
    wav = sound_path(stem)
    if not wav.is_file() and not path.with_suffix(".mcap").exists():
        wav = sound_path(stem.with_suffix(""))
    try:
        times = read_wav_times(wav)
    except OSError:
        return None
    if not times:
        return SoundFile(wav)
    if start := performance.timecode:
        offset_s = math.remainder(start.seconds - times.start_s, start.rate.day_s)
        return SoundFile(wav, offset_s if 0.0 < offset_s < min(times.duration_s, _LONGEST_LOST_START_S) else 0.0)
    # A run's BVH begins only once it is calibrated, but ends with the take.
    return SoundFile(wav, max(times.duration_s - (len(performance) - 1) * performance.frame_time_s, 0.0))


def _source_of(file: BinaryIO) -> Any:
    """Return a file as miniaudio reads it. Given a path, it could not open one outside Windows' code page."""

    class Source(load_miniaudio().StreamableSource):  # type: ignore[misc]
        def read(self, num_bytes: int) -> bytes:
            return file.read(num_bytes)

        def seek(self, offset: int, origin: Any) -> bool:
            file.seek(offset, (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END)[origin.value])
            return True

    return Source()


class SoundPlayer:
    """Plays a file on the default output, on the library's own thread."""

    def __init__(self, sound: SoundFile) -> None:
        self._sound = sound
        self._playing = ExitStack()
        self._last_block: tuple[float, float] | None = None  # when it was asked for, and its time of the performance

    @property
    def time_s(self) -> float | None:
        """The time of the performance that is being heard, by the sound card's clock, or None if nothing is."""
        if not self._last_block:
            return None
        asked_at, block_s = self._last_block
        since_s = time.perf_counter() - asked_at
        return block_s - _QUEUED_S + since_s if since_s < _STALLED_S else None

    def play(self, time_s: float) -> bool:
        """Play from this time of the performance, in place of whatever is playing. Return whether anything does."""
        self.stop()
        try:
            miniaudio = load_miniaudio()
        except NoSoundLibrary:
            return False
        with suppress(OSError, miniaudio.MiniaudioError), ExitStack() as stack:
            source = _source_of(stack.enter_context(self._sound.path.open("rb")))
            form = {"output_format": miniaudio.SampleFormat.FLOAT32, "nchannels": 1, "sample_rate": SAMPLE_RATE_HZ}
            first = max(round((self._sound.offset_s + time_s) * SAMPLE_RATE_HZ), 0)
            stream = miniaudio.stream_any(source, miniaudio.FileFormat.WAV, seek_frame=first, **form)
            stack.callback(stream.close)
            output = miniaudio.PlaybackDevice(
                buffersize_msec=_PERIOD_MS, backends=backends(), app_name="livetrack", **form
            )
            blocks = self._timed(stream, first / SAMPLE_RATE_HZ - self._sound.offset_s)
            next(blocks)
            stack.enter_context(output).start(blocks)
            self._playing = stack.pop_all()
            return True
        return False

    def stop(self) -> None:
        self._playing.close()
        self._last_block = None

    def _timed(self, stream: Generator[Any, int, None], time_s: float) -> Generator[Any, int, None]:
        """Hand on the blocks of a stream that begins at this time of the performance, and note when each is taken."""
        sample_count = yield b""
        with suppress(StopIteration):
            while True:
                block = stream.send(sample_count)
                self._last_block = (time.perf_counter(), time_s)
                time_s += len(block) / SAMPLE_RATE_HZ
                sample_count = yield block
