"""A take gives every whole frame, wherever it is damaged, and says what is missing."""

import json
import struct
import tracemalloc
import zlib
from dataclasses import asdict, replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import NonSeekingReader, make_reader
from mcap.writer import Writer
from zstandard import compress

from livetrack import LivetrackError, load_calibration
from livetrack.formats.documents.calibration_json import calibration_to_json
from livetrack.formats.kinds import kind_of
from livetrack.formats.take.damage import Loss
from livetrack.formats.take.reader import TakeReader, read_opening
from livetrack.formats.take.writer import TakeWriter
from livetrack.geometry.rotations import from_euler, multiply, rotate
from livetrack.tracking.frame import Device, Frame
from testkit.damaged_takes import KINDS, NOTES, STARTED, contents, damaged, lost_s, rig_frames, write_take
from tests.support import ROOT, demo

PATH = Path("take.mcap")
RELEASED = ROOT / "recordings/demo.mcap"
CALIBRATION = load_calibration(ROOT / "tests/formats/version-1/calibration.json")


def read(data):
    PATH.write_bytes(data)
    take = TakeReader(PATH)
    return list(take.frames()), take


def chunks_of(path):
    with path.open("rb") as file:
        return make_reader(file).get_summary().chunk_indexes


def poses(frames):
    return [(frame.time, frame.samples.tobytes()) for frame in frames]


def released_take(frames, calibration=None, calibrated_at=0, frames_a_chunk=18):
    """Write a take as the first release did, which says everything once, and return it."""
    with PATH.open("wb") as file:
        mcap = Writer(file)
        mcap.start()
        mcap.add_metadata("livetrack", {"format": "livetrack-take", "version": "1", "started": STARTED.isoformat()})
        schema = mcap.register_schema("any", "jsonschema", b"{}")
        of_frames, of_devices, of_calibration = (
            mcap.register_channel(topic, "json", schema) for topic in ("/frames", "/devices", "/calibration")
        )
        for at, frame in enumerate(frames):
            now = round(1e9 * STARTED.timestamp()) + round(1e9 * (frame.time - frames[0].time))
            if not at or frame.devices != frames[at - 1].devices:
                mcap.add_message(
                    of_devices, now, json.dumps({"devices": list(map(asdict, frame.devices))}).encode(), now
                )
            head = struct.pack("<dI", frame.time, len(frame.devices))
            mcap.add_message(of_frames, now, head + frame.samples.tobytes(), now)
            if calibration and at == calibrated_at:
                mcap.add_message(of_calibration, now, json.dumps(calibration_to_json(calibration)).encode(), now)
            if (at + 1) % frames_a_chunk == 0:
                mcap.flush()
        mcap.finish()
    return PATH.read_bytes()


@pytest.mark.parametrize(
    ("device_count", "rate_hz", "is_still", "flush_every"),
    [(3, 1, True, 1), (3, 10, True, 0), (3, 30, False, 6), (11, 250, False, 50)],
)
def test_any_block_costs_at_most_two_seconds(device_count, rate_hz, is_still, flush_every):
    frames = rig_frames(device_count, rate_hz, 5 if rate_hz < 100 else 1.2, is_still)
    whole = write_take(PATH, frames, CALIBRATION, flush_every)
    costs_s = []
    for turn, offset in enumerate((*range(9), *range(9, len(whole), len(whole) // 100))):
        PATH.write_bytes(damaged(whole, offset, KINDS[turn % 3]))
        costs_s.append(lost_s(PATH, frames))
    assert 0.0 < max(costs_s) <= 2.0


def test_damage_of_any_size_anywhere_leaves_every_chunk_that_it_missed():
    frames = rig_frames(4, 40, 3)
    whole = write_take(PATH, frames, CALIBRATION)
    with PATH.open("rb") as file:
        stamps = [message.log_time for _, _, message in make_reader(file).iter_messages(["/frames"])]
    chunks = [chunk for chunk in chunks_of(PATH) if 1 in chunk.message_index_offsets]

    @given(
        st.lists(st.tuples(st.integers(0, len(whole) - 1), st.integers(1, 3000), st.sampled_from(KINDS)), max_size=3)
    )
    def holds(hits):
        data = whole
        for offset, size, kind in sorted(hits, reverse=True):
            data = damaged(data, min(offset, len(data)), kind, size)
        reach = sum(size for _, size, kind in hits if kind == "cut out")  # a cut draws later bytes into another hit
        spans = [(offset, offset + size + (reach if len(hits) > 1 else 0)) for offset, size, _ in hits]
        missed = [
            chunk
            for chunk in chunks
            if all(
                end <= chunk.chunk_start_offset or chunk.chunk_start_offset + chunk.chunk_length <= start
                for start, end in spans
            )
        ]
        owed = [
            f
            for f, at in zip(frames, stamps, strict=True)
            if any(c.message_start_time <= at <= c.message_end_time for c in missed)
        ]
        found, take = read(data)
        assert set(contents(owed)) <= set(contents(found)) <= set(contents(frames))
        assert [frame.time for frame in found] == sorted({frame.time for frame in found})
        assert len(found) == len(frames) or "MISSING" in take.warnings[0]

    holds()


@given(st.integers(0, 420), st.integers(1, 255))
def test_a_wrong_byte_in_the_metadata_is_overruled_by_its_copy(offset, mask):
    PATH.unlink(missing_ok=True)
    frames = rig_frames(3, 10, 1)
    data = bytearray(write_take(PATH, frames, CALIBRATION))
    data[offset] ^= mask
    found, take = read(data)
    assert contents(found) == contents(frames)
    assert (
        take.about
        == {"format": "livetrack-take", "version": "1", "source": "test", "started": STARTED.isoformat()} | NOTES
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_released_take_gives_every_chunk_that_the_damage_missed(kind):
    whole = RELEASED.read_bytes()
    frames = list(TakeReader(RELEASED).frames())
    chunks = chunks_of(RELEASED)
    stamps = chunks[0].message_start_time + np.round(1e9 * np.array([frame.time for frame in frames]))
    for offset in (0, 5, 100, 900, len(whole) // 10, *range(40_000, len(whole), 20_011), len(whole) - 20):
        is_hit = np.zeros(len(frames), bool)
        for chunk in chunks:
            if offset - chunk.chunk_length < chunk.chunk_start_offset < offset + 4096:
                is_hit |= (chunk.message_start_time - 1e6 <= stamps) & (stamps <= chunk.message_end_time + 1e6)
        found, take = read(damaged(whole, offset, kind))
        assert poses(found) == poses(frame for frame, hit in zip(frames, is_hit, strict=True) if not hit)
        assert not take.finished and ("MISSING" in take.warnings[0]) == is_hit.any()


def test_the_start_of_a_released_take_is_dated_by_its_summary():
    found, take = read(damaged(RELEASED.read_bytes(), 0, "zeroed"))
    (loss,) = take.damage.losses
    assert (loss.start_s, loss.end_s) == (pytest.approx(-found[0].time), 0.0)
    assert abs(take.started - read_opening(RELEASED).started - timedelta(seconds=found[0].time)) < timedelta(
        seconds=1e-4
    )
    assert [device.serial for device in found[0].devices] == [f"unknown-{number}" for number in range(1, 7)]
    assert "serial numbers" in take.warnings[1]


@pytest.mark.parametrize(("calibrated_at", "is_in_tpose"), [(100, True), (400, False)])
def test_a_released_take_that_lost_its_devices_names_them_from_its_tpose(calibrated_at, is_in_tpose):
    calibration, frames = demo()
    order = [3, 5, 2, 0, 4, 1]
    turn = from_euler("y", [2.5])
    devices = (*(frames[0].devices[slot] for slot in order), Device("on the shelf"))
    frames = [
        Frame.from_poses(
            frame.time,
            devices,
            [*rotate(turn, frame.positions[order]) + np.array([1, 0, 2]), (3, 1, 0)],
            [*multiply(turn, frame.rotations[order]), (0, 0, 0, 1)],
        )
        for frame in frames[:450]
    ]
    found, take = read(damaged(released_take(frames, calibration, calibrated_at), 0, "zeroed", 2000))
    named = [device.serial if is_in_tpose else f"unknown-{slot}" for slot, device in enumerate(devices[:6], start=1)]
    assert [device.serial for device in found[0].devices] == [*named, "unknown-7"]
    assert any(f"{', '.join(named)} were told apart" in warning for warning in take.warnings) == is_in_tpose


def test_a_device_that_joined_a_released_take_in_the_damage_is_named_by_a_later_list():
    full = rig_frames(5, 90, 3)
    counts = [3] * 90 + [4] * 90 + [5] * 91
    frames = [Frame(f.time, f.devices[:count], f.samples[:count]) for f, count in zip(full, counts, strict=True)]
    whole = released_take(frames)
    found, take = read(damaged(whole, chunks_of(PATH)[5].chunk_start_offset, "garbage", 100))
    assert contents(found) == contents(frames[:90] + frames[108:])
    assert take.damage.losses == (Loss(frames[89].time - 50.0, frames[108].time - 50.0),)


def test_a_stray_byte_before_zeros_is_no_empty_chunk_that_hides_the_rest():
    frames = rig_frames(3, 10, 6)
    whole = write_take(PATH, frames, CALIBRATION)
    offset = chunks_of(PATH)[2].chunk_start_offset + 100
    PATH.write_bytes(whole[:offset] + b"\x06\x00\x70".ljust(4096, b"\0") + whole[offset + 4096 :])
    assert lost_s(PATH, frames) <= 2.0


def test_chunks_that_are_cut_out_whole_are_missed():
    frames = rig_frames(6, 100, 1.5)
    whole = write_take(PATH, frames, CALIBRATION)
    chunks = chunks_of(PATH)
    PATH.write_bytes(whole[: chunks[2].chunk_start_offset] + whole[chunks[4].chunk_start_offset :])
    assert lost_s(PATH, frames) == pytest.approx(0.51, abs=0.021)


@pytest.mark.parametrize("days_apart", [0, 2])
def test_a_block_from_elsewhere_on_the_disk_is_not_taken_for_frames(days_apart):
    frames = rig_frames(3, 20, 6)
    whole = write_take(PATH, frames, CALIBRATION)
    stray = whole[2000:6096]
    if days_apart:
        writer = TakeWriter(Path("other.mcap"), "other", STARTED + timedelta(days_apart))
        for frame in rig_frames(2, 20, 6):
            writer.add_frame(frame.shifted(100.0))
        writer.close()
        stray = Path("other.mcap").read_bytes()[-20_000:][:4096]
    PATH.write_bytes(whole[:16_384] + stray + whole[20_480:])
    assert 0.0 < lost_s(PATH, frames) <= 2.0


def test_damage_may_be_longer_than_the_limit_on_gaps():
    frames = rig_frames(1, 1, 700)
    whole = write_take(PATH, frames, CALIBRATION)
    PATH.write_bytes(damaged(whole, 60_000, "zeroed", len(whole) - 240_000))
    assert lost_s(PATH, frames) > 660


def test_a_take_without_its_first_blocks_is_known_under_any_name():
    whole = write_take(PATH, rig_frames(3, 30, 4), CALIBRATION)
    for kind in KINDS:
        Path("FILE0001.CHK").write_bytes(damaged(whole, 0, kind, 8192))
        assert kind_of(Path("FILE0001.CHK")) == "take"
        assert read_opening(Path("FILE0001.CHK")).about["source"] == "test"
    assert kind_of(ROOT / "tests/formats/version-1/avatar.glb") == "avatar"


def test_a_recap_is_no_new_calibration_and_a_second_reading_doubles_nothing():
    later = replace(CALIBRATION, floor_y=0.1)
    writer = TakeWriter(PATH, "test", STARTED)
    for at, frame in enumerate(rig_frames(3, 10, 10)):
        writer.add_frame(frame)
        if at in (5, 55):
            writer.add_calibration(CALIBRATION if at == 5 else later)
            writer.add_event("calibrated")
            writer.add_command("marker", ["here"])
    writer.close()
    take = TakeReader(PATH)
    for _ in range(2):
        in_force = [take.calibration for _ in take.frames()]
        assert [at for at in range(1, 101) if in_force[at] is not in_force[at - 1]] == [6, 56]
        assert (len(take.events), len(take.markers), len(take.commands)) == (2, 2, 2) and take.finished
    with PATH.open("rb") as file:
        topics = [channel.topic for _, channel, _ in NonSeekingReader(file, validate_crcs=True).iter_messages()]
    assert (topics.count("/calibration"), topics.count("/frames"), topics.count("/recap")) == (2, 101, 6)


def test_the_stored_take_with_recaps_opens_whole_and_without_its_first_block():
    """This file is never written again."""
    whole = (ROOT / "tests/formats/take-with-recaps/take.mcap").read_bytes()
    frames, take = read(whole)
    assert len(frames) == 31 and take.finished and take.markers == [(pytest.approx(2.5), "héllo")]
    assert frames[-1].devices[0] == Device("SIM-head", "head", "headset", "virtual")
    found, take = read(damaged(whole, 0, "zeroed"))
    assert contents(found) == contents(frames[-len(found) :]) and len(found) >= 24
    assert take.about["source"] == "demo" and len(take.calibration.mounts) == 6


def chunk_of(records, stated_size=None):
    data = compress(records)
    body = (
        struct.pack("<QQQII4sQ", 0, 0, stated_size or len(records), zlib.crc32(records), 4, b"zstd", len(data)) + data
    )
    return struct.pack("<BQ", 6, len(body)) + body


@pytest.mark.parametrize(("megabytes", "count"), [(0.1, 5000), (60, 20), (100, 1)])
def test_a_take_that_inflates_a_thousandfold_is_refused_in_little_memory(megabytes, count):
    whole = write_take(PATH, rig_frames(3, 10, 1), CALIBRATION)
    end = chunks_of(PATH)[-1].chunk_start_offset
    event = struct.pack("<HIQQ", 4, 0, 0, 0) + b'{"time": 0, "text": "%s"}' % (b"a" * 10_000)
    chunk = chunk_of((struct.pack("<BQ", 5, len(event)) + event) * round(100 * megabytes))
    assert 1e6 * megabytes > 700 * len(chunk)
    PATH.write_bytes(whole[:end] + chunk * count)
    tracemalloc.start()
    with pytest.raises(LivetrackError, match=r"take\.mcap\. Its chunks inflate"):
        list(TakeReader(PATH).frames())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20


def test_a_false_size_alone_is_only_damage():
    frames = rig_frames(3, 10, 3)
    data = bytearray(write_take(PATH, frames, CALIBRATION))
    struct.pack_into("<Q", data, chunks_of(PATH)[3].chunk_start_offset + 25, 1 << 31)
    PATH.write_bytes(data)
    assert lost_s(PATH, frames) == pytest.approx(0.4)


@pytest.mark.parametrize(("is_released", "device_count"), [(True, 64), (False, 256)])
def test_many_devices_that_never_report_are_within_the_limit(is_released, device_count):
    (first,) = rig_frames(device_count, 2000, 0, is_still=True)
    frames = [replace(first, time=first.time + tick / 2000) for tick in range(3000)]
    whole = released_take(frames, frames_a_chunk=400) if is_released else write_take(PATH, frames, CALIBRATION)
    found, take = read(whole)
    assert len(found) == 3000 and take.finished
