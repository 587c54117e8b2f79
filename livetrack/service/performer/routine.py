"""A run's way to its calibration: the pose, the body fit, the last one used, and doing it again."""

import math
from collections.abc import Callable
from datetime import datetime

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.pipeline.observed import ObservedPipeline
from livetrack.service.performer.keeper import CalibrationKeeper, Remembered, last_for, recall
from livetrack.service.performer.live_fit import FitStep
from livetrack.service.settings import RunSettings
from livetrack.service.sounds import Cue
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.roles import PROP

PATIENCE_S = 30.0  # for a calibration pose
_SETTLING_S = 1.0  # with no new device, before the last calibration is looked up


class Calibrating:
    def __init__(
        self,
        settings: RunSettings,
        pipeline: ObservedPipeline,
        is_live: bool,
        say: Callable[[str], None],
        play: Callable[[Cue], None],
    ) -> None:
        """Only live devices' calibrations are remembered."""
        self.keeper = CalibrationKeeper(settings.save_calibration, is_live, say)
        self._settings, self._pipeline, self._say, self._play = settings, pipeline, say, play
        self.fit_step = FitStep(say) if settings.fit_body else None
        self._remembered = recall() if is_live else []
        self._offered: Remembered | None = None
        self._devices: tuple[Device, ...] = ()
        self._look_up_at, self._give_up_at = math.inf, PATIENCE_S if is_live else math.inf
        self._kept: Calibration | None = None
        self._given = pipeline.calibration  # one that this run did not make

    @property
    def is_provisional(self) -> bool:
        """Whether the calibration in force, if any, is only a step towards another."""
        return bool(self.fit_step and not self._pipeline.watch) or not self._pipeline.calibration

    @property
    def prompt(self) -> str:
        if self._pipeline.watch:
            return self._pipeline.watch.prompt()
        return self.fit_step.prompt if self.fit_step else ""

    def begin(self, elapsed_s: float) -> None:
        self._pipeline.recalibrate()
        self.fit_step, self._give_up_at = (
            FitStep(self._say) if self._settings.fit_body else None,
            elapsed_s + PATIENCE_S,
        )
        assert self._pipeline.watch
        self._say(self._pipeline.watch.instruction())

    def cancel(self) -> bool:
        """Stop watching for a new calibration, if there is one to go on with. Return whether it was."""
        if is_watching := bool(self._pipeline.watch and self._pipeline.calibration):
            self._pipeline.stop_watching()
            self.fit_step = None
        return is_watching

    def use_last(self) -> str:
        """The last but for the one in force, so it also undoes a recalibration."""
        others = [each for each in self._remembered if each.calibration is not self._pipeline.calibration]
        if not (last := last_for(self._devices, others)):
            raise LivetrackError("There is no earlier calibration of these devices. Only a T-pose can give another.")
        self.fit_step, self._given = None, last.calibration
        self._pipeline.adopt(last.calibration)
        return f"Using the calibration from {last.when:%Y-%m-%d %H:%M}."

    def before_step(self, frame: Frame, elapsed_s: float) -> None:
        pipeline = self._pipeline
        if frame.devices is not self._devices and frame.devices != self._devices:
            self._devices, self._look_up_at = frame.devices, elapsed_s + _SETTLING_S
        if elapsed_s > self._look_up_at and not pipeline.calibration:
            self._look_up_at = math.inf
            self._offer_last()
        if pipeline.watch and elapsed_s > self._give_up_at:
            self._give_up()
        start = None if pipeline.watch else pipeline.calibration
        if self.fit_step and start and (fitted := self.fit_step.observe(frame, start)):
            self.fit_step = None
            pipeline.adopt(fitted)

    def after_step(self) -> None:
        if (calibration := self._pipeline.calibration) and calibration is not self._kept:
            self.keeper.keep(calibration, is_new=calibration is not self._given)
            if not self.is_provisional and all(calibration is not each.calibration for each in self._remembered):
                self._remembered.insert(0, Remembered(calibration, datetime.now()))
            if self._kept or calibration is not self._given or self._offered:
                self._play("calibrated")
            self._kept = calibration

    def _offer_last(self) -> None:
        last = last_for(self._devices, self._remembered)
        if not last or last is self._offered:
            return
        self._offered = last
        unused = [d.serial for d in self._devices if d.role != PROP and d.serial not in last.calibration.roles]
        if self._settings.last_calibration and not unused:
            self._say(self.use_last())
        else:
            which = f"All devices but {', '.join(unused)}" if unused else "These devices"
            self._say(
                f"{which} were calibrated on {last.when:%Y-%m-%d at %H:%M}. If the straps have not moved, "
                f"press L{'' if unused else ' or pass --last-calibration'} to use that again."
            )

    def _give_up(self) -> None:
        self._give_up_at, prompt = math.inf, self.prompt
        self._play("not calibrated")
        if self.cancel():
            self._say(f"No calibration pose was seen ({prompt}). Going on with the calibration from before.")
        else:
            self._say(f"Not calibrated yet. {prompt}.")
