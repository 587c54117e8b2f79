"""Moving sound from a card's clock to the computer's, by windowed-sinc interpolation at a gently steered rate."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from livetrack.arrays import Floats
from livetrack.formats.wav.broadcast import SAMPLE_RATE_HZ
from livetrack.service.sound.card_clock import LATE_S, Stretch

_REACH = 16  # the samples on each side that one is made from
_PHASES = 4096
_KAISER_BETA = 8.0
_STEERING_S = 4.0  # the time constant with which an error in time is taken up
_MOST_STEERING = 0.002  # three cents of pitch
_FADE = 240  # samples on each side of a break, which would click without it


class Piece(NamedTuple):
    first: int  # the first sample's time on the computer's clock, times SAMPLE_RATE_HZ
    samples: Floats

    @property
    def end(self) -> int:
        return self.first + len(self.samples)


@cache
def _kernels() -> Floats:
    """Return the weights (phases, taps) of a sample's neighbours, for each fraction of the way between two."""
    distances = np.arange(1 - _REACH, _REACH + 1) - (np.arange(_PHASES)[:, None] + 0.5) / _PHASES
    weights = np.sinc(distances) * np.i0(_KAISER_BETA * np.sqrt(1.0 - (distances / _REACH) ** 2))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


class DriftResampler:
    """Gives one channel as pieces that never overlap. Where samples were lost, there is a gap between two."""

    def __init__(self, channel: int) -> None:
        """`channel` is counted from 0."""
        self._channel = channel
        self._kernels = _kernels()
        self._input: Floats = np.zeros(0, np.float32)
        self._input_first = 0  # counted as the card counts
        self._place = 0.0  # of the next sample to be made, counted likewise
        self._next: int | None = None  # that sample's number, as in Piece
        self._made = 0  # since the last break

    def add(self, stretch: Stretch) -> list[Piece]:
        pieces = []
        if stretch.lost_s or self._next is None or abs(self._error_s(stretch)) > LATE_S:
            pieces.append(self._fade_out())
            self._start_again(stretch)
        self._input = np.concatenate([self._input, stretch.samples[:, self._channel]])
        steering = min(max(self._error_s(stretch) / _STEERING_S, -_MOST_STEERING), _MOST_STEERING)
        pieces.append(self._make(1.0 + stretch.drift + steering, kept_back=_FADE))
        return [piece for piece in pieces if len(piece.samples)]

    def _error_s(self, stretch: Stretch) -> float:
        """Return how much later the next sample is to be heard than its sound was taken."""
        return (self._next or 0) / SAMPLE_RATE_HZ - stretch.time_of(self._place)

    def _start_again(self, stretch: Stretch) -> None:
        soonest = math.ceil(stretch.time_s * SAMPLE_RATE_HZ)
        self._next = soonest if self._next is None else max(self._next, soonest)
        self._place = stretch.first + self._next - stretch.time_s * SAMPLE_RATE_HZ
        self._input = np.zeros(_REACH, np.float32)
        self._input_first = stretch.first - _REACH
        self._made = 0

    def _fade_out(self) -> Piece:
        first, samples = self._make(1.0, kept_back=0)
        return Piece(first, samples * np.linspace(1.0, 0.0, len(samples), dtype=np.float32))

    def _make(self, step: float, kept_back: int) -> Piece:
        """Return the samples that are `step` of the card's apart, up to `kept_back` from the last that can be made."""
        first = self._next or 0
        start = self._place - self._input_first
        count = math.floor((len(self._input) - _REACH - kept_back - start) / step)
        if count <= 0:
            return Piece(first, self._input[:0])
        places = start + step * np.arange(count)
        wholes = places.astype(np.intp)
        phases = ((places - wholes) * _PHASES).astype(np.intp)
        neighbours = sliding_window_view(self._input, 2 * _REACH)[wholes + 1 - _REACH]
        samples = np.einsum("ij,ij->i", neighbours, self._kernels.take(phases, axis=0))
        if self._made < _FADE:
            samples *= np.minimum((self._made + np.arange(count)) / _FADE, 1.0)
        self._made += count
        self._next = first + count
        self._place += step * count
        used = int(wholes[-1]) + 1 - _REACH
        self._input = self._input[used:]
        self._input_first += used
        return Piece(first, samples)
