"""What the user says about a run's takes, saved in order on another thread so that the loop never waits for a disk."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.documents.edits_toml import TakeEdits, change_edits
from livetrack.offline.takes.renaming import check_new_name, rename_take
from livetrack.service.control.commands import Answer, attempt
from livetrack.service.recording.take import Take


class Page:
    """One take in the logbook. Only the logbook's thread uses it."""

    def __init__(self, take: Take) -> None:
        self.take = take
        self.wanted_name = ""  # for when the take has ended
        self.has_ended = False
        self.renamed_path: Path | None = None

    def path(self) -> Path:
        """Return where the raw take is, once it has been opened."""
        path = self.renamed_path or self.take.wait_for_path()
        if not path:
            raise LivetrackError("That take has no file: nothing of it was recorded.")
        return path


class Logbook:
    """Each method returns at once. Its `answer` is told what came of it, on the logbook's thread."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "logbook")

    def change(self, page: Page, change: Callable[[TakeEdits], TakeEdits], outcome: str, answer: Answer) -> None:
        """Change a take's edits. The answer is the take's name and the `outcome`."""

        def save() -> str:
            path = page.path()
            change_edits(path, change)
            return f"{path.stem}: {outcome}"

        self._do(save, answer)

    def rename(self, page: Page, name: str, answer: Answer) -> None:
        """Rename a take that has ended, or see that the name is free and keep it until then."""

        def rename_or_promise() -> str:
            if page.has_ended:
                return _rename(page, name)
            check_new_name(page.path(), name)
            page.wanted_name = name
            return f"{page.path().stem} will be renamed {name} when it ends."

        self._do(rename_or_promise, answer)

    def end(self, page: Page, answer: Answer) -> None:
        """Note that a take has been stopped. There is an answer only if it was waiting for a new name."""

        def end() -> None:
            page.has_ended = True
            if page.wanted_name:
                answer(*attempt(lambda: _rename(page, page.wanted_name)))

        self._worker.submit(end)

    def close(self) -> None:
        """Wait until all is saved."""
        self._worker.shutdown()

    def _do(self, work: Callable[[], str], answer: Answer) -> None:
        self._worker.submit(lambda: answer(*attempt(work)))


def _rename(page: Page, name: str) -> str:
    page.take.wait()
    old = page.path()
    page.renamed_path = rename_take(old, name)
    return f"Renamed {old.stem} to {page.renamed_path.with_suffix('')}."
