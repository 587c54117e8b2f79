import struct
from datetime import UTC, datetime
from pathlib import Path

import pytest
from mcap.reader import make_reader
from mcap.records import Channel, Message, Metadata, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType, Writer
from mcap_ros1.decoder import DecoderFactory
from numpy.testing import assert_allclose

from livetrack import LivetrackError, load_calibration, read_frames
from livetrack.formats.recordings import Recording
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


def rewritten(compression, has_checksums=True):
    """Copy the take with MCAP's own reader and writer. Return the copy's path and the index of its chunks."""
    copy, schemas, channels = Path("copy.mcap"), {}, {}
    with PATH.open("rb") as source, copy.open("wb") as target:
        writer = Writer(target, chunk_size=4096, compression=compression, enable_crcs=has_checksums)
        writer.start()
        for record in StreamReader(source).records:
            if isinstance(record, Metadata):
                writer.add_metadata(record.name, record.metadata)
            elif isinstance(record, Schema) and record.id not in schemas:
                schemas[record.id] = writer.register_schema(record.name, record.encoding, record.data)
            elif isinstance(record, Channel) and record.id not in channels:
                schema = schemas[record.schema_id]
                channels[record.id] = writer.register_channel(record.topic, record.message_encoding, schema)
            elif isinstance(record, Message):
                writer.add_message(channels[record.channel_id], record.log_time, record.data, record.publish_time)
        writer.finish()
    with copy.open("rb") as file:
        return copy, make_reader(file).get_summary().chunk_indexes


@pytest.mark.parametrize(("compression", "name"), [(CompressionType.LZ4, "lz4"), (CompressionType.NONE, "")])
def test_a_take_reads_the_same_in_another_compression(compression, name):
    frames, _ = write_take()
    copy, chunks = rewritten(compression)
    assert len(chunks) > 3 and {chunk.compression for chunk in chunks} == {name}
    take = TakeReader(copy)
    assert contents(take.frames()) == contents(frames)
    assert take.finished and take.calibration and take.events == [(frames[14].time, "hello")]


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize("compression", [CompressionType.LZ4, CompressionType.ZSTD])
def test_a_chunk_that_inflates_past_its_stated_size_is_damage(compression, has_checksums):
    frames, _ = write_take()
    copy, chunks = rewritten(compression, has_checksums)
    # The stated size leaves out just one whole message, so that all that lies within it makes sense.
    message_size = struct.calcsize("<BQHIQQ") + struct.calcsize(take_schema.FRAME_HEAD) + frames[-1].samples.nbytes
    chunk, data = chunks[-2], bytearray(copy.read_bytes())
    size_at = chunk.chunk_start_offset + struct.calcsize("<BQQQ")
    assert struct.unpack_from("<Q", data, size_at) == (chunk.uncompressed_size,)
    struct.pack_into("<Q", data, size_at, chunk.uncompressed_size - message_size)
    copy.write_bytes(data)

    take = TakeReader(copy)
    read = contents(take.frames())
    with PATH.open("rb") as file:
        stamps = [message.log_time for _, _, message in make_reader(file).iter_messages(["/frames"])]
    is_hit = [chunk.message_start_time <= stamp <= chunk.message_end_time for stamp in stamps]
    assert any(is_hit) and read == contents(frame for frame, hit in zip(frames, is_hit, strict=True) if not hit)
    assert read and not take.finished and "damaged" in take.warnings[0]


def test_a_take_that_was_read_to_its_end_is_not_read_again_for_its_provenance():
    frames, _ = write_take()
    recording = Recording(PATH)
    assert recording.started == STARTED
    assert contents(recording.frames()) == contents(frames)
    PATH.unlink()
    assert recording.provenance.started == STARTED and recording.provenance.calibration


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
