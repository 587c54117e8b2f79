"""A file that is being recorded: it is pushed to the disk as it grows, and outlives being moved or deleted."""

import errno
import os
import shutil
import threading
import time
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path

from platformdirs import user_state_path

from livetrack.formats.drafts import sync
from livetrack.formats.growing_file import GrowingFile
from livetrack.progress import Say

_CHECK_INTERVAL_S = 0.5
_SLOW_SYNC_S = 5.0  # a sound disk that is busy can take a few seconds


class LiveFile(GrowingFile):
    def __init__(self, path: Path, say: Say) -> None:
        super().__init__(path)
        self.has_vanished = self.is_lost = False  # it is lost for as long as no copy can be made
        self._say = say
        self._checked_at = time.perf_counter()
        self._syncing = threading.Thread()
        self._sync_error: OSError | None = None

    @property
    def is_slow(self) -> bool:
        """Whether a sync hangs. Nothing else shows a disk that has stopped, as writes still reach the cache."""
        return self._syncing.is_alive() and time.perf_counter() - self._checked_at > _SLOW_SYNC_S

    @property
    def is_settled(self) -> bool:
        return not self._syncing.is_alive()

    def append(self, piece: bytes, then_patch: tuple[int, bytes] | None = None) -> None:
        if self._sync_error:
            raise self._sync_error
        super().append(piece, then_patch)
        if time.perf_counter() - self._checked_at > _CHECK_INTERVAL_S and not self._syncing.is_alive():
            self._keep_a_name()
            self._checked_at = time.perf_counter()
            # On another thread, since a sync can take seconds, in which a kill must not find pieces waiting.
            self._syncing = threading.Thread(target=self._sync, name=f"sync {self.path.name}")
            self._syncing.start()

    def settled_path(self) -> Path:
        self._settle()
        if self.is_lost:  # whatever has its name is another file
            raise FileNotFoundError(errno.ENOENT, "it has vanished")
        return self.path

    def close(self) -> None:
        self._settle()
        super().close()
        if self._sync_error:  # the system reports it only once
            raise self._sync_error

    def _settle(self) -> None:
        """Wait for any sync, and make sure that `path` names the file."""
        if self._syncing.is_alive():
            self._syncing.join()
        self._resume()
        self._keep_a_name()

    def _sync(self) -> None:
        assert self._file
        try:
            sync(self._file)
        except OSError as error:
            self._sync_error = error

    def _keep_a_name(self) -> None:
        """Follow the file if it was moved, and copy it if it was deleted: Linux would let us write on to nowhere."""
        if not self._file or self._is_at(self.path):
            return
        moved = Path(os.path.realpath(f"/proc/self/fd/{self._file.fileno()}"))
        if self._is_at(moved) and not moved.name.startswith("."):  # NFS and FUSE hide a deleted file until it closes
            self._say(f"{self.path} was moved to {moved}, where the recording goes on.")
            self.path = moved
            return
        self.has_vanished = True
        shelter = user_state_path("livetrack", appauthor=False) / "rescued"
        try:
            copy = self._carry_on_in(shelter)
        except OSError as error:
            if not self.is_lost:
                cause = f"{self.path} has VANISHED, and cannot be copied to {shelter}: {error.strerror}"
                self._say(f"{cause}. If it was deleted, mend that before you stop the take.")
            self.is_lost = True
        else:
            self._say(f"{self.path} has VANISHED. All of it is now in {copy}, where the recording goes on.")
            self.path = copy
            self.is_lost = False

    def _is_at(self, path: Path) -> bool:
        assert self._file
        try:
            return os.path.samestat(os.fstat(self._file.fileno()), path.stat())
        except OSError:
            return False

    def _carry_on_in(self, shelter: Path) -> Path:
        assert self._file
        folders = (shelter / f"{time.strftime('%Y-%m-%d')}-{os.getpid()}-{number}" for number in count(1))
        path = next(path for folder in folders if not (path := folder / self.path.name).exists())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
        try:
            with path.open("wb") as copy:
                self._file.seek(0)
                shutil.copyfileobj(self._file, copy)
            old = self._file
            self._file = FileIO(path, "r+")
        except OSError:
            path.unlink()
            raise
        with suppress(OSError):
            old.close()
        return path
