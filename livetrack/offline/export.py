"""A take's raw samples to tracker CSV, its faces to CSV of their own, and a BVH to a tidy one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from livetrack.body.details import DetailMotion, Details
from livetrack.body.face import EYE_BONES
from livetrack.body.gaze import gaze_of
from livetrack.body.hands import FINGER_BONES
from livetrack.formats.bvh.channels import save_motion
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.files import check_output
from livetrack.formats.lab.face_csv import write_face
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.omissions import Omissions
from livetrack.formats.performer_names import performer_path
from livetrack.formats.recordings import Provenance, Recording
from livetrack.offline.damage import check_replacement
from livetrack.progress import Say
from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import Channel, Device, Frame
from livetrack.tracking.selection import PerformerChoice, RoleOverride

_FACE_SUFFIX = ".face.csv"


def _is_of_a_face(channel: Channel) -> bool:
    return not channel.holds_bones or not set(EYE_BONES).isdisjoint(channel.names)


class _Face:
    """Gathers one performer's eyes and expressions, at each frame in which they change."""

    def __init__(self, path: Path, own_part: Callable[[Frame], Frame]) -> None:
        self.path = path
        self.times: list[float] = []
        self._own_part = own_part
        self._rows: list[Details] = []
        self._channels: dict[str, Channel] = {}

    def see(self, frame: Frame) -> None:
        if not frame.channels:
            return
        channels = {key: each for key, each in self._own_part(frame).channels.items() if _is_of_a_face(each)}
        if channels != self._channels:
            self._channels = channels
            details = details_in(channels)
            eyes = [row for row, bone in enumerate(details.bones) if bone in EYE_BONES]
            bones = tuple(details.bones[row] for row in eyes)
            self._rows.append(details._replace(bones=bones, local_poses=details.local_poses[eyes]))
            self.times.append(frame.time)

    def save(self) -> None:
        details = DetailMotion.of(self._rows)
        write_face(self.path, np.array(self.times), gaze_of(details), details.expressions)


def _faces(provenance: Provenance, output: Path) -> list[_Face]:
    """Return a gatherer for each performer, unless the take has no face at all."""
    if not any(map(_is_of_a_face, provenance.channels.values())):
        return []
    if not provenance.performers:
        return [_Face(output.with_suffix(_FACE_SUFFIX), lambda frame: frame)]
    return [
        _Face(
            performer_path(output, member.name).with_suffix(_FACE_SUFFIX),
            PerformerChoice(member.name, member.serials, is_first=not number),
        )
        for number, member in enumerate(provenance.performers)
    ]


def _with_roles(provenance: Provenance, frames: Iterable[Frame]) -> Iterator[Frame]:
    """Give each frame with the roles of the take's last calibrations, since CSV has no other place for those."""
    if not provenance.performers:
        yield from map(RoleOverride(provenance.calibration.roles if provenance.calibration else {}), frames)
        return
    calibrations = filter(None, (member.calibration for member in provenance.performers))
    roles = {serial: role for calibration in calibrations for serial, role in calibration.roles.items()}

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
    faces = _faces(provenance, output)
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
    omissions = Omissions(
        fingers=has_fingers, marker_count=len(provenance.markers), timecode=provenance.timecodes is not None
    )
    for line in omissions.notices(output, "tracker CSV", "livetrack retarget writes all of it as .glb."):
        warn(line)
    if provenance.performers:
        count = len(provenance.performers)
        warn(f"{output} does not say whose devices are whose. To solve it, pass --performers {count}.")
    return counts


def export_bvh(path: Path, output: Path, warn: Say) -> int:
    """Copy a BVH with a true frame count and one kind of line end, and return the number of frames."""
    bvh = read_bvh(path)
    for warning in bvh.warnings:
        warn(warning)
    save_motion(bvh.hierarchy, bvh.channels, bvh.motion, output)
    return len(bvh.motion)
