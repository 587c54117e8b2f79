"""The service: poll, solve, send and record, until something says stop."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Protocol

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.formats.take.model_notes import model_notes
from livetrack.outputs.native import status_message
from livetrack.outputs.tick import Tick
from livetrack.pipeline.observed import ObservedPipeline
from livetrack.pipeline.presets import preset_named
from livetrack.pipeline.solution import Solution
from livetrack.service.clock import Clock, TimeWatch
from livetrack.service.control.commands import Command
from livetrack.service.control.desk import Desk
from livetrack.service.control.long_press import LongPress
from livetrack.service.control.remote import RemoteControl
from livetrack.service.guarded_source import GuardedSource
from livetrack.service.pacing import RateMeter, low_latency, ticks
from livetrack.service.performer.commentary import Commentary
from livetrack.service.performer.routine import Calibrating
from livetrack.service.settings import DEFAULT_RATE_HZ, RunSettings
from livetrack.service.sounds import Cue
from livetrack.simulation.models import Model
from livetrack.simulation.stream import VirtualStream
from livetrack.tracking.frame import Frame
from livetrack.tracking.selection import DeviceChoice, RoleOverride
from livetrack.tracking.source import Source, SourceEnded

Say = Callable[[str], None]
_SOLVER = "the solver"
_ROUND_INTERVAL_S = 0.1  # for what need not be looked at in every tick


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
        play: Callable[[Cue], None],
        remote: RemoteControl | None,
    ) -> None:
        """`say` and `play` are called from the loop and from the disk's threads, so they must not block."""
        self.latest: Tick | None = None  # for displays on other threads
        self.stop, self.clock = threading.Event(), Clock()
        self.watchers: list[Callable[[], Iterable[str]]] = []  # each gives what is new for the user to hear
        self.commands: deque[Command] = deque()  # any thread may add to these
        self.source, self.outputs = source, list(outputs)
        self._settings, self._tell_user, self._play, self._remote = settings, say, play, remote
        self._notice, self._next_round_at = "", 0.0
        self._pipeline = ObservedPipeline(
            calibration, preset_named(settings.preset), settings.no_tpose, settings.filters
        )
        has_model, roles = bool(model.layers or model.by_serial), calibration.roles if calibration else {}
        self._virtual = VirtualStream(model, settings.seed, roles, self._say) if has_model else None
        self._notes = model_notes(model, settings.seed, is_applied=False) if has_model else {}
        self._guarded, self._time_watch = GuardedSource(source), TimeWatch(1.0 / (settings.rate_hz or DEFAULT_RATE_HZ))
        self._commentary = Commentary(calibration, settings.roles, play, settings.devices)
        self._chosen, self._with_roles = DeviceChoice(settings.devices), RoleOverride(settings.roles)
        self._long_press = (
            LongPress(partial(self._guarded.is_button_held, settings.devices)) if settings.long_press else None
        )
        self._meter = RateMeter()
        self._failing, self._failures_to_tell = set[str](), list[str]()

    def run(self) -> bool:
        """Return whether every file was written whole. However this ends, the files are finished first."""
        settings, say = self._settings, self._say
        is_playback, played_out = self._guarded.has_own_pace, False
        calibrating = Calibrating(settings, self._pipeline, not is_playback, say, self._play)
        desk = Desk(settings, self._pipeline, calibrating, self._with_roles, self._notes, say, self._play)
        if self._pipeline.watch:
            say(self._pipeline.watch.instruction())
        try:
            with low_latency():
                for elapsed_s in ticks(self.source, settings.rate_hz, settings.duration_s, self.stop, self.clock):
                    self._take_commands(elapsed_s, desk)
                    self._tick(elapsed_s, desk, calibrating)
        except SourceEnded as ending:
            played_out = is_playback
            desk.takes.put(str(ending))
            say(str(ending))
        finally:
            if desk.takes.state != "off":
                self._play("stopped")
            takes_are_whole, (calibration_is_saved, lines) = desk.takes.close(), calibrating.keeper.close()
            for line in (*lines, *(self._virtual.warnings() if self._virtual else ())):
                say(line)
        if calibrating.fit_step and self._pipeline.calibration:
            say("The run ended before the body fit did. The files have the calibration from before it.")
        if (watch := self._pipeline.watch) and not self._pipeline.calibration:
            if played_out:
                raise LivetrackError(watch.explain_failure(settings.source))
            say(watch.explain_failure("this run"))
        if is_playback:  # live devices may just not have been switched on
            self._commentary.check.require_a_match()
        return takes_are_whole and calibration_is_saved and _SOLVER not in self._failing

    def _say(self, text: str) -> None:
        self._notice = text
        self._tell_user(text)

    def _take_commands(self, elapsed_s: float, desk: Desk) -> None:
        desk.advance(elapsed_s)
        if self._remote and (latest := self.latest):
            self.commands += self._remote.commands(elapsed_s, lambda: status_message(latest))
        if self._long_press and self._long_press.happened(elapsed_s):
            self.commands.append(Command("toggle"))
        while self.commands:
            desk.obey(self.commands.popleft())

    def _tick(self, elapsed_s: float, desk: Desk, calibrating: Calibrating) -> None:
        pipeline, meter, wall_time = self._pipeline, self._meter, self.clock.wall()
        raw_frame = self._with_roles(self._chosen(self._guarded.poll(elapsed_s)))
        frame = self._virtual.poll(raw_frame) if self._virtual else raw_frame
        calibrating.before_step(frame, elapsed_s)
        began = time.perf_counter()
        solution = self._step(frame)
        meter.add(began, time.perf_counter() - began)
        calibrating.after_step()
        desk.follow_calibration()
        desk.follow_time(raw_frame.time)
        desk.devices = frame.devices
        self.latest = tick = Tick(
            elapsed_s,
            frame,
            *pipeline.report(),
            pipeline.calibration,
            solution,
            desk.prompt or calibrating.prompt,
            desk.takes.state,
            meter.rate_hz,
            meter.step_s,
            raw_frame if self._virtual else None,
            pipeline.space,
            pipeline.filters,
            desk.recentrings,
            calibrating.is_provisional,
            desk.takes.stem.name if desk.takes.stem else "",
            wall_time,
            desk.take_s,
            pipeline.planted(),
            self._with_roles.roles,
            self._remote.port if self._remote else 0,
            desk.is_counting_down,
            self._notice,
        )
        self._send(tick)
        desk.takes.put(tick)
        notices = [
            *self._failures_to_tell,
            *self._guarded.drain_notices(),
            *self._commentary.on(tick, pipeline.last.events),
        ]
        self._failures_to_tell.clear()
        notices += () if self._guarded.has_own_pace else self._time_watch.notices(elapsed_s, wall_time)
        if elapsed_s >= self._next_round_at:
            self._next_round_at = elapsed_s + _ROUND_INTERVAL_S
            desk.check_disk()
            notices += (notice for watcher in self.watchers for notice in watcher())
        for notice in notices:
            desk.takes.put(notice)
            self._say(notice)

    def _step(self, frame: Frame) -> Solution | None:
        """Whatever goes wrong in solving, the raw take can be solved later."""
        try:
            return self._pipeline.step(frame)
        except Exception as error:
            text = f"Solving FAILED: {error!r}. The raw take is still being recorded."
            self._report_once(_SOLVER, text, "disk")  # the BVH stops growing
            return None

    def _report_once(self, culprit: str, text: str, cue: Cue | None = None) -> None:
        if culprit not in self._failing:
            self._failing.add(culprit)
            self._failures_to_tell.append(text)
            if cue:
                self._play(cue)

    def _send(self, tick: Tick) -> None:
        for output in self.outputs:
            try:
                output.send(tick)
            except Exception as error:
                remedy = "Check the address and the network. Still trying."
                self._report_once(output.name, f"Cannot send to {output.name}: {error}. {remedy}")
