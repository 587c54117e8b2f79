"""Listening to one or more services, and sending them commands."""

import socket
import time
from contextlib import suppress
from typing import Any

from livetrack.errors import LivetrackError, unknown_name
from livetrack.geometry.rotations import compile_rotations
from livetrack.monitor.scene import Scene
from livetrack.osc import addresses
from livetrack.osc.listening import LOOPBACK, listen, messages_in, parse_address, waiting_datagrams
from livetrack.osc.packing import Argument, pack_message

_MOST_DATAGRAMS_A_CALL, _MOST_SERVICES = 400, 8
_BUFFER_BYTES = 1 << 20
_PATIENCE_S = 2.0
_HEARD = (b"/livetrack/",)
NO_CONTROL = f"The run takes no commands. Start it with --control {addresses.CONTROL_PORT}."


class Monitor:
    def __init__(self, host: str = LOOPBACK, port: int = addresses.MONITOR_PORT, control: str = "") -> None:
        """Commands go to the port that a service announces, or to `control`, which is [HOST:]PORT."""
        self.replies: list[tuple[bool, str]] = []  # whether each command was done, and what came of it
        self._control = parse_address(control) if control else None
        self._scenes: dict[Any, Scene] = {}  # by the sender's address
        self._unanswered: list[tuple[float, tuple[str, int]]] = []
        compile_rotations()
        self._socket = listen(host, port)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        self.address = f"{host}:{self._socket.getsockname()[1]}"

    def receive(self) -> list[Scene]:
        """Take in what has arrived, without waiting. There is a scene for each service, in order of arrival."""
        now = time.perf_counter()
        for datagram, sender in waiting_datagrams(self._socket, _MOST_DATAGRAMS_A_CALL):
            with suppress(ValueError, TypeError, IndexError, OverflowError):  # the right address, the wrong arguments
                for address, values in messages_in(datagram, _HEARD) or ():
                    self._hear(sender, address, values, now)
        for scene in self._scenes.values():
            scene.advance(now)
        # A service that has been started again takes the place of its last run.
        latest_start = max((scene.first_heard_at for scene in self._scenes.values()), default=0.0)
        self._scenes = {key: s for key, s in self._scenes.items() if s.is_connected or s.heard_at >= latest_start}
        while self._unanswered and now - self._unanswered[0][0] > _PATIENCE_S:
            host, port = self._unanswered.pop(0)[1]
            hint = f"From another machine, the run needs --control 0.0.0.0:{port}."
            self.replies.append((False, f"No answer from {host}:{port}. {hint}"))
        return list(self._scenes.values())

    def can_command(self, scene: Scene) -> bool:
        return scene.is_connected and bool(self._control or (scene.status and scene.status.control_port))

    def send(self, command: str, *arguments: Argument, to: Scene | None = None) -> None:
        """To one service, or to all that take commands. The answers turn up in `replies`."""
        if command not in addresses.COMMANDS:
            raise unknown_name("command", command, addresses.COMMANDS)
        scenes = [scene for scene in ([to] if to else self._scenes.values()) if self.can_command(scene)]
        announced = {(scene.host, scene.status.control_port) for scene in scenes if scene.status}
        if not (receivers := {self._control} if self._control else announced):
            raise LivetrackError(NO_CONTROL)
        for receiver in receivers:
            self._unanswered.append((time.perf_counter(), receiver))
            with suppress(OSError, OverflowError):  # it will go unanswered
                self._socket.sendto(pack_message(addresses.COMMANDS[command], arguments), receiver)

    def close(self) -> None:
        self._socket.close()

    def _hear(self, sender: Any, address: str, values: list[Any], now: float) -> None:
        asked = [each for each in self._unanswered if each[1][1] == sender[1]]  # "status" is answered with one too
        if address == addresses.REPLY:
            if asked:
                self.replies.append((bool(values[1]), str(values[2])))
                self._unanswered.remove(next((each for each in asked if each[1][0] == sender[0]), asked[0]))
        elif scene := self._scenes.get(sender):
            scene.hear(address, values, now)
        elif address == addresses.STATUS and not asked and len(self._scenes) < _MOST_SERVICES:
            scene = Scene(sender[0], now, now)
            scene.hear(address, values, now)
            self._scenes[sender] = scene
