"""Where a viewer is in a motion. Time is handed in, so it needs no clock."""

import math


class Playhead:
    def __init__(self, frame_count: int, frame_time_s: float) -> None:
        self.is_playing, self.loops, self.rate = False, True, 1.0
        self.frame_count, self._frame_time_s, self._place = frame_count, frame_time_s, 0.0
        self.first, self.last = 0, frame_count - 1  # the range that plays

    @property
    def frame(self) -> int:
        return math.floor(self._place)

    def seek(self, frame: float) -> None:
        self._place = float(min(max(round(frame), 0), self.frame_count - 1))

    def select(self, first: int | None = None, last: int | None = None) -> None:
        """An end that would pass the other takes it to the end of the clip."""
        if first is not None:
            self.first, self.last = first, self.last if first <= self.last else self.frame_count - 1
        if last is not None:
            self.first, self.last = self.first if last >= self.first else 0, last

    def fit(self, frame_count: int) -> None:
        """After an edit, which may have changed the clip's length."""
        if frame_count != self.frame_count:
            self.frame_count, self.first, self.last = frame_count, 0, frame_count - 1
            self.seek(self.frame)

    def toggle(self) -> None:
        self.is_playing = not self.is_playing
        if self.is_playing and not self.first <= self.frame < self.last:
            self.seek(self.first)

    def advance(self, elapsed_s: float) -> None:
        if self.is_playing:
            self._place += self.rate * elapsed_s / self._frame_time_s
            if self.frame > self.last and self.loops:
                self._place = self.first + (self._place - self.first) % (self.last + 1 - self.first)
            elif self.frame > self.last:
                self._place, self.is_playing = float(self.last), False
