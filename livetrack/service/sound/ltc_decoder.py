"""Reading linear timecode (SMPTE 12M) from sound.

A frame is 80 bits in biphase mark: the level flips between bits, and again in the middle of a one. So a long interval
between two edges is a zero and two short ones are a one, whatever the level and the polarity.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.errors import LivetrackError
from livetrack.formats.wav.broadcast import SAMPLE_RATE_HZ
from livetrack.tracking.timecode import RATES, Timecode

_SLOWEST_FRAME = SAMPLE_RATE_HZ // 23  # in samples, as are the lengths below
_SMOOTHING = 7  # less than half a bit
_BASELINE = 121  # several bits, over which the signal averages to nothing, but hum does not
_HYSTERESIS = 0.3  # of the root mean square
_USUAL_BIT = 21.5  # between 20 at 30 frames a second and 25 at 24
_OVERLAP = 2 * _SLOWEST_FRAME
_RATE_TOLERANCE = 0.015

# 64 bits between two sync words, 0011111111111101, as Short and Long intervals.
_FRAME = re.compile(rb"(?<=S{24}LSS)((?:L|SS){64})LLS{24}LSS")
# The first bit and the width of the tens of the hours, minutes, seconds and frames. The units are the byte before.
_TENS = ((56, 2), (40, 3), (24, 3), (8, 2))
_DROP_FRAME_BIT = 10
# One frame is too short to tell 29.97 from 30, but drop-frame is always 29.97.
_BY_LABELS = {
    (rate.labels_a_second, rate.is_drop_frame): rate
    for rate in RATES
    if rate.fps <= 30 and (rate.is_drop_frame or rate.fps.denominator == 1)
}


class LtcFrame(NamedTuple):
    start: int  # the sample at which it begins, and to which its label belongs
    timecode: Timecode  # at a whole rate, unless it is drop-frame


def _centred_means(sums: Floats, width: int) -> Floats:
    """Return the mean of `width` samples about each, from their running sums, but for half a baseline at each end."""
    margin = (_BASELINE - width) // 2
    means = (sums[width:] - sums[:-width]) / width
    return means[margin : len(means) - margin]


def _edges(samples: Floats) -> Ints:
    """Return where the level flips, by a Schmitt trigger on the smoothed signal less its baseline."""
    sums = np.concatenate([[0.0], np.cumsum(samples, dtype=float)])
    signal = _centred_means(sums, _SMOOTHING) - _centred_means(sums, _BASELINE)
    clear = np.flatnonzero(np.abs(signal) > _HYSTERESIS * np.sqrt(np.mean(signal**2)))
    is_high = signal[clear] > 0.0
    flips = np.flatnonzero(is_high[1:] != is_high[:-1])
    return (clear[flips] + clear[flips + 1] + 1) // 2 + _BASELINE // 2


def _symbols(intervals: Ints) -> bytes:
    """Return S for each interval of half a bit, L for each of a whole one, and X for any other."""
    halves = np.rint(2 * intervals / _USUAL_BIT)
    is_likely = (halves == 1) | (halves == 2)
    if not is_likely.any():
        return b""
    half_bit = intervals[is_likely].sum() / halves[is_likely].sum()
    return np.frombuffer(b"XSLX", np.uint8)[np.minimum(np.rint(intervals / half_bit), 3).astype(np.intp)].tobytes()


def _timecode(symbols: bytes, length: int) -> Timecode | None:
    """Return the timecode in the data of a frame that is so many samples long, if it is a possible one."""
    word = int(symbols.replace(b"SS", b"1").replace(b"L", b"0")[::-1], 2)
    fps = SAMPLE_RATE_HZ / length
    rate = _BY_LABELS.get((round(fps), bool(word >> _DROP_FRAME_BIT & 1)))
    units = [word >> (bit - 8) & 0xF for bit, _ in _TENS]
    tens = [word >> bit & ((1 << width) - 1) for bit, width in _TENS]
    if rate and abs(fps / rate.fps - 1.0) < _RATE_TOLERANCE and max(units) <= 9:
        hours, minutes, seconds, frame = (10 * ten + unit for ten, unit in zip(tens, units, strict=True))
        with suppress(LivetrackError):
            return Timecode.labelled(hours, minutes, seconds, frame, rate)
    return None


class LtcDecoder:
    def __init__(self) -> None:
        self._samples: Floats = np.zeros(0, np.float32)
        self._end = 0
        self._done = 0  # where the last frame that was given ends

    def frames(self, samples: Floats, first: int) -> list[LtcFrame]:
        """Return the frames that end in these samples of one channel, before which there were `first`."""
        before = self._samples[-_OVERLAP:] if first == self._end else self._samples[:0]
        self._samples = np.concatenate([before, samples])
        self._end = first + len(samples)
        if len(self._samples) <= _BASELINE:
            return []
        edges = _edges(self._samples) + first - len(before)
        frames = []
        for match in _FRAME.finditer(_symbols(np.diff(edges))):
            start = int(edges[match.start()])
            end = int(edges[match.end()])
            if (start + end) // 2 > self._done and (timecode := _timecode(match[1], end - start)):
                frames.append(LtcFrame(start, timecode))
                self._done = end
        return frames
