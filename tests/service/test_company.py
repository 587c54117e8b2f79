"""Several performers in one run: who is who, and that none of them disturbs another."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from livetrack import Device, Frame, LivetrackError
from livetrack.body.humanoid import stature_of
from livetrack.calibration.pose import watch
from livetrack.calibration.sorting.watch import SortingWatch
from livetrack.formats.documents.calibration_json import calibration_to_json
from livetrack.formats.documents.profile_folder import find_profile
from livetrack.formats.recordings import Recording
from livetrack.geometry.rotations import multiply
from livetrack.outputs.vmc.encoder import VmcEncoder
from livetrack.service.settings import PerformerSettings
from livetrack.tracking.frame import Channel, Status
from tests.duets import RATE_HZ, only, people, posing_at, run_company, serials, together
from tests.support import bvh_positions, livetrack

NAMED = (PerformerSettings("anna"), PerformerSettings("ben"))


def duet(seconds=3):
    return [frames[: seconds * RATE_HZ] for frames in people()]


def own_part(frames, stream):
    return only(frames, [device for device in frames[0].devices if device.serial in serials(stream)])


def poses_of(steps):
    return np.array([step.solution.world_poses for step in steps if step.solution])


def extra(device, positions, start=0):
    """The frames of one more device, which is not in the list until frame `start`."""
    return [
        Frame.from_poses(0.0, (device,), [position], (0, 0, 0, 1))
        if number >= start
        else Frame.from_poses(0.0, (), np.zeros((0, 3)), np.zeros((0, 4)))
        for number, position in enumerate(positions)
    ]


def test_listed_performers_are_solved_bit_for_bit_as_if_alone():
    streams = duet()
    frames = together(*streams)
    listed = tuple(replace(each, devices=serials(own)) for each, own in zip(NAMED, streams, strict=True))
    run = run_company(frames, performers=listed)
    for index, stream in enumerate(streams):
        alone = run_company(own_part(frames, stream))
        assert len(poses_of(alone.steps(0))) > 80
        assert_array_equal(poses_of(run.steps(index)), poses_of(alone.steps(0)))


def test_four_who_are_sorted_from_the_pose_get_the_calibrations_that_they_would_alone():
    streams = [frames[: 4 * RATE_HZ] for frames in people(4)]
    frames = together(*streams[::-1])
    run = run_company(frames, performer_count=4)
    assert run.ticks[0].names == ["1", "2", "3", "4"] and "Performer 1 is the one who wears the headset" in run.text
    assert "Performer 3 is the one who stands 4.2 m to the right of Performer 1" in run.text
    for index, stream in enumerate(streams):
        alone = run_company(own_part(frames, stream)).steps(0)[-1]
        step = run.steps(index)[-1]
        assert calibration_to_json(step.calibration) == calibration_to_json(alone.calibration)
        assert_allclose(step.solution.positions, alone.solution.positions, atol=2e-3)
        assert f"Performer {index + 1}: Calibrated: {stature_of(alone.calibration.body):.2f} m" in run.text


def test_recalibrating_one_leaves_the_other_bit_for_bit_alone_and_loses_no_frame():
    first, second = people()
    frames = together(posing_at(first, 0, length_s=7), posing_at(second, 0, 4, length_s=7))
    quiet = run_company(frames, performers=NAMED, fps=RATE_HZ, record=Path("quiet"))
    run = run_company(frames, (3, "calibrate", "Ben"), performers=NAMED, fps=RATE_HZ, record=Path("take"))
    assert run.replies == [(True, "Calibrating ben.")]
    assert [len({step.calibration for step in run.steps(index)} - {None}) for index in (0, 1)] == [1, 2]
    assert_array_equal(poses_of(run.steps(0)), poses_of(quiet.steps(0)))
    streamed, undisturbed = (
        list(map(VmcEncoder().encode, [tick.of(0) for tick in each.ticks])) for each in (run, quiet)
    )
    assert streamed == undisturbed

    takes = [Recording(Path(name)) for name in ("take.mcap", "take-002.mcap")]
    assert [frame.time for take in takes for frame in take.frames()] == [frame.time for frame in frames]
    rows = np.concatenate([bvh_positions(name) for name in ("take.anna.bvh", "take-002.anna.bvh")])
    assert_allclose(rows, bvh_positions("quiet.anna.bvh"), atol=1e-5)
    for take, tick in zip(takes, (run.ticks[3 * RATE_HZ], run.ticks[-1]), strict=True):
        for member, result in zip(take.provenance.performers, tick.performers, strict=True):
            assert_allclose(member.calibration.body.offsets, result.step.calibration.body.offsets, atol=1e-12)


@pytest.mark.parametrize("is_listed", [False, True])
def test_with_live_devices_every_calibration_is_worked_out_off_the_loop(is_listed, monkeypatch):
    on_the_loop = []

    def calibrate(*arguments, usual=watch.calibrate_from_pose):
        on_the_loop.append(threading.current_thread() is threading.main_thread())
        return usual(*arguments)

    monkeypatch.setattr(watch, "calibrate_from_pose", calibrate)
    first, second = people()
    frames = together(posing_at(first, 0, length_s=9), posing_at(second, 0, 4, length_s=9))
    performers = (NAMED[0], replace(NAMED[1], devices=serials(second) if is_listed else ()))
    run = run_company(frames, (3, "calibrate", "ben"), is_live=True, performers=performers)
    assert on_the_loop == [False, False, False]
    assert [len({step.calibration for step in run.steps(index)} - {None}) for index in (0, 1)] == [1, 2]


def test_a_name_that_is_remembered_with_absent_devices_keeps_its_place():
    frames = together(*duet(1))
    run_company(frames, is_live=True, performers=NAMED)
    others = tuple(replace(device, serial=f"new-{device.serial}") for device in frames[0].devices)
    frames = [frame.with_samples(frame.samples, others) for frame in frames]
    run = run_company(frames, is_live=True, performers=(NAMED[0], PerformerSettings("carl")))
    assert "anna is the one who wears the headset" in run.text


def test_someone_who_poses_late_joins_the_take_and_someone_who_never_does_is_told_of():
    first, second, third = people(3)
    frames = together(posing_at(first, 0, length_s=6), posing_at(second, 3, length_s=6), posing_at(third, length_s=6))
    run = run_company(frames, (2.5, "status"), (2.5, "status", "1"), is_live=True, performer_count=3, record=Path("t"))
    assert [run.calibrated_serials(index) for index in range(3)] == [serials(first), serials(second), None]
    assert sorted(path.name for path in Path().iterdir()) == ["t.1.bvh", "t.2.bvh", "t.mcap"]
    assert "Did not write t.3.bvh" in run.text and "Only 2 of 3 performers" in run.text
    everyone, one = (text for _, text in run.replies)
    assert "Performer 1: Calibrated. Performer 2: Strike a T-pose" in everyone and "Performer 2" not in one


def test_a_playback_in_which_someone_never_poses_is_a_mistake_but_keeps_the_files():
    with pytest.raises(LivetrackError, match="Only 1 of 2 performers"):
        run_company(together(duet()[0]), performer_count=2, record=Path("t"))
    assert len(bvh_positions("t.1.bvh")) > 60
    assert "Only 1 of 2 performers" in livetrack("run", "--source", "replay:t.mcap", "--speed", 20).stdout


def test_a_failure_in_sorting_does_not_end_the_take(monkeypatch):
    def observe(self, frame, usual=SortingWatch.observe):
        if frame.time < 0.2:
            raise ValueError("a bug")
        return usual(self, frame)

    monkeypatch.setattr(SortingWatch, "observe", observe)
    run = run_company(together(*duet(2)), performer_count=2, record=Path("t"))
    assert run.text.count("FAILED") == 1 and len(list(Recording(Path("t.mcap")).frames())) == 60
    assert [run.calibrated_serials(index) for index in (0, 1)] == list(map(serials, duet()))


def test_a_misfits_remedy_calibrates_only_its_performer():
    first, second = (posing_at(frames, 0, length_s=8) for frames in people())
    frames = together(first, second)
    slot = [device.serial for device in frames[0].devices].index("SIM-waist-2")
    for frame in frames[60:]:
        frame.rotations[slot] = multiply(frame.rotations[slot], (0.0, 1.0, 0.0, 0.0))
    (told,) = [line for line in run_company(frames, performers=NAMED).said if "MISFIT" in line]
    assert told.startswith("ben: MISFIT") and "send calibrate ben" in told


def test_a_tracker_that_is_switched_on_later_is_nobodys_until_its_wearer_calibrates():
    first, second = people(2, "11")
    second = posing_at(second, 0, 4, length_s=6)
    at_first = [device for device in second[0].devices if device.role != "chest"]
    frames = together(posing_at(first, 0, length_s=6), only(second[:60], at_first) + second[60:])
    run = run_company(frames, (3, "calibrate", "2"), performer_count=2)
    assert run.text.count("SIM-chest-2 belongs to no performer") == 1
    assert [len(step.calibration.mounts) for step in run.steps(1)[89::90]] == [10, 11]
    assert len({step.calibration for step in run.steps(0)} - {None}) == 1


def test_a_listed_performer_takes_up_another_tracker_as_the_message_says():
    first, second = (posing_at(frames, 0, 4, length_s=6) for frames in people())
    listed = tuple(serial for serial in serials(second) if serial != "SIM-waist-2")
    commands = [(2.5, "role", "SIM-waist-2", "auto", "ben"), (3, "calibrate", "ben")]
    run = run_company(together(first, second), *commands, performers=(NAMED[0], replace(NAMED[1], devices=listed)))
    assert "send role SIM-waist-2 auto PERFORMER, and calibrate them again" in run.text
    assert [run.calibrated_serials(index) for index in (0, 1)] == [serials(first), serials(second)]


def test_a_tracker_passes_from_one_to_another_when_both_calibrate_again():
    def changing(frames, has_it_first):
        without = only(frames, [device for device in frames[0].devices if device.role != "waist"])
        shared = tuple(replace(d, serial="SHARED") if d.role == "waist" else d for d in frames[0].devices)
        wearing = [Frame(frame.time, shared, frame.samples) for frame in frames]
        return wearing[:75] + without[75:] if has_it_first else without[:75] + wearing[75:]

    first, second = (posing_at(frames, 0, 5, length_s=7) for frames in people())
    run = run_company(together(changing(first, True), changing(second, False)), (4, "calibrate"), performer_count=2)
    assert ["SHARED" in each.step.calibration.roles for each in run.ticks[60].performers] == [True, False]
    assert ["SHARED" in each.step.calibration.roles for each in run.ticks[-1].performers] == [False, True]
    assert run.calibrated_serials(0)[0] == "SIM-head"


def test_each_is_shown_only_their_own_fingers_and_face():
    def face(**owner):
        return Channel(0.0, ("JawOpen",), np.ones(1), **owner)

    channels = {"plain": face(), "named": face(performer="ben"), "held": face(device="SIM-left_hand-2")}
    run = run_company([replace(frame, channels=channels) for frame in together(*duet(1))], performers=NAMED)
    assert [list(each.step.frame.channels) for each in run.ticks[-1].performers] == [["plain"], ["named", "held"]]


def test_a_controller_that_replaces_a_lost_one_goes_to_whoever_holds_it():
    first, second = duet(5)
    renamed = tuple(replace(d, serial="NEW") if d.role == "left_hand" else d for d in second[0].devices)
    changed = second[:90] + [Frame(frame.time, renamed, frame.samples) for frame in second[90:]]
    run = run_company(together(first, changed, has_roles=True), performer_count=2, record=Path("t"))
    unchanged = run_company(together(first, second, has_roles=True), performer_count=2)
    assert "Performer 2: NEW has taken over as left_hand" in run.text
    assert_array_equal(poses_of(run.steps(0)), poses_of(unchanged.steps(0)))
    assert_allclose(run.steps(1)[-1].solution.positions, unchanged.steps(1)[-1].solution.positions, atol=0.02)
    assert "NEW" in Recording(Path("t.mcap")).provenance.performers[1].serials


def test_a_prop_goes_with_the_first_performer_unless_it_is_given_to_another():
    sword = extra(Device("SWORD", "prop", "tracker"), [(-2.0, 1.0, 0.4)] * 90)
    run = run_company(together(*duet(), sword), (2, "role", "SWORD", "prop", "2"), performer_count=2)
    holders = [[any(d.serial == "SWORD" for d in each.step.frame.devices) for each in t.performers] for t in run.ticks]
    assert holders[0] == holders[55] == [True, False] and holders[-1] == [False, True]
    assert [run.calibrated_serials(index) for index in (0, 1)] == list(map(serials, duet()))


def test_one_performers_chosen_role_takes_nothing_from_another_and_tells_who_is_meant():
    first, second = duet()
    anna = PerformerSettings("anna", roles={"SIM-waist-2": "waist"})
    run = run_company(together(first, second, has_roles=True), performers=(anna, NAMED[1]))
    assert [run.calibrated_serials(index) for index in (0, 1)] == [serials(second), serials(first)]
    assert [device.role for device in run.ticks[-1].frame.devices].count("waist") == 2
    assert [dict(each.chosen_roles) for each in run.ticks[-1].performers] == [{"SIM-waist-2": "waist"}, {}]


def test_performers_who_were_mixed_up_are_exchanged_and_the_next_run_remembers():
    first, second = duet()
    frames = together(first, second)
    run = run_company(frames, (2, "exchange"), is_live=True, performers=NAMED, record=Path("t"))
    assert "anna is the one who wears the headset" in run.text and "send exchange" in run.text
    assert run.replies == [(True, "Performers anna and ben have been exchanged.")]
    assert [member.serials for member in Recording(Path("t-002.mcap")).provenance.performers] == [
        set(serials(second)),
        set(serials(first)),
    ]
    again = run_company(frames, is_live=True, performers=NAMED)
    assert [again.calibrated_serials(index) for index in (0, 1)] == [serials(second), serials(first)]

    walking = together(*(posing_at(stream, length_s=2) for stream in people()))
    unposed = run_company(walking, is_live=True, performers=NAMED, last_calibration=True)
    assert [unposed.calibrated_serials(index) for index in (0, 1)] == [serials(second), serials(first)]
    assert "ben: Using the calibration from" in unposed.text


def test_an_exchange_asks_for_a_new_pose_where_a_height_was_used():
    frames = together(*(posing_at(stream, 0, 3, length_s=5) for stream in people()))
    heights = (replace(NAMED[0], height_m=1.6), replace(NAMED[1], height_m=1.72))
    run = run_company(frames, (2.5, "exchange", "ben", "1"), performers=heights)
    assert [run.calibrated_serials(index) for index in (0, 1)] == list(map(serials, people()[::-1]))
    assert_allclose([stature_of(run.steps(index)[-1].calibration.body) for index in (0, 1)], [1.6, 1.72], atol=0.02)


def test_each_has_their_own_profile_and_saved_calibration():
    frames = together(*duet())
    profiles = tuple(replace(each, profile=f"{each.name}-body") for each in NAMED)
    run = run_company(frames, is_live=True, performers=profiles, save_calibration=Path("cal.json"))
    statures_m = [stature_of(find_profile(each.profile).in_use.body) for each in profiles]
    assert_allclose(statures_m, [1.72, 1.60], atol=0.04)
    assert "ben: Wrote cal.ben.json: pass cal.json as --calibration" in run.text
    walking = together(*(posing_at(stream, length_s=1) for stream in people()))
    again = run_company(walking, performers=NAMED, calibration=Path("cal.json"))
    assert [again.calibrated_serials(index) for index in (0, 1)] == list(map(serials, people()))


def test_a_fault_is_told_of_under_its_performers_name():
    frames = together(*duet())
    slot = [device.serial for device in frames[0].devices].index("SIM-waist-2")
    for frame in frames[70:80]:
        frame.samples["status"][slot] = Status.LOST
    (told,) = [line for line in run_company(frames, performers=NAMED).said if "lost" in line]
    assert told.startswith("ben: SIM-waist-2")


def test_commands_name_one_performer_or_else_apply_to_all_that_they_can():
    commands = [
        ("recentre", "ben"),
        ("recentre",),
        ("calibrate", "carl"),
        ("calibrate",),
        ("cancel", "anna"),
        ("cancel", "anna"),
        ("status",),
        ("swap",),
        ("exchange", "anna"),
    ]
    run = run_company(together(*duet()), *((2, *command) for command in commands), performers=NAMED, countdown_s=0.5)
    assert [is_done for is_done, _ in run.replies] == [True, True, False, True, True, False, True, False, False]
    assert "Choose from: anna, ben" in run.replies[2][1] and "anna: No swap" in run.replies[7][1]
    last = run.ticks[-1]
    assert [last.of(index).status.desk.recentrings for index in (0, 1)] == [1, 2]
    assert [bool(each.prompt) for each in last.performers] == [False, True]
