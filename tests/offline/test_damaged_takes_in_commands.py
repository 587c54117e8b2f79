"""The commands say what a damaged take lacks, and lose nothing more on its account."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from testkit.damaged_takes import damaged, write_take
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
    assert words in livetrack("solve", "take.mcap", "-o", "whole.bvh", "--overwrite").stderr
    after = bvh_positions("whole.bvh")
    assert len(after) == len(before)
    assert_allclose(after[:100], before[:100], atol=1e-6)
    assert_allclose(after[-1], before[-1], atol=0.05)


@pytest.mark.parametrize(("start", "share"), [(0.0, 0.3), (0.3, 1.0), (0.1, 0.7)])
def test_a_fuller_bvh_is_not_replaced_and_the_remedy_works(whole, start, share):
    Path("take.mcap").write_bytes(damaged(whole, int(start * len(whole)), "zeroed", int(share * len(whole))))
    before = Path("whole.bvh").read_bytes()
    said = livetrack("solve", "take.mcap", "-o", "whole.bvh", "--overwrite", code=2).stderr
    assert "MISSING" in said and "another name" in said and Path("whole.bvh").read_bytes() == before
    assert "MISSING" in livetrack("solve", "take.mcap", "-o", "left.bvh").stderr


def test_a_released_take_without_its_first_block_is_solved_from_its_tpose():
    whole = ROOT / "recordings/demo.mcap"
    Path("take.mcap").write_bytes(damaged(whole.read_bytes(), 0, "zeroed"))
    assert "MISSING: its first" in livetrack("solve", "take.mcap", "-o", "left.bvh").stderr
    livetrack("solve", whole, "-o", "whole.bvh", "--recalibrate")
    left, wanted = bvh_positions("left.bvh"), bvh_positions("whole.bvh")
    assert len(left) > len(wanted) - 60
    assert abs(left[-600:] - wanted[-600:]).mean() < 0.02
