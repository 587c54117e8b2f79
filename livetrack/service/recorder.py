"""Recording a run: the take, the BVH and the calibration, each on its own thread."""

import os
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.bvh_writer import BvhWriter
from livetrack.formats.calibration_json import save_calibration
from livetrack.formats.files import check_output
from livetrack.formats.take_writer import TakeWriter
from livetrack.service.disk import DiskThread
from livetrack.service.settings import RunSettings
from livetrack.tick import RecordingState, Tick

_FLUSH_INTERVAL_S = 0.1


def take_paths(stem: Path) -> tuple[Path, Path]:
    return Path(f"{stem}.mcap"), Path(f"{stem}.bvh")


def check_names_are_free(settings: RunSettings) -> None:
    if settings.record and settings.record.is_dir():
        raise LivetrackError(f"{settings.record} is a folder. Add a name for the take: {settings.record / 'take1'}.")
    if settings.record and settings.record.suffix.lower() in (".bvh", ".mcap"):
        raise LivetrackError(f"--record takes a name for both files. Give {settings.record.with_suffix('')}.")
    for path in (*(take_paths(settings.record) if settings.record else ()), settings.save_calibration):
        if path and os.path.lexists(path):
            raise LivetrackError(f"{path} already exists, and a run never overwrites a file. Choose another name.")
    if settings.save_calibration:
        check_output(settings.save_calibration, ".json", overwrite=False)


class _TakeOutput:
    def __init__(self, path: Path, source: str, notes: Mapping[str, str]) -> None:
        self.path = path
        with explain_file_errors(path, "write"):
            self._writer = TakeWriter(path, source, datetime.now().astimezone(), notes)
        self.flush, self.close = self._writer.flush, self._writer.close
        self._calibration: Calibration | None = None
        self._duration_s, self._first_time = 0.0, 0.0

    def write(self, item: Tick | str) -> None:
        if isinstance(item, str):
            self._writer.add_event(item)
            return
        if not self._writer.frame_count:
            self._first_time = item.frame.time
        self._writer.add_frame(item.raw_frame or item.frame)
        self._duration_s = item.frame.time - self._first_time
        if item.calibration and item.calibration is not self._calibration:
            self._calibration = item.calibration
            self._writer.add_calibration(item.calibration)

    def summary(self) -> str:
        return f"Wrote {self.path}: the raw take, {self._writer.frame_count} frames, {self._duration_s:.1f} s."


class _BvhOutput:
    def __init__(self, path: Path, fps: float) -> None:
        self.path, self._fps = path, fps
        self._writer: BvhWriter | None = None
        self._first_time: float | None = None
        self._provisional: list[Tick] = []  # solved while the body fit was under way; written if it never ends

    def write(self, item: Tick | str) -> None:
        if isinstance(item, str):
            return
        if self._first_time is None:
            self._first_time = item.frame.time  # so that the rows fall where `solve` would put them
        if item.solution and item.prompt:
            self._provisional.append(item)
        elif item.solution:
            self._provisional.clear()
            self._add(item)

    def _add(self, tick: Tick) -> None:
        assert tick.solution and tick.calibration and self._first_time is not None
        self._writer = self._writer or BvhWriter(self.path, tick.calibration.body, self._fps, self._first_time)
        self._writer.add(tick.solution.time, tick.solution.local_poses)

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        for tick in self._provisional:
            self._add(tick)
        if self._writer:
            self._writer.close()

    def summary(self) -> str:
        if not self._writer:
            return f"Did not write {self.path}: there was no calibration."
        return f"Wrote {self.path}: {self._writer.frame_count} frames at {self._fps:g} a second."


class _CalibrationOutput:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved: Calibration | None = None

    def write(self, item: Tick | str) -> None:
        if isinstance(item, Tick) and item.calibration and item.calibration is not self._saved:
            save_calibration(item.calibration, self.path)
            self._saved = item.calibration

    def flush(self) -> None:
        """Each write is whole."""

    close = flush

    def summary(self) -> str:
        if not self._saved:
            return f"Did not write {self.path}: there was no calibration."
        return f"Wrote {self.path}: pass it as --calibration while the straps stay as they are."


class Recorder:
    def __init__(self, settings: RunSettings, say: Callable[[str], None], notes: Mapping[str, str]) -> None:
        """`notes` go into the take's metadata."""
        self._recording = settings.record is not None
        self._outputs: list[_TakeOutput | _BvhOutput | _CalibrationOutput] = []
        if settings.record:
            take_path, bvh_path = take_paths(settings.record)
            self._outputs += [_TakeOutput(take_path, settings.source, notes), _BvhOutput(bvh_path, settings.fps)]
        if settings.save_calibration:
            self._outputs.append(_CalibrationOutput(settings.save_calibration))
        self._threads = [DiskThread[Tick | str](output.path, output, say) for output in self._outputs]
        self._flushed_at = 0.0

    @property
    def state(self) -> RecordingState:
        if any(thread.failed for thread in self._threads):
            return "failed"
        return "recording" if self._recording else "off"

    def record(self, tick: Tick) -> None:
        # Woken just after a tick, the threads do their work while the loop sleeps.
        flush = tick.elapsed_s - self._flushed_at >= _FLUSH_INTERVAL_S
        for thread in self._threads:
            thread.put(tick)
            if flush:
                thread.flush_soon()
                self._flushed_at = tick.elapsed_s

    def note(self, event: str) -> None:
        for thread in self._threads:
            thread.put(event)

    def close(self) -> list[str]:
        """Finish every file, and say what each holds."""
        for thread in self._threads:
            thread.close()
        return [
            f"{output.path} is incomplete: writing it failed." if thread.failed else output.summary()
            for output, thread in zip(self._outputs, self._threads, strict=True)
        ]
