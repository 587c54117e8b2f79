"""A watch for the pose of someone whose devices are not known until that pose has been seen."""

from collections import deque
from collections.abc import Iterable

from livetrack.arrays import Bools
from livetrack.calibration.pose.watch import Finding, PoseWatch
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.gate import OK, Gate

_FRAMES_A_STEP = 12  # of those gone by: enough to catch up soon, and too few to hold up the loop


class LateWatch(PoseWatch):
    """Waits until `look_back` is called. It then goes through the frames that it missed, so the pose may be over."""

    is_waiting = True
    waiting_prompt = "Strike a T-pose, a step apart"

    def look_back(self, missed: Iterable[Frame]) -> None:
        """Begin to watch, from these earlier frames of the performer's own devices."""
        self.is_waiting = False
        self._backlog = deque(missed)
        self._gate = Gate()
        self._devices: tuple[Device, ...] = ()
        self._casual: Finding | None = None
        self._for_a_tpose = self.for_a_tpose()

    def observe(self, frame: Frame, trusted: Bools) -> Finding | None:
        if self.is_waiting:
            return None
        if not self._backlog:
            return super().observe(frame, trusted)
        self._backlog.append(frame)
        for _ in range(min(len(self._backlog), _FRAMES_A_STEP)):
            found = self._observe_late(self._backlog.popleft())
            if found and not found.is_casual:
                return found
            self._casual = self._casual or found
        return None if self._backlog else self._casual

    def instruction(self) -> str:
        return f"{super().instruction()} Keep a step away from the others."

    def prompt(self) -> str:
        return self.waiting_prompt if self.is_waiting else super().prompt()

    def _observe_late(self, frame: Frame) -> Finding | None:
        """Return what a frame that has gone by completes. A casual pose counts only if no T-pose has followed it."""
        if frame.devices is not self._devices:
            self._devices = frame.devices
            self._gate.follow(frame.devices)
        self._gate.judge(frame)
        trusted = self._gate.tracks["health"] == OK
        return self._for_a_tpose.observe(frame, trusted) if self._casual else super().observe(frame, trusted)
