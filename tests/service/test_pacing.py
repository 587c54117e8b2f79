import sys
import threading

import pytest

from livetrack.service import pacing
from livetrack.tracking.source import Source
from testkit.long_session import SimulatedClock


class Live(Source):
    def poll(self, elapsed_s):
        raise NotImplementedError


def test_ticks_keep_to_their_grid_and_do_not_catch_up_after_a_stall():
    times, clock = [], SimulatedClock()
    for elapsed_s in pacing.ticks(Live(), 100, 1.005, threading.Event(), clock):
        times.append(elapsed_s)
        clock.time += 0.2 if len(times) == 30 else 0.003
    assert len(times) == 82 and times[-1] == pytest.approx(1.0, abs=2e-4)
    assert times[30] - times[29] == pytest.approx(0.2, abs=1e-6)


def test_threads_take_short_turns_only_for_a_while_after_a_tick_was_held_up():
    turns = pacing.ThreadTurns(120.0)
    intervals = []
    with pacing.low_latency():
        for elapsed_s, took_s in [(5.0, 0.001), (6.0, 0.007), (6.1, 0.001), (8.0, 0.001)]:
            turns.note_tick(elapsed_s, took_s)
            intervals.append(sys.getswitchinterval())
    calm, held_up, just_after, later = intervals
    assert held_up == just_after < calm / 3 and later == calm < 0.001
