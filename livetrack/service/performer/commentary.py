"""What is worth telling a performer of their steps."""

import math

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.devices import DeviceCheck
from livetrack.calibration.checks.misfit import Misfit, MisfitEnded
from livetrack.calibration.checks.slips import Slip
from livetrack.calibration.summary import describe_calibration
from livetrack.outputs.tick import PerformerResult, TakeStatus
from livetrack.pipeline.offsets import Offset, OffsetEnded
from livetrack.pipeline.result import Calibrated, StepResult
from livetrack.pipeline.second_thoughts import T_POSE_WELCOME_S
from livetrack.service.clock import moment
from livetrack.service.performer.place import Place
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from livetrack.tracking.faults import Cut, FaultBegan
from livetrack.tracking.frame import LOW_BATTERY, Frame
from livetrack.tracking.handover import HandedOver
from livetrack.tracking.shifts import Shift, ShiftEnded

_QUIET_S = 2.0  # a device that flickers is mentioned no more often than this
_AUDIBLE_LOSS_S = 0.5
_CHECK_INTERVAL_S = 1.0  # which is also how long devices have to turn up
_SHIFT_REMEDY = "To take the space as it is, line up any second tracking system again, then press C or send calibrate."


def _remedy(misfit: Misfit, place: Place | None) -> str:
    how = (
        f"choose the performer with Tab and press C, or send calibrate {place.name}"
        if place
        else "press C or send calibrate"
    )
    if misfit.mended:
        return "Press S or send swap, to go on with them as they are now; or put them back."
    if not misfit.mounts:
        return f"{how[0].upper()}{how[1:]}, to calibrate again."
    return f"Put {'it' if len(misfit.mounts) == 1 else 'them'} back; or {how}, to calibrate again."


class Commentary:
    def __init__(
        self, calibration: Calibration | None, settings: RunSettings, voice: Voice, place: Place | None = None
    ) -> None:
        self._place = place
        self.devices = DeviceCheck(calibration, settings.roles)
        self._wanted_serials = settings.devices
        self._play = voice.play
        self._mentioned_at_s: dict[str, float] = {}  # by a fault's description
        self._lost_since: dict[str, float] = {}  # by serial number; infinite once it has been sounded
        self._checked_at_s = 0.0
        self._warned: set[str] = set()
        self._missed: dict[str, str] = {}  # the roles of the devices that the run has been going on without

    def on(self, result: PerformerResult, elapsed_s: float, take: TakeStatus) -> list[str]:
        """Return what to say of a step, and play the sounds that go with it."""
        step = result.step
        self.devices.see(step.frame)
        notices = []
        for event in step.events:
            match event:
                case Calibrated():
                    self.devices.adopt(event.calibration)
                    self.devices.see(step.frame)  # or a check in this tick would miss them all
                    self.devices.chosen = result.chosen_roles
                    notices += [describe_calibration(event.calibration), *event.remarks]
                    if event.is_casual:
                        notices.append(f"A good T-pose within {T_POSE_WELCOME_S:g} s of this pose takes its place.")
                case Shift():
                    notices.append(f"SHIFT at {moment(elapsed_s, take)}: {event.describe()} {_SHIFT_REMEDY}")
                    self._play("misfit")
                case ShiftEnded() if event.is_over:
                    notices.append(f"The shift has ended, at {moment(elapsed_s, take)}.")
                case Offset():
                    notices.append(f"{event.describe()} Give it a clear view of the base stations, or check its strap.")
                case OffsetEnded() if event.end_s > event.offset.start_s:
                    notices.append(f"{event.offset.mount.device} ({event.offset.mount.role}) is back in its place.")
                case Cut():
                    notices.append(f"At {moment(elapsed_s, take)}: {event.describe()}")
                case FaultBegan() if step.misfit and step.misfit.explains(event):
                    pass
                case FaultBegan() if elapsed_s - self._mentioned_at_s.get(event.describe(), -math.inf) > _QUIET_S:
                    self._mentioned_at_s[event.describe()] = elapsed_s
                    notices.append(f"{event.describe()} at {moment(elapsed_s, take)}.")
                case HandedOver():
                    notices.append(event.describe())
                case Slip() if event.is_news:
                    notices.append(event.describe())
                case Misfit():
                    notices.append(f"MISFIT: {event.describe()} {_remedy(event, self._place)}")
                    self._play("misfit")
                case MisfitEnded() if event.is_mended:
                    notices.append(f"The misfit ({event.misfit.headline}) has ended.")
        self._sound_losses(step)
        if elapsed_s - self._checked_at_s > _CHECK_INTERVAL_S:
            self._checked_at_s = elapsed_s
            notices += self._new_warnings(step.frame)
            notices += self._arrivals()
        return notices

    def _sound_losses(self, step: StepResult) -> None:
        """Sound once for each worn device that stays away. A flicker is not worth breaking a performance for."""
        if not (step.calibration and (self._lost_since or any(step.health.tolist()))):
            return
        now = step.frame.time
        lost = {step.frame.devices[slot].serial for slot in step.health.nonzero()[0]} & step.calibration.roles.keys()
        self._lost_since = {serial: self._lost_since.get(serial, now) for serial in lost}
        due = [serial for serial, since in self._lost_since.items() if now - since > _AUDIBLE_LOSS_S]
        if due:
            self._lost_since |= dict.fromkeys(due, math.inf)
            self._play("lost")

    def _arrivals(self) -> list[str]:
        """Return a sentence for each device that was missing at the last check, and has been taken in since."""
        missed = self._missed
        self._missed = dict(self.devices.awaited)
        return [
            f"{serial} ({role}) is tracked now, and has been taken in."
            for serial, role in missed.items()
            if self.devices.has_tracked(serial)
        ]

    def _new_warnings(self, frame: Frame) -> list[str]:
        """Return the warnings about devices that have not been given before."""
        there = {device.serial for device in frame.devices}
        absent = [
            f"{serial} is to be used, but is not there. See livetrack devices."
            for serial in self._wanted_serials
            if serial not in there
        ]
        low = [
            f"{device.label} has a low battery. Charge it."
            for device, level in zip(frame.devices, frame.samples["battery"].tolist(), strict=True)
            if level < LOW_BATTERY
        ]
        new = [each for each in dict.fromkeys((*self.devices.warnings(), *absent, *low)) if each not in self._warned]
        self._warned.update(new)
        for warning in new:
            if warning in low:
                self._play("battery")
        return new
