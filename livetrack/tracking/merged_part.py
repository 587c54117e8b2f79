"""One part of a merged source as a channel: faded while it is silent, and with its neutral pose."""

from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.details import bone_poses_of
from livetrack.geometry.quaternions import IDENTITY
from livetrack.tracking.frame import Channel

SILENCE_S = 0.5  # Wi-Fi stalls for less, and the last values hold meanwhile
_FADE_OUT_S = 0.5
_FADE_IN_S = 0.25


class PartReading(NamedTuple):
    """A hand, the eyes or the face, when it was last heard. Its `values` are the same array until they change."""

    names: tuple[str, ...]
    values: Floats


class MergedPart:
    def __init__(self, part: PartReading, elapsed_s: float, *, performer: str, is_mirrored: bool) -> None:
        self.part = part
        self.is_silent = False
        self._performer = performer
        self._is_mirrored = is_mirrored
        self._heard_at_s = elapsed_s
        self._shown_at_s = elapsed_s
        self._strength = 1.0
        self._neutral: Floats | None = None
        self._channel: Channel | None = None  # None when it has to be made anew

    def hear(self, part: PartReading, elapsed_s: float) -> None:
        if part is self.part:
            return
        if part.values is not self.part.values:
            self._channel = None
        self.part = part
        self._heard_at_s = elapsed_s

    def set_neutral(self, neutral: Floats | None) -> None:
        self._neutral = neutral
        self._channel = None

    def channel(self, frame_time: float, elapsed_s: float) -> Channel:
        """Return the channel at this time of the run, for a frame that has this time on its own clock."""
        self._fade(elapsed_s)
        if self._channel is None:
            self._channel = Channel(
                frame_time,
                self.part.names,
                self.part.values,
                performer=self._performer,
                is_mirrored=self._is_mirrored,
                neutral=self._whole_neutral(),
                strength=self._strength,
            )
        return self._channel

    def _fade(self, elapsed_s: float) -> None:
        step_s = elapsed_s - self._shown_at_s
        self._shown_at_s = elapsed_s
        self.is_silent = elapsed_s - self._heard_at_s > SILENCE_S
        if self.is_silent:
            strength = max(self._strength - step_s / _FADE_OUT_S, 0.0)
        else:
            strength = min(self._strength + step_s / _FADE_IN_S, 1.0)
        if strength != self._strength:
            self._strength = strength
            self._channel = None

    def _whole_neutral(self) -> Floats | None:
        """Return the neutral pose, in which the names that came after it was captured are at rest."""
        if self._neutral is not None and (missing := len(self.part.names) - len(self._neutral)):
            rest = np.zeros(missing) if self._neutral.ndim == 1 else bone_poses_of(np.tile(IDENTITY, (missing, 1)))
            self._neutral = np.concatenate([self._neutral, rest])
        return self._neutral
