"""One take of a run. Its files are opened and finished on other threads, so the loop never waits for a disk."""

import os
import threading
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.documents.edits_toml import edits_path
from livetrack.formats.wav.naming import sound_path
from livetrack.outputs.tick import Tick
from livetrack.progress import Say
from livetrack.service.recording.disk import MOST_WAITING, SLOW_S
from livetrack.service.recording.recorder import Item, Recorder
from livetrack.service.recording.take_names import take_paths
from livetrack.service.settings import RunSettings
from livetrack.service.sound.microphone import Tap


class Take:
    """It begins with its first tick, and holds what comes until its files are open."""

    def __init__(
        self, stems: Iterable[Path], settings: RunSettings, notes: Mapping[str, str], say: Say, tap: Tap | None
    ) -> None:
        """The take gets the first of `stems` that is free. `notes` go into its metadata. `tap` is its sound."""
        self.stem: Path | None = None
        self._stems = stems
        self._settings = settings
        self._notes = notes
        self._say = say
        self._tap = tap
        self._early: list[Item] = []
        self._recorder: Recorder | None = None
        self._opener: threading.Thread | None = None
        self._finisher = threading.Thread(target=self._finish, name="finish take")
        self._has_failed_to_open = False
        self._is_opening_over = threading.Event()
        self._began_at = time.perf_counter()

    @property
    def failed(self) -> bool:
        return self._has_failed_to_open or bool(self._recorder and self._recorder.failed)

    @property
    def is_slow(self) -> bool:
        if self._recorder:
            return self._recorder.is_slow
        return time.perf_counter() - self._began_at > SLOW_S and not self._has_failed_to_open

    @property
    def needs_attention(self) -> bool:
        """Whether it has failed, or had to be rescued."""
        return self.failed or bool(self._recorder and self._recorder.has_vanished)

    @property
    def is_finishing(self) -> bool:
        return self._finisher.is_alive()

    def put(self, item: Item) -> None:
        if recorder := self._recorder:
            self._catch_up(recorder)
            recorder.put(item)
        elif not self._has_failed_to_open:
            self._early.append(item)
            if len(self._early) > MOST_WAITING:
                self._fail("The disk does not answer.")
        if isinstance(item, Tick) and not self._opener:
            self._opener = threading.Thread(target=self._open, args=(item,), name="open take")
            self._opener.start()

    def stop(self) -> None:
        """Begin to finish the files."""
        self._finisher.start()

    def wait(self) -> None:
        """Wait until the files of a take that was stopped are finished."""
        self._finisher.join()

    def wait_for_path(self) -> Path | None:
        """Wait until the raw take has been opened, and return where it is; or None if it never will be."""
        self._is_opening_over.wait()
        return self._recorder.raw_path if self._recorder else None

    def _finish(self) -> None:
        if self._opener:
            self._opener.join()
        self._is_opening_over.set()
        if self._recorder:
            self._catch_up(self._recorder)
            for line in self._recorder.close():
                self._say(line)
        if self._tap:
            self._tap.is_closed = True

    def _catch_up(self, recorder: Recorder) -> None:
        for item in self._early:
            recorder.put(item)
        self._early.clear()

    def _open(self, first: Tick) -> None:
        try:
            for stem in self._stems:
                if self._claim(stem, first):
                    self._say(f"Recording {stem}.")
                    return
        except Exception as error:
            self._fail(str(error) if isinstance(error, LivetrackError | OSError) else repr(error))
        finally:
            self._is_opening_over.set()

    def _claim(self, stem: Path, first: Tick) -> bool:
        """Open the files under this name, and return True, unless it is taken."""
        paths = take_paths(stem, first.names)
        paths.append(edits_path(paths[0]))  # a deleted take may have left them
        if any(map(os.path.lexists, paths)) or (self._tap and os.path.lexists(sound_path(stem))):
            return False
        try:
            recorder = Recorder(stem, first, self._settings, self._notes, self._say, self._tap)
        except LivetrackError as error:
            if isinstance(error.__cause__, FileExistsError) and take_paths(stem)[0].exists():
                return False  # another run took the name just now
            raise
        self.stem = stem
        self._recorder = recorder
        return True

    def _fail(self, cause: str) -> None:
        self._has_failed_to_open = True
        self._say(f"Recording FAILED. {cause}")
