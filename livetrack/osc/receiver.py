"""Receiving livetrack's own messages: the picture of a service that a monitor draws."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.osc import addresses
from livetrack.osc.listening import listen, messages_in, waiting_datagrams

SILENCE_S = 1.5  # after this long without a message, a device or the service is taken to be gone
_MOST_DATAGRAMS_A_CALL = 200


@dataclass(frozen=True)
class SeenDevice:
    role: str
    health: str
    position: Floats
    battery: float
    heard_at: float


@dataclass(frozen=True)
class SeenStatus:
    calibration: str
    prompt: str
    recording: str
    elapsed_s: float
    rate_hz: float
    step_ms: float


@dataclass
class Scene:
    bones: tuple[str, ...] = ()
    parents: tuple[int, ...] = ()
    floor_y: float = 0.0
    poses: Floats | None = None  # (bones, 7), in the world
    devices: dict[str, SeenDevice] = field(default_factory=dict)
    status: SeenStatus | None = None  # None while nothing is heard
    heard_at: float = 0.0


class SceneReceiver:
    def __init__(self, host: str, port: int) -> None:
        self.scene = Scene()
        self._socket = listen(host, port)
        self.address = f"{host}:{self._socket.getsockname()[1]}"

    def receive(self) -> Scene:
        """Take in what has arrived, without waiting."""
        scene, now = self.scene, time.perf_counter()
        for datagram, _ in waiting_datagrams(self._socket, _MOST_DATAGRAMS_A_CALL):
            with suppress(
                ValueError, TypeError, IndexError, OverflowError
            ):  # the right address with the wrong arguments
                for address, values in messages_in(datagram) or ():
                    self._apply(address, values, now)
        if now - scene.heard_at > SILENCE_S:
            scene.status = None
        scene.devices = {serial: seen for serial, seen in scene.devices.items() if now - seen.heard_at < SILENCE_S}
        return scene

    def close(self) -> None:
        self._socket.close()

    def _apply(self, address: str, values: list[Any], now: float) -> None:
        scene = self.scene
        if address == addresses.POSE:
            poses = np.array(values[1:], float).reshape(len(scene.bones), 7)
            if len(poses) and np.isfinite(poses).all() and np.linalg.norm(poses[:, 3:], axis=1).all():
                scene.poses = poses
        elif address == addresses.DEVICE:
            serial, role, health = map(str, values[:3])
            scene.devices[serial] = SeenDevice(role, health, np.array(values[3:6], float), float(values[10]), now)
        elif address == addresses.SKELETON:
            bones, parents = tuple(map(str, values[2::5])), tuple(map(int, values[3::5]))
            if len(bones) == len(parents) and all(-1 <= parent < bone for bone, parent in enumerate(parents)):
                scene.poses = scene.poses if bones == scene.bones else None
                scene.floor_y, scene.bones, scene.parents = float(values[1]), bones, parents
        elif address == addresses.STATUS:
            calibration, prompt, recording = map(str, values[1:4])
            scene.status = SeenStatus(calibration, prompt, recording, *map(float, values[4:7]))
            scene.heard_at = now
            if calibration == "waiting":
                scene.poses, scene.floor_y = None, 0.0
