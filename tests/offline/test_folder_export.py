"""Exporting every kept segment of a folder."""

import shutil
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil
import pytest

from livetrack import LivetrackError, export_takes, save_calibration
from livetrack.formats.documents.edits_toml import Segment, TakeEdits, change_edits, save_edits
from livetrack.formats.documents.export_json import NOTE_NAME
from livetrack.formats.take.writer import TakeWriter
from livetrack.offline.batch import crew, outputs
from livetrack.offline.route import Route
from livetrack.tracking.frame import Device, Frame
from tests.figures import Figure
from tests.support import INTERRUPTIBLE, ROOT, bvh_positions, demo, held_pose, interrupt, livetrack, write_motion

OUT = Path("out")
CUT = TakeEdits(segments=(Segment("walk", 0.1, 0.3), Segment("turn", 0.3), Segment("slip", 0.0, 0.1, keep=False)))
KEPT = TakeEdits(keep=True)


def record(name, edits=None, hour=12, frames=slice(200, 246)):
    """Half a second of walking, with a sword."""
    path = Path("day", f"{name}.mcap")
    path.parent.mkdir(exist_ok=True)
    calibration, all_frames = demo()
    devices = (*all_frames[0].devices, Device("SWORD", "prop"))
    writer = TakeWriter(path, "test", datetime(2026, 5, 4, hour, tzinfo=UTC))
    writer.add_calibration(calibration)
    for frame in all_frames[frames]:
        writer.add_frame(Frame(frame.time, devices, np.append(frame.samples, frame.samples[:1])))
    writer.close()
    if edits:
        save_edits(path, edits)
    return path


def exported(*flags, code=0):
    return livetrack("retarget", "day", "-o", OUT, "--jobs", 1, *flags, code=code)


def written(**keywords):
    report = export_takes("day", OUT, jobs=1, **keywords)
    assert not report.failures
    return sorted(path.name for path in report.written)


def files():
    return sorted(path.name for path in OUT.iterdir() if path.name != NOTE_NAME)


def test_each_kept_segment_is_what_retarget_makes_of_it_and_its_take_is_solved_once(monkeypatch):
    take = record("a", CUT)
    record("b", KEPT, hour=13)
    record("rejected", replace(CUT, keep=False))
    record("undecided")
    solves = []
    solve = Route.performance
    monkeypatch.setattr(Route, "performance", lambda route, each: solves.append(each.path.stem) or solve(route, each))
    said = exported("--format", "bvh", "--recentre")
    assert solves == ["a", "b"]
    assert [name for name in files() if "SWORD" not in name] == ["a_turn.bvh", "a_walk.bvh", "b.bvh"]
    assert len(files()) == 6
    assert "neither kept nor cut into segments: undecided" in said.stderr
    livetrack("retarget", take, "--segment", "walk", "--recentre", "-o", "one.bvh")
    np.testing.assert_allclose(bvh_positions(OUT / "a_walk.bvh"), bvh_positions("one.bvh"), atol=1e-6)


def test_a_notice_names_the_take_and_the_file_where_it_will_be():
    record("a", KEPT)
    (notice,) = export_takes("day", OUT, format="vrma").notices
    assert notice.startswith(f"a.mcap: {OUT / 'a.vrma'} ")


def test_only_what_is_out_of_date_is_exported_again():
    take = record("a", CUT)
    both = ["a_turn.glb", "a_walk.glb"]
    assert written() == both
    assert "Files written: 0. Up to date: 2." in exported().stdout
    change_edits(take, lambda edits: replace(edits, rating=5, notes="the one"))
    assert written() == []
    change_edits(take, lambda edits: replace(edits, segments=(Segment("walk", 0.2, 0.3), CUT.segments[1])))
    assert written() == ["a_walk.glb"]
    (OUT / "a_turn.glb").unlink()
    assert written() == ["a_turn.glb"]
    change_edits(take, lambda edits: replace(edits, markers=((0.25, "hit"),)))
    assert written() == both
    take.unlink()
    record("a", frames=slice(210, 256))
    assert written() == both
    assert written(fps=30) == both


def test_a_changed_avatar_stance_or_calibration_outdates_a_file():
    record("a", KEPT)
    calibration = demo()[0]
    write_motion(Path("hero.bvh"), held_pose())
    save_calibration(calibration, "me.json")
    given = {"avatar": "hero.bvh", "calibration": "me.json"}
    assert written(**given) == ["a.glb"]
    assert written(avatar=Path("hero.bvh").absolute(), calibration="me.json") == []
    write_motion(Path("hero.bvh"), held_pose(stature_m=1.5))
    assert written(**given) == ["a.glb"]
    livetrack("retarget", "hero.bvh", "--avatar", "hero.bvh", "--stance-width", 5, "-o", "tried.bvh")
    assert written(**given) == ["a.glb"]
    Path("me.json").unlink()
    save_calibration(replace(calibration, mounts=calibration.mounts[1:]), "me.json")
    assert written(**given) == ["a.glb"]


def test_a_file_that_the_user_made_or_changed_is_left_until_overwrite_is_passed():
    record("a", CUT)
    OUT.mkdir()
    (OUT / "a_turn.glb").write_text("mine")
    assert "a_turn.glb was not written by an export" in exported(code=2).stderr
    (OUT / "a_walk.glb").write_text("polished")
    assert "a_walk.glb has been changed" in exported("--fps", 30, code=2).stderr
    assert [(OUT / name).read_text() for name in files()] == ["mine", "polished"]
    assert "Files written: 2." in exported("--overwrite").stdout


def test_a_props_file_that_is_the_users_keeps_the_whole_segment_out():
    record("a", KEPT)
    (prop,) = (name for name in written(format="bvh") if name != "a.bvh")
    (OUT / prop).write_text("mine")
    before = (OUT / "a.bvh").read_bytes()
    assert f"{prop} has been changed" in exported("--format", "bvh", "--fps", 30, code=2).stderr
    assert ((OUT / prop).read_text(), (OUT / "a.bvh").read_bytes()) == ("mine", before)


def test_another_days_take_of_the_same_name_does_not_replace_an_export():
    record("a", KEPT)
    written()
    shutil.rmtree("day")
    record("a", KEPT, hour=15)
    assert "is from another take, recorded 2026-05-04T12" in exported(code=2).stderr


def test_bad_takes_and_segments_are_each_named_and_the_rest_is_written():
    record("a", TakeEdits(segments=(Segment("late", 9.0), Segment("b"))))
    record("A_B", KEPT, hour=13)
    record("empty", KEPT).write_bytes(b"")
    record("typo").with_suffix(".edits.toml").write_text("keep = yes")
    said = exported(code=2)
    assert files() == ["a_b.glb"]
    for cause in ("a_late.glb is not written", "lasts 0.50 s", "is also the name for", "empty.mcap:", "typo.mcap:"):
        assert cause in said.stderr
    assert "Failed: 4." in said.stdout


def test_an_export_that_is_stopped_between_a_file_and_its_note_goes_on(monkeypatch):
    record("a", KEPT)
    note = outputs.note_exported

    def stop_at_the_last(folder, name, entry):
        if entry.made_from:
            raise KeyboardInterrupt
        note(folder, name, entry)

    with monkeypatch.context() as patched:
        patched.setattr(outputs, "note_exported", stop_at_the_last)
        assert "The same command goes on" in exported(code=1).stderr
    assert files() == written() == ["a.glb"]


def test_a_note_of_version_1_is_read_and_a_damaged_one_has_a_remedy():
    record("a", TakeEdits(segments=CUT.segments[:1]))
    OUT.mkdir()
    shutil.copy(ROOT / "tests/formats/export-note-1.json", OUT / NOTE_NAME)
    (OUT / "a_walk.glb").touch()
    assert written() == ["a_walk.glb"]
    (OUT / NOTE_NAME).write_text('{"format": "livetrack-export", "version": 1, "exported": []}')
    assert "delete it and pass --overwrite" in exported(code=2).stderr
    (OUT / NOTE_NAME).unlink()
    assert written(overwrite=True) == ["a_walk.glb"]


def test_mistakes_are_refused_with_remedies_that_work():
    Path("day").mkdir()
    with pytest.raises(LivetrackError, match="There are no takes"):
        written()
    take = record("a")
    assert "livetrack take TAKE --keep" in exported(code=2).stderr
    livetrack("take", take, "--keep")
    assert "Leave out the range" in exported("--start", 1, code=2).stderr
    assert "Give one folder" in exported(take, code=2).stderr
    assert "none.json" in exported("--calibration", "none.json", code=2).stderr
    assert "add --clips" in livetrack("retarget", "day", "-o", "all.fbx", code=2).stderr
    record("undecided")
    assert "are a." in livetrack("retarget", "day", "-o", "all.fbx", "--clips").stderr
    livetrack("retarget", "day", "-o", "v1.2", "--format", "fbx")
    assert Path("v1.2/a.fbx").is_file()


@pytest.mark.slow
def test_workers_write_the_same_files_from_a_plain_script_and_go_on_past_one_that_dies():
    for hour, name in enumerate("abc"):
        record(name, KEPT, hour)
    write_motion(Path("hero.bvh"), held_pose(stature_m=1.5))
    killed = []

    def kill_a_worker(_):
        if not killed:
            killed.extend(each for each in psutil.Process().children() if "batch.worker" in each.cmdline()[-1])
            if killed:
                killed[0].kill()

    report = export_takes("day", OUT, format="bvh", avatar="hero.bvh", jobs=2, progress=kill_a_worker)
    assert len(report.written) == 4
    assert len(report.failures) == 1 and "pass --jobs 1" in report.failures[0]
    assert not any(each.is_running() for each in killed)
    by_workers = report.written[0].read_bytes()
    Path("mine.py").write_text(
        "import livetrack\nprint(livetrack.export_takes('day', 'out', format='bvh', avatar='hero.bvh'))"
    )
    said = subprocess.run([sys.executable, "mine.py"], capture_output=True, text=True, check=True).stdout
    assert said == "Files written: 2. Up to date: 2. Failed: 0.\n"
    assert {(OUT / f"{name}.bvh").read_bytes() for name in "abc"} == {by_workers}


@pytest.mark.slow
def test_ctrl_c_leaves_no_half_file_and_no_process(tmp_path, monkeypatch):
    for hour in range(8):
        record(f"take{hour}", KEPT, hour, slice(None))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = [*INTERRUPTIBLE, "retarget", "day", "-o", "out", "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(OUT.glob("*.glb")):
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children(recursive=True)
        interrupt(process)
        said = process.communicate(timeout=60)[1]
    assert "Stopped." in said and "Traceback" not in said
    assert len(workers) >= 2 and not any(each.is_running() for each in workers)
    assert not list(scratch.iterdir())
    assert 0 < len(files()) < 8
    for name in files():
        assert '"frames": 900' in livetrack("info", OUT / name, "--json").stdout


def test_a_gltf_avatar_is_the_same_however_its_path_is_typed():
    record("a", KEPT)
    Figure().glb("hero.glb")
    assert written(avatar="hero.glb") == ["a.glb"]
    assert written(avatar=Path("hero.glb").absolute()) == []


@pytest.mark.slow
def test_clips_go_on_past_bad_edits_and_never_have_a_rejected_take():
    record("a", KEPT)
    record("typo").with_suffix(".edits.toml").write_text("keep = yes")
    said = livetrack("retarget", "day", "--clips", "-o", "all.glb", code=2).stderr
    assert "are a." in said and "typo.mcap is left out" in said and Path("all.glb").is_file()
    named = ("retarget", record("b", replace(CUT, keep=False)), "--clips", "-o", "b.glb")
    assert "b.mcap is rejected" in livetrack(*named, code=2).stderr
    livetrack("take", "day/b.mcap", "--keep")
    assert "are walk, turn." in livetrack(*named).stderr


def test_a_worker_opens_no_console_on_windows(monkeypatch):
    def refuse(_command, creationflags=0, **_):
        raise OSError(creationflags)

    record("a", KEPT)
    record("b", KEPT)
    monkeypatch.setattr(crew, "NO_CONSOLE", 0x08000000)
    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(OSError, match=str(0x08000000)):
        export_takes("day", OUT, jobs=2)


def test_an_unreadable_file_is_not_said_to_wait_for_a_verdict():
    record("a", KEPT)
    Path("day/junk.mcap").write_text("junk")
    (notice,) = export_takes("day", OUT).notices
    assert notice.startswith("junk.mcap is left out, and cannot be read.")
