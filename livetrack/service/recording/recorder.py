"""Recording one take: the raw stream and the BVH, each on its own thread."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from livetrack.animation.staging import Staging, kept_in_place
from livetrack.calibration.calibration import Calibration
from livetrack.errors import explain_file_errors
from livetrack.formats.bvh.writer import BvhWriter
from livetrack.formats.take.writer import TakeWriter
from livetrack.outputs.tick import Tick
from livetrack.service.control.commands import Command
from livetrack.service.recording.disk import DiskThread
from livetrack.service.recording.live_file import LiveFile
from livetrack.service.recording.take_names import take_paths
from livetrack.service.settings import RunSettings

_FLUSH_INTERVAL_S = 0.2
Item = Tick | Command | str  # text is what the user was told


class _TakeOutput:
    def __init__(self, file: LiveFile, source: str, started: datetime, notes: Mapping[str, str]) -> None:
        self._file = file
        with explain_file_errors(file.path, "write"):
            self._writer = TakeWriter(self._file, source, started, notes)
        self.flush, self.close = self._writer.flush, self._writer.close
        self._calibration: Calibration | None = None
        self._duration_s, self._first_time = 0.0, 0.0

    def write(self, item: Item) -> None:
        if isinstance(item, str):
            self._writer.add_event(item)
            return
        if isinstance(item, Command):
            self._writer.add_command(item.name, item.arguments)
            return
        if not self._writer.frame_count:
            self._first_time = item.frame.time
        self._writer.add_frame(item.raw_frame or item.frame)
        self._duration_s = item.frame.time - self._first_time
        if item.calibration and item.calibration is not self._calibration:
            self._calibration = item.calibration
            self._writer.add_calibration(item.calibration)

    def summary(self) -> str:
        return f"Wrote {self._file.path}: the raw take, {self._writer.frame_count} frames, {self._duration_s:.1f} s."


class _BvhOutput:
    def __init__(self, file: LiveFile, settings: RunSettings) -> None:
        self._file, self._fps = file, settings.fps
        self._staging, self._in_place = Staging(settings.recentre), settings.in_place
        self._writer: BvhWriter | None = None
        self._first_time: float | None = None
        self._provisional: list[Tick] = []  # solved while another calibration was on its way; written if none comes

    def write(self, item: Item) -> None:
        if not isinstance(item, Tick):
            return
        if self._first_time is None:
            self._first_time = item.frame.time  # so that the rows fall where `solve` would put them
        if item.solution and item.is_provisional and not self._writer:
            self._provisional.append(item)
        elif item.solution:
            for tick in (*self._provisional, item):
                if tick.calibration is item.calibration:
                    self._add(tick)
            self._provisional.clear()

    def _add(self, tick: Tick) -> None:
        assert tick.solution and tick.calibration and self._first_time is not None
        if not self._writer:
            self._writer = BvhWriter(self._file, tick.calibration.body, self._fps, self._first_time)
            self._staging.mirror = "mirror" in tick.filters.on  # for the whole take, or the body would leap
        poses = self._staging.body(tick.solution.local_poses)
        self._writer.add(tick.solution.time, kept_in_place(poses) if self._in_place else poses)

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        for tick in self._provisional:
            if tick.calibration is self._provisional[-1].calibration:
                self._add(tick)
        if self._writer:
            self._writer.close()

    def summary(self) -> str:
        if not self._writer:
            return f"Did not write {self._file.path}: there was no calibration."
        return f"Wrote {self._file.path}: {self._writer.frame_count} frames at {self._fps:g} a second."


class Recorder:
    """One take's files."""

    def __init__(
        self, stem: Path, wall_time: float, settings: RunSettings, say: Callable[[str], None], notes: Mapping[str, str]
    ) -> None:
        """`wall_time` is the first tick's. `notes` go into the take's metadata."""
        self._files = [LiveFile(path, say) for path in take_paths(stem)]
        started = datetime.fromtimestamp(wall_time).astimezone()
        self._outputs: list[_TakeOutput | _BvhOutput] = [
            _TakeOutput(self._files[0], settings.source, started, notes),
            _BvhOutput(self._files[1], settings),
        ]
        self._threads = [
            DiskThread[Item](file.path, output, say) for file, output in zip(self._files, self._outputs, strict=True)
        ]
        self._flushed_at = 0.0

    @property
    def failed(self) -> bool:
        return self._threads[0].failed or self._threads[1].failed

    @property
    def has_vanished(self) -> bool:
        return any(file.has_vanished for file in self._files)

    @property
    def is_slow(self) -> bool:
        return any(thread.is_slow for thread in self._threads) or any(file.is_slow for file in self._files)

    def put(self, item: Item) -> None:
        for thread in self._threads:
            thread.put(item)
        # Woken just after a tick, the threads do their work while the loop sleeps.
        if isinstance(item, Tick) and item.elapsed_s - self._flushed_at >= _FLUSH_INTERVAL_S:
            self._flushed_at = item.elapsed_s
            for thread in self._threads:
                thread.flush_soon()

    def close(self) -> list[str]:
        """Finish every file, and say what each holds."""
        for thread in self._threads:
            thread.close()
        lines = []
        for file, output, thread in zip(self._files, self._outputs, self._threads, strict=True):
            if file.is_lost:
                lines.append(f"{file.path} has vanished, and no copy could be made.")
            else:
                lines.append(f"{file.path} is incomplete: writing it failed." if thread.failed else output.summary())
        return lines
