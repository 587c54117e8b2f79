"""Telling the user that one performer's device seems to be on another."""

from collections.abc import Sequence

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.sorting.mix_ups import MixUp, MixUpWatch
from livetrack.service.performer.performer import Performer
from livetrack.service.voice import Voice
from livetrack.tracking.frame import Frame


class MixUpAlarm:
    """Speaks once of each device, until its owner calibrates again."""

    def __init__(self, performers: Sequence[Performer], voice: Voice) -> None:
        self._performers = performers
        self._voice = voice
        self._watch = MixUpWatch()
        self._calibrations: list[Calibration | None] = []
        self._shares: list[set[str]] = []
        self._told: set[MixUp] = set()

    def observe(self, frame: Frame) -> list[str]:
        """Take in everyone's frame, and return what the user should hear."""
        calibrations = [None if each.is_watching else each.calibration for each in self._performers]
        if calibrations != self._calibrations:
            self._calibrations = calibrations
            self._shares = [set(each.roles) if each else set() for each in calibrations]
            self._told = {each for each in self._told if calibrations[each.owner]}
            self._watch = MixUpWatch()
        news = [each for each in self._watch.observe(frame, self._shares) if each not in self._told]
        if news:
            self._told.update(news)
            self._voice.play("misfit")
        return list(map(self._describe, news))

    def _describe(self, mix_up: MixUp) -> str:
        owner, wearer = self._performers[mix_up.owner], self._performers[mix_up.wearer]
        if owner.is_listed or wearer.is_listed:
            remedy = "correct their devices in the settings"
        else:
            remedy = "step further apart, send calibrate for everyone, and pose together"
        return f"MIXED UP: {mix_up.serial} drives {owner.label}, but is with {wearer.label}. If they wear it, {remedy}."
