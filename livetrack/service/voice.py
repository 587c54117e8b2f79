"""How a run speaks to its user."""

import threading
from collections.abc import Callable

from livetrack.outputs.tick import Notice
from livetrack.printable import printable
from livetrack.progress import Say
from livetrack.service.sound.cues import Cue

_KEPT_NOTICES = 100  # far more than come between two ticks of the slowest stream


class Voice:
    """Text and sounds. They come from the loop and from the disk's threads, so neither function may block."""

    def __init__(self, say: Say, play: Callable[[Cue], None] = lambda _: None) -> None:
        self.play = play
        self.recent: tuple[Notice, ...] = ()
        self._say = say
        self._lock = threading.Lock()  # held only to number a notice

    def say(self, text: str) -> None:
        text = printable(text, keep="\n")
        with self._lock:
            number = self.recent[-1].number + 1 if self.recent else 1
            self.recent = (*self.recent, Notice(number, text))[-_KEPT_NOTICES:]
        self._say(text)

    def about(self, subject: str) -> "Voice":
        """Return a voice that speaks through this one, and begins by naming whom it speaks of."""
        return Voice(lambda text: self.say(f"{subject}: {text}"), self.play)
