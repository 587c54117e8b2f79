"""Compiling with Numba, with a cache that cannot go stale, and that mends itself.

Compiled code has the functions that it calls and the constants that it reads built in, but Numba notices edits to a
function's own file only. So each module's cache is in a folder named after the source of everything that it imports,
however indirectly.
"""

import hashlib
import pickle
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, serialize

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
# Everything but the promises that no NaN or infinity occurs: the gate and the solver test for those.
_FAST_MATH = {"nsz", "arcp", "contract", "reassoc"}
# Parsing every file would add half a second to each start. tests/test_compiling.py holds this against a parser.
_IMPORT = re.compile(rb"^from livetrack([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def _source(path: Path) -> bytes:
    return path.read_bytes()


@cache
def imported_files(path: Path) -> frozenset[Path]:
    """Return the files of livetrack's modules that this one imports at its top level."""
    candidates = set()
    for module, names in _IMPORT.findall(_source(path)):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        candidates.add(place.with_suffix(".py"))
        if place.is_dir():
            candidates.add(place / "__init__.py")
            for name in re.findall(r"\w+", names.decode()):
                candidates.update((place / f"{name}.py", place / name / "__init__.py"))
    return frozenset(candidate for candidate in candidates if candidate.is_file())


@cache
def _cache_folder(path: Path) -> str:
    """Return the folder for a module's compiled code, which changes with any file that the code can depend on."""
    reached = {path}
    waiting = [path]
    while waiting:
        new = imported_files(waiting.pop()) - reached
        reached |= new
        waiting += new
    digest = hashlib.sha256(b"".join(_source(each) for each in sorted(reached)))
    return str(Path(numba.config.CACHE_DIR or _PACKAGE / "__pycache__", digest.hexdigest()[:12]))


class _WithChecksum(caching.CompileResultCacheImpl):
    """Stores compiled code with its checksum. Numba would run code that is partly zeroed, and crash."""

    def reduce(self, result: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(result))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, data = stored
        if checksum != zlib.crc32(data):
            raise ValueError("the compiled code is damaged")
        return super().rebuild(context, pickle.loads(data))


class _Cache(caching.FunctionCache):
    """One function's cache, in which a file that is empty, cut or zeroed, as a power cut leaves it, is a miss."""

    _impl_class = _WithChecksum

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged data can raise anything
            self.flush()  # an empty index, since saving reads the index too
            return None


def compiled(function: Function) -> Function:
    """Compile a function on first use, and cache it on disk."""
    usual_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename))
    try:
        dispatcher: Any = numba.njit(function, error_model="numpy", fastmath=_FAST_MATH)
        dispatcher._cache = _Cache(function)  # as cache=True does with Numba's own
        return cast(Function, dispatcher)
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
