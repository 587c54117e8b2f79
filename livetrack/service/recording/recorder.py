"""One take's two files, the raw stream and the BVH, each written on its own thread."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from livetrack.animation.staging import Stager, Staging
from livetrack.calibration.calibration import Calibration
from livetrack.errors import explain_file_errors
from livetrack.formats.bvh.writer import BvhWriter
from livetrack.formats.take.writer import TakeWriter
from livetrack.outputs.tick import Tick
from livetrack.progress import Say
from livetrack.service.control.commands import Command
from livetrack.service.recording.disk import DiskThread
from livetrack.service.recording.live_file import LiveFile
from livetrack.service.recording.take_names import take_paths
from livetrack.service.run_notes import run_notes
from livetrack.service.settings import RunSettings

_FLUSH_INTERVAL_S = 0.2
Item = Tick | Command | str  # text is what the user was told


class _RawOutput:
    def __init__(self, file: LiveFile, first: Tick, settings: RunSettings, notes: Mapping[str, str]) -> None:
        self.file = file
        started = datetime.fromtimestamp(first.status.wall_time).astimezone()
        solving = run_notes(first, settings)
        with explain_file_errors(file.path, "write"):
            self._writer = TakeWriter(file, settings.source, started, {**notes, **solving})
        self._calibration: Calibration | None = None
        self._first_time = self._last_time = first.frame.time

    def write(self, item: Item) -> None:
        if isinstance(item, str):
            self._writer.add_event(item)
        elif isinstance(item, Command):
            self._writer.add_command(item.name, item.arguments)
        else:
            self._add_tick(item)

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def summary(self) -> str:
        duration_s = self._last_time - self._first_time
        return f"Wrote {self.file.path}: the raw take, {self._writer.frame_count} frames, {duration_s:.1f} s."

    def _add_tick(self, tick: Tick) -> None:
        self._writer.add_frame(tick.frame)
        self._last_time = tick.frame.time
        calibration = tick.lead.step.calibration
        if calibration and calibration is not self._calibration:
            self._calibration = calibration
            self._writer.add_calibration(calibration)


class _BvhOutput:
    """It has one skeleton, so ticks that were solved while a body fit was on its way wait to see what it finds."""

    def __init__(self, file: LiveFile, first: Tick, settings: RunSettings) -> None:
        self.file = file
        self._fps = settings.fps
        self._rotation_order = settings.rotation_order
        self._origin_time = first.frame.time  # so that the rows fall where `solve` would put them
        self._stager = Stager(Staging(recentre=settings.recentre, in_place=settings.in_place))
        self._writer: BvhWriter | None = None
        self._provisional: list[Tick] = []

    def write(self, item: Item) -> None:
        if not (isinstance(item, Tick) and item.lead.step.solution):
            return
        if item.lead.is_provisional and not self._writer:
            self._provisional.append(item)
            return
        self._add_provisional(item)
        self._add(item)

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        if self._provisional:
            self._add_provisional(self._provisional[-1])
        if self._writer:
            self._writer.close()

    def summary(self) -> str:
        if not self._writer:
            return f"Did not write {self.file.path}: there was no calibration."
        return f"Wrote {self.file.path}: {self._writer.frame_count} frames at {self._fps:g} a second."

    def _add_provisional(self, latest: Tick) -> None:
        """Write the waiting ticks that have the latest one's calibration, and drop the others."""
        for tick in self._provisional:
            if tick.lead.step.calibration is latest.lead.step.calibration:
                self._add(tick)
        self._provisional.clear()

    def _add(self, tick: Tick) -> None:
        step = tick.lead.step
        assert step.solution and step.calibration
        if not self._writer:
            self._writer = BvhWriter(
                self.file, step.calibration.body, self._fps, self._origin_time, self._rotation_order
            )
            self._stager.follow(tick.status.desk.filters)  # only here, or the body could leap within the take
        local_poses, _ = self._stager.show(step.solution.time, step.solution.local_poses)
        self._writer.add(step.solution.time, local_poses)


class Recorder:
    def __init__(self, stem: Path, first: Tick, settings: RunSettings, notes: Mapping[str, str], say: Say) -> None:
        """Open the files of a take that begins with this tick, which is still to be put. `notes` are metadata."""
        raw_path, bvh_path = take_paths(stem)
        self._outputs: list[_RawOutput | _BvhOutput] = [
            _RawOutput(LiveFile(raw_path, say), first, settings, notes),
            _BvhOutput(LiveFile(bvh_path, say), first, settings),
        ]
        self._threads = [DiskThread[Item](output.file.path, output, say) for output in self._outputs]
        self._flushed_at_s = 0.0

    @property
    def failed(self) -> bool:
        return any(thread.failed for thread in self._threads)

    @property
    def has_vanished(self) -> bool:
        return any(output.file.has_vanished for output in self._outputs)

    @property
    def is_slow(self) -> bool:
        return any(thread.is_slow for thread in self._threads) or any(output.file.is_slow for output in self._outputs)

    def put(self, item: Item) -> None:
        for thread in self._threads:
            thread.put(item)
        # Woken just after a tick, the threads do their work while the loop sleeps.
        if isinstance(item, Tick) and item.status.elapsed_s - self._flushed_at_s >= _FLUSH_INTERVAL_S:
            self._flushed_at_s = item.status.elapsed_s
            for thread in self._threads:
                thread.flush_soon()

    def close(self) -> list[str]:
        """Finish both files, and return a sentence on what each holds."""
        for thread in self._threads:
            thread.close()
        lines = []
        for output, thread in zip(self._outputs, self._threads, strict=True):
            if output.file.is_lost:
                lines.append(f"{output.file.path} has vanished, and no copy could be made.")
            elif thread.failed:
                lines.append(f"{output.file.path} is incomplete: writing it failed.")
            else:
                lines.append(output.summary())
        return lines
