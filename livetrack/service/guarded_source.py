"""A source whose faults do not end a take. It may be anyone's plug-in."""

import math
from collections.abc import Sequence

from livetrack.errors import LivetrackError
from livetrack.source import Source, SourceEnded
from livetrack.tracking.frame import SAMPLE, Frame, blank_samples


class GuardedSource:
    def __init__(self, source: Source) -> None:
        self._source, self._notices, self._causes = source, list[str](), set[str]()
        self._last, self._polled_at = Frame(-math.inf, (), blank_samples(0)), 0.0
        self.has_own_pace = source.next_frame_at() is not None

    def poll(self, elapsed_s: float) -> Frame:
        """While the source fails, its devices are disconnected."""
        last = self._last
        try:
            frame = self._source.poll(elapsed_s)
            if frame.samples.dtype != SAMPLE or len(frame.samples) != len(frame.devices):
                raise ValueError("a frame needs one sample a device")
            if not last.time <= frame.time < math.inf:
                raise ValueError("a frame's time went back, or is no number")
        except (SourceEnded, LivetrackError):
            raise
        except Exception as error:
            if self.has_own_pace:  # it would ask for the same frame for ever
                raise LivetrackError(f"The source failed: {error!r}. Mend its plug-in.") from error
            self._note(error)
            time = last.time + elapsed_s - self._polled_at if math.isfinite(last.time) else elapsed_s
            frame = Frame(time, last.devices, blank_samples(len(last.devices)))
            frame.samples["time"] = time
        self._last, self._polled_at = frame, elapsed_s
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

    def _note(self, error: Exception) -> None:
        if type(error).__name__ not in self._causes:
            self._causes.add(type(error).__name__)
            self._notices.append(f"The source failed: {error!r}. Still trying. If it is a plug-in, mend it.")
