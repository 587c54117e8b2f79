"""One channel of an audio input, on the computer's clock, for whichever takes are being recorded."""

import math
import threading
from collections import deque

from livetrack.formats.wav.broadcast import SAMPLE_RATE_HZ
from livetrack.progress import Say
from livetrack.service.sound.card_clock import Stretch
from livetrack.service.sound.resampler import DriftResampler, Piece

_RECENT_PIECES = 60  # a few seconds, for a take whose first tick was slow
_MOST_WAITING_PIECES = 4800  # four minutes, as long as the take itself can wait for the disk
_MUTED_S = 3.0
_QUIET_BETWEEN_LOSSES_S = 10.0


class Tap:
    """The sound that waits for one take."""

    def __init__(self, recent: deque[Piece]) -> None:
        self.pieces = deque(recent, _MOST_WAITING_PIECES)
        self.is_closed = False
        self._end = recent[-1].end if recent else -math.inf
        self._arrival = threading.Condition()

    def put(self, piece: Piece) -> None:
        with self._arrival:
            self.pieces.append(piece)
            self._end = piece.end
            self._arrival.notify()

    def wait_for(self, end: int, longest_s: float) -> None:
        """Wait until the sound up to this sample has come."""
        with self._arrival:
            self._arrival.wait_for(lambda: self._end >= end, longest_s)


class Microphone:
    def __init__(self, channel: int, say: Say) -> None:
        """`channel` is counted from 1, as on the device."""
        self.is_ready = threading.Event()
        self._channel = channel
        self._say = say
        self._resampler = DriftResampler(channel - 1)
        self._recent: deque[Piece] = deque(maxlen=_RECENT_PIECES)
        self._taps: list[Tap] = []
        self._lock = threading.Lock()  # held only to hand pieces over
        self.is_channel_missing = False
        self._silent_s = 0.0  # for how long there has been nothing but zeros, if there never was more
        self._told_of_loss_at_s = -math.inf

    def tap(self) -> Tap:
        """Return what receives the sound from a little while ago until it is closed."""
        with self._lock:
            tap = Tap(self._recent)
            self._taps.append(tap)
        return tap

    def hear(self, stretch: Stretch) -> None:
        if self._has_channel(stretch.samples.shape[1]):
            self._comment_on(stretch)
            self._hand_over(self._resampler.add(stretch))
        self.is_ready.set()

    def _hand_over(self, pieces: list[Piece]) -> None:
        with self._lock:
            self._recent += pieces
            self._taps = [tap for tap in self._taps if not tap.is_closed]
            for tap in self._taps:
                for piece in pieces:
                    tap.put(piece)

    def _has_channel(self, count: int) -> bool:
        if self._channel > count and not self.is_channel_missing:
            self._say(
                f"NO SOUND is recorded: the input has no channel {self._channel}. --audio-channel ends at {count}."
            )
        self.is_channel_missing = self._channel > count
        return not self.is_channel_missing

    def _comment_on(self, stretch: Stretch) -> None:
        if stretch.lost_s and stretch.time_s - self._told_of_loss_at_s > _QUIET_BETWEEN_LOSSES_S:
            self._told_of_loss_at_s = stretch.time_s
            self._say(f"The audio input lost {stretch.lost_s:.2f} s of sound. Silence keeps its place.")
        if self._silent_s >= _MUTED_S:
            return
        if stretch.samples[:, self._channel - 1].any():
            self._silent_s = math.inf
            return
        self._silent_s += len(stretch.samples) / SAMPLE_RATE_HZ
        if self._silent_s >= _MUTED_S:
            self._say("The microphone gives only silence. Unmute it, or check --audio-device and --audio-channel.")
