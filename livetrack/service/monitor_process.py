"""The monitor as a child process. The service only sends to it, so it may start late, close or crash."""

import os
import socket
import subprocess
import sys
import time

from livetrack.processes import module_command

MONITOR_RATE_HZ = 120
_LOOK_INTERVAL_S = 1.0
_PATIENCE_S = 3.0  # for the window to close
NO_DISPLAY = "There is no display for the monitor. Run livetrack monitor on a desktop, and --send osc:// to it."


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


class MonitorProcess:
    def __init__(self, control: str) -> None:
        """`control` is where the service listens for commands."""
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"osc://127.0.0.1:{port}"
        self._has_ended = False
        self._look_at = 0.0
        command = module_command("livetrack", "monitor", "--port", str(port))
        if not control.startswith(("0.0.0.0:", ":")):  # otherwise loopback and the announced port reach it
            command += ["--control", control]
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

    def drain_notices(self) -> list[str]:
        """Return a notice, once, when the window has gone."""
        if self._has_ended or time.perf_counter() < self._look_at:
            return []
        self._look_at = time.perf_counter() + _LOOK_INTERVAL_S
        if self._process.poll() is None:
            return []
        self._has_ended = True
        how = "has failed" if self._process.returncode else "was closed"
        again = f"livetrack monitor --port {self.url.rpartition(':')[2]}"
        return [f"The monitor {how}. The run goes on, and {again} shows it again."]

    def close(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(_PATIENCE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
