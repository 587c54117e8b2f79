"""What a user asks of a running service, by key, button or OSC."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from livetrack.errors import LivetrackError

Argument = str | int | float | bool
Answer = Callable[[bool, str], None]  # told whether a command was done, and what came of it


def attempt(action: Callable[[], str | None]) -> tuple[bool, str]:
    """Return whether an action was done, and what came of it. Whatever goes wrong in it, the run goes on."""
    try:
        return True, action() or ""
    except LivetrackError as error:
        return False, str(error)
    except Exception as error:
        return False, f"That FAILED unexpectedly: {error!r}. The run goes on."


def _as_text(argument: Argument) -> str:
    if isinstance(argument, str):
        return argument
    if isinstance(argument, float):
        return f"{argument:.7g}"  # OSC's floats have single precision
    return json.dumps(argument)


@dataclass(frozen=True)
class Command:
    name: str
    arguments: tuple[Argument, ...] = ()
    reply: Answer | None = None

    @property
    def words(self) -> list[str]:
        """The arguments as they would be typed."""
        return [_as_text(argument) for argument in self.arguments]
