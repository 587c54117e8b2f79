"""The service: poll, solve, send and record, until something says stop."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Protocol

from livetrack.calibration.calibration import Calibration
from livetrack.compiling import announce_compilation
from livetrack.errors import LivetrackError
from livetrack.fitting.fit import compile_fit
from livetrack.formats.bvh_writer import compile_bvh_writer
from livetrack.formats.model_notes import model_notes
from livetrack.formats.model_toml import load_model
from livetrack.formats.recordings import load_calibration
from livetrack.pipeline.pipeline import ObservedPipeline, compile_pipeline
from livetrack.pipeline.presets import preset_named
from livetrack.service.commentary import Commentary
from livetrack.service.fit_step import FitStep
from livetrack.service.monitor_process import NO_DISPLAY, MonitorProcess, has_display
from livetrack.service.pacing import RateMeter, low_latency, ticks
from livetrack.service.recorder import Recorder, check_names_are_free
from livetrack.service.senders import Sender
from livetrack.service.settings import RunSettings
from livetrack.service.sources import open_source
from livetrack.simulation.models import Model
from livetrack.simulation.stream import VirtualStream, compile_model
from livetrack.source import Source, SourceEnded
from livetrack.tick import Tick
from livetrack.tracking.frame import RoleOverride

Say = Callable[[str], None]


class Output(Protocol):
    name: str

    def send(self, tick: Tick) -> None:
        """Called on the loop's thread, so it must not block."""


class Service:
    def __init__(
        self,
        settings: RunSettings,
        source: Source,
        outputs: Sequence[Output],
        calibration: Calibration | None,
        model: Model,
        say: Say,
    ) -> None:
        """`say` is called from the loop and from the disk's threads, so it must not block."""
        self.latest: Tick | None = None  # for displays on other threads
        self.stop = threading.Event()
        self.source, self.outputs = source, list(outputs)
        self._settings, self._say = settings, say
        self._pipeline = ObservedPipeline(calibration, preset_named(settings.preset), settings.no_tpose)
        has_model = bool(model.layers or model.by_serial)
        self._virtual = (
            VirtualStream(model, settings.seed, calibration.roles if calibration else {}) if has_model else None
        )
        self._notes = model_notes(model, settings.seed, is_applied=False) if has_model else {}
        self._fit_step = FitStep(say) if settings.fit_body else None
        self._commentary = Commentary(calibration, settings.roles)
        self._with_roles = RoleOverride(settings.roles)
        self._meter = RateMeter()
        self._failing: set[str] = set()

    def run(self) -> bool:
        """Return whether every file was written whole. However this ends, the files are finished first."""
        settings = self._settings
        recorder = Recorder(settings, self._say, self._notes)
        if self._pipeline.watch:
            self._say(self._pipeline.watch.instruction())
        is_playback, played_out = self.source.next_frame_at() is not None, False
        try:
            with low_latency():
                for elapsed_s in ticks(self.source, settings.rate_hz, settings.duration_s, self.stop):
                    self._tick(elapsed_s, recorder)
        except SourceEnded as ending:
            played_out = is_playback
            recorder.note(str(ending))
            self._say(str(ending))
        finally:
            for line in (*recorder.close(), *(self._virtual.warnings() if self._virtual else ())):
                self._say(line)
        if self._fit_step and self._pipeline.calibration:
            self._say("The run ended before the body fit did. The files have the calibration from before it.")
        if watch := self._pipeline.watch:
            if played_out:
                raise LivetrackError(watch.explain_failure(settings.source))
            self._say(watch.explain_failure("this run"))
        if is_playback:  # live devices may just not have been switched on
            self._commentary.check.require_a_match()
        return recorder.state != "failed"

    def _tick(self, elapsed_s: float, recorder: Recorder) -> None:
        pipeline, meter = self._pipeline, self._meter
        raw_frame = self._with_roles(self.source.poll(elapsed_s))
        frame = self._virtual.poll(raw_frame) if self._virtual else raw_frame
        if self._fit_step and pipeline.calibration and (fitted := self._fit_step.observe(frame, pipeline.calibration)):
            self._fit_step = None
            pipeline.adopt(fitted)
        began = time.perf_counter()
        solution = pipeline.step(frame)
        meter.add(began, time.perf_counter() - began)
        self.latest = tick = Tick(
            elapsed_s,
            frame,
            pipeline.health(),
            pipeline.fit_errors_m(),
            pipeline.calibration,
            solution,
            self._prompt(),
            recorder.state,
            meter.rate_hz,
            meter.step_s,
            raw_frame if self._virtual else None,
        )
        for output in self.outputs:
            try:
                output.send(tick)
            except Exception as error:
                if output.name not in self._failing:
                    self._failing.add(output.name)
                    self._say(
                        f"Cannot send to {output.name}: {error}. Check the address and the network. Still trying."
                    )
        recorder.record(tick)
        for notice in (*self.source.drain_notices(), *self._commentary.on(tick)):
            recorder.note(notice)
            self._say(notice)

    def _prompt(self) -> str:
        if self._pipeline.watch:
            return self._pipeline.watch.prompt()
        return self._fit_step.prompt if self._fit_step else ""


@contextmanager
def open_service(settings: RunSettings, say: Say, announce: Say) -> Iterator[Service]:
    """Do all that is slow or can fail, before capture starts. `announce` speaks now; `say` is for the service."""
    check_names_are_free(settings)
    calibration = load_calibration(settings.calibration) if settings.calibration else None
    model = load_model(settings.model)
    with ExitStack() as stack:
        senders = [stack.enter_context(closing(Sender(url))) for url in settings.send]
        with announce_compilation(announce):
            source = stack.enter_context(closing(open_source(settings.source, settings.source_options)))
            model = model.with_own(source.models or model.by_serial)
            compile_model(model)
            compile_pipeline()
            compile_bvh_writer()
            if settings.fit_body:
                compile_fit()
        if settings.monitor and has_display():
            monitor = stack.enter_context(closing(MonitorProcess()))
            senders.append(stack.enter_context(closing(Sender(monitor.url))))
        elif settings.monitor:
            announce(NO_DISPLAY)
        own_calibration = None if settings.recalibrate else source.calibration
        yield Service(settings, source, senders, calibration or own_calibration, model, say)
