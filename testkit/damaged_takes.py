"""Takes with a block zeroed, overwritten or cut out, and what that costs."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import numpy as np

from livetrack.calibration.calibration import Calibration
from livetrack.formats.take.reader import TakeReader
from livetrack.formats.take.writer import TakeWriter
from livetrack.tracking.frame import Device, Frame

BLOCK_BYTES = 4096
KINDS = ("zeroed", "garbage", "cut out")
STARTED = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
NOTES = {"preset": "animation", "filters": '{"floor": {}}'}


def damaged(whole: bytes, offset: int, kind: str, size: int = BLOCK_BYTES) -> bytes:
    size = min(size, len(whole) - offset)
    block = {"zeroed": bytes(size), "garbage": Random(offset).randbytes(size), "cut out": b""}[kind]
    return whole[:offset] + block + whole[offset + size :]


def rig_frames(device_count: int, rate_hz: float, seconds: float, is_still: bool = False) -> list[Frame]:
    """Return frames that begin at 50 s of their source's clock. Still devices compress to almost nothing."""
    devices = tuple(Device(f"LHR-{slot:08X}", kind="tracker") for slot in range(device_count))
    dice = np.random.default_rng(0)
    times = 50.0 + np.arange(round(seconds * rate_hz) + 1) / rate_hz
    return [
        Frame.from_poses(time, devices, np.ones(3) if is_still else dice.normal(size=(device_count, 3)), (0, 0, 0, 1))
        for time in times.tolist()
    ]


def write_take(path: Path, frames: Sequence[Frame], calibration: Calibration, flush_every: int = 0) -> bytes:
    """Write a take whose calibration comes with its last frame but one, where it is hardest to keep."""
    writer = TakeWriter(path, "test", STARTED, NOTES)
    for number, frame in enumerate(frames, start=1):
        writer.add_frame(frame)
        if number == len(frames) - 1:
            writer.add_calibration(calibration)
        if flush_every and number % flush_every == 0:
            writer.flush()
    writer.close()
    return path.read_bytes()


def contents(frames: Iterable[Frame]) -> list[tuple[float, tuple[Device, ...], bytes]]:
    return [(frame.time, frame.devices, frame.samples.tobytes()) for frame in frames]


def lost_s(path: Path, frames: Sequence[Frame]) -> float:
    """Return how much time a take of these frames has lost, from the last frame before the damage to the next.

    It also holds the reader to all else that is promised of a take with one damaged block.
    """
    take = TakeReader(path)
    read = contents(take.frames())
    kept = {time for time, _, _ in read}
    assert read == contents(frame for frame in frames if frame.time in kept)
    assert take.calibration and take.about.items() >= NOTES.items()
    assert take.started and abs((take.started - STARTED).total_seconds() - (read[0][0] - frames[0].time)) < 1e-4
    lost = [at for at, frame in enumerate(frames) if frame.time not in kept]
    losses = [loss for loss in take.damage.losses if loss.end_s is not None] if take.damage else []
    if not lost:
        assert not losses
        return 0.0
    start, end = frames[max(lost[0] - 1, 0)].time, frames[min(lost[-1] + 1, len(frames) - 1)].time
    told = [(loss.start_s, loss.end_s) for loss in losses]
    assert np.allclose(np.array(told), [(start - read[0][0], end - read[0][0])], atol=1e-4), told
    return end - start
