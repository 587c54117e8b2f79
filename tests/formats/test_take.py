from datetime import UTC, datetime
from pathlib import Path

import pytest
from mcap.reader import make_reader
from mcap_ros1.decoder import DecoderFactory
from numpy.testing import assert_allclose

from livetrack import LivetrackError, load_calibration, read_frames
from livetrack.formats.take import schema as take_schema
from livetrack.formats.take.reader import TakeReader
from livetrack.formats.take.writer import TakeWriter
from livetrack.tracking.frame import Frame
from tests.support import ROOT, demo

PATH = Path("take.mcap")
STARTED = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)


def contents(frames):
    return [(frame.time, frame.devices, frame.samples.tobytes()) for frame in frames]


def write_take():
    """Return its frames, and the file's size after each flush of ten."""
    calibration, frames = demo()
    frames = [Frame(f.time, f.devices[:4], f.samples[:4]) for f in frames[200:230]] + frames[230:300]
    writer, sizes = TakeWriter(PATH, "test", STARTED), []
    for index, frame in enumerate(frames, start=1):
        writer.add_frame(frame)
        if index == 15:
            writer.add_calibration(calibration)
            writer.add_event("hello")
        if index % 10 == 0:
            writer.flush()
            sizes.append(PATH.stat().st_size)
    writer.close()
    return frames, sizes


def test_everything_comes_back_bit_for_bit():
    frames, _ = write_take()
    take = TakeReader(PATH)
    assert contents(take.frames()) == contents(frames)
    assert take.finished and take.events == [(frames[14].time, "hello")]
    assert datetime.fromisoformat(take.about["started"]) == STARTED
    assert_allclose(load_calibration(PATH).body.offsets, demo()[0].body.offsets, atol=1e-12)


def test_mcaps_own_tools_decode_the_frames():
    frames, _ = write_take()
    with PATH.open("rb") as file:
        decoded = list(make_reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages(["/frames"]))
    assert decoded[0].message.log_time == STARTED.timestamp() * 1e9
    assert_allclose([sample.position_m for sample in decoded[-1].decoded_message.samples], frames[-1].positions)


@pytest.mark.parametrize("zeroed", [False, True])
def test_a_take_cut_anywhere_gives_all_that_was_flushed(zeroed):
    frames, sizes = write_take()
    whole = PATH.read_bytes()
    for cut in (*range(0, len(whole), 61), *range(len(whole) - 40, len(whole)), *range(300)):
        PATH.write_bytes(whole[:cut] + bytes(len(whole) - cut) * zeroed)
        take = TakeReader(PATH)
        read = contents(take.frames())
        assert read == contents(frames[: len(read)]) and not take.finished
        assert len(read) >= 10 * sum(size <= cut for size in sizes)


def test_an_existing_file_is_never_replaced():
    PATH.write_text("precious")
    with pytest.raises(FileExistsError):
        TakeWriter(PATH, "test", STARTED)
    assert PATH.read_text() == "precious" and list(Path().iterdir()) == [PATH]


def test_a_newer_version_and_a_foreign_file_are_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(take_schema, "VERSION", 99)
        write_take()
    with pytest.raises(LivetrackError, match="Upgrade"):
        list(read_frames(PATH))
    PATH.write_bytes(b"something else")
    with pytest.raises(LivetrackError, match="not a livetrack take"):
        list(read_frames(PATH))


def test_the_committed_version_1_take_opens():
    take = TakeReader(ROOT / "recordings" / "demo.mcap")
    assert len(list(take.frames())) == 1350 and take.finished and take.about["version"] == "1"
    assert len(take.calibration.mounts) == 6
