"""The demo's performers in one room, and runs of the service on them."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from livetrack_drivers.playback import Playback

from livetrack import Frame, Source, SourceEnded
from livetrack.formats.documents.layout_toml import load_layout
from livetrack.service.casting import cast_of, read_calibrations
from livetrack.service.control.commands import Command
from livetrack.service.service import Service
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from livetrack.simulation.troupe import troupe_frames
from testkit.long_session import SimulatedClock

RATE_HZ = 30
LAP = 15 * RATE_HZ  # frames; each lap begins with a T-pose of 1.2 s


@cache
def people(count=2, layout="6"):
    """Each performer's frames. The first has the headset, and the serials of the others end in -2, -3 and so on."""
    frames = troupe_frames(load_layout(layout), count, rate_hz=RATE_HZ)[:LAP]
    size = len(frames[0].devices) // count
    return [only(frames, frames[0].devices[at * size : (at + 1) * size]) for at in range(count)]


def only(frames, devices):
    slots = [frames[0].devices.index(device) for device in devices]
    devices = tuple(devices)
    return [Frame(frame.time, devices, frame.samples[slots]) for frame in frames]


def serials(frames):
    return tuple(sorted(device.serial for device in frames[0].devices))


def together(*streams, has_roles=False):
    """The streams' frames side by side from time 0, with the devices in reverse order and, by default, no roles."""
    frames = []
    for number, parts in enumerate(zip(*streams, strict=True)):
        devices = tuple(
            device if has_roles or device.role == "prop" else replace(device, role="")
            for part in parts
            for device in part.devices
        )[::-1]
        samples = np.concatenate([part.samples for part in parts])[::-1].copy()
        samples["time"] = number / RATE_HZ
        frames.append(
            Frame(
                number / RATE_HZ, frames[-1].devices if frames and frames[-1].devices == devices else devices, samples
            )
        )
    return frames


def posing_at(frames, *seconds, length_s):
    """A performer who keeps moving, but for a T-pose that is held for 1.2 s from each of these times.

    They play the demo's first steps backwards and forwards, so that nothing leaps.
    """
    rows = []
    for number in range(round(length_s * RATE_HZ)):
        from_a_pose_s = min((abs(number / RATE_HZ - second - 0.6) for second in seconds), default=number / RATE_HZ + 2)
        played_s = from_a_pose_s + 0.6
        if played_s > 4.0:
            played_s = 2.5 + abs((played_s - 4.0) % 3.0 - 1.5)
        rows.append(frames[round(played_s * RATE_HZ)])
    return rows


class Worn(Source):
    """Frames as live devices would give them."""

    def __init__(self, frames):
        self._frames = frames

    def poll(self, elapsed_s):
        if (number := round(elapsed_s * RATE_HZ)) >= len(self._frames):
            raise SourceEnded("The end.")
        return self._frames[number]


class Run(NamedTuple):
    ticks: list
    said: list
    replies: list  # whether each command was done, and what came of it

    @property
    def text(self):
        return "\n".join(self.said)

    def steps(self, index):
        return [tick.performers[index].step for tick in self.ticks]

    def calibrated_serials(self, index):
        calibration = self.ticks[-1].performers[index].step.calibration
        return calibration and tuple(sorted(calibration.roles))


def run_company(frames, *commands, is_live=False, outputs=(), **settings):
    """Run the service on a simulated clock. Each command is a time, a name and any arguments."""
    run = Run([], [], [])
    settings = RunSettings(
        **{"countdown_s": 0, "background_fit": False, "rate_hz": RATE_HZ if is_live else None} | settings
    )
    source = Worn(frames) if is_live else Playback(lambda: frames, None, (), 1.0, False)
    cast = cast_of(settings, read_calibrations(settings), source)
    service = Service(settings, source, Voice(run.said.append), cast=cast, outputs=outputs)
    service.clock = SimulatedClock()
    waiting = list(commands)

    class Director:
        name = "director"

        def send(self, tick):
            run.ticks.append(tick)
            watches = [performer._pipeline.watch for performer in service.performers]
            if len(watches) > 1:
                watches.append(service._company._sorting.watch)
            for watch in watches:  # a real clock would leave their threads the time
                if batch := getattr(watch, "_batch", None):
                    batch.result()
            while waiting and waiting[0][0] <= tick.frame.time:
                _, name, *arguments = waiting.pop(0)
                service.inbox.put(Command(name, tuple(arguments), lambda *reply: run.replies.append(reply)))

    service.outputs.append(Director())
    assert service.run(), run.text
    return run
