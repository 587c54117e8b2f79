"""A profile during a run. It changes in memory at once, and on the disk from another thread."""

import threading
from collections.abc import Callable

from livetrack.calibration.profile import Profile
from livetrack.errors import LivetrackError
from livetrack.formats.documents.profile_folder import find_profile, profile_path, save_profile
from livetrack.progress import Say
from livetrack.service.recording.disk import DiskThread

Change = Callable[[Profile], Profile]


class _Writer:
    """Makes each change to the profile as it is on the disk, where another command may have changed it meanwhile."""

    def __init__(self, profile: Profile, is_new: bool) -> None:
        self._last_saved = profile
        self._is_new = is_new

    def write(self, change: Change) -> None:
        stored = find_profile(self._last_saved.name)
        if stored and self._is_new:
            raise LivetrackError(
                f"Another command has made the profile {stored.name} meanwhile, so it is left as it is. "
                "Start the run again to use it."
            )
        self._is_new = False
        self._last_saved = change(stored or self._last_saved)
        save_profile(self._last_saved)

    def flush(self) -> None:
        """Each write is whole."""

    close = flush


class ProfileKeeper:
    """Any thread may change it. A profile that has no name is never saved, and ends with the run."""

    def __init__(self, profile: Profile, say: Say, *, is_new: bool = False) -> None:
        self.profile = profile
        self._is_new = is_new
        self._say = say
        self._lock = threading.Lock()
        self._thread: DiskThread[Change] | None = None

    def change(self, change: Change) -> None:
        with self._lock:
            if self.profile.name:
                path = profile_path(self.profile.name)
                self._thread = self._thread or DiskThread(path, _Writer(self.profile, self._is_new), self._say)
                self._thread.put(change)
            self.profile = change(self.profile)

    def close(self) -> bool:
        """Finish saving, and return whether that went well."""
        if self._thread:
            self._thread.close()
        return not (self._thread and self._thread.failed)
