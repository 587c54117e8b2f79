"""The list counts faults by the run's sentences, so each is made here as a run makes it."""

from types import SimpleNamespace

import numpy as np
import pytest

from livetrack.calibration.checks.misfit import Cause, Misfit
from livetrack.calibration.checks.slips import Slip
from livetrack.offline.takes.noted_faults import count_faults
from livetrack.outputs.tick import PerformerResult, TakeStatus
from livetrack.pipeline.offsets import Offset, OffsetEnded
from livetrack.pipeline.result import StepResult
from livetrack.service.clock import TimeWatch
from livetrack.service.performer.commentary import Commentary
from livetrack.service.settings import RunSettings
from livetrack.tracking.faults import Cut, FaultBegan
from livetrack.tracking.frame import Status
from livetrack.tracking.shifts import Shift, Shifted
from tests.support import demo

RECORDING = TakeStatus("recording", "a", 5.0)


def said_of(make_event):
    calibration, frames = demo()
    frame = frames[0]
    event = make_event(frame.devices[3], calibration.mounts[3])
    step = StepResult(frame, np.zeros(len(frame.devices), int), np.zeros(len(frame.devices)), [event])
    commentary = Commentary(calibration, RunSettings(), SimpleNamespace(play=lambda _: None))
    (sentence,) = commentary.on(PerformerResult("ben", step), 0.5, RECORDING)
    return sentence


FAULTS = {
    **{each.label: lambda device, _, each=each: FaultBegan(device, each, 0.0) for each in Status if each != Status.OK},
    **{
        each.name: lambda device, _, each=each: Shift(each, (device,), 0.0, 0.1, 0.5, 0.1, True, True)
        for each in Shifted
    },
    "misfit": lambda *_: Misfit(Cause.BACKWARDS, (), 0.0),
    "slip": lambda device, mount: Slip(device.serial, mount.role, 0.0, 0.3, 0.05),
    "moved": lambda _, mount: Offset(mount, 0.0, 0.2),
    "turned": lambda _, mount: Offset(mount, 0.0, 0.0, 0.5),
    "cut": lambda *_: Cut(0.0),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_counts_once_with_or_without_a_performers_name(fault):
    sentence = said_of(FAULTS[fault])
    assert count_faults([sentence]) == count_faults([f"ben: {sentence}"]) == 1


def test_the_end_of_a_fault_is_none():
    assert count_faults([said_of(lambda _, mount: OffsetEnded(Offset(mount, 0.0, 0.2), 1.0))]) == 0


def test_a_stall_counts_and_the_setting_of_the_clock_does_not():
    watch = TimeWatch(0.01)
    polls = ((0.0, 100.0), (2.0, 102.0), (2.01, 500.0))
    stall, setting = (text for poll in polls for text in watch.notices(*poll, RECORDING))
    assert (count_faults([stall]), count_faults([setting])) == (1, 0)
