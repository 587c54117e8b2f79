"""A tick as livetrack's own messages, which docs/streaming.md describes."""

import math
from collections.abc import Sequence

import numpy as np

from livetrack.animation.filters.settings import FILTERS
from livetrack.body.humanoid import BONES
from livetrack.calibration.calibration import Calibration
from livetrack.osc import addresses
from livetrack.osc.packing import Argument, Bundles, Shape, pack_message
from livetrack.outputs.tick import Tick
from livetrack.tracking.frame import Status

_REPEAT_INTERVAL_S = 0.25  # a receiver that joins late has everything within this time
_LEAST_INTERVAL_S = 0.04  # however often the status changes
_LONGEST_NOTICE_BYTES = 600


def _skeleton_message(calibration: Calibration) -> bytes:
    body = calibration.body
    arguments: list[Argument] = [addresses.VERSION, calibration.floor_y]
    for name, parent, offset in zip(body.names, body.parents, body.offsets.tolist(), strict=True):
        arguments += [name, parent, *offset]
    return pack_message(addresses.SKELETON, arguments)


def status_message(tick: Tick) -> bytes:
    status = tick.status
    arguments = (
        addresses.VERSION,
        "calibrated" if tick.lead.step.calibration else "waiting",
        tick.prompt,
        status.take.state,
        status.elapsed_s,
        status.rate_hz,
        1000.0 * status.step_s,
        status.take.name,
        " ".join(name for name in FILTERS if name in status.desk.filters.on),
        status.take.duration_s,
        status.desk.control_port,
        status.notice.encode(errors="replace")[:_LONGEST_NOTICE_BYTES].decode(errors="ignore"),
        int(status.desk.is_counting_down),
        tick.misfit,
        tick.shift,
    )
    return pack_message(addresses.STATUS, arguments)


class NativeEncoder:
    """livetrack's own messages."""

    notices: Sequence[str] = ()

    def __init__(self) -> None:
        self._pose = Bundles([(addresses.POSE, (), 1 + 7 * len(BONES)), (addresses.FEET, (), 2)])
        self._devices = Bundles([])
        self._devices_laid_out_for: object = None
        self._news: object = None  # what is worth repeating the status early for
        self._calibration: Calibration | None = None
        self._skeleton: list[bytes] = []
        self._repeated_at = -math.inf

    def encode(self, tick: Tick) -> list[bytes]:
        step = tick.lead.step
        datagrams = self._repeated_messages(tick)
        if step.solution:
            floats = np.concatenate(((tick.status.elapsed_s,), step.solution.world_poses, step.planted), axis=None)
            datagrams += self._pose.pack(floats)
        return datagrams + self._device_messages(tick)

    def _repeated_messages(self, tick: Tick) -> list[bytes]:
        """Return the status, the skeleton and the roles, if they are due."""
        status = tick.status
        calibration = tick.lead.step.calibration
        if calibration is not self._calibration:
            self._calibration = calibration
            self._skeleton = [_skeleton_message(calibration)] if calibration else []
            self._repeated_at = -math.inf
        news = (status.take.state, status.desk.filters, tick.prompt, tick.lead.chosen_roles, tick.misfit, tick.shift)
        interval_s = _REPEAT_INTERVAL_S if news == self._news else _LEAST_INTERVAL_S
        if status.elapsed_s - self._repeated_at < interval_s:
            return []
        self._repeated_at = status.elapsed_s
        self._news = news
        roles = pack_message(addresses.ROLES, [text for pair in tick.lead.chosen_roles.items() for text in pair])
        return [status_message(tick), *self._skeleton, roles]

    def _device_messages(self, tick: Tick) -> list[bytes]:
        step = tick.lead.step
        frame = step.frame
        health = step.health.tolist()
        layout = (frame.devices, health, step.calibration)
        if layout != self._devices_laid_out_for:
            self._devices_laid_out_for = layout
            shapes: list[Shape] = [
                (addresses.DEVICE, (device.serial, role, Status(verdict).label), 9)
                for device, role, verdict in zip(frame.devices, step.roles(), health, strict=True)
            ]
            if tick.status.has_model:
                shapes += [(addresses.REAL, (device.serial,), 7) for device in tick.frame.devices]
            self._devices = Bundles(shapes)
        columns = [frame.poses, frame.samples["battery"][:, None], step.fit_errors_m[:, None]]
        floats = np.concatenate(columns, axis=1).ravel()
        return self._devices.pack(np.append(floats, tick.frame.poses) if tick.status.has_model else floats)
