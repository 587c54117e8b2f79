"""With several performers, each calibration, face and place in the room stays with its own person."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from livetrack import LivetrackError, save_calibration
from livetrack.calibration.cast import CastMember, to_sort_afresh
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.recordings import Recording
from livetrack.formats.take.writer import TakeWriter
from livetrack.offline.route import Route
from livetrack.offline.solve import SolveOptions
from livetrack.service.settings import PerformerSettings
from livetrack.tracking.frame import Channel
from tests.duets import RATE_HZ, people, posing_at, run_company, serials, together
from tests.support import bvh_positions, livetrack

REPLAY = ("run", "--source=replay:duet.mcap", "--speed=20", f"--fps={RATE_HZ}")
NAMED = (PerformerSettings("anna"), PerformerSettings("ben"))


def duet(count=2):
    return together(*(frames[: 2 * RATE_HZ] for frames in people(count)))


def record_duet():
    """Record duet.mcap of anna and ben, save ben's calibration as his.json, and return the run."""
    run = run_company(duet(), performers=NAMED, fps=RATE_HZ, record=Path("duet"))
    save_calibration(run.steps(1)[-1].calibration, "his.json")
    return run


def write_take_with_a_face(whose, cast):
    face = {"phone": Channel(0.0, ("JawOpen",), np.array([0.5]), performer=whose)}
    writer = TakeWriter(Path("duet.mcap"), "test", datetime.now().astimezone(), performers=cast)
    for frame in duet():
        writer.add_frame(replace(frame, channels=face))
    writer.close()


def test_one_persons_calibration_goes_to_whoever_wore_its_devices_in_a_replay():
    record_duet()
    livetrack(*REPLAY, "--calibration=his.json", "--record=again")
    for name in ("anna", "ben"):
        assert_allclose(bvh_positions(f"again.{name}.bvh")[-1], bvh_positions(f"duet.{name}.bvh")[-1], atol=5e-3)


def test_one_persons_calibration_goes_to_whoever_is_listed_with_its_devices():
    record_duet()
    listed = (NAMED[0], replace(NAMED[1], devices=serials(people()[1])))
    run = run_company(duet(), performers=listed, calibration=Path("his.json"))
    assert [run.calibrated_serials(index) for index in (0, 1)] == list(map(serials, people()))
    assert run.steps(1)[0].solution and not run.steps(0)[0].solution


def test_a_calibration_of_devices_that_its_performer_lacks_is_refused_and_not_passed_on():
    record_duet()
    Path("his.json").rename("cal.anna.json")
    listed = (replace(NAMED[0], devices=serials(people()[0])), NAMED[1])
    with pytest.raises(LivetrackError, match="which no performer has"):
        run_company(duet(), performers=listed, calibration=Path("cal.json"))


def test_settings_that_give_a_performer_anothers_recorded_devices_are_refused_at_once():
    record_duet()
    Path("livetrack.toml").write_text('performer = [{name = "anna", calibration = "his.json"}, {name = "ben"}]')
    assert "to both performers anna and ben" in livetrack(*REPLAY, "--record=again", code=2).stderr
    assert not Path("again.mcap").exists()


@pytest.mark.parametrize("names", [("ben", "anna"), ("1", "2")])
def test_a_take_that_is_sorted_afresh_keeps_each_name_and_face_with_its_person(names):
    wearer, other = map(serials, people())  # the headset's wearer was not the first
    write_take_with_a_face(names[0], [CastMember(names[0], other), CastMember(names[1], wearer)])
    said = []
    route = Route(SolveOptions(RATE_HZ), said.append, recalibrate=True, performer_count=2)
    solved = route.performance(Recording(Path("duet.mcap"))).actors
    livetrack(*REPLAY, "--performers=2", "--recalibrate", "--record=again")
    replayed = Route(SolveOptions(RATE_HZ), said.append).performance(Recording(Path("again.mcap"))).actors
    for first, second in (solved, replayed):
        assert (first.name, second.name) == names
        assert first.details.expressions["JawOpen"][-1] == 0.5 and not second.details.expressions
        assert_allclose(first.motion.translations[-1, 0, 0], people()[1][59].positions[0, 0], atol=0.2)
    assert not any("Nobody" in line for line in said)


def test_a_face_that_is_nobodys_is_named_and_goes_to_a_performer_of_that_name():
    write_take_with_a_face("zoe", ())
    warning = "Nobody is given the channel phone: it was recorded for zoe, and the performers are 1, 2."
    assert warning in livetrack("solve", "duet.mcap", "-o", "two.bvh", "--performers=2").stderr
    assert livetrack(*REPLAY, "--performers=2").stdout.count(warning) == 1
    Path("livetrack.toml").write_text('performer = [{name = "al"}, {name = "Zoe"}]')
    assert "Nobody" not in livetrack(*REPLAY).stdout


def test_sorting_afresh_into_fewer_drops_whoever_never_posed_and_into_more_adds_numbers():
    stored = [CastMember("anna", ("a",)), CastMember("ben"), CastMember("carl", ("c",))]
    assert [(each.name, each.hints) for each in to_sort_afresh(stored, 2)] == [("anna", {"a"}), ("carl", {"c"})]
    assert [each.name for each in to_sort_afresh(stored, 4)] == ["anna", "ben", "carl", "4"]


def test_a_count_of_one_overrules_the_guess_that_there_are_several():
    dummy = together([people()[1][10]] * 60)  # which wears the spares, in a T-pose
    write_csv(Path("rack.csv"), together(people()[0][:60], dummy, has_roles=True))
    write_csv(Path("alone.csv"), together(people()[0][:60], has_roles=True))
    assert "pass --performers 1" in livetrack("solve", "rack.csv", "-o", "rack.bvh", code=2).stderr
    livetrack("solve", "rack.csv", "-o", "rack.bvh", "--performers=1")
    livetrack("solve", "alone.csv", "-o", "alone.bvh")
    assert_allclose(bvh_positions("rack.bvh"), bvh_positions("alone.bvh"), atol=5e-3)


def test_the_exchange_that_is_offered_to_three_performers_is_accepted():
    run = run_company(duet(3), (1.8, "exchange", "2", "3"), performer_count=3)
    assert 'If not, send "exchange 2 NAME", where NAME is 1 or 3.' in run.text and "press E" not in run.text
    assert run.replies == [(True, "Performers 2 and 3 have been exchanged.")]


def gaps_m(stem, names=("anna", "ben")):
    """The distance between the performers' like joints, in each of the last ten frames."""
    one, other = (bvh_positions(f"{stem}.{name}.bvh")[-10:] for name in names)
    return np.linalg.norm(one - other, axis=-1)


@pytest.mark.parametrize("flags", [(), ("--line-up",)])
def test_solve_recentres_everyone_together_on_the_first(flags):
    record_duet()
    livetrack("solve", "duet.mcap", "-o", "room.bvh")
    livetrack("solve", "duet.mcap", "-o", "centred.bvh", "--recentre", *flags)
    assert_allclose(bvh_positions("centred.anna.bvh")[0, 0, [0, 2]], 0.0, atol=1e-5)
    assert_allclose(gaps_m("centred"), gaps_m("room"), atol=1e-4)


def in_turn(late):
    """Four seconds, in which the performer of this index poses two seconds after the other."""
    return together(*(posing_at(own, 2 * (at == late), length_s=4) for at, own in enumerate(people())))


@pytest.mark.parametrize("late", [0, 1])
def test_a_run_recentres_everyone_together_on_whoever_is_calibrated_first_and_so_does_as_live(late):
    listed = tuple(replace(each, devices=serials(own)) for each, own in zip(NAMED, people(), strict=True))
    run = run_company(in_turn(late), performers=listed, fps=RATE_HZ, record=Path("take"), recentre=True)
    anna, ben = (np.array([step.solution.positions for step in run.steps(at)[-10:]]) for at in (0, 1))
    assert_allclose(gaps_m("take"), np.linalg.norm(anna - ben, axis=-1), atol=1e-3)
    assert_allclose(bvh_positions(f"take.{NAMED[1 - late].name}.bvh")[0, 0, [0, 2]], 0.0, atol=1e-3)
    assert ("re-centred on performer ben, who was calibrated first" in run.text) == (late == 0)
    livetrack("solve", "take.mcap", "--as-live", "-o", "seen.bvh")
    for name in ("anna", "ben"):
        assert_array_equal(bvh_positions(f"seen.{name}.bvh"), bvh_positions(f"take.{name}.bvh"))


def test_a_run_says_how_late_each_bvh_begins_and_solve_starts_them_together():
    run = run_company(in_turn(late=1), performers=NAMED, fps=60, record=Path("take"))
    livetrack("solve", "take.mcap", "-o", "solved.bvh")
    whole = len(bvh_positions("solved.anna.bvh"))
    assert len(bvh_positions("solved.ben.bvh")) == whole == 239
    for name in ("anna", "ben"):
        late_s = float(re.search(rf"take.{name}.bvh: .* It begins (\S+) s into the take", run.text)[1])
        assert late_s == pytest.approx((whole - len(bvh_positions(f"take.{name}.bvh"))) / 60, abs=1e-3)
