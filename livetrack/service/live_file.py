"""A file that is being recorded: it is pushed to the disk as it grows, and outlives being deleted."""

import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path

from platformdirs import user_state_path

from livetrack.formats.files import GrowingFile, sync

_CHECK_INTERVAL_S = 0.5


class LiveFile(GrowingFile):
    def __init__(self, path: Path, on_rescue: Callable[[Path], None]) -> None:
        super().__init__(path)
        self._on_rescue, self._checked_at = on_rescue, time.perf_counter()
        self._syncing: threading.Thread | None = None
        self._sync_error: OSError | None = None

    def append(self, piece: bytes) -> None:
        if self._sync_error:
            raise self._sync_error
        super().append(piece)
        if time.perf_counter() - self._checked_at > _CHECK_INTERVAL_S and not (
            self._syncing and self._syncing.is_alive()
        ):
            self._checked_at = time.perf_counter()
            self._rescue_if_gone()
            # On another thread, since a sync can take seconds, in which a kill must not find pieces waiting.
            self._syncing = threading.Thread(target=self._sync, name=f"sync {self._path.name}")
            self._syncing.start()

    def close(self) -> None:
        try:
            if self._syncing:
                self._syncing.join()
            self._rescue_if_gone()
        finally:
            super().close()

    def _sync(self) -> None:
        assert self._file
        try:
            sync(self._file)
        except OSError as error:
            self._sync_error = error

    def _rescue_if_gone(self) -> None:
        """Linux lets a program write on and on to a file that no longer has a name."""
        with suppress(OSError):
            if not self._file or os.path.samestat(os.fstat(self._file.fileno()), self._path.stat()):
                return
        assert self._file
        shelter = user_state_path("livetrack", appauthor=False) / "rescued"
        folders = (shelter / f"{time.strftime('%Y-%m-%d')}-{os.getpid()}-{number}" for number in count(1))
        path = next(path for folder in folders if not (path := folder / self._path.name).exists())
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as copy:
            self._file.seek(0)
            shutil.copyfileobj(self._file, copy)
        self._file.close()
        self._file, self._path = FileIO(path, "r+"), path
        self._on_rescue(path)
