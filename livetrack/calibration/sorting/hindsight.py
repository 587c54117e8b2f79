"""Sorting a recording, in which the movement that follows a pose is known when the pose is looked at."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

from livetrack.calibration.sorting.movement import Moment, moment_of
from livetrack.calibration.sorting.watch import SortingWatch
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.gate import OK, Gate

_AHEAD_S = 20.0  # later, devices may have been taken off or have changed hands
_INTERVAL_S = 0.2


def watch_recording(watch: SortingWatch, frames: Iterable[Frame]) -> Frame | None:
    """Show a watch the frames until it is done or they end. Return the last that it was shown."""
    frame = None
    for frame, coming in _with_coming_moments(frames):
        watch.observe(frame, coming)
        if watch.is_done:
            break
    watch.finish()
    return frame


def _with_coming_moments(frames: Iterable[Frame]) -> Iterator[tuple[Frame, tuple[Moment, ...]]]:
    """Give each frame, with where the devices will be in the seconds after it."""
    gate = Gate()
    devices: tuple[Device, ...] = ()
    waiting: deque[tuple[Frame, bool]] = deque()  # with whether each gave a moment
    coming: deque[Moment] = deque()
    looked_at = -math.inf

    def oldest() -> tuple[Frame, tuple[Moment, ...]]:
        frame, gave_moment = waiting.popleft()
        if gave_moment:
            coming.popleft()
        return frame, tuple(coming)

    for frame in frames:
        if frame.devices is not devices:
            devices = frame.devices
            gate.follow(devices)
        gate.judge(frame)
        is_due = abs(frame.time - looked_at) >= _INTERVAL_S
        if is_due:
            looked_at = frame.time
            coming.append(moment_of(frame, gate.tracks["health"] == OK, _INTERVAL_S))
        waiting.append((frame, is_due))
        while len(coming) > _AHEAD_S / _INTERVAL_S:
            yield oldest()
    while waiting:
        yield oldest()
