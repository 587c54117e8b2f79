import numpy as np
import pytest
from livetrack_drivers.replay import open_replay

from livetrack.tracking.source import SourceEnded


def test_a_replay_gives_every_frame_at_its_own_pace(demo_csv):
    source, due, times = open_replay(str(demo_csv), speed=4), [], []
    with pytest.raises(SourceEnded):
        while True:
            due.append(source.next_frame_at())
            times.append(source.poll(due[-1]).time)
    assert times == pytest.approx(np.arange(361) / 90, abs=1e-6)
    assert due[:361] == pytest.approx(np.arange(361) / 360, abs=1e-6)


def test_between_frames_samples_are_held_with_their_own_times(demo_csv):
    frame = open_replay(str(demo_csv)).poll(0.105)
    assert frame.time == 0.105 and (frame.samples["time"] == 0.1).all()


def test_time_runs_on_evenly_through_a_loop(demo_csv):
    source = open_replay(str(demo_csv), loop=True)
    frames = [source.poll(source.next_frame_at()) for _ in range(800)]
    assert np.diff([frame.time for frame in frames]) == pytest.approx(1 / 90, abs=2e-6)
    assert (frames[722].positions == frames[0].positions).all() and frames[722].samples["time"][0] == frames[722].time
