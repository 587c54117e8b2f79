"""Creating files without ever losing one, and following the reading of long ones."""

import errno
import os
import re
import secrets
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import BinaryIO, TypeVar

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.progress import Progress

Item = TypeVar("Item")
# The names that no file can have on Windows.
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9\u00b9\u00b2\u00b3]) *(\..*)?", re.IGNORECASE)
_WINDOWS_WAITS_S = (0.02, 0.05, 0.1, 0.3, 0.5)
_JOINERS = "\u200b\u200c\u200d"  # invisible, but part of the spelling in Thai, Persian and the scripts of India
_DRAFT_NAME_LENGTH = 40  # of the file's own name, so that a long one leaves room for the rest
# Both are of the whole process, as its files and its signals are.
_must_be_new: set[Path] = set()  # outputs that the user did not allow to replace anything
_drafts: set[Path] = set()


def is_part_of_a_word(character: str) -> bool:
    """Return whether a character is a letter, digit, accent, vowel sign or joiner, of any script."""
    return unicodedata.category(character)[0] in "LMN" or character in _JOINERS


def with_progress(items: Iterable[Item], file: BinaryIO, progress: Progress) -> Iterator[Item]:
    """Pass on what is being read from `file`."""
    size = max(os.fstat(file.fileno()).st_size, 1)
    for count, item in enumerate(items):
        if count % 2048 == 0:
            progress(file.tell() / size)
        yield item


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Give an unused name beside `path`, and remove whatever has that name afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:_DRAFT_NAME_LENGTH]}.{secrets.token_hex(4)}.part")
    _drafts.add(draft)
    try:
        yield draft
    finally:
        _when_free(lambda: draft.unlink(missing_ok=True))
        _drafts.discard(draft)


def remove_drafts() -> None:
    """Remove every unfinished file, for a process that is about to end without unwinding."""
    for draft in tuple(_drafts):
        with suppress(OSError):
            draft.unlink()


def _publish(draft: Path, path: Path) -> None:
    """Give the draft its name, or raise FileExistsError if something has that name by now."""
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # FAT and many network drives have no hard links
        path.touch(exist_ok=False)
        try:
            _when_free(lambda: draft.replace(path))
        except OSError:
            path.unlink()
            raise


def sync(file: FileIO) -> None:
    try:
        os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network drives cannot
            raise


def _when_free(action: Callable[[], object]) -> None:
    """Act on a new file, with a few more tries on Windows, where a virus scanner may hold it for a moment."""
    for wait_s in _WINDOWS_WAITS_S if os.name == "nt" else ():
        with suppress(PermissionError):
            action()
            return
        time.sleep(wait_s)
    action()


class GrowingFile:
    """A new file that grows by whole pieces: it appears with its first, and a piece that fails is taken back."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: FileIO | None = None
        self.size = 0

    def append(self, piece: bytes) -> None:
        if self._file is None:
            with _draft_of(self.path) as draft:
                draft.write_bytes(piece)
                _publish(draft, self.path)
            _when_free(self._reopen)
        else:
            try:
                self.patch(self.size, piece)
            except OSError:
                with suppress(OSError):  # the first error is the one that explains
                    self._file.truncate(self.size)
                raise
        self.size += len(piece)

    def _reopen(self) -> None:
        self._file = FileIO(self.path, "r+")

    def patch(self, offset: int, piece: bytes) -> None:
        assert self._file
        self._file.seek(offset)
        while piece:
            piece = piece[self._file.write(piece) :]

    def close(self) -> None:
        if self._file:
            with self._file:
                sync(self._file)


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be written in. It need not exist yet."""
    nearest = next((each for each in (folder.absolute(), *folder.absolute().parents) if each.exists()), folder)
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise LivetrackError(
            f"Cannot write in {folder}: {nearest} is not a folder that you may write to. Choose another."
        )


def check_output(path: Path, suffixes: str | tuple[str, ...], overwrite: bool, *inputs: Path) -> None:
    """Refuse, before any work is done, an output that would be misnamed or would destroy something.

    Without `overwrite`, `whole_file` will also refuse to replace a file that appears there in the meantime.
    """
    allowed = (suffixes,) if isinstance(suffixes, str) else suffixes
    if path.suffix.lower() not in allowed:
        suffix = " or ".join(allowed)
        raise LivetrackError(f"Cannot write {path}: this output is {suffix}. Give it a name that ends in {suffix}.")
    check_folder(path.parent)
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise LivetrackError(f"{path} is the input as well as the output. Choose another name.")
    if overwrite:
        _must_be_new.discard(path.absolute())
    elif os.path.lexists(path):
        raise LivetrackError(f"{path} already exists. Choose another name, or pass --overwrite.")
    else:
        _must_be_new.add(path.absolute())


def batch_outputs(paths: list[Path], output: Path, suffix: str, is_folder: bool = False) -> list[Path]:
    """Return each input's output: `output` itself for one input, unless it is a folder, and otherwise a file in it."""
    if len(paths) == 1 and not (is_folder or output.is_dir()):
        return [output]
    if output.suffix.lower() in (".bvh", ".glb", ".fbx"):
        raise LivetrackError(f"Several recordings cannot share {output}. Give -o a folder for their files.")
    if len({path.stem.lower() for path in paths}) < len(paths):
        raise LivetrackError("Two of the recordings have the same name, and so would their outputs. Rename one.")
    return [output / f"{path.stem}{suffix}" for path in paths]


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a scratch path, which becomes `path` only if the block succeeds.

    It replaces any file of that name, unless `check_output` has passed the name as one that must be new.
    """
    with explain_file_errors(path, "write"), _draft_of(path) as draft:
        yield draft
        with FileIO(draft, "r+") as file:
            sync(file)  # or a power cut could leave an empty file in the old one's place
        if path.absolute() not in _must_be_new:
            _when_free(lambda: draft.replace(path))
            return
        try:
            _publish(draft, path)
        except FileExistsError:
            raise LivetrackError(
                f"{path} already exists: it appeared while livetrack was working, and was left as it is. "
                "Choose another name."
            ) from None
        _must_be_new.discard(path.absolute())  # it is ours, to save again
