"""A tracker that comes back from a loss in its place, but turned."""

import math

import pytest
from scipy.spatial.transform import Rotation

from livetrack.tracking.roles import LAYOUTS
from testkit.shifts import displaced
from tests.pipeline.test_shifts import START_S, WAIST, lasting, solved, summary, walk

LEFT_KNEE = 6


def back_turned(frames, slot, axis, degrees, start_s=START_S, end_s=math.inf):
    """One device is lost for half a second and then turned: about its own "x", "y" or "z", or the room's "X"."""
    turn = Rotation.from_euler(axis, degrees, degrees=True)
    frames = displaced(frames, [slot], start_s, (0, 0, 0), lost_s=0.5)
    for frame in frames:
        if start_s <= frame.time < end_s:
            true = Rotation.from_quat(frame.rotations[slot])
            frame.samples["rotation"][slot] = (turn * true if axis.isupper() else true * turn).as_quat()
    return frames


@pytest.mark.parametrize(
    ("layout", "slot", "axis"), [(6, WAIST, "x"), (6, WAIST, "y"), (6, WAIST, "X"), (10, LEFT_KNEE, "z")]
)
def test_a_tracker_that_comes_back_turned_for_good_is_listed(layout, slot, axis):
    calibration, frames, _ = walk(layout)
    rows = solved(back_turned(frames, slot, axis, 30.0), calibration)[1]
    assert summary(rows) == [lasting("offset")]
    assert rows[0]["role"] == LAYOUTS[layout][slot]
    assert float(rows[0]["note"].split("turned by about ")[1].split()[0]) == pytest.approx(30.0, abs=6.0)


def test_the_offset_ends_when_the_tracker_is_turned_back():
    calibration, frames, _ = walk(6)
    rows = solved(back_turned(frames, WAIST, "x", 30.0, start_s=1.5, end_s=4.5), calibration)[1]
    offsets = [row for row in rows if row["fault"] == "offset"]
    assert summary(offsets) == [lasting("offset", start_s=1.5, end_s=4.5, within_s=0.4)]


@pytest.mark.parametrize(
    ("slot", "degrees", "end_s"), [(WAIST, 8.0, math.inf), (WAIST, 30.0, 4.7), (0, 40.0, math.inf)]
)
def test_a_small_turn_a_brief_one_and_a_turned_head_are_no_offsets(slot, degrees, end_s):
    calibration, frames, _ = walk(6)
    rows = solved(back_turned(frames, slot, "y", degrees, end_s=end_s), calibration)[1]
    assert "offset" not in [row["fault"] for row in rows]
