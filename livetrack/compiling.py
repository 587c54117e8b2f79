"""Compiling with Numba, with a cache that cannot go stale."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
# Everything but the promises that no NaN or infinity occurs: the gate and the solver test for those.
_FAST_MATH = {"nsz", "arcp", "contract", "reassoc"}


def _cache_folder() -> str:
    # Numba notices edits to a function's own file only, not to the functions it calls.
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py")):
        source = path.read_bytes()
        if b"@compiled" in source:
            digest.update(source)
    return str(Path(numba.config.CACHE_DIR or _PACKAGE / "__pycache__", digest.hexdigest()[:12]))


_CACHE_FOLDER = _cache_folder()


def compiled(function: Function) -> Function:
    """Compile on first use and cache on disk. Constants that compiled code reads belong in a file that uses this."""
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    try:
        return cast(Function, numba.njit(function, cache=True, error_model="numpy", fastmath=_FAST_MATH))
    finally:
        numba.config.CACHE_DIR = usual_folder


@contextmanager
def announce_compilation(say: Callable[[str], None]) -> Iterator[None]:
    """Say, once, if anything inside the block has to be compiled rather than loaded."""

    class Announcer(event.Listener):
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                say("Compiling for this machine. Each part is compiled only once, in under a minute.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
