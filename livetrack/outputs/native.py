"""Encoding livetrack's own messages."""

import math

import numpy as np

from livetrack.animation.filters.settings import FILTERS
from livetrack.body.humanoid import BONES
from livetrack.calibration.calibration import Calibration
from livetrack.osc import addresses
from livetrack.osc.packing import Argument, Bundles, Shape, pack_message
from livetrack.outputs.tick import Tick
from livetrack.tracking.frame import Status

_REPEAT_INTERVAL_S = 0.25  # a receiver that joins late has everything within this time
_LEAST_INTERVAL_S = 0.04
_LONGEST_NOTICE_BYTES = 600


def _skeleton_message(calibration: Calibration) -> bytes:
    body = calibration.body
    arguments: list[Argument] = [addresses.VERSION, calibration.floor_y]
    for name, parent, offset in zip(body.names, body.parents, body.offsets.tolist(), strict=True):
        arguments += [name, parent, *offset]
    return pack_message(addresses.SKELETON, arguments)


def status_message(tick: Tick) -> bytes:
    state = ("calibrated" if tick.calibration else "waiting", tick.prompt, tick.recording)
    numbers = (tick.elapsed_s, tick.rate_hz, 1000.0 * tick.step_s)
    filters = " ".join(name for name in FILTERS if name in tick.filters.on)
    notice = tick.notice.encode(errors="replace")[:_LONGEST_NOTICE_BYTES].decode(errors="ignore")
    desk = (tick.take, filters, tick.take_s, tick.control_port, notice, int(tick.is_counting_down))
    return pack_message(addresses.STATUS, (addresses.VERSION, *state, *numbers, *desk))


class NativeEncoder:
    """livetrack's own messages."""

    def __init__(self) -> None:
        self._pose = Bundles([(addresses.POSE, (), 1 + 7 * len(BONES)), (addresses.FEET, (), 2)])
        self._devices = Bundles([])
        self._devices_key: object = None
        self._news: object = None
        self._calibration: Calibration | None = None
        self._skeleton: list[bytes] = []
        self._repeated_at = -math.inf

    def encode(self, tick: Tick) -> list[bytes]:
        datagrams = []
        if tick.calibration is not self._calibration:
            self._calibration, self._repeated_at = tick.calibration, -math.inf
            self._skeleton = [_skeleton_message(tick.calibration)] if tick.calibration else []
        news = tick.recording, tick.filters, tick.prompt, tick.chosen_roles
        if tick.elapsed_s - self._repeated_at >= (_REPEAT_INTERVAL_S if news == self._news else _LEAST_INTERVAL_S):
            self._repeated_at, self._news = tick.elapsed_s, news
            roles = pack_message(addresses.ROLES, [text for pair in tick.chosen_roles.items() for text in pair])
            datagrams += [status_message(tick), *self._skeleton, roles]
        if tick.solution:
            datagrams += self._pose.pack(
                np.concatenate(((tick.elapsed_s,), tick.solution.world_poses, tick.planted), axis=None)
            )
        return datagrams + self._encode_devices(tick)

    def _encode_devices(self, tick: Tick) -> list[bytes]:
        frame, health = tick.frame, tick.health.tolist()
        if (key := (frame.devices, health, tick.calibration)) != self._devices_key:
            self._devices_key = key
            named = zip(frame.devices, tick.roles(), health, strict=True)
            shapes: list[Shape] = [(addresses.DEVICE, (d.serial, role, Status(h).label), 9) for d, role, h in named]
            shapes += [(addresses.REAL, (device.serial,), 7) for device in frame.devices if tick.raw_frame]
            self._devices = Bundles(shapes)
        columns = [frame.poses, frame.samples["battery"][:, None], tick.fit_errors_m[:, None]]
        floats = np.concatenate(columns, axis=1).ravel()
        return self._devices.pack(np.append(floats, tick.raw_frame.poses) if tick.raw_frame else floats)
