"""Single keys in a terminal, as commands."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from livetrack.animation.filters.settings import FILTERS
from livetrack.printable import printable
from livetrack.service.control.commands import Command

HELP = (
    "Space record  M marker  C calibrate  X cancel  L last calibration  A accept a better body\n"
    "This take or the last:  K keep  D reject  R rate  W write a note  G give a name\n"
    f"S exchange swapped devices  Z re-centre  N neutral face  1-{len(FILTERS)} filters  Ctrl-C quit"
)
COMMANDS = {
    " ": Command("toggle"),
    "m": Command("marker"),
    "k": Command("keep"),
    "d": Command("reject"),
    "c": Command("calibrate"),
    "x": Command("cancel"),
    "l": Command("last-calibration"),
    "a": Command("accept-body"),
    "s": Command("swap"),
    "z": Command("recentre"),
    "n": Command("neutral"),
    **{str(number): Command("filter", (name,)) for number, name in enumerate(FILTERS, start=1)},
}
_TYPED_AFTER = {"r": "rate", "w": "note", "g": "rename"}  # the commands that wait for an argument
_PROMPTS = {
    "rate": "Rating: press 1 to 5, or 0 for none. Any other key cancels.",
    "note": "Note (Enter saves, Esc cancels): ",
    "rename": "New name (Enter renames, Esc cancels): ",
}
_PASTE_BYTES = 4096
_ESCAPE = "\x1b"
_FOR_ONE_PERFORMER = {"calibrate", "cancel", "last-calibration", "accept-body", "swap", "recentre", "neutral"}


class Keyboard:
    """Turns keys into commands. Among several performers, Tab chooses whom they are for."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._chosen = 0  # a performer's number, or 0 for everyone
        self._waiting = ""  # the command whose argument is being typed
        self._typed = ""

    @property
    def prompt(self) -> str:
        """What is being asked and typed, while the keys are not commands."""
        return _PROMPTS[self._waiting] + self._typed if self._waiting else ""

    @property
    def help(self) -> str:
        if len(self._names) == 1:
            return HELP
        whom = self._names[self._chosen - 1] if self._chosen else "everyone"
        return f"{HELP}\nTab choose whom C, X, L, A, S, Z and N are for: {whom}  E exchange performers"

    def press(self, key: str) -> Command | None:
        """Take in a key, or text that was pasted, and return the command that it gives, if any."""
        if self._waiting:
            return self._type(key) if key else None
        key = key.lower()
        self._waiting = _TYPED_AFTER.get(key, "")
        self._typed = ""
        if len(self._names) > 1 and key == "\t":
            self._chosen = (self._chosen + 1) % (len(self._names) + 1)
        if len(self._names) > 1 and key == "e":
            return self._exchange()
        command = COMMANDS.get(key)
        if command and self._chosen and command.name in _FOR_ONE_PERFORMER:
            return replace(command, arguments=(self._names[self._chosen - 1],))
        return command

    def _type(self, text: str) -> Command | None:
        name = self._waiting
        if name == "rate":
            self._waiting = ""
            return Command(name, (text,)) if text.isdecimal() else None
        for character in text:
            if character in ("\r", "\n", _ESCAPE):
                self._waiting = ""
                return Command(name, (self._typed,)) if self._typed and character != _ESCAPE else None
            if character in ("\b", "\x7f"):
                self._typed = self._typed[:-1]
            elif printable(character) == character:
                self._typed += character
        return None

    def _exchange(self) -> Command:
        """Return the command that exchanges the chosen performer with the next."""
        if not self._chosen:
            return Command("exchange")
        return Command("exchange", (self._names[self._chosen - 1], self._names[self._chosen % len(self._names)]))


def has_keys() -> bool:
    try:
        # A job in the background would be stopped for touching the terminal.
        return sys.stdin.isatty() and (sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp())
    except (AttributeError, OSError, ValueError):
        return False


@contextmanager
def reading_keys() -> Iterator[Callable[[float], str]]:
    """A function that waits up to so many seconds for a key. It gives "" for none, or for one such as an arrow.

    What is pasted may come all at once.
    """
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
                if select.select([terminal], [], [], wait_s)[0] and (typed := os.read(terminal, _PASTE_BYTES)):
                    text = typed.decode(sys.stdin.encoding, "ignore")
                    return "" if text.startswith(_ESCAPE) and len(text) > 1 else text
            time.sleep(0.01)  # a terminal that has gone is always ready
            return ""

        tty.setcbreak(terminal)
        try:
            yield read
        finally:
            with suppress(termios.error):
                termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
