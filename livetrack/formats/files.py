"""Creating files without ever losing one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from livetrack.errors import LivetrackError, explain_file_errors


def _draft_of(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{os.getpid()}.part")


def _publish(draft: Path, path: Path) -> None:
    """Give the draft its name, unless something has that name by now."""
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # FAT and many network drives have no hard links
        path.touch(exist_ok=False)
        draft.replace(path)


def start_file(path: Path, beginning: bytes) -> BinaryIO:
    """Create a file that is never seen without its beginning, and open it to write on from there."""
    draft = _draft_of(path)
    try:
        draft.write_bytes(beginning)
        _publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    file = path.open("r+b")
    file.seek(0, os.SEEK_END)
    return file


def finish_file(file: BinaryIO) -> None:
    with file:
        file.flush()
        os.fsync(file.fileno())


def check_output(path: Path, suffix: str, overwrite: bool, *inputs: Path) -> None:
    """Refuse, before any work is done, an output that would be misnamed or would destroy something."""
    if path.suffix.lower() != suffix:
        raise LivetrackError(f"The output {path} would be a {suffix} file. Give it a name that ends in {suffix}.")
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise LivetrackError(f"{path} is the input as well as the output. Choose another name.")
        if not overwrite:
            raise LivetrackError(f"{path} already exists. Choose another name, or pass --overwrite.")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` only if the block succeeds."""
    with explain_file_errors(path, "write"):
        draft = _draft_of(path)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
