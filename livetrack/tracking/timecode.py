"""SMPTE timecode: a count of frames since midnight, and the label that it has at each of the usual rates."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

from livetrack.errors import LivetrackError

_LABEL = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;])(\d\d)(\.\d{1,9})?", re.ASCII)
_RATE = re.compile(r"(\d{1,5}(?:\.\d{1,16})?)(?:/(1001|1))?(?:fps)?(df|drop|dropframe|nd|ndf|nondrop)?", re.ASCII)
_SAME_RATE_FPS = 0.01  # 23.98 is a usual name for 23.976
_ROUNDING_FRAMES = 1e-6  # a time that falls this little short of a frame's start is at it


@dataclass(frozen=True)
class TimecodeRate:
    fps: Fraction
    is_drop_frame: bool = False

    @classmethod
    def parse(cls, text: str) -> "TimecodeRate":
        """Return the rate of a name such as 25, 29.97, 29.97df or 30000/1001."""
        if match := _RATE.fullmatch(re.sub(r"\s|[_-](?=[a-z])", "", text.lower()).replace(",", ".")):
            fps = float(match[1]) / int(match[2] or 1)
            is_drop_frame = (match[3] or "").startswith("d")
            for rate in RATES:
                if abs(rate.fps - fps) < _SAME_RATE_FPS and rate.is_drop_frame == is_drop_frame:
                    return rate
        raise LivetrackError(f"{text[:40]!r} is not a timecode rate. Choose from {', '.join(map(str, RATES))}.")

    def __str__(self) -> str:
        return f"{round(float(self.fps), 3):g}{'df' if self.is_drop_frame else ''}"

    @property
    def labels_a_second(self) -> int:
        return round(self.fps)

    @property
    def labels_dropped(self) -> int:
        """How many labels are skipped at the start of each minute, but for every tenth."""
        return self.labels_a_second // 15 if self.is_drop_frame else 0

    @property
    def frames_a_day(self) -> int:
        return self.frames_before(minutes=24 * 60)

    @property
    def day_s(self) -> float:
        """How long the labels take to come round."""
        return self.frames_a_day / float(self.fps)

    def frames_before(self, minutes: int) -> int:
        """Return the count that the label MM:00:00 has, or would have if it were not dropped."""
        return 60 * self.labels_a_second * minutes - self.labels_dropped * (minutes - minutes // 10)


RATES = tuple(
    sorted(
        [
            *(TimecodeRate(Fraction(whole)) for whole in (24, 25, 30, 48, 50, 60)),
            *(TimecodeRate(Fraction(1000 * whole, 1001)) for whole in (24, 30, 48, 60)),
            *(TimecodeRate(Fraction(1000 * whole, 1001), is_drop_frame=True) for whole in (30, 60)),
        ],
        key=lambda rate: rate.fps,
    )
)
DEFAULT_RATE = TimecodeRate(Fraction(30))


@dataclass(frozen=True)
class Timecode:
    """An instant of the day. As text it is its frame's label: HH:MM:SS:FF, or HH:MM:SS;FF in drop-frame."""

    frames: int  # since midnight
    rate: TimecodeRate
    subframe: float = 0.0  # how far into that frame, from 0 up to 1

    @classmethod
    def at(cls, seconds: float, rate: TimecodeRate) -> "Timecode":
        """Return the timecode at so many real seconds after 00:00:00:00. It comes round at the end of the day."""
        count = seconds * float(rate.fps)
        frames = math.floor(count + _ROUNDING_FRAMES)
        return cls(frames % rate.frames_a_day, rate, max(count - frames, 0.0))

    @classmethod
    def of_day(cls, moment: datetime, rate: TimecodeRate) -> "Timecode":
        """Return the timecode of a generator that started at midnight, in the moment's own time zone.

        At a rate such as 29.97 without drop-frame, its labels fall behind the clock by 3.6 s an hour.
        """
        return cls.at(3600 * moment.hour + 60 * moment.minute + moment.second + moment.microsecond / 1e6, rate)

    @classmethod
    def labelled(cls, hours: int, minutes: int, seconds: int, frame: int, rate: TimecodeRate) -> "Timecode":
        """Return the start of the frame that has this label. One that no frame has is an error."""
        label = _label(hours, minutes, seconds, frame, rate)
        if not (0 <= hours < 24 and 0 <= minutes < 60 and 0 <= seconds < 60 and 0 <= frame < rate.labels_a_second):
            last = cls(rate.frames_a_day - 1, rate)
            raise LivetrackError(f"There is no timecode {label} at {rate} frames a second. No part goes past {last}.")
        if minutes % 10 and not seconds and frame < rate.labels_dropped:
            first = _label(hours, minutes, 0, rate.labels_dropped, rate)
            raise LivetrackError(f"Drop-frame timecode skips {label}. That minute starts at {first}.")
        return cls(rate.frames_before(60 * hours + minutes) + seconds * rate.labels_a_second + frame, rate)

    @classmethod
    def parse(cls, text: str, rate: TimecodeRate) -> "Timecode":
        """Return the timecode of a label, which may end in a fraction of a frame, as in 10:20:30:15.250."""
        match = _LABEL.fullmatch(text.strip())
        if not match:
            raise LivetrackError(f"{text[:40]!r} is not a timecode. Write it as HH:MM:SS:FF.")
        hours, minutes, seconds, mark, frame, fraction = match.groups()
        if mark == ";" and not rate.is_drop_frame:
            raise LivetrackError(f"The semicolon in {match[0]} means drop-frame, which the rate {rate} is not.")
        start = cls.labelled(int(hours), int(minutes), int(seconds), int(frame), rate)
        return cls(start.frames, rate, float(fraction or 0))

    def __str__(self) -> str:
        per_second = self.rate.labels_a_second
        dropped = self.rate.labels_dropped
        tens_of_minutes, rest = divmod(self.frames, self.rate.frames_before(minutes=10))
        short_minutes = max(rest - dropped, 0) // (60 * per_second - dropped)
        labels = self.frames + dropped * (9 * tens_of_minutes + short_minutes)
        seconds, frame = divmod(labels, per_second)
        return _label(seconds // 3600, seconds // 60 % 60, seconds % 60, frame, self.rate)

    @property
    def seconds(self) -> float:
        """The real time since 00:00:00:00, which at the 1001 rates is not what the label reads."""
        return (self.frames + self.subframe) / float(self.rate.fps)

    def later(self, seconds: float) -> "Timecode":
        return Timecode.at(self.seconds + seconds, self.rate)

    def seconds_since(self, other: "Timecode") -> float:
        """Return how much later this is than another, by the shorter way round the day."""
        return math.remainder(self.seconds - other.seconds, self.rate.day_s)


def _label(hours: int, minutes: int, seconds: int, frame: int, rate: TimecodeRate) -> str:
    return f"{hours:02}:{minutes:02}:{seconds:02}{';' if rate.is_drop_frame else ':'}{frame:02}"
