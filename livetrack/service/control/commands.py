"""What a user asks of a running service, by key, button or OSC."""

import json
from collections.abc import Callable
from dataclasses import dataclass

Argument = str | int | float | bool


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
    reply: Callable[[bool, str], None] | None = None  # told whether it was done, and what came of it

    @property
    def words(self) -> list[str]:
        """The arguments as they would be typed."""
        return [_as_text(argument) for argument in self.arguments]
