"""Sorting people during a run: it leaves the loop free, and a mix-up is told of."""

import threading

from livetrack.calibration.sorting.members import numbered
from livetrack.calibration.sorting.watch import SortingWatch
from livetrack.service.performer.aside_sorting import AsideSorting
from tests.duets import RATE_HZ, people, posing_at, run_company, serials, together


def test_live_devices_are_sorted_off_the_loop(monkeypatch):
    threads = set()

    def observe(self, frame, usual=SortingWatch.observe):
        threads.add(threading.current_thread())
        return usual(self, frame)

    monkeypatch.setattr(SortingWatch, "observe", observe)
    run = run_company(together(*people())[: 2 * RATE_HZ], is_live=True, performer_count=2)
    assert [run.calibrated_serials(index) for index in (0, 1)] == list(map(serials, people()))
    assert threads and threading.main_thread() not in threads


def test_a_sorting_that_falls_behind_holds_up_no_tick_and_skips_to_the_last_seconds():
    may_go_on = threading.Event()
    times = []

    class Slow(SortingWatch):
        def observe(self, frame):
            assert may_go_on.wait(30.0)
            times.append(frame.time)
            return []

    aside = AsideSorting(Slow(numbered(2)))
    first, *others, last = together(*people())[: 5 * RATE_HZ + 1]
    assert not any(map(aside.observe, [first, *others]))
    may_go_on.set()
    aside.explain_failure("it")  # which waits for the thread
    aside.observe(last)
    aside.explain_failure("it")
    assert times == [frame.time for frame in (first, *others, last) if frame is first or frame.time >= 3.0]


def test_devices_on_the_wrong_people_are_told_of_once_and_the_remedy_mends_it():
    streams = [posing_at(frames, 0, 6, length_s=9) for frames in people()]
    frames = together(*streams)
    feet = ["SIM-left_foot", "SIM-left_foot-2"]
    slots = [[device.serial for device in frames[0].devices].index(serial) for serial in feet]
    for frame in frames[2 * RATE_HZ :]:
        frame.samples[slots] = frame.samples[slots[::-1]]
    run = run_company(frames, (5, "calibrate"), performer_count=2)
    told = [line for line in run.said if "MIXED UP" in line]
    assert len(told) == 2 and "send calibrate for everyone" in told[0]
    assert f"{feet[0]} drives Performer 1, but is with Performer 2" in run.text
    assert [set(run.calibrated_serials(index)) for index in (0, 1)] == [
        set(serials(own)) ^ set(feet) for own in streams
    ]


def test_people_who_wear_their_own_devices_hear_of_no_mix_up():
    run = run_company(together(*people())[: 8 * RATE_HZ], performer_count=2)
    assert all(map(run.calibrated_serials, (0, 1))) and "MIXED UP" not in run.text
