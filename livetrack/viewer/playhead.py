"""Where a viewer is in a motion. Time is handed in, so it needs no clock."""

import math


class Playhead:
    def __init__(self, frame_count: int, frame_time_s: float) -> None:
        self.is_playing = False
        self.loops = True
        self.rate = 1.0  # of playing, as a multiple of the motion's own speed
        self.frame_count = frame_count
        self.first = 0  # of the range that plays
        self.last = frame_count - 1
        self.place = 0.0  # in frames, with the fraction that playing has reached
        self.jumps = 0  # how often it has been moved, or has looped
        self._frame_time_s = frame_time_s

    @property
    def frame(self) -> int:
        return math.floor(self.place)

    def seek(self, frame: float) -> None:
        self.place = float(min(max(round(frame), 0), self.frame_count - 1))
        self.jumps += 1

    def select(self, first: int | None = None, last: int | None = None) -> None:
        """Move an end of the range that plays. If it passes the other, that one goes to its own end of the clip."""
        if first is not None:
            self.first = first
            if first > self.last:
                self.last = self.frame_count - 1
        if last is not None:
            self.last = last
            if last < self.first:
                self.first = 0

    def fit(self, frame_count: int) -> None:
        """Select the whole clip and stay inside it, if an edit has changed its length."""
        if frame_count != self.frame_count:
            self.frame_count = frame_count
            self.first = 0
            self.last = frame_count - 1
            self.seek(self.frame)

    def toggle(self) -> None:
        """Play or pause. From outside the range, or from its end, playing begins at its start."""
        self.is_playing = not self.is_playing
        if self.is_playing and not self.first <= self.frame < self.last:
            self.seek(self.first)

    def advance(self, elapsed_s: float) -> None:
        if not self.is_playing:
            return
        self.place += self.rate * elapsed_s / self._frame_time_s
        if self.frame <= self.last:
            return
        if self.loops:
            self.place = self.first + (self.place - self.first) % (self.last + 1 - self.first)
            self.jumps += 1
        else:
            self.place = float(self.last)
            self.is_playing = False
