"""Single keys in a terminal, as commands."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from livetrack.animation.filters.settings import FILTERS
from livetrack.service.control.commands import Command

HELP = (
    "Space record  M marker  C calibrate  X cancel  L last calibration  A accept a better body\n"
    f"S exchange swapped devices  Z re-centre  N neutral face  1-{len(FILTERS)} filters  Ctrl-C quit"
)
COMMANDS = {
    " ": Command("toggle"),
    "m": Command("marker"),
    "c": Command("calibrate"),
    "x": Command("cancel"),
    "l": Command("last-calibration"),
    "a": Command("accept-body"),
    "s": Command("swap"),
    "z": Command("recentre"),
    "n": Command("neutral"),
    **{str(number): Command("filter", (name,)) for number, name in enumerate(FILTERS, start=1)},
}


def has_keys() -> bool:
    try:
        # A job in the background would be stopped for touching the terminal.
        return sys.stdin.isatty() and (sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp())
    except (AttributeError, OSError, ValueError):
        return False


@contextmanager
def reading_keys() -> Iterator[Callable[[float], str]]:
    """A function that waits up to so many seconds for a key. It gives "" for none, or for one such as an arrow."""
    if sys.platform == "win32":
        import msvcrt

        def read(wait_s: float) -> str:
            if not msvcrt.kbhit():
                time.sleep(wait_s)
            key = msvcrt.getwch() if msvcrt.kbhit() else ""
            return msvcrt.getwch()[:0] if key in ("\0", "\xe0") else key

        yield read
    else:
        import select
        import termios
        import tty

        terminal = sys.stdin.fileno()
        usual = termios.tcgetattr(sys.stdin)

        def read(wait_s: float) -> str:
            with suppress(OSError):
                if select.select([terminal], [], [], wait_s)[0] and len(typed := os.read(terminal, 64)) == 1:
                    return chr(typed[0])
            time.sleep(0.01)  # a terminal that has gone is always ready
            return ""

        tty.setcbreak(terminal)
        try:
            yield read
        finally:
            with suppress(termios.error):
                termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
