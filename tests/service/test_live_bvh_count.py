"""A live BVH's frame count follows its rows before anything slow is done, since a kill may come at any moment."""

import sys
from pathlib import Path

import pybvh
import pytest

from livetrack.animation.performance import Performance
from livetrack.formats.bvh.writer import BvhWriter, write_bvh
from livetrack.service.recording import live_file
from tests.support import livetrack, walk


@pytest.mark.skipif(sys.platform != "linux", reason="follows a file that is moved while it is open")
def test_a_strict_reader_takes_the_file_while_it_is_being_looked_after(monkeypatch):
    monkeypatch.setattr(live_file, "_CHECK_INTERVAL_S", -1.0)
    counts = []
    file = live_file.LiveFile(Path("a.bvh"), say=lambda _: counts.append(pybvh.read_bvh_file("moved.bvh").frame_count))
    motion = walk(0, 2)
    first, second = motion.local_poses()
    writer = BvhWriter(file, motion.skeleton, 10.0, 0.0)
    writer.add(0.0, first)
    writer.flush()
    file.settled_path().rename("moved.bvh")  # so that the next look at the file tells us
    writer.add(0.1, second)
    writer.flush()
    writer.close()
    assert counts == [2]


@pytest.mark.parametrize(("cut_bytes", "whole_rows"), [(0, 5), (200, 4)])
def test_export_mends_a_file_whose_last_rows_were_not_counted(cut_bytes, whole_rows):
    write_bvh(Path("whole.bvh"), Performance.of(walk(0, 5)))
    text = Path("whole.bvh").read_bytes().replace(b"Frames: 5", b"Frames: 3")
    Path("take.bvh").write_bytes(text[: len(text) - cut_bytes])
    with pytest.raises(ValueError, match=r"declares 3 frames|number of columns"):
        pybvh.read_bvh_file("take.bvh")
    livetrack("export", "take.bvh", "-o", "mended.bvh")
    assert pybvh.read_bvh_file("mended.bvh").frame_count == whole_rows
