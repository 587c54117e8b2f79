"""A take's raw samples to tracker CSV, its faces to CSV of their own, and a BVH to a tidy one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from livetrack.body.hands import FINGER_BONES
from livetrack.calibration.cast import roles_in
from livetrack.formats.bvh.channels import save_motion
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.files import check_output
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.omissions import Omissions
from livetrack.formats.recordings import Provenance, Recording
from livetrack.formats.time_range import WHOLE, TimeRange
from livetrack.offline.damage import check_replacement
from livetrack.offline.face_tables import face_gatherers
from livetrack.progress import Say
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.selection import RoleOverride


def _with_roles(provenance: Provenance, frames: Iterable[Frame]) -> Iterator[Frame]:
    """Give each frame with the roles of the take's last calibrations, since CSV has no other place for those."""
    if not provenance.performers:
        yield from map(RoleOverride(provenance.calibration.roles if provenance.calibration else {}), frames)
        return
    roles = roles_in(provenance.performers)

    @cache
    def with_roles(devices: tuple[Device, ...]) -> tuple[Device, ...]:
        return tuple(replace(device, role=roles.get(device.serial, device.role)) for device in devices)

    yield from (replace(frame, devices=with_roles(frame.devices)) for frame in frames)


def export_csv(recording: Recording, output: Path, warn: Say, overwrite: bool = False) -> dict[Path, int]:
    """Write a recording as tracker CSV, and each face beside it. Return the number of rows in each file.

    The first row needs the roles that show only at a take's end, so it is read twice.
    """
    check_replacement(recording, output)
    provenance = recording.provenance
    faces = face_gatherers(provenance, output)
    for face in faces:
        check_output(face.path, ".csv", overwrite, recording.path)
        check_replacement(recording, face.path)
    for warning in provenance.warnings:
        warn(warning)

    def frames() -> Iterator[Frame]:
        for frame in recording.frames():
            for face in faces:
                face.see(frame)
            yield frame

    counts = {output: write_csv(output, _with_roles(provenance, frames()))}
    for face in (face for face in faces if face.times):
        face.save()
        counts[face.path] = len(face.times)
    has_fingers = any(not set(FINGER_BONES).isdisjoint(channel.names) for channel in provenance.channels.values())
    marker_count = len(recording.markers)
    omissions = Omissions(fingers=has_fingers, marker_count=marker_count, timecode=provenance.timecodes is not None)
    for line in omissions.notices(output, "tracker CSV", "livetrack retarget writes all of it as .glb."):
        warn(line)
    if recording.time_range and (provenance.calibration or provenance.performers):
        warn(f'{output} may lack the calibration pose. To solve it, pass --calibration "{recording.path}".')
    if provenance.performers:
        count = len(provenance.performers)
        warn(f"{output} does not say whose devices are whose. To solve it, pass --performers {count}.")
    return counts


def export_bvh(path: Path, output: Path, warn: Say, time_range: TimeRange = WHOLE) -> int:
    """Copy a BVH, or a range of it, with a true frame count and one kind of line end. Return its number of frames."""
    bvh = read_bvh(path)
    for warning in bvh.warnings:
        warn(warning)
    motion = time_range.of_motion(bvh.motion, path)
    save_motion(bvh.hierarchy, bvh.channels, motion, output)
    return len(motion)
