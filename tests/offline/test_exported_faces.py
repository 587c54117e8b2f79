"""What `export` does with a take's fingers and faces."""

import csv
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.calibration.cast import CastMember
from livetrack.formats.take.writer import TakeWriter
from livetrack.tracking.frame import Channel, Device, Frame
from tests.support import livetrack

DEVICES = (Device("A", "head"), Device("B", "head"))
FIST = Channel(0.0, ("LeftIndexProximal",), np.array([[np.nan] * 3 + [0, 0, -0.6, 0.8]]))


def record(channels_at, performers=()):
    """Write ten frames at 100 Hz, whose channels change in every other one."""
    take = TakeWriter(Path("take.mcap"), "test", datetime.now(UTC), performers=performers)
    for step in range(10):
        if step % 2 == 0:
            channels = channels_at(step / 100)
        poses = Frame.from_poses(step / 100, DEVICES, np.ones((2, 3)), np.tile([0, 0, 0, 1.0], (2, 1)))
        take.add_frame(Frame(poses.time, DEVICES, poses.samples, channels))
    take.close()


def table(name):
    return list(csv.reader(Path(name).read_text("utf-8").splitlines()))


def test_a_face_goes_beside_the_trackers_and_the_fingers_are_named():
    record(lambda time: {"face": Channel(time, ("JawOpen", "@笑"), np.array([10 * time, 0.5])), "hand": FIST})
    run = livetrack("export", "take.mcap", "-o", "out.csv")
    assert "Wrote out.face.csv: 5 samples" in run.stdout and "out.csv leaves out the fingers" in run.stderr
    assert ",".join(table("out.csv")[0]) == "time,device,role,x,y,z,qx,qy,qz,qw,valid"
    header, *rows = table("out.face.csv")
    assert header == ["time", "gaze_left_deg", "gaze_up_deg", "JawOpen", "'@笑"] and rows[0][1:3] == ["", ""]
    assert_allclose(np.array(rows)[:, [0, 3]].astype(float), np.outer(np.arange(5), (0.02, 0.2)), atol=1e-6)
    Path("out.csv").unlink()
    assert "out.face.csv already exists" in livetrack("export", "take.mcap", "-o", "out.csv", code=2).stderr
    assert not Path("out.csv").exists()
    livetrack("export", "take.mcap", "-o", "out.csv", "--overwrite")


def test_each_performer_has_a_face_of_their_own():
    def channels_at(time):
        anns = Channel(time, ("JawOpen",), np.array([0.25]))
        return {"one": anns, "two": Channel(time, ("Joy",), np.array([0.5]), performer="Ben")}

    record(channels_at, [CastMember("Ann", ("A",)), CastMember("Ben", ("B",)), CastMember("Cy")])
    livetrack("export", "take.mcap", "-o", "out.csv")
    faces = {path.name: [row[3:] for row in table(path)[:2]] for path in Path().glob("*.face.csv")}
    assert faces == {"out.Ann.face.csv": [["JawOpen"], ["0.25"]], "out.Ben.face.csv": [["Joy"], ["0.5"]]}


@pytest.mark.parametrize("command", [("info",), ("solve", "-o", "out.bvh")])
def test_an_exported_face_is_not_taken_for_a_log_that_lacks_positions(command):
    record(lambda time: {"face": Channel(time, ("JawOpen",), np.array([0.5]))})
    livetrack("export", "take.mcap", "-o", "out.csv")
    assert "is a face that livetrack wrote" in livetrack(*command, "out.face.csv", code=2).stderr


def test_a_plain_take_is_exported_without_a_word():
    record(lambda _: {})
    assert livetrack("export", "take.mcap", "-o", "out.csv").stderr == ""
    assert [path.name for path in Path().glob("*.csv")] == ["out.csv"]
