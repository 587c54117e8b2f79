"""A log's samples as frames."""

import math
import struct
from array import array
from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np

from livetrack.errors import LivetrackError
from livetrack.formats.logs.refusals import Refusal, blaming
from livetrack.formats.logs.samples import Row, Samples
from livetrack.formats.logs.survey import Survey
from livetrack.limits import Span
from livetrack.progress import Progress
from livetrack.tracking.frame import SAMPLE, Device, Frame

Packed = tuple[int, float, Device, bytes]  # its line, its time in seconds, and the sample
_pack_sample = struct.Struct("<d8fI").pack
_ROUND_S = 0.05  # within which a logger gets round all of its devices
_NO_POSE = (math.nan,) * 7
_NO_BATTERY = math.nan


def _counted_by_frame(rows: Iterator[Row]) -> Iterator[Row]:
    """Yield rows at the time of one clock for all, which takes a step whenever a device comes round again."""
    elapsed = 0.0
    in_frame: set[str] = set()
    for row in rows:
        if row.device.serial in in_frame:
            elapsed += row.step
            in_frame.clear()
        in_frame.add(row.device.serial)
        yield row._replace(time=elapsed)


def _packed(found: Survey, progress: Progress) -> Iterator[Packed]:
    """Yield a log's samples in file order, in seconds, metres and our axes."""
    samples = Samples(found.table, found.mapping)
    floor_m = found.mapping.floor
    conversion = list(zip(found.pose_order, found.pose_factors, strict=True))
    is_ours = conversion == [(at, 1.0) for at in range(7)]
    rows = samples.rows(progress)
    if found.mapping.is_counted and found.order != "by device":
        rows = _counted_by_frame(rows)
    for row in rows:
        time = row.time * found.step_s
        pose = samples.pose(row)
        if not is_ours:
            pose = [factor * pose[at] for at, factor in conversion]
        if floor_m:
            pose[1] -= floor_m
        status = samples.status(row)
        try:
            sample = _pack_sample(time, *pose, _NO_BATTERY, status)
        except OverflowError:  # the gate will call it invalid
            sample = _pack_sample(time, *_NO_POSE, _NO_BATTERY, status)
        yield row.line, time, row.device, sample


def _sorted(packed: Iterator[Packed], is_newest_first: bool) -> Iterator[Packed]:
    """Yield the samples in order of time. Only this holds a whole log in memory."""
    lines = array("q")
    devices = []
    samples = bytearray()
    for line, _, device, sample in packed:
        lines.append(line)
        devices.append(device)
        samples += sample
    times = np.frombuffer(samples, SAMPLE)["time"]
    tie_breaks = -np.array(lines) if is_newest_first else np.array(lines)
    size = SAMPLE.itemsize
    for at in np.lexsort((tie_breaks, times)):
        yield lines[at], float(times[at]), devices[at], bytes(samples[at * size : (at + 1) * size])


def _first_round(packed: Iterator[Packed]) -> tuple[list[Packed], Iterator[Packed]]:
    """Return the samples of the devices that come one just after another at the start, and all the samples again.

    The first frame has them all, or the body would start out of place and then glide to them.
    """
    first: list[Packed] = []
    serials: set[str] = set()
    for sample in packed:
        _, time, device, _ = sample
        if first and (time - first[0][1] > _ROUND_S or device.serial in serials):
            return first, chain(first, [sample], packed)
        first.append(sample)
        serials.add(device.serial)
    return first, iter(first)


def read_log_frames(found: Survey, progress: Progress, serials: Collection[str] | None = None) -> Iterator[Frame]:
    """Yield a log's frames. Rows with one time make a frame, in which every other device keeps its last sample.

    With `serials`, they are the frames of a log that has only those devices' rows.
    """
    with blaming(found.table.path, found.has_mapping):
        packed = _packed(found, progress)
        if serials is not None:
            packed = ((line, time, device, sample) for line, time, device, sample in packed if device.serial in serials)
        yield from _frames(packed if found.order == "by time" else _sorted(packed, found.order == "newest first"))


def _frames(packed: Iterator[Packed]) -> Iterator[Frame]:
    opening, packed = _first_round(packed)
    devices = tuple(device for _, _, device, _ in opening)
    latest = [sample for _, _, _, sample in opening]
    slots = {device.serial: slot for slot, device in enumerate(devices)}
    span = Span()
    now = math.nan
    for line, time, device, sample in packed:
        if time != now:
            try:
                span.extend(time)
            except LivetrackError as error:
                raise Refusal(str(error), line) from None
            if not math.isnan(now):
                yield Frame(now, devices, np.frombuffer(bytearray().join(latest), SAMPLE))
            now = time
        slot = slots.setdefault(device.serial, len(slots))
        if slot == len(devices):
            devices = (*devices, device)
            latest.append(sample)
        else:
            if devices[slot] is not device:  # it has changed its role
                devices = (*devices[:slot], device, *devices[slot + 1 :])
            latest[slot] = sample
    if latest:
        yield Frame(now, devices, np.frombuffer(bytearray().join(latest), SAMPLE))
