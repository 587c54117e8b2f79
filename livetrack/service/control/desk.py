"""The control desk: it carries out commands, and keeps the takes and the calibration in step."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from livetrack.body.humanoid import BONES
from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError, unknown_name
from livetrack.limits import MOST_JOINT_FRAMES, Span
from livetrack.pipeline.observed import ObservedPipeline
from livetrack.plugins import parse_values
from livetrack.service.control.commands import Argument, Command
from livetrack.service.performer.routine import Calibrating
from livetrack.service.recording.take_names import check_take_name, stems_to_try
from livetrack.service.recording.takes import Takes
from livetrack.service.settings import COUNTDOWNS_S, RunSettings
from livetrack.service.sounds import Cue
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import PROP, parse_role
from livetrack.tracking.selection import RoleOverride

_TO_A_TAKE = "Recording"
_STATES = {"on": True, "1": True, "true": True, "off": False, "0": False, "false": False}


@dataclass
class _Countdown:
    what: str
    due_s: float
    action: Callable[[], None]
    shown: int = 0


def _as_text(argument: Argument) -> str:
    return (
        f"{argument:.7g}"
        if isinstance(argument, float)
        else argument
        if isinstance(argument, str)
        else json.dumps(argument)
    )


class Desk:
    """Everything here runs on the loop's thread."""

    def __init__(
        self,
        settings: RunSettings,
        pipeline: ObservedPipeline,
        calibrating: Calibrating,
        roles: RoleOverride,
        notes: Mapping[str, str],
        say: Callable[[str], None],
        play: Callable[[Cue], None],
    ) -> None:
        self.takes, self.recentrings = Takes(settings, say), 0
        self._settings, self._pipeline, self._calibrating = settings, pipeline, calibrating
        self._notes, self._say, self._play = notes, say, play
        self._roles = roles
        self.devices: tuple[Device, ...] = ()  # of the last frame
        self._countdown: _Countdown | None = None
        self._now_s, self._markers, self._span = 0.0, 0, Span()
        self._trouble, self._sounded = "", set[str]()
        self._take_began_s = 0.0
        self._naming = settings.folder, "take", True
        self._take_calibration: Calibration | None = None  # that the take's BVH has
        self._handlers: dict[str, Callable[[Sequence[str]], str]] = {
            "start": self._start,
            "stop": self._stop,
            "toggle": lambda words: (
                self._stop(()) if self._countdown or self.takes.state != "off" else self._start(words)
            ),
            "marker": self._marker,
            "calibrate": self._calibrate,
            "last-calibration": self._last_calibration,
            "role": self._role,
            "recentre": self._recentre,
            "filter": self._filter,
            "smoothing": self._smoothing,
            "status": self._status,
        }
        if settings.record:
            self._open_take(settings.record.parent, settings.record.name, False)

    @property
    def prompt(self) -> str:
        if self._countdown:
            return f"{self._countdown.what} in {self._countdown.shown}"
        return "The disk is slow" if self._trouble == "slow" else ""

    @property
    def is_counting_down(self) -> bool:
        """To a take."""
        return bool(self._countdown and self._countdown.what == _TO_A_TAKE)

    @property
    def take_s(self) -> float:
        return 0.0 if self.takes.state == "off" else self._now_s - self._take_began_s

    def obey(self, command: Command) -> None:
        try:
            is_done, outcome = True, self._handlers[command.name]([_as_text(each) for each in command.arguments])
        except LivetrackError as error:
            is_done, outcome = False, str(error)
        if command.name != "status":
            self._say(outcome)
            if is_done:
                self.takes.put(command)
        if command.reply:
            command.reply(is_done, outcome)

    def advance(self, elapsed_s: float) -> None:
        self._now_s = elapsed_s
        if countdown := self._countdown:
            if (left := math.ceil(countdown.due_s - elapsed_s - 1e-6)) <= 0:
                self._countdown = None
                countdown.action()
            elif left != countdown.shown:
                countdown.shown = left
                self._play("countdown")

    def check_disk(self) -> None:
        before, self._trouble = self._trouble, self.takes.trouble
        if self.takes.failed_in_finishing() or (self._trouble and self._trouble not in self._sounded):
            self._sounded.add(self._trouble)
            self._play("disk")
        if self._trouble == "slow" != before:
            self._say("The disk is SLOW. The take waits in memory meanwhile, where a crash could lose it.")
        elif before == "slow" and not self._trouble and self.takes.state == "recording":
            self._say("The disk has caught up. Nothing was lost.")

    def follow_time(self, time: float) -> None:
        """A take that would grow too long to be read, as over a night's sleep, carries on in the next."""
        if self.takes.state != "off":
            try:
                self._span.extend(time)
            except LivetrackError:
                self._say("The take has reached its limit of length or of gaps, and carries on in the next.")
                self._open_take(*self._naming)
                self._span.extend(time)

    def follow_calibration(self) -> None:
        """A take has one skeleton, so another calibration carries on in the next take."""
        is_settled = not self._calibrating.is_provisional
        if (
            self._take_calibration
            and self._take_calibration is not self._pipeline.calibration
            and self.takes.state != "off"
        ):
            self._open_take(*self._naming)
        if is_settled:
            self._take_calibration = self._pipeline.calibration

    def _after(self, seconds: float, what: str, action: Callable[[], None]) -> None:
        if self._countdown:
            raise LivetrackError(f"{self.prompt} s. Wait for that, or stop it.")
        if seconds:
            self._countdown = _Countdown(what, self._now_s + seconds, action)
            self.advance(self._now_s)
        else:
            action()

    def _open_take(self, folder: Path, name: str, is_numbered: bool) -> None:
        self._naming, self._markers, self._take_calibration = (folder, name, is_numbered), 0, None
        solving = {"preset": self._settings.preset, "filters": json.dumps(self._pipeline.filters.describe())}
        self.takes.start(stems_to_try(folder, name, is_numbered), {**self._notes, **solving})
        self._take_began_s, self._sounded = self._now_s, set()
        self._span = Span((MOST_JOINT_FRAMES // len(BONES) - 2) / self._settings.fps)  # so that its BVH can be read
        self._play("started")

    def _start(self, words: Sequence[str]) -> str:
        name, seconds = words[0] if words else "", self._settings.countdown_s
        if name:
            check_take_name(name)
        if len(words) > 1:
            given = parse_values([f"seconds={words[1]}"])["seconds"]
            if not (isinstance(given, int | float) and COUNTDOWNS_S[0] <= given <= COUNTDOWNS_S[1]) or len(words) > 2:
                raise LivetrackError(f"Give a take's name, then a countdown of up to {COUNTDOWNS_S[1]} seconds.")
            seconds = given
        if self.takes.state == "recording":
            raise LivetrackError("A take is being recorded. Stop it first.")
        self._after(seconds, _TO_A_TAKE, lambda: self._open_take(self._settings.folder, name or "take", not name))
        return f"Recording {f'{name!r} ' if name else ''}starts {f'in {seconds:g} s' if seconds else 'now'}."

    def _stop(self, _: Sequence[str]) -> str:
        if not self._countdown and self.takes.state == "off":
            if self._calibrating.cancel():
                return "Going on with the calibration from before."
            raise LivetrackError("No take is being recorded.")
        self._play("stopped")
        if self._countdown and self.takes.state == "off":
            self._countdown = None
            return "The countdown was stopped."
        self.takes.stop()
        return "Recording stopped."

    def _marker(self, words: Sequence[str]) -> str:
        if self.takes.state != "recording":
            raise LivetrackError("No take is being recorded, so there is nowhere to put a marker.")
        self._markers += 1
        self._play("marker")
        return f"Marker {self._markers}{': ' * bool(words)}{' '.join(words)}"

    def _calibrate(self, _: Sequence[str]) -> str:
        self._after(self._settings.countdown_s, "Calibrating", lambda: self._calibrating.begin(self._now_s))
        return f"Calibrating in {self._settings.countdown_s:g} s." if self._countdown else "Calibrating."

    def _last_calibration(self, _: Sequence[str]) -> str:
        return self._calibrating.use_last()

    def _role(self, words: Sequence[str]) -> str:
        if len(words) != 2:
            raise LivetrackError("Give a device's serial number, then its role, or auto.")
        serial, role = words[0], "" if words[1].lower() == "auto" else parse_role(words[1])
        if serial not in (serials := [device.serial for device in self.devices]):
            raise unknown_name("device", serial, serials)
        self._roles.choose(serial, role)
        others = [each.serial for each in self.devices if each.role == role != PROP and each.serial != serial]
        calibrated = self._pipeline.calibration.roles.get(serial, PROP) if self._pipeline.calibration else role
        outcome = f"{serial} is {role}." if role else f"{serial} takes its role from its source, or from the T-pose."
        outcome += f" {others[0]} no longer is: give it another role, or switch it off." if role and others else ""
        return outcome if role == calibrated else f"{outcome} Calibrate to put that in force."

    def _recentre(self, _: Sequence[str]) -> str:
        self.recentrings += 1
        return "The streams are re-centred."

    def _filter(self, words: Sequence[str]) -> str:
        """NAME alone toggles. Otherwise NAME, perhaps on or off, then any KEY VALUE pairs; or as --filter has it."""
        name, *rest = re.split("[,= ]+", " ".join(words))
        is_on = bool(rest) or name not in self._pipeline.filters.on
        if len(rest) % 2:
            if rest[0].lower() not in _STATES:
                raise LivetrackError("Give a filter's name, then on or off, then any parameters, each with its value.")
            is_on = _STATES[rest.pop(0).lower()]
        values = parse_values(f"{key}={value}" for key, value in zip(rest[::2], rest[1::2], strict=True))
        self._pipeline.use_filters(self._pipeline.filters.changed(name, is_on, values))
        return f"The {name} filter is {'on' if is_on else 'off'}{''.join(f', {k} {v}' for k, v in values.items())}."

    def _smoothing(self, words: Sequence[str]) -> str:
        self._pipeline.use_filters(self._pipeline.filters.smoothed(" ".join(words)))
        return f"Smoothing is {words[0]}."

    def _status(self, _: Sequence[str]) -> str:
        states = {"off": "Not recording", "recording": "Recording", "failed": "FAILED to record"}
        recording = f"{states[self.takes.state]} {self.takes.stem or ''}".strip()
        calibration = self.prompt or self._calibrating.prompt or "Calibrated"
        return f"{recording}. {calibration}. Filters: {', '.join(self._pipeline.filters.describe()) or 'none'}."
