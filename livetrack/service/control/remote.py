"""Remote control over OSC: the service's end, and a client's."""

import math
import select
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from livetrack.errors import LivetrackError, unknown_name
from livetrack.osc import addresses
from livetrack.osc.listening import PortInUse, listen, messages_in, parse_address, waiting_datagrams
from livetrack.osc.packing import pack_message
from livetrack.printable import printable
from livetrack.service.control.commands import Argument, Command

_NAMES = {address: name for name, address in addresses.COMMANDS.items()}
_MOST_A_TICK = 4  # of datagrams, and of messages in one, so that a flood cannot hold up the loop
_LONGEST_DATAGRAM_BYTES = 1500
_MOST_A_SECOND = 100  # of commands, each of which is printed and kept in the take
_PATIENCE_S = 2.0  # for an answer
_RETRY_S = 1.0  # for a port that is in use


def _is_plain(value: object) -> bool:
    if isinstance(value, str):
        return printable(value) == value
    return isinstance(value, int | float) and math.isfinite(value)


class RemoteControl:
    """A port that is in use is no reason to miss a performance, so it is tried again until it is free."""

    def __init__(self, address: str) -> None:
        self._host, self._wanted_port = parse_address(address)
        self.port = 0  # until it listens
        self._tried_at = 0.0
        self._allowance = float(_MOST_A_SECOND)  # of commands: a token bucket
        self._counted_at = 0.0
        self._socket: socket.socket | None = None
        self._notices: list[str] = []
        if refusal := self._listen():
            self._notices.append(f"Remote control is OFF until its port is free. {refusal}")

    @property
    def address(self) -> str:
        return f"{self._host}:{self.port or self._wanted_port}"

    def drain_notices(self) -> list[str]:
        notices = self._notices
        self._notices = []
        return notices

    def commands(self, elapsed_s: float, status: Callable[[], bytes]) -> list[Command]:
        """Return the commands that have arrived. Whoever asks for the status is also sent `status()`."""
        if not self._socket and elapsed_s - self._tried_at > _RETRY_S:
            self._tried_at = elapsed_s
            self._listen()
        self._allowance = min(self._allowance + _MOST_A_SECOND * (elapsed_s - self._counted_at), _MOST_A_SECOND)
        self._counted_at = elapsed_s
        commands = self._read(self._socket, status) if self._socket and self._allowance > 0.0 else []
        self._allowance -= len(commands)
        return commands

    def _listen(self) -> str:
        """Try to take the port. Return why that failed, or nothing."""
        try:
            self._socket = listen(self._host, self._wanted_port)
        except PortInUse as error:
            return str(error)
        self.port = self._socket.getsockname()[1]
        self._notices.append(f"Remote control is listening on {self.address}.")
        return ""

    def _read(self, listener: socket.socket, status: Callable[[], bytes]) -> list[Command]:
        commands = []
        for datagram, sender in waiting_datagrams(listener, _MOST_A_TICK):
            messages = messages_in(datagram) if len(datagram) <= _LONGEST_DATAGRAM_BYTES else None
            for address, values in (messages or [])[:_MOST_A_TICK]:
                # Answering an answer, or a stream sent here by mistake, could go on for ever.
                if address in _NAMES and values not in ([0], [False]):  # a panel's button sends 1, then 0 on release
                    reply = partial(self._reply, sender, address)
                    if not all(map(_is_plain, values)):
                        reply(False, "Arguments must be plain text or finite numbers.")
                        continue
                    if _NAMES[address] == "status":
                        self._send(status, sender)
                    is_a_press = values == [1] and _NAMES[address] != "rate"
                    commands.append(Command(_NAMES[address], () if is_a_press else tuple(values), reply))
        return commands

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _reply(self, sender: Any, address: str, is_done: bool, text: str) -> None:
        self._send(lambda: pack_message(addresses.REPLY, (address, int(is_done), printable(text, keep="\n"))), sender)

    def _send(self, answer: Callable[[], bytes], receiver: Any) -> None:
        """Make an answer and send it. One that cannot be made is no reason to end the run."""
        assert self._socket
        try:
            self._socket.sendto(answer(), receiver)
        except OSError:
            pass  # whoever asked has gone
        except Exception as error:
            self._notices.append(f"An answer to a command FAILED: {error!r}. The run goes on.")


def command_datagram(command: str, arguments: Sequence[Argument]) -> bytes:
    """Return a command as OSC, or refuse one that a run could not hear."""
    if command not in addresses.COMMANDS:
        raise unknown_name("command", command, addresses.COMMANDS)
    for argument in arguments:
        if isinstance(argument, str) and not _is_plain(argument):
            raise LivetrackError(f"{argument!r} is not plain text. Give it in UTF-8, with no control characters.")
    datagram = pack_message(addresses.COMMANDS[command], arguments)
    if len(datagram) > _LONGEST_DATAGRAM_BYTES:
        raise LivetrackError(f"That command has {len(datagram)} bytes. Shorten it to {_LONGEST_DATAGRAM_BYTES}.")
    return datagram


def ask(address: str, command: str, arguments: Sequence[Argument]) -> str:
    """Send one command to a service, and return its answer."""
    host, port = parse_address(address)
    datagram = command_datagram(command, arguments)
    with (
        socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as line,
        suppress(OSError),
    ):
        line.connect((host, port))
        line.send(datagram)
        deadline = time.perf_counter() + _PATIENCE_S
        while select.select([line], [], [], max(deadline - time.perf_counter(), 0.0))[0]:
            for _, values in messages_in(line.recv(65536), (addresses.REPLY.encode(),)) or ():
                if len(values) == 3 and not values[1]:
                    raise LivetrackError(values[2])
                return str(values[-1])
    raise LivetrackError(f"No livetrack answers at {host}:{port}. Start one with livetrack run --control {port}.")
