"""The takes of one run. Files are opened and finished on other threads, so the loop never waits for a disk."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal

from livetrack.errors import LivetrackError
from livetrack.outputs.tick import RecordingState, Tick
from livetrack.service.recording.disk import MOST_WAITING, SLOW_S
from livetrack.service.recording.recorder import Item, Recorder
from livetrack.service.recording.take_names import take_paths
from livetrack.service.settings import RunSettings


class _Take:
    """It begins with its first tick, and holds what comes until its files are open."""

    def __init__(
        self, stems: Iterable[Path], settings: RunSettings, say: Callable[[str], None], notes: Mapping[str, str]
    ) -> None:
        self.stem: Path | None = None
        self._stems, self._settings, self._say, self._notes = stems, settings, say, notes
        self._early: list[Item] = []
        self._recorder: Recorder | None = None
        self._opener: threading.Thread | None = None
        self._failed, self._began_at = False, time.perf_counter()

    @property
    def failed(self) -> bool:
        return self._failed or bool(self._recorder and self._recorder.failed)

    @property
    def is_slow(self) -> bool:
        if self._recorder:
            return self._recorder.is_slow
        return time.perf_counter() - self._began_at > SLOW_S and not self._failed

    @property
    def needs_attention(self) -> bool:
        return self.failed or bool(self._recorder and self._recorder.has_vanished)

    def put(self, item: Item) -> None:
        if recorder := self._recorder:
            self._catch_up(recorder)
            recorder.put(item)
        elif not self._failed:
            self._early.append(item)
            if len(self._early) > MOST_WAITING:
                self._fail("The disk does not answer.")
        if isinstance(item, Tick) and not self._opener:
            self._opener = threading.Thread(target=self._open, args=(item.wall_time,), name="open take")
            self._opener.start()

    def finish(self) -> None:
        if self._opener:
            self._opener.join()
        if self._recorder:
            self._catch_up(self._recorder)
            for line in self._recorder.close():
                self._say(line)

    def _catch_up(self, recorder: Recorder) -> None:
        for item in self._early:
            recorder.put(item)
        self._early.clear()

    def _open(self, wall_time: float) -> None:
        try:
            for stem in self._stems:
                if not any(map(os.path.lexists, take_paths(stem))):
                    try:
                        self._recorder, self.stem = (
                            Recorder(stem, wall_time, self._settings, self._say, self._notes),
                            stem,
                        )
                        self._say(f"Recording {stem}.")
                        return
                    except LivetrackError as error:
                        if not isinstance(error.__cause__, FileExistsError) or not take_paths(stem)[0].exists():
                            raise  # otherwise another run took the name just now
        except Exception as error:
            self._fail(str(error) if isinstance(error, LivetrackError | OSError) else repr(error))

    def _fail(self, cause: str) -> None:
        self._failed = True
        self._say(f"Recording FAILED. {cause}")


class Takes:
    def __init__(self, settings: RunSettings, say: Callable[[str], None]) -> None:
        self._settings, self._say = settings, say
        self._current: _Take | None = None
        self._finishing: list[tuple[_Take, threading.Thread]] = []
        self._any_failed = False

    @property
    def state(self) -> RecordingState:
        return "off" if not self._current else "failed" if self._current.failed else "recording"

    @property
    def trouble(self) -> Literal["", "slow", "failed"]:
        """Of the take that is being recorded. One that had to be rescued counts as failed."""
        take = self._current
        return "" if not take else "failed" if take.needs_attention else "slow" if take.is_slow else ""

    @property
    def stem(self) -> Path | None:
        return self._current.stem if self._current else None

    def start(self, stems: Iterable[Path], notes: Mapping[str, str]) -> None:
        """Under the first of these names that is free. `notes` go into its metadata."""
        self.stop()
        self._current = _Take(stems, self._settings, self._say, notes)

    def stop(self) -> None:
        if take := self._current:
            self._current, thread = None, threading.Thread(target=take.finish, name="finish take")
            self._finishing.append((take, thread))
            thread.start()

    def put(self, item: Item) -> None:
        if self._current:
            self._current.put(item)

    def failed_in_finishing(self) -> bool:
        """Since the last call."""
        done = [each for each in self._finishing if not each[1].is_alive()]
        self._finishing = [each for each in self._finishing if each not in done]
        failed = any(take.needs_attention for take, _ in done)
        self._any_failed |= failed
        return failed

    def close(self) -> bool:
        """Return whether every take was written whole."""
        self.stop()
        for _, thread in self._finishing:
            thread.join()
        self.failed_in_finishing()
        return not self._any_failed
