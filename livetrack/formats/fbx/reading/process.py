"""Reading an FBX file in a process of its own, since ufbx's Python binding can crash."""

import pickle
import subprocess
from importlib.util import find_spec

from livetrack.errors import LivetrackError
from livetrack.formats.fbx.reading.messages import CharacterWanted, ClipWanted, Contents
from livetrack.formats.text import check_size
from livetrack.limits import LONGEST_FBX_READING_S
from livetrack.processes import NO_CONSOLE, module_command

_COMMAND = module_command("livetrack.formats.fbx.reading.worker")
_PYTHON_ERROR = 1  # the exit status after a traceback


def _failure(ended: subprocess.CompletedProcess[bytes]) -> str:
    if ended.returncode == _PYTHON_ERROR:
        last_line = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"the FBX reader failed ({last_line:.200}). Install livetrack again, or export the file as .glb"
    return (
        f"the FBX reader, ufbx, crashed on it or ran out of memory (status {ended.returncode}). "
        "Export it again, as FBX or as .glb"
    )


def read_fbx(wanted: CharacterWanted | ClipWanted) -> Contents:
    """Return what is wanted of a binary or an ASCII FBX file, as a sound glTF document."""
    check_size(wanted.path, "avatar")
    if not find_spec("ufbx"):
        raise LivetrackError(
            f"Cannot read {wanted.path}: FBX needs the package ufbx, which on Windows is built only for Python 3.11 "
            "to 3.13. Install livetrack with one of those, or export the file as .glb."
        )
    try:
        ended = subprocess.run(
            _COMMAND,
            input=pickle.dumps(wanted),
            capture_output=True,
            timeout=LONGEST_FBX_READING_S,
            creationflags=NO_CONSOLE,
        )
    except subprocess.TimeoutExpired:
        raise LivetrackError(
            f"Cannot read {wanted.path}: it takes more than {LONGEST_FBX_READING_S:g} s. "
            "Export only the character, or only the animation that you need."
        ) from None
    if ended.returncode:
        raise LivetrackError(f"Cannot read {wanted.path}: {_failure(ended)}.")
    answer: Contents | LivetrackError = pickle.loads(ended.stdout)
    if isinstance(answer, LivetrackError):
        raise answer
    return answer
