"""A plug-in that puts something of its own in a frame's channels."""

from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from livetrack import Device, Frame, Source, read_frames
from livetrack.formats.take.writer import TakeWriter
from livetrack.service.guarded_source import GuardedSource


class Guessing(Source):
    def __init__(self, channels):
        self.channels = channels

    def poll(self, elapsed_s):
        frame = Frame.from_poses(elapsed_s, (Device("A"),), [(0, 1, 0)], [(0, 0, 0, 1)])
        return replace(frame, channels=self.channels) if elapsed_s == 1.0 else frame


@pytest.mark.parametrize("channels", [{"x": [1.0]}, {"JawOpen": 0.5}, ["x"]])
def test_it_is_blamed_and_the_take_goes_on(channels):
    source = GuardedSource(Guessing(channels))
    with closing(TakeWriter(Path("t.mcap"), "test", datetime.now())) as take:
        for time in (0.0, 1.0, 2.0):
            take.add_frame(source.poll(time))
    assert [(frame.time, frame.channels) for frame in read_frames("t.mcap")] == [(0.0, {}), (1.0, {}), (2.0, {})]
    (notice,) = source.drain_notices()
    assert "The source failed" in notice and ("MergeSource" in notice or isinstance(channels, list))
