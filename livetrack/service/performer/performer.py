"""One person in a run."""

from livetrack.animation.filters.settings import Filters
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.misfit import Misfit
from livetrack.calibration.same_person import on_own_body
from livetrack.outputs.tick import PerformerResult, TakeStatus
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.presets import preset_named
from livetrack.pipeline.result import StepResult
from livetrack.service.performer.commentary import Commentary
from livetrack.service.performer.learner import Learner
from livetrack.service.performer.routine import CalibrationRoutine
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.roles import PROP
from livetrack.tracking.selection import DeviceChoice, RoleOverride
from livetrack.tracking.shifts import Shift

_NO_DEVICES = "No device was seen in this run, so no body was solved. livetrack devices shows what a source gives."


class Performer:
    """A name, devices and their roles, a calibration and where it stands, and a pipeline."""

    def __init__(
        self, name: str, settings: RunSettings, calibration: Calibration | None, voice: Voice, *, is_live: bool
    ) -> None:
        """`is_live` is whether the devices are worn now, rather than played back."""
        self.name = name
        self.devices: tuple[Device, ...] = ()  # of the last step
        self._voice = voice
        self._is_live = is_live
        self._own_devices = DeviceChoice(settings.devices)
        self._roles = RoleOverride(settings.roles)
        self.learner = Learner(settings, voice, is_live=is_live)
        is_used_as_it_is = settings.calibration and not settings.fit_body
        if calibration and not is_used_as_it_is:
            calibration = on_own_body(calibration, self.learner.person.known)
        self._pipeline = PerformerPipeline(calibration, preset=preset_named(settings.preset), filters=settings.filters)
        self.routine = CalibrationRoutine(settings, self._pipeline, self.learner, voice, is_live=is_live)
        self._commentary = Commentary(calibration, settings, voice)
        self._has_had_devices = False
        self._has_solving_failed = False
        self._untold: list[str] = []

    @property
    def misfit(self) -> Misfit | None:
        """What is wrong with the calibration in force, if anything."""
        return self._pipeline.misfit

    @property
    def shift(self) -> Shift | None:
        """The shift of the space that is being undone, if there is one."""
        return self._pipeline.shift

    def with_roles(self, frame: Frame) -> Frame:
        """Return the run's frame with the roles that the user chose for this performer's devices."""
        return self._roles(frame)

    def step(self, frame: Frame, elapsed_s: float) -> PerformerResult:
        """Follow the performer through one of the run's frames."""
        own = self._own_devices(frame)
        self.devices = own.devices
        if own.devices:
            self._has_had_devices = True
        self.routine.before_step(own, elapsed_s)
        result = self._guarded_step(own)
        self.routine.after_step()
        return PerformerResult(self.name, result, self.routine.prompt, self.routine.is_provisional, self._roles.roles)

    def notices(self, result: PerformerResult, elapsed_s: float, take: TakeStatus) -> list[str]:
        """Return what the user should hear of a step. It is asked for after the step is sent, so as not to delay it."""
        notices = self._untold + self._commentary.on(result, elapsed_s, take)
        self._untold = []
        return notices

    def choose_role(self, serial: str, role: str) -> str:
        """Give a device a role, or with an empty one leave it to its source again. Return what comes of that."""
        self._roles.choose(serial, role)
        self.routine.choose_roles(self._roles.roles)
        outcome = f"{serial} is {role}." if role else f"{serial} takes its role from its source, or from the T-pose."
        rivals = [each.serial for each in self.devices if each.role == role and each.serial != serial]
        if rivals and role not in ("", PROP):
            outcome += f" {rivals[0]} no longer is: give it another role, or switch it off."
        calibration = self._pipeline.calibration
        if calibration and calibration.roles.get(serial, PROP) != role:
            outcome += " Calibrate to put that in force."
        return outcome

    def use_filters(self, filters: Filters) -> None:
        self._pipeline.use_filters(filters)

    def greet(self) -> None:
        """Say how to calibrate, if the run begins without a calibration."""
        if self._pipeline.watch:
            self._voice.say(self._pipeline.watch.instruction())

    def close(self) -> bool:
        """Finish saving the calibration and the profile. Return whether that, and all of the solving, went well."""
        are_saved = [self.routine.close(), self.learner.close()]
        return all(are_saved) and not self._has_solving_failed

    def why_not_calibrated(self, recording: str) -> str:
        """Return the cause and the remedy if no calibration was ever found in this recording, and otherwise nothing."""
        watch = self._pipeline.watch
        return watch.explain_failure(recording) if watch and not self._pipeline.calibration else ""

    def sum_up(self) -> None:
        """Say what was left unfinished when the run ended. Raise if a playback never had the calibration's devices."""
        if self.routine.is_fitting and self._pipeline.calibration:
            self._voice.say("The run ended before the body fit did. The files have the calibration from before it.")
        if not self._has_had_devices:
            self._voice.say(_NO_DEVICES)
        elif failure := self.why_not_calibrated("this run"):
            self._voice.say(failure)
        if not self._is_live:  # live devices may just not have been switched on
            self._commentary.devices.require_a_match()

    def _guarded_step(self, frame: Frame) -> StepResult:
        """Whatever goes wrong in solving, the raw take is still recorded, and can be solved later."""
        try:
            return self._pipeline.step(frame)
        except Exception as error:
            if not self._has_solving_failed:
                self._has_solving_failed = True
                self._untold.append(f"Solving FAILED: {error!r}. The raw take is still being recorded.")
                self._voice.play("disk")  # the BVH stops growing
            return self._pipeline.unsolved(frame)
