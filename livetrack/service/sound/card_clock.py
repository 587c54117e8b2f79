"""When a sound card's samples were taken, on the computer's clock.

A block that ends with sample n arrives at t = offset + n / rate + delay. The delay varies but is never negative, so the
least t − n / rate of the last few seconds is the offset. It creeps as the card's clock drifts, and steps up when
samples are lost.
"""

from collections import deque
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.wav.broadcast import SAMPLE_RATE_HZ

LATE_S = 0.012  # a block that is later than this may follow a loss
_WINDOW_S = 2.0
_PATIENCE_S = 0.25  # for late blocks to turn out to have been merely held up
_MOST_HELD_BLOCKS = 1000
_SLOPE_INTERVAL_S = 10.0
_SLOPES = (3, 31)  # the fewest and the most that the drift is taken from
_LEAST_BACKLOG_BLOCKS = 5
_MOST_DRIFT = 0.005


class Block(NamedTuple):
    arrived_s: float
    samples: Floats  # (samples, channels)


class Stretch(NamedTuple):
    """Samples with no loss among them."""

    samples: Floats  # (samples, channels)
    first: int  # how many the card gave before them
    time_s: float  # of the first
    drift: float  # by what fraction the card runs fast
    lost_s: float  # just before them

    def time_of(self, sample: float) -> float:
        """Return when a sample near these was taken. It is counted as `first` is."""
        return self.time_s + (sample - self.first) / (SAMPLE_RATE_HZ * (1.0 + self.drift))


class _Arrival(NamedTuple):
    arrived_s: float
    offset_s: float


class CardClock:
    def __init__(self) -> None:
        self._drift = 0.0
        self._received = 0
        self._placed = 0
        self._waiting: list[Floats] = []
        self._late: list[_Arrival] = []  # of the last waiting blocks
        self._least: deque[_Arrival] = deque()  # each is the least from itself on, so the first is the offset
        self._slopes: deque[float] = deque(maxlen=_SLOPES[1])
        self._slope_start: _Arrival | None = None
        self._lost_s = 0.0

    def place(self, blocks: Iterable[Block]) -> list[Stretch]:
        """Return all that can be given a time. Late blocks are kept until it is clear whether samples were lost."""
        stretches = []
        for block in blocks:
            self._received += len(block.samples)
            arrival = _Arrival(block.arrived_s, block.arrived_s - self._received / SAMPLE_RATE_HZ)
            self._waiting.append(block.samples)
            self._late.append(arrival)
            if self._least and arrival.offset_s <= self._least[0].offset_s + LATE_S:
                self._late.clear()
                self._note(arrival)
            elif self._is_lateness_lasting():
                offset_s = min(each.offset_s for each in self._late)
                del self._late[: self._backlog(offset_s)]
                stretches += self._release()
                self._start_again(_Arrival(block.arrived_s, offset_s))
        return stretches + self._release()

    def drop_held_blocks(self) -> None:
        """Forget the blocks that are held, since an input that is opened again may have other channels."""
        self._placed = self._received
        self._waiting.clear()
        self._late.clear()

    def _is_lateness_lasting(self) -> bool:
        """Return whether blocks have come late for a while, at their usual pace. A backlog would be catching up."""
        if len(self._late) >= _MOST_HELD_BLOCKS:
            return True
        half_way_s = self._late[-1].arrived_s - _PATIENCE_S / 2
        earlier = [arrival for arrival in self._late if arrival.arrived_s < half_way_s]
        if not earlier or earlier[0].arrived_s > half_way_s - _PATIENCE_S / 2:
            return False
        return min(each.offset_s for each in self._late) > min(each.offset_s for each in earlier) - LATE_S

    def _backlog(self, offset_s: float) -> int:
        """Return how many late blocks rushed in up to this new offset. An overflowing buffer keeps the oldest."""
        count = 1 + next(at for at, each in enumerate(self._late) if each.offset_s <= offset_s + LATE_S / 2)
        return count if self._least and count >= _LEAST_BACKLOG_BLOCKS else 0

    def _start_again(self, least: _Arrival) -> None:
        self._lost_s = least.offset_s - self._least[0].offset_s if self._least else 0.0
        self._least = deque([least])
        self._slope_start = None
        self._late.clear()

    def _note(self, arrival: _Arrival) -> None:
        least = self._least
        while least and least[-1].offset_s >= arrival.offset_s:
            least.pop()
        least.append(arrival)
        while least[0].arrived_s < arrival.arrived_s - _WINDOW_S:
            least.popleft()
        start = self._slope_start
        if start is None or least[0].arrived_s - start.arrived_s >= _SLOPE_INTERVAL_S:
            self._slope_start = least[0]
            if start:
                self._slopes.append((least[0].offset_s - start.offset_s) / (least[0].arrived_s - start.arrived_s))
            if len(self._slopes) >= _SLOPES[0]:  # the median, since a loss that is too small to notice spoils one
                self._drift = min(max(-median(self._slopes), -_MOST_DRIFT), _MOST_DRIFT)

    def _release(self) -> list[Stretch]:
        count = len(self._waiting) - len(self._late)
        if not count:
            return []
        samples = np.nan_to_num(np.concatenate(self._waiting[:count]), posinf=1.0, neginf=-1.0)
        del self._waiting[:count]
        time_s = self._least[0].offset_s + self._placed / SAMPLE_RATE_HZ
        stretch = Stretch(samples, self._placed, time_s, self._drift, self._lost_s)
        self._placed += len(samples)
        self._lost_s = 0.0
        return [stretch]
