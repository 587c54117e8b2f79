"""Unfinished files, which are written under a hidden name and get their own in one step."""

import errno
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

_WINDOWS_WAITS_S = (0.02, 0.05, 0.1, 0.3, 0.5)
_DRAFT_NAME_LENGTH = 40  # of the file's own name, so that a long one leaves room for the rest
_drafts: set[Path] = set()  # of the whole process, as its signals are


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Give an unused name beside `path`, and remove whatever has that name afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:_DRAFT_NAME_LENGTH]}.{secrets.token_hex(4)}.part")
    _drafts.add(draft)
    try:
        yield draft
    finally:
        when_free(lambda: draft.unlink(missing_ok=True))
        _drafts.discard(draft)


def remove_drafts() -> None:
    """Remove every unfinished file, for a process that is about to end without unwinding."""
    for draft in tuple(_drafts):
        with suppress(OSError):
            draft.unlink()


def publish(draft: Path, path: Path) -> None:
    """Give the draft its name, or raise FileExistsError if something has that name by now."""
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # FAT and many network drives have no hard links
        path.touch(exist_ok=False)
        try:
            when_free(lambda: draft.replace(path))
        except OSError:
            path.unlink()
            raise


def sync(file: FileIO) -> None:
    try:
        os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network drives cannot
            raise


def when_free(action: Callable[[], object]) -> None:
    """Act on a new file, with a few more tries on Windows, where a virus scanner may hold it for a moment."""
    for wait_s in _WINDOWS_WAITS_S if os.name == "nt" else ():
        with suppress(PermissionError):
            action()
            return
        time.sleep(wait_s)
    action()
