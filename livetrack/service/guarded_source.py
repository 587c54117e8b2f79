"""A source whose faults do not end a take. It may be anyone's plug-in."""

import math
from collections.abc import Sequence

from livetrack.errors import LivetrackError
from livetrack.tracking.frame import SAMPLE, Frame, blank_samples
from livetrack.tracking.source import Source, SourceEnded

_SAME_SPELL_S = 5.0  # a fault that comes back sooner is not announced again


class GuardedSource:
    def __init__(self, source: Source) -> None:
        self._source, self._notices, self._last_seen_s = source, list[str](), dict[str, float]()
        self._last, self._polled_at, self._clock_offset_s = Frame(-math.inf, (), blank_samples(0)), 0.0, 0.0
        self.has_own_pace = source.next_frame_at() is not None

    def poll(self, elapsed_s: float) -> Frame:
        """While the source fails, its devices are disconnected."""
        last, step_s, self._polled_at = self._last, elapsed_s - self._polled_at, elapsed_s
        expected_time = last.time + step_s if math.isfinite(last.time) else elapsed_s
        try:
            frame = self._source.poll(elapsed_s)
            if frame.samples.dtype != SAMPLE or len(frame.samples) != len(frame.devices):
                raise ValueError("a frame needs one sample a device")
            if not math.isfinite(frame.time):
                raise ValueError("a frame's time is no number")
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
        notices, self._notices = self._notices, []
        return notices

    def _going_forward(self, frame: Frame, expected_time: float) -> Frame:
        if frame.time + self._clock_offset_s < self._last.time:
            self._clock_offset_s = expected_time - frame.time
            self._announce("clock", "The source's clock went back. Takes keep their own time.")
        if not self._clock_offset_s:
            return frame
        samples = frame.samples.copy()
        samples["time"] += self._clock_offset_s
        return Frame(max(frame.time + self._clock_offset_s, self._last.time), frame.devices, samples)

    def _note(self, error: Exception) -> None:
        self._announce(
            type(error).__name__, f"The source failed: {error!r}. Still trying. If it is a plug-in, mend it."
        )

    def _announce(self, cause: str, text: str) -> None:
        if self._polled_at - self._last_seen_s.get(cause, -math.inf) > _SAME_SPELL_S:
            self._notices.append(text)
        self._last_seen_s[cause] = self._polled_at
