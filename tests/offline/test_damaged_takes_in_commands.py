"""The commands say what a damaged take lacks, and lose nothing more on its account."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from livetrack.formats.take.writer import TakeWriter
from testkit.damaged_takes import STARTED, damaged, write_take
from tests.support import ROOT, bvh_positions, demo, livetrack


@pytest.fixture
def whole():
    """Four seconds, on a clock that starts at 50 s, solved to whole.bvh."""
    calibration, frames = demo()
    data = write_take(Path("take.mcap"), [frame.shifted(50.0) for frame in frames[:361]], calibration)
    livetrack("solve", "take.mcap", "-o", "whole.bvh")
    return data


def test_each_command_tells_of_the_same_gap(whole):
    Path("take.mcap").write_bytes(damaged(whole, len(whole) // 2, "garbage"))
    info = json.loads(livetrack("info", "take.mcap", "--json").stdout)
    (gap,) = info["missing"]
    assert info["frames"] == 362 - round(90 * (gap["end_s"] - gap["start_s"])) and 2.0 < gap["start_s"] < 3.5
    faults = json.loads(livetrack("faults", "take.mcap", "--json").stdout)["faults"]
    listed = [(row["start_s"], row["end_s"], row["cause"]) for row in faults if row["fault"] == "no samples"]
    assert listed == [(gap["start_s"], gap["end_s"], "damage")]
    words = f"MISSING: {gap['start_s']:.2f} to {gap['end_s']:.2f} s"
    assert words in livetrack("run", "--source", "replay:take.mcap", "--speed", 100).stdout
    before = bvh_positions("whole.bvh")
    assert words in livetrack("solve", "take.mcap", "-o", "left.bvh").stderr
    after = bvh_positions("left.bvh")
    assert len(after) == len(before)
    assert_allclose(after[:100], before[:100], atol=1e-6)
    assert_allclose(after[-1], before[-1], atol=0.05)


@pytest.mark.parametrize(("start", "share"), [(0.0, 0.3), (0.3, 1.0), (0.1, 0.7), (0.5, 0.02)])
def test_a_fuller_bvh_is_not_replaced_and_the_remedy_works(whole, start, share):
    Path("take.mcap").write_bytes(damaged(whole, int(start * len(whole)), "zeroed", int(share * len(whole))))
    before = Path("whole.bvh").read_bytes()
    said = livetrack("solve", "take.mcap", "-o", "whole.bvh", "--overwrite", code=2).stderr
    assert "MISSING" in said and "another name" in said and Path("whole.bvh").read_bytes() == before
    assert "MISSING" in livetrack("solve", "take.mcap", "-o", "left.bvh").stderr


def test_a_stub_does_not_replace_a_bvh_that_is_damaged_too(whole):
    Path("take.mcap").write_bytes(whole[: len(whole) // 4])
    bvh = Path("whole.bvh").read_bytes()
    for offset in (0, len(bvh) // 20, len(bvh) // 2):
        Path("whole.bvh").write_bytes(damaged(bvh, offset, "zeroed"))
        assert "may hold more" in livetrack("solve", "take.mcap", "-o", "whole.bvh", "--overwrite", code=2).stderr
        assert Path("whole.bvh").read_bytes() == damaged(bvh, offset, "zeroed")


@pytest.mark.parametrize("command", ["export out.csv", "retarget out.glb", "simulate out.mcap", "curves out.csv"])
def test_no_format_is_replaced_by_a_stub_and_another_name_works(command):
    name, output = command.split()
    calibration, frames = demo()
    data = write_take(Path("take.mcap"), frames[:181], calibration)
    livetrack(name, "take.mcap", "-o", output)
    before = Path(output).read_bytes()
    for left in (data[: len(data) // 2], damaged(data, len(data) // 2, "zeroed")):
        Path("take.mcap").write_bytes(left)
        assert "another name" in livetrack(name, "take.mcap", "-o", output, "--overwrite", code=2).stderr
        assert Path(output).read_bytes() == before
    assert "MISSING" in livetrack(name, "take.mcap", "-o", f"left-{output}").stderr


def test_a_take_that_a_crash_ended_replaces_the_bvh_of_its_run():
    calibration, frames = demo()
    writer = TakeWriter(Path("take.mcap"), "test", STARTED)
    writer.add_calibration(calibration)
    for frame in frames[:120]:
        writer.add_frame(frame)
        if frame is frames[100]:
            writer.flush()
            Path("crashed.mcap").write_bytes(Path("take.mcap").read_bytes())
    writer.close()
    livetrack("solve", "take.mcap", "-o", "take.bvh")
    for _ in range(2):
        livetrack("solve", "crashed.mcap", "-o", "take.bvh", "--overwrite")
        assert len(bvh_positions("take.bvh")) == round(100 / 90 * 60) + 1


def test_a_take_that_lacks_only_the_end_of_its_index_replaces_anything(whole):
    Path("take.mcap").write_bytes(whole[:-100])
    Path("out.csv").write_text("earlier")
    assert "no frame is missing" in livetrack("export", "take.mcap", "-o", "out.csv", "--overwrite").stderr
    assert Path("out.csv").read_text().count("\n") == 1 + 6 * 361


def test_what_follows_a_take_is_told_of_unless_it_is_padding():
    take = (ROOT / "tests/formats/version-1/take.mcap").read_bytes()
    Path("joined.mcap").write_bytes(2 * take)
    assert f"{len(take):,} bytes after the take's end" in livetrack("export", "joined.mcap", "-o", "out.csv").stderr
    Path("padded.mcap").write_bytes(take + bytes(500))
    assert not livetrack("info", "padded.mcap").stderr


def test_a_take_of_which_nothing_is_left_says_so():
    Path("zeros.mcap").write_bytes(bytes(20_000))
    said = livetrack("info", "zeros.mcap").stderr
    assert "MISSING: every frame" in said and "was read" not in said


def test_a_released_take_without_its_first_block_is_solved_from_its_tpose():
    whole = ROOT / "recordings/demo.mcap"
    Path("take.mcap").write_bytes(damaged(whole.read_bytes(), 0, "zeroed"))
    assert "MISSING: its first" in livetrack("solve", "take.mcap", "-o", "left.bvh").stderr
    livetrack("solve", whole, "-o", "whole.bvh", "--recalibrate")
    left, wanted = bvh_positions("left.bvh"), bvh_positions("whole.bvh")
    assert len(left) > len(wanted) - 60
    assert abs(left[-600:] - wanted[-600:]).mean() < 0.02
