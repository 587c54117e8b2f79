"""Where commands wait until the loop is between two ticks."""

from collections import deque
from collections.abc import Callable, Iterator

from livetrack.outputs.native import status_message
from livetrack.outputs.tick import Tick
from livetrack.service.control.commands import Command
from livetrack.service.control.long_press import LongPress
from livetrack.service.control.remote import RemoteControl


class Inbox:
    def __init__(self, remote: RemoteControl | None, is_button_held: Callable[[], bool] | None) -> None:
        """With `is_button_held`, a long press starts and stops takes."""
        self._remote = remote
        self._long_press = LongPress(is_button_held) if is_button_held else None
        self._waiting: deque[Command] = deque()

    @property
    def control_port(self) -> int:
        """The port on which commands are heard, or 0."""
        return self._remote.port if self._remote else 0

    def put(self, command: Command) -> None:
        """Add a command, from any thread."""
        self._waiting.append(command)

    def commands(self, elapsed_s: float, latest: Tick | None) -> Iterator[Command]:
        """Give the commands that have come. Whoever asks for the status over OSC is sent that of the latest tick."""
        if self._remote and latest:
            self._waiting += self._remote.commands(elapsed_s, lambda: status_message(latest))
        if self._long_press and self._long_press.happened(elapsed_s):
            self.put(Command("toggle"))
        while self._waiting:
            yield self._waiting.popleft()
