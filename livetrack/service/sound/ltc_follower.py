"""Following LTC: finding its channel, measuring its rate, and tying it to the computer's clock."""

import threading
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from livetrack.formats.wav.broadcast import SAMPLE_RATE_HZ
from livetrack.service.sound.card_clock import Stretch
from livetrack.service.sound.ltc_decoder import LtcDecoder, LtcFrame
from livetrack.tracking.timecode import RATES, Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint

LOST_AFTER_S = 1.0
_FRAMES_TO_LOCK = 15  # enough to tell 29.97 from 30. LTC has no checksum, so one frame alone is never believed
_MOST_MISSED_FRAMES = 30
_EDGE_JITTER = 8  # samples
_RATE_ERROR = 0.002  # of a frame's length, as the decoder gives it
_LEAST_BASELINE_S = 30.0  # over which the generator's drift is measured


class LtcReading(NamedTuple):
    clock_s: float
    timecode: Timecode
    drift: float  # by what fraction the generator runs faster than the computer
    channel: int  # from 1

    def at(self, clock_s: float) -> Timecode:
        return self.timecode.later((clock_s - self.clock_s) * (1.0 + self.drift))


def _frames_between(earlier: LtcFrame, later: LtcFrame) -> int:
    return (later.timecode.frames - earlier.timecode.frames) % later.timecode.rate.frames_a_day


def _follows(earlier: LtcFrame, later: LtcFrame) -> bool:
    """Return whether two frames are as far apart in the sound as their labels say."""
    rate = later.timecode.rate
    count = _frames_between(earlier, later)
    if rate != earlier.timecode.rate or not 0 < count <= _MOST_MISSED_FRAMES:
        return False
    expected = count * SAMPLE_RATE_HZ / float(rate.fps)
    return abs(later.start - earlier.start - expected) <= _EDGE_JITTER + _RATE_ERROR * expected


def _measured_rate(frames: list[LtcFrame]) -> TimecodeRate:
    """Return the rate of frames that follow each other. No bit says whether it is a thousandth slow."""
    whole = frames[0].timecode.rate
    slow = TimecodeRate(whole.fps * Fraction(1000, 1001))
    counts = [_frames_between(frames[0], frame) for frame in frames]
    length, _ = np.polyfit(counts, [frame.start - frames[0].start for frame in frames], 1)
    return slow if slow in RATES and SAMPLE_RATE_HZ / length < (whole.fps + slow.fps) / 2 else whole


class _Lock:
    """The frames of one channel that can be believed."""

    def __init__(self) -> None:
        self._decoder = LtcDecoder()
        self._last: LtcFrame | None = None
        self._rate: TimecodeRate | None = None
        self._rivals: list[LtcFrame] = []  # which follow each other, but not the last

    def latest(self, stretch: Stretch, channel: int) -> SyncPoint | None:
        """Return the last good frame that ends in a stretch, on the computer's clock."""
        before = self._last
        for frame in self._decoder.frames(stretch.samples[:, channel], stretch.first):
            self._judge(frame)
        if self._last is before or not (self._last and self._rate):
            return None
        if stretch.lost_s and self._last.start < stretch.first:  # its time is from before the loss
            return None
        return SyncPoint(stretch.time_of(self._last.start), replace(self._last.timecode, rate=self._rate), "LTC")

    def _judge(self, frame: LtcFrame) -> None:
        if self._last and _follows(self._last, frame):
            self._last = frame
            self._rivals = []
            return
        if self._rivals and not _follows(self._rivals[-1], frame):
            self._rivals = []
        self._rivals.append(frame)
        if len(self._rivals) == _FRAMES_TO_LOCK:
            self._last = frame
            self._rate = _measured_rate(self._rivals)
            self._rivals = []


class LtcFollower:
    """Listens to every channel until one carries LTC, and then to that one for as long as it does."""

    def __init__(self) -> None:
        self.reading: LtcReading | None = None  # the latest, for other threads
        self.is_channel_missing = False  # it searches whichever there are
        self.is_ready = threading.Event()
        self._locks: dict[int, _Lock] = {}
        self._baseline: SyncPoint | None = None  # the first since the timecode last jumped

    def hear(self, stretch: Stretch) -> None:
        reading = self.reading
        channels = list(range(stretch.samples.shape[1]))
        if reading and stretch.time_s - reading.clock_s < LOST_AFTER_S and reading.channel <= len(channels):
            channels = [reading.channel - 1]
        for channel in channels:
            if channel not in self._locks:
                self._locks[channel] = _Lock()
            if point := self._locks[channel].latest(stretch, channel):
                self.reading = LtcReading(point.time, point.timecode, self._drift_up_to(point), channel + 1)
                self.is_ready.set()
                return

    def _drift_up_to(self, point: SyncPoint) -> float:
        before = self.reading
        if not (before and self._baseline and self._goes_on(before, point)):
            self._baseline = point
        baseline_s = point.time - self._baseline.time
        if baseline_s < _LEAST_BASELINE_S:
            return before.drift if before else 0.0
        return point.timecode.seconds_since(self._baseline.at(point.time)) / baseline_s

    @staticmethod
    def _goes_on(before: LtcReading, point: SyncPoint) -> bool:
        """Return whether the generator has run on unseen for no time in which it could have been set."""
        is_soon = point.time - before.clock_s < LOST_AFTER_S
        return is_soon and SyncPoint(before.clock_s, before.timecode).leads_to(point)
