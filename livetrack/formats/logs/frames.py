"""A log's samples as frames."""

import math
import struct
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain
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
_ROUND_S = 0.05
_NO_POSE = (math.nan,) * 7


def _packed(found: Survey, progress: Progress) -> Iterator[Packed]:
    samples, counts, tick, in_tick = Samples(found.table, found.options), Counter[str](), 0, set[str]()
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


def _first_round(packed: Iterator[Packed]) -> tuple[list[Packed], Iterator[Packed]]:
    """The devices that are sampled one just after another at the start, and all the samples again.

    The first frame has them all, or the body would start out of place and then glide to them.
    """
    first: list[Packed] = []
    for sample in packed:
        if first and (sample[1] - first[0][1] > _ROUND_S or any(sample[2].serial == each[2].serial for each in first)):
            return first, chain(first, [sample], packed)
        first.append(sample)
    return first, iter(first)


def read_log_frames(path: Path, options: LogOptions, progress: Progress) -> Iterator[Frame]:
    """Rows with one time make a frame, in which every other device keeps its last sample."""
    found, span = survey(path, options), Span()
    packed = _packed(found, progress)
    packed = packed if found.order == "by time" else _sorted(packed, found.order != "by device")
    opening, packed = _first_round(packed)
    devices, latest, now = tuple(each[2] for each in opening), [each[3] for each in opening], math.nan
    slots = {device.serial: slot for slot, device in enumerate(devices)}
    for line, time, device, sample in packed:
        if time != now:
            try:
                span.extend(time)
            except LivetrackError:
                with blaming(found.table, line):
                    raise
            if not math.isnan(now):
                yield Frame(now, devices, np.frombuffer(bytearray().join(latest), SAMPLE))
            now = time
        if (slot := slots.setdefault(device.serial, len(slots))) == len(devices) or devices[slot] is not device:
            devices = (*devices[:slot], device, *devices[slot + 1 :])
        latest[slot : slot + 1] = [sample]
    if latest:
        yield Frame(now, devices, np.frombuffer(bytearray().join(latest), SAMPLE))
