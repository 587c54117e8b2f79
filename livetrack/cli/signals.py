"""The signals that ask a process to end."""

import math
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from livetrack.formats.drafts import remove_drafts

_PATIENCE_S = 5.0  # an impatient second Ctrl-C must not cut the files short


def _ending_signals() -> list[int]:
    """Return those that end a process without unwinding it, less any that it was told to ignore, as by nohup."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    return [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]


@contextmanager
def _handling(numbers: Iterable[int], handle: Callable[[int, object], None]) -> Iterator[None]:
    usual = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


@contextmanager
def leaving_no_drafts() -> Iterator[None]:
    """Let a signal end the process as it would, but remove its unfinished files first.

    Raising an exception would not do: the compiler's callbacks and Qt's swallow it, and it unwinds only one thread.
    """

    def handle(number: int, _: object) -> None:
        remove_drafts()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with _handling(_ending_signals(), handle):
        yield


@contextmanager
def on_stop_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop` instead of ending the process, unless that has had its time and the signal comes again."""
    first_at = math.inf

    def handle(*_: object) -> None:
        nonlocal first_at
        if time.perf_counter() - first_at > _PATIENCE_S:
            os._exit(1)  # the disk has stalled; the files are left as after a crash
        first_at = min(first_at, time.perf_counter())
        stop()

    # A script's background job ignores SIGINT unasked, and such scripts end a run with it.
    with _handling([signal.SIGINT, *_ending_signals()], handle):
        yield
