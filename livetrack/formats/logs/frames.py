"""A log's samples as frames."""

import math
import struct
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from livetrack.errors import LivetrackError
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.logs.samples import Samples, blaming
from livetrack.formats.logs.survey import Survey, survey
from livetrack.limits import Span
from livetrack.progress import Progress
from livetrack.tracking.frame import SAMPLE, Device, Frame

Packed = tuple[int, float, Device, bytes]  # its line, its time in seconds, and the sample
_pack_sample = struct.Struct("<d8fI").pack
_NO_POSE = (math.nan,) * 7


def _packed(found: Survey, options: LogOptions, progress: Progress) -> Iterator[Packed]:
    samples, counts, tick, in_tick = Samples(found.table, options), Counter[str](), 0, set[str]()
    conversion = list(zip(found.pose_order, found.pose_factors, strict=True))
    is_ours = conversion == [(at, 1.0) for at in range(7)]
    for row in samples.rows(progress):
        time, serial, pose = row.time, row.device.serial, samples.pose(row)
        if samples.time_column is None and found.order == "by device":
            time, counts[serial] = counts[serial], counts[serial] + 1
        elif samples.time_column is None:  # a frame ends when a device comes round again
            if serial in in_tick:
                tick, in_tick = tick + 1, set()
            in_tick.add(serial)
            time = tick
        time, pose = time * found.step_s, pose if is_ours else [factor * pose[at] for at, factor in conversion]
        try:
            yield row.line, time, row.device, _pack_sample(time, *pose, math.nan, samples.status(row))
        except OverflowError:  # the gate will call it invalid
            yield row.line, time, row.device, _pack_sample(time, *_NO_POSE, math.nan, samples.status(row))


def _sorted(packed: Iterator[Packed], is_reversed: bool) -> Iterator[Packed]:
    """This alone holds the whole log in memory."""
    lines, devices, samples, size = array("q"), [], bytearray(), SAMPLE.itemsize
    for line, _, device, sample in packed:
        lines.append(line)
        devices.append(device)
        samples += sample
    times = np.frombuffer(samples, SAMPLE)["time"]
    for at in np.lexsort((np.array(lines) * (-1 if is_reversed else 1), times)):
        yield lines[at], float(times[at]), devices[at], bytes(samples[at * size : (at + 1) * size])


def read_log_frames(path: Path, options: LogOptions, progress: Progress) -> Iterator[Frame]:
    """Rows with one time make a frame, in which every other device keeps its last sample."""
    found, span = survey(path, options), Span()
    packed = _packed(found, options, progress)
    devices: tuple[Device, ...] = ()
    slots, latest, now = dict[str, int](), list[bytes](), math.nan
    for line, time, device, sample in (
        packed if found.order == "by time" else _sorted(packed, found.order != "by device")
    ):
        if time != now:
            try:
                span.extend(time)
            except LivetrackError:
                with blaming(found.table, line):
                    raise
            if latest:
                yield Frame(now, devices, np.frombuffer(bytearray().join(latest), SAMPLE))
            now = time
        if (slot := slots.setdefault(device.serial, len(slots))) == len(devices) or devices[slot] is not device:
            devices = (*devices[:slot], device, *devices[slot + 1 :])
        latest[slot : slot + 1] = [sample]
    if latest:
        yield Frame(now, devices, np.frombuffer(bytearray().join(latest), SAMPLE))
