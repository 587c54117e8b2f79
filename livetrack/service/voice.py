"""How a run speaks to its user."""

from collections.abc import Callable

from livetrack.printable import printable
from livetrack.progress import Say
from livetrack.service.sounds import Cue


class Voice:
    """Text and sounds. They come from the loop and from the disk's threads, so neither function may block."""

    def __init__(self, say: Say, play: Callable[[Cue], None] = lambda _: None) -> None:
        self.play = play
        self.last_said = ""
        self._say = say

    def say(self, text: str) -> None:
        self.last_said = printable(text, keep="\n")
        self._say(self.last_said)

    def about(self, subject: str) -> "Voice":
        """Return a voice that speaks through this one, and begins by naming whom it speaks of."""
        return Voice(lambda text: self.say(f"{subject}: {text}"), self.play)
