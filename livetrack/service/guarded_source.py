"""A source whose faults do not end a take. It may be anyone's plug-in."""

import math
from collections.abc import Sequence
from dataclasses import replace

from livetrack.errors import LivetrackError
from livetrack.tracking.frame import SAMPLE, Channel, Frame, blank_samples
from livetrack.tracking.source import Source, SourceEnded

_SAME_SPELL_S = 5.0  # a fault that comes back sooner is not announced again


def _check(frame: Frame) -> None:
    if frame.samples.dtype != SAMPLE or len(frame.samples) != len(frame.devices):
        raise ValueError("a frame needs one sample a device")
    if not math.isfinite(frame.time):
        raise ValueError("a frame's time is no number")
    for key, channel in frame.channels.items():
        if not (isinstance(key, str) and isinstance(channel, Channel)):
            raise ValueError("a frame's channels are livetrack's own: give fingers and faces through a MergeSource")


class GuardedSource:
    def __init__(self, source: Source) -> None:
        self.has_own_pace = source.next_frame_at() is not None
        self._source = source
        self._notices: list[str] = []
        self._last_seen_s: dict[str, float] = {}  # by a fault's cause
        self._last = Frame(-math.inf, (), blank_samples(0))
        self._polled_at_s = 0.0
        self._clock_offset_s = 0.0

    def poll(self, elapsed_s: float) -> Frame:
        """Return the source's frame, never earlier than the last. While it fails, its devices are disconnected."""
        last = self._last
        expected_time = last.time + (elapsed_s - self._polled_at_s) if math.isfinite(last.time) else elapsed_s
        self._polled_at_s = elapsed_s
        try:
            frame = self._source.poll(elapsed_s)
            _check(frame)
            frame = self._going_forward(frame, expected_time)
        except SourceEnded:
            raise
        except Exception as error:
            if self.has_own_pace:  # it would ask for the same frame for ever
                if isinstance(error, LivetrackError):
                    raise
                raise LivetrackError(f"The source failed: {error!r}. Mend its plug-in.") from error
            self._note(error)
            frame = Frame(expected_time, last.devices, blank_samples(len(last.devices)))
            frame.samples["time"] = expected_time
        self._last = frame
        return frame

    def is_button_held(self, serials: Sequence[str]) -> bool:
        try:
            return self._source.is_button_held(serials)
        except Exception as error:
            self._note(error)
            return False

    def drain_notices(self) -> list[str]:
        try:
            self._notices += self._source.drain_notices()
        except Exception as error:
            self._note(error)
        notices = self._notices
        self._notices = []
        return notices

    def _going_forward(self, frame: Frame, expected_time: float) -> Frame:
        if frame.time + self._clock_offset_s < self._last.time:
            self._clock_offset_s = expected_time - frame.time
            self._announce("clock", "The source's clock went back. Takes keep their own time.")
        if not self._clock_offset_s:
            return frame
        shifted = frame.shifted(self._clock_offset_s)
        return replace(shifted, time=max(shifted.time, self._last.time))  # the sum may be rounded down

    def _note(self, error: Exception) -> None:
        self._announce(
            type(error).__name__, f"The source failed: {error!r}. Still trying. If it is a plug-in, mend it."
        )

    def _announce(self, cause: str, text: str) -> None:
        if self._polled_at_s - self._last_seen_s.get(cause, -math.inf) > _SAME_SPELL_S:
            self._notices.append(text)
        self._last_seen_s[cause] = self._polled_at_s
