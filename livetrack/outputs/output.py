"""What an output is, and sending to several without letting one spoil the rest."""

from collections.abc import Iterable
from typing import Protocol

from livetrack.outputs.tick import Tick


class Output(Protocol):
    name: str

    def send(self, tick: Tick) -> None:
        """Pass a tick on. This is called on the loop's thread, so it must not block."""


class Outputs:
    def __init__(self, outputs: Iterable[Output]) -> None:
        self._outputs = list(outputs)
        self._failed: set[str] = set()

    def append(self, output: Output) -> None:
        self._outputs.append(output)

    def send(self, tick: Tick) -> list[str]:
        """Send a tick to each output. Return a notice for each that fails for the first time."""
        notices = []
        for output in self._outputs:
            try:
                output.send(tick)
            except Exception as error:
                if output.name not in self._failed:
                    self._failed.add(output.name)
                    remedy = "Check the address and the network. Still trying."
                    notices.append(f"Cannot send to {output.name}: {error}. {remedy}")
        return notices
