"""What a user asks of a running service, by key, button or OSC."""

from collections.abc import Callable
from dataclasses import dataclass

Argument = str | int | float | bool


@dataclass(frozen=True)
class Command:
    name: str
    arguments: tuple[Argument, ...] = ()
    reply: Callable[[bool, str], None] | None = None  # told whether it was done, and what came of it
