"""A stand-in for an audio interface: a PulseAudio server of its own, whose input is a pipe."""

import os
import subprocess
import threading
import time
from contextlib import suppress

import numpy as np

from tests.sound import BLOCK, RATE, Generator

RAMP_S = 100.0  # the microphone's level tells the time: it would reach 1 after this long


class Interface:
    """An audio interface with a microphone on its first channel and LTC on its second."""

    def __init__(self, folder):
        self._folder = folder
        self._generator = Generator("10:00:00:00", 25)
        self._began = time.perf_counter()
        self.began_at = time.time()
        self._server = None

    def plug_in(self):
        pipe = self._folder / "pipe"
        modules = (
            f"module-native-protocol-unix socket={self._folder / 'socket'} auth-anonymous=1",
            f"module-pipe-source file={pipe} format=float32le rate={RATE} channels=2 "
            "source_properties=device.description=Duetto",
        )
        own = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(self._folder))
        own |= dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), f"unix:path={self._folder}/none")
        options = [
            "-n",
            "--exit-idle-time=-1",
            "--realtime=no",
            "--high-priority=no",
            "--disable-shm",
            "--use-pid-file=no",
        ]
        self._server = subprocess.Popen(
            ["pulseaudio", *options, *(f"--load={module}" for module in modules)], env=os.environ | own
        )
        self._feeder = threading.Thread(target=self._feed, args=(self._opened(pipe),))
        self._feeder.start()

    def unplug(self):
        if server := self._server:
            self._server = None
            self._feeder.join()
            server.terminate()
            server.wait()

    def _opened(self, pipe):
        while True:
            assert self._server.poll() is None
            with suppress(OSError):  # until the server has both made it and opened its own end
                return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
            time.sleep(0.01)

    def _feed(self, pipe):
        while self._server:
            first = self._generator.given
            time.sleep(max((first + BLOCK) / RATE - (time.perf_counter() - self._began), 0.0))
            samples = np.zeros((BLOCK, 2), np.float32)
            samples[:, 0] = (first + np.arange(BLOCK)) / RATE / RAMP_S
            samples[:, 1] = self._generator.read(BLOCK)
            if time.perf_counter() - self._began - first / RATE < 0.5:  # or it was made while unplugged
                with suppress(BlockingIOError):  # a block is small enough to go in whole or not at all
                    os.write(pipe, samples.tobytes())
        os.close(pipe)
