"""A run holds a list of performers, and hands on what they do not use."""

from dataclasses import replace

import numpy as np
from livetrack_drivers.playback import Playback
from numpy.testing import assert_allclose

from livetrack import Device, Frame, Source
from livetrack.calibration.cast import CastMember
from livetrack.service.control.commands import Command
from livetrack.service.service import Service
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from livetrack.simulation.models import Model, Stage
from livetrack.tracking.frame import Channel
from testkit.long_session import SimulatedClock
from tests.support import demo, solve_all


class Collector:
    """An output that keeps the ticks, and gives a command after some of them."""

    name = "collector"

    def __init__(self, service, commands=None):
        self.ticks, self._service, self._commands = [], service, commands or {}
        service.clock = SimulatedClock()
        service.outputs.append(self)

    def send(self, tick):
        self.ticks.append(tick)
        if command := self._commands.get(len(self.ticks)):
            self._service.inbox.put(command)


def test_two_performers_are_each_solved_as_if_alone_and_get_their_own_commands():
    alone = demo()[1][:300]
    partner = tuple(Device(f"B-{device.role}", device.role, device.kind) for device in alone[0].devices)
    devices, frames = alone[0].devices + partner, []
    for frame in alone:
        both = Frame(frame.time, devices, np.concatenate([frame.samples, frame.samples]))
        both.positions[6:, 0] += 2.0
        frames.append(both)
    said = []
    cast = [
        CastMember(name, tuple(each.serial for each in own)) for name, own in (("anna", devices[:6]), ("ben", partner))
    ]
    service = Service(RunSettings(), Playback(lambda: frames, None, (), 1.0, False), Voice(said.append), cast=cast)
    collector = Collector(service, {250: Command("role", ("B-waist", "prop"))})
    assert service.run()

    anna, ben = collector.ticks[-1].performers
    expected = solve_all(alone)[-1].positions
    assert (anna.name, ben.name, sum(": Calibrated" in line for line in said)) == ("anna", "ben", 2)
    assert_allclose(anna.step.solution.positions, expected, atol=1e-9)
    assert_allclose(ben.step.solution.positions, expected + np.array([2, 0, 0]), atol=1e-3)
    assert (anna.chosen_roles, ben.chosen_roles) == ({}, {"B-waist": "prop"})
    assert len(collector.ticks[-1].frame.devices) == 12


def test_channels_reach_the_outputs_through_every_stage_on_the_runs_clock():
    class WithFace(Source):
        def poll(self, elapsed_s):
            own_time = elapsed_s - 5.0 if elapsed_s > 0.5 else elapsed_s  # its clock steps back
            frame = demo()[1][0].shifted(own_time)
            return replace(frame, channels={"face": Channel(own_time, ("jawOpen",), np.array([elapsed_s]))})

    chosen = tuple(device.serial for device in demo()[1][0].devices[:5])
    settings = RunSettings(duration_s=1.0, devices=chosen, roles={chosen[3]: "prop"})
    service = Service(settings, WithFace(), Voice(print), model=Model("noisy", ((Stage("noise", {"mm": 1}),),)))
    collector = Collector(service)
    assert service.run() and len(collector.ticks) > 100
    for tick in collector.ticks:
        for frame in (tick.frame, tick.lead.step.frame):
            face = frame.channels["face"]
            assert len(frame.devices) == 5
            assert_allclose(face.time, tick.status.elapsed_s, atol=1e-9)
            assert face.values[0] == np.float32(tick.status.elapsed_s)
