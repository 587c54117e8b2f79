"""Deciding when a misfit begins and ends, from a run of looks that are each unsure.

Each takes enough `evidence`. For a beginning, it is that anything is wrong, or that one of the `suspicions` is right.
For an end, it is against the misfit's own cause, and the level is so strict that a pose which merely hides the misfit
does not end it.
"""

import math
from dataclasses import replace

from livetrack.arrays import Floats, Ints, Records
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.diagnosis import OF_THE_WHOLE_BODY, Diagnosis, statements_of
from livetrack.calibration.checks.evidence import Evidence
from livetrack.calibration.checks.judge import ANYTHING
from livetrack.calibration.checks.misfit import Cause, Misfit, MisfitEnded
from livetrack.calibration.checks.misfit_looks import Looks
from livetrack.calibration.checks.suspicions import RULED_OUT, Suspicions
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import JUMPED
from livetrack.tracking.mount import Mount

_QUIET_LEVEL = 0.0  # below this, every other look is saved
_WRONG_LEVEL = 1.2
_WRONG_SPAN = 1.2
_MENDED_LEVEL = 3.0
_IN_PLACE_LEVEL = 1.0  # for the same devices' being out of place in any other way
_MENDED_SPAN = 1.0
_GONE = 0.2  # the evidence of its end in a look that lacks the devices to blame, as when they are switched off
_LOOKS_TO_RECONSIDER = 10


class MisfitWatch:
    """Watches one calibration, and has at most one misfit at a time."""

    def __init__(self, calibration: Calibration) -> None:
        self.misfit: Misfit | None = None
        self._calibration = calibration
        self._looks = Looks(calibration)
        self._evidence = Evidence()  # for a beginning, or while there is a misfit for its end
        self._suspicions = Suspicions(calibration)
        self._diagnosis: Diagnosis | None = None
        self._may_skip = False
        self._possible_since_s: dict[Cause, float] = {}
        self._diagnosed_at_look = 0
        self._trusted: set[Mount] = set()  # in that look
        self._has_any_jumped = False

    @property
    def is_diagnosing(self) -> bool:
        """Whether `diagnose` has work to do."""
        return self._diagnosis is not None

    def look(self, frame: Frame, slots: Ints, health: Ints, tracks: Records) -> list[MisfitEnded]:
        """Take a look, and return the misfit's end if that is certain now.

        `slots` says where the frame has each mount's device. `health` has the solver's verdicts, `tracks` the gate's.
        """
        if self._may_skip:
            self._may_skip = False
            return []
        log_odds = self._looks.take(frame, slots, health)
        self._note_what_is_ruled_out(log_odds, frame.time)
        if not self.misfit:
            beginning = self._weigh_beginning(log_odds, frame.time)
            if beginning and not self._diagnosis:
                self._note_jumps(slots, health, tracks["health"])
                self._begin_diagnosis(beginning.since_s)
            return []
        self._evidence.add(self._evidence_of_end(self.misfit, log_odds), frame.time)
        if self._evidence.is_enough:
            ended = MisfitEnded(self.misfit, self._evidence.since_s, is_mended=True)
            self.misfit = None
            self._diagnosis = None
            self._evidence = Evidence()
            self._suspicions = Suspicions(self._calibration)  # the straps may only now have been put on
            self._possible_since_s.clear()
            return [ended]
        # Trackers that are taken off to be put on the other way round first look as if they had slipped.
        is_due = self._looks.count - self._diagnosed_at_look >= _LOOKS_TO_RECONSIDER
        if is_due and not self.misfit.mended and log_odds[ANYTHING] > _WRONG_LEVEL:
            self._begin_diagnosis(frame.time)
        return []

    def diagnose(self) -> list[Misfit | MisfitEnded]:
        """Do a frame's share of a diagnosis, and return what comes of it."""
        found = self._diagnosis.advance() if self._diagnosis else None
        if not found:
            return []
        self._diagnosis = None
        if not found.mended and (self.misfit or self._may_be_a_tracking_fault(found)):
            return []
        if found.cause is Cause.SHORTER and "waist" not in self._calibration.roles.values():
            return []  # it may as well be someone who sits
        if not found.mounts:
            found = replace(found, start_s=min(found.start_s, self._possible_since_s.get(found.cause, math.inf)))
        if self.misfit and self.misfit.mounts == found.mounts:  # it was this swap all along
            found = replace(found, start_s=self.misfit.start_s)
        events: list[Misfit | MisfitEnded] = [found]
        if self.misfit:
            events.insert(0, MisfitEnded(self.misfit, found.start_s, is_mended=False))
        self.misfit = found
        self._evidence = Evidence()
        return events

    def _weigh_beginning(self, log_odds: Floats, time: float) -> Evidence | None:
        """Take in a look while there is no misfit, and return any evidence that is enough for one."""
        of_anything = float(log_odds[ANYTHING])
        self._evidence.add((of_anything - _WRONG_LEVEL) / _WRONG_SPAN, time)
        weighed = [self._evidence, *self._suspicions.weigh(log_odds, self._looks, time)]
        self._may_skip = of_anything < _QUIET_LEVEL and all(evidence.is_none for evidence in weighed)
        return next((evidence for evidence in weighed if evidence.is_enough), None)

    def _note_what_is_ruled_out(self, log_odds: Floats, time: float) -> None:
        """Keep the time since which no look has ruled out each cause of the whole body, which may hide for long."""
        for cause, statement in OF_THE_WHOLE_BODY.items():
            if log_odds[statement] < RULED_OUT:
                self._possible_since_s.pop(cause, None)
            else:
                self._possible_since_s.setdefault(cause, time)

    def _begin_diagnosis(self, start_s: float) -> None:
        self._diagnosis = Diagnosis(self._calibration, self._looks, start_s, is_second_opinion=bool(self.misfit))
        self._diagnosed_at_look = self._looks.count

    def _evidence_of_end(self, misfit: Misfit, log_odds: Floats) -> float:
        if not all(self._looks.has_seen(self._calibration.mounts.index(mount)) for mount in misfit.mounts):
            return _GONE
        of_its_cause, of_any_cause = (float(log_odds[statements].max()) for statements in statements_of(misfit))
        return min(-of_its_cause - _MENDED_LEVEL, -of_any_cause - _IN_PLACE_LEVEL) / _MENDED_SPAN

    def _note_jumps(self, slots: Ints, health: Ints, gate_health: Ints) -> None:
        """Note the devices to which a diagnosis that begins with this look must give the benefit of the doubt."""
        seen = {mount: slots[at] for at, mount in enumerate(self._calibration.mounts) if self._looks.has_seen(at)}
        self._trusted = {mount for mount, slot in seen.items() if health[slot] != JUMPED}
        self._has_any_jumped = any(gate_health[slot] == JUMPED for slot in seen.values())

    def _may_be_a_tracking_fault(self, found: Misfit) -> bool:
        """Return whether the gate still doubts a jump, or all the devices to blame are out of reach."""
        return self._has_any_jumped or (bool(found.mounts) and self._trusted.isdisjoint(found.mounts))
