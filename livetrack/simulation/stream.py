"""Frames through a model, one at a time."""

import math
import zlib
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from livetrack.arrays import Records
from livetrack.errors import LivetrackError
from livetrack.geometry.quaternions import IDENTITY
from livetrack.plugins import configured
from livetrack.progress import Say
from livetrack.simulation.models import Model, Stage
from livetrack.simulation.virtualizer import LONGEST_GAP_S, ZERO, Sample, Virtualizer
from livetrack.tracking.frame import SAMPLE, Channel, Device, Frame, Status

_Row = tuple[float, tuple[float, ...], tuple[float, ...], float, int]  # a record of SAMPLE


def _in_plain_floats(sample: Sample) -> Sample:
    """Compiled code would be compiled again for each other type that a plug-in gives."""
    (x, y, z) = map(float, sample.position)
    (qx, qy, qz, qw) = map(float, sample.rotation)
    return Sample(float(sample.time), (x, y, z), (qx, qy, qz, qw), bool(sample.tracked))


class _Chain:
    """One device's virtualizers. Each has its own random numbers, which no other device or stage disturbs."""

    def __init__(self, stages: list[Stage], serial: str, seed: int) -> None:
        self._stages: list[tuple[Virtualizer, bool]] = []
        for index, stage in enumerate(stages):
            repeat = sum(earlier.kind == stage.kind for earlier in stages[:index])
            rng = np.random.default_rng([seed, zlib.crc32(serial.encode()), zlib.crc32(stage.kind.encode()), repeat])
            virtualizer = configured("virtualizer", stage.kind, stage.values)(rng)
            self._stages.append((virtualizer, type(virtualizer).__module__.startswith("livetrack.")))
        self.is_empty = not stages
        self._seen: tuple[float, int] | None = None
        self._pose = ZERO, IDENTITY

    def step(self, time: float, pose: list[float], battery: float, status: int) -> list[_Row]:
        if (time, status) == self._seen:  # held between updates
            return []
        self._seen = time, status
        x, y, z, qx, qy, qz, qw = pose
        if self.is_empty:
            return [(time, (x, y, z), (qx, qy, qz, qw), battery, status)]
        is_sound = math.isfinite(x + y + z) and abs(math.hypot(qx, qy, qz, qw) - 1.0) < 0.1 and any((x, y, z))
        if is_sound:
            self._pose = (x, y, z), (qx, qy, qz, qw)
        samples = [Sample(time, *self._pose, is_sound and status == Status.OK)]
        for virtualizer, is_built_in in self._stages:
            samples = [after for before in samples for after in virtualizer.step(before)]
            samples = samples if is_built_in else list(map(_in_plain_floats, samples))
        return [(*sample[:3], battery, 0 if sample.tracked else status or int(Status.LOST)) for sample in samples]


class VirtualStream:
    def __init__(
        self,
        model: Model,
        seed: int,
        roles: Mapping[str, str] | None = None,
        on_failure: Say | None = None,
    ) -> None:
        """`roles`, by serial number, are for devices that come without one.

        With `on_failure`, a device whose plug-in raises goes on without its model. Otherwise that is an error.
        """
        self._model = model
        self._seed = seed
        self._roles = roles or {}
        self._on_failure = on_failure
        self._chains: dict[str, _Chain] = {}
        self._latest: dict[str, _Row] = {}
        self._names: set[str] = set()
        self._devices: tuple[Device, ...] = ()
        self._first_time = math.inf
        self._recent_channels: deque[tuple[float, Mapping[str, Channel]]] = deque()  # of the frames, with their times

    def poll(self, frame: Frame) -> Frame:
        """Each device's latest sample at the frame's time, as a live loop sees them."""
        self._latest |= {serial: row for _, serial, row in self._new_rows(frame)}
        return frame.with_samples(self._samples(frame.devices, frame.time))

    def frames(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Every sample, in order of time, in as few frames as hold them all."""
        if not (self._model.by_serial or any(self._model.layers)):
            yield from frames
            return
        pending: set[str] = set()
        time = -math.inf
        devices = tuple[Device, ...]()
        for row_time, group in groupby(self._rows_in_order(frames), itemgetter(0)):
            together = {serial: row for _, serial, row in group}
            if pending & together.keys() and time >= self._first_time:
                yield Frame(time, devices, self._samples(devices, time), self._channels_at(time))
                pending.clear()
            self._latest |= together
            time = max(time, row_time)
            devices = self._devices
            pending.update(together)
        if pending:
            yield Frame(time, devices, self._samples(devices, time), self._channels_at(time))

    def _rows_in_order(self, frames: Iterable[Frame]) -> Iterator[tuple[float, str, _Row]]:
        """A row waits until no device that is still heard can give an earlier one."""
        waiting: list[tuple[float, str, _Row]] = []
        for frame in frames:
            self._devices = frame.devices
            self._recent_channels.append((frame.time, frame.channels))
            times = frame.samples["time"]
            self._first_time = min(self._first_time, frame.time)
            waiting = sorted(waiting + self._new_rows(frame), key=itemgetter(0))
            settled = times[times > frame.time - LONGEST_GAP_S].min(initial=frame.time)
            due = bisect_right(waiting, settled, key=itemgetter(0))
            yield from waiting[:due]
            del waiting[:due]
        yield from waiting

    def warnings(self) -> list[str]:
        unseen = ", ".join(sorted(self._model.named_devices() - self._names))
        if not unseen:
            return []
        return [f"The model {self._model.name} has stages for {unseen}, but no such device was there."]

    def _new_rows(self, frame: Frame) -> list[tuple[float, str, _Row]]:
        poses = frame.poses.tolist()
        others = frame.samples[["time", "battery", "status"]].tolist()
        return [
            (row[0], device.serial, row)
            for device, pose, (time, battery, status) in zip(frame.devices, poses, others, strict=True)
            for row in self._step(device, time, pose, battery, status)
        ]

    def _step(self, device: Device, time: float, pose: list[float], battery: float, status: int) -> list[_Row]:
        try:
            return (self._chains.get(device.serial) or self._admit(device)).step(time, pose, battery, status)
        except Exception as error:
            failure = (
                f"A stage of the model {self._model.name} failed for {device.serial}: {error!r}. Mend its plug-in."
            )
            if not self._on_failure:
                raise LivetrackError(failure) from error
            self._on_failure(f"{failure} That device goes on without the model.")
            self._chains[device.serial] = _Chain([], device.serial, self._seed)
            return self._chains[device.serial].step(time, pose, battery, status)

    def _admit(self, device: Device) -> _Chain:
        device = replace(device, role=self._roles.get(device.serial, device.role))
        self._names |= {device.serial, device.role}
        self._chains[device.serial] = _Chain(self._model.stages_for(device), device.serial, self._seed)
        return self._chains[device.serial]

    def _channels_at(self, time: float) -> Mapping[str, Channel]:
        """Return the channels that were in force at a time, and forget the earlier ones. No model acts on them."""
        recent = self._recent_channels
        while len(recent) > 1 and recent[1][0] <= time:
            recent.popleft()
        return recent[0][1]

    def _samples(self, devices: tuple[Device, ...], time: float) -> Records:
        unheard = (time, ZERO, IDENTITY, math.nan, int(Status.LOST))
        return np.array([self._latest.get(device.serial, unheard) for device in devices], SAMPLE)


def compile_model(model: Model) -> None:
    """Load or compile all that its stages run, so that no live frame has to wait for it."""
    devices = tuple(Device(name, name) for name in ("", *model.named_devices(), *model.by_serial))
    stream = VirtualStream(model, 0, on_failure=lambda _: None)  # the run will say so
    for step in range(8):
        stream.poll(Frame.from_poses(step / 50, devices, step + 1.0, IDENTITY))
