"""A take of several performers holds who they are, their devices and their calibrations."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from livetrack_drivers.replay import open_replay
from mcap.reader import make_reader
from numpy.testing import assert_allclose

from livetrack import LivetrackError, load_calibration, save_calibration
from livetrack.body.humanoid import BONE_INDEX
from livetrack.calibration.cast import CastMember
from livetrack.formats.recordings import Recording, load_performers
from livetrack.formats.take.reader import TakeReader
from livetrack.formats.take.writer import TakeWriter
from testkit.damaged_takes import BLOCK_BYTES, STARTED, damaged, rig_frames
from tests.support import bvh_positions, demo, livetrack

PATH = Path("take.mcap")
STORED = Path(__file__).with_name("version-2")


def calibration_of(prefix):
    calibration = demo()[0]
    return replace(calibration, mounts=tuple(replace(m, device=f"{prefix}-{m.role}") for m in calibration.mounts))


def write_take(names=("Zoë", "2", "late")):
    """The first is calibrated from the start, the second in the last frame but one, and the third never."""
    members = [CastMember(name) for name in names]
    members[0] = CastMember(names[0], ("prop",), calibration_of("A"))
    writer = TakeWriter(PATH, "test", STARTED, performers=members)
    frames = rig_frames(12, 60, 5)
    for frame in frames:
        writer.add_frame(frame)
        if frame is frames[-2]:
            writer.add_performers([members[0], CastMember(names[1], (), calibration_of("B")), *members[2:]])
    writer.close()
    return PATH.read_bytes()


def summary(members):
    return [(member.name, len(member.serials), bool(member.calibration)) for member in members]


WRITTEN = [("Zoë", 7, True), ("2", 6, True), ("late", 0, False)]


def test_the_performers_reach_a_recording_and_a_replay():
    write_take()
    provenance = Recording(PATH).provenance
    assert provenance.calibration is None and provenance.finished
    for members in (provenance.performers, load_performers(PATH), open_replay(str(PATH)).recorded_cast):
        assert summary(members) == WRITTEN
    with PATH.open("rb") as file:
        reader = make_reader(file)
        assert next(reader.iter_metadata()).metadata["version"] == "2"
        ((_, _, message),) = reader.iter_messages("/calibration")
        assert [each["name"] for each in json.loads(message.data)["performers"]] == ["Zoë", "2", "late"]


def test_one_performers_new_calibration_leaves_anothers_the_same_object():
    write_take()
    take = TakeReader(PATH)
    seen = [take.performers for _ in take.frames()]
    assert seen[0][0].calibration is seen[-1][0].calibration
    assert [bool(members[1].calibration) for members in seen[-2:]] == [False, True]


@pytest.mark.parametrize("kind", ["zeroed", "cut out"])
def test_no_block_is_vital_to_the_performers(kind):
    whole = write_take()
    for offset in range(0, len(whole), BLOCK_BYTES):
        PATH.write_bytes(damaged(whole, offset, kind))
        assert summary(Recording(PATH).provenance.performers) == WRITTEN, offset


def test_such_a_take_is_no_one_calibration():
    write_take()
    with pytest.raises(LivetrackError, match=r"several performers \(Zoë, 2, late\)"):
        load_calibration(PATH)


def test_a_name_in_a_take_cannot_lead_out_of_the_folder():
    write_take(("../../x", "2"))
    with pytest.raises(LivetrackError, match="cannot name a performer"):
        list(Recording(PATH).frames())


def test_calibrations_that_were_saved_one_each_are_found_by_their_common_name():
    save_calibration(calibration_of("B"), "cal.ben.json")
    assert summary(load_performers(Path("cal.json"), ["anna", "ben"])) == [("anna", 0, False), ("ben", 6, True)]
    assert load_performers(Path("cal.ben.json"), ["anna", "ben"]) == ()
    with pytest.raises(LivetrackError, match=r"cal\.json"):
        load_performers(Path("cal.json"), ["1", "2"])


def test_the_stored_version_2_take_opens_and_solves():
    recording = Recording(STORED / "take.mcap")
    assert len(list(recording.frames())) == 30 and recording.provenance.finished
    assert recording.provenance.about["version"] == "2"
    assert summary(recording.provenance.performers) == [("Zoë", 6, True), ("2", 6, True)]
    livetrack("solve", recording.path, "-o", "out.bvh")
    heads = [bvh_positions(f"out.{name}.bvh")[-1, BONE_INDEX["Head"]] for name in ("Zoë", "2")]
    assert_allclose(heads, [(0.0, 1.55, 0.0), (-2.1, 1.44, 0.0)], atol=0.08)
