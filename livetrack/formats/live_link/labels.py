"""The times of Live Link Face's rows: HH:MM:SS:FF.fff, where the fraction is of a frame, at a rate that is not stated.

By default they count from the phone's last restart, so the hours may pass 24.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.errors import LivetrackError
from livetrack.formats.logs.refusals import Refusal
from livetrack.tracking.timecode import RATES, TimecodeRate

_LABEL = re.compile(r"""[\s"'=]*(\d{1,5}):([0-5]?\d):([0-5]?\d)([:;])([0-5]?\d(?:[.,]\d{1,9})?)[\s"]*""", re.ASCII)


class Label(NamedTuple):
    minutes: int  # with the hours
    seconds: int
    frames: float
    is_drop_frame: bool


def parse_label(text: str, line: int) -> Label:
    match = _LABEL.fullmatch(text)
    if not match:
        raise Refusal(f"Line {line} has the timecode {text[:40]!r}. Write it as HH:MM:SS:FF.fff, or remove the row.")
    hours, minutes, seconds, mark, frames = match.groups()
    return Label(60 * int(hours) + int(minutes), int(seconds), float(frames.replace(",", ".")), mark == ";")


@dataclass(frozen=True, eq=False)
class Labels:
    """A Label's fields for each row."""

    minutes: Ints
    seconds: Ints
    frames: Floats
    is_drop_frame: bool

    @classmethod
    def of(cls, labels: Sequence[Label]) -> Self:
        minutes, seconds, frames, are_drop_frame = zip(*labels, strict=True)
        return cls(np.array(minutes), np.array(seconds), np.array(frames), any(are_drop_frame))

    def __len__(self) -> int:
        return len(self.frames)

    def likeliest_rate(self) -> TimecodeRate:
        """Return the rate at which the step from one second to the next is most like the steps within a second.

        Labels cannot tell 60 from 59.94, so it is a whole rate unless they are drop-frame. In doubt it is the highest.
        """
        rates = [rate for rate in RATES if rate.is_drop_frame == self.is_drop_frame]
        rates = [rate for rate in rates if rate.is_drop_frame or rate.fps.denominator == 1]
        rates = [rate for rate in reversed(rates) if rate.labels_a_second > self.frames.max()]
        whole_s = 60 * self.minutes + self.seconds
        order = np.lexsort((self.frames, whole_s))
        seconds_passed = np.diff(whole_s[order])
        steps = np.diff(self.frames[order])
        within = steps[(seconds_passed == 0) & (steps > 0)]
        across = steps[seconds_passed == 1]
        if not (len(within) and len(across)):
            return rates[0]
        labels_a_second = np.median(within) - np.median(across)
        return min(rates, key=lambda rate: abs(rate.labels_a_second - labels_a_second))

    def times_s(self, rate: TimecodeRate) -> Floats:
        """Return each row's real time since 00:00:00:00 at this rate. It goes on rising past midnight."""
        if self.frames.max() >= rate.labels_a_second:
            raise LivetrackError(
                f"The face's timecode counts up to frame {int(self.frames.max())}, so its rate is not {rate}. "
                "Give the phone's rate, or leave --timecode-rate out."
            )
        minutes, row_minutes = np.unique(self.minutes, return_inverse=True)
        before = np.array([rate.frames_before(minute) for minute in minutes.tolist()])[row_minutes]
        times_s = (before + rate.labels_a_second * self.seconds + self.frames) / float(rate.fps)
        return np.unwrap(times_s, period=rate.day_s)
