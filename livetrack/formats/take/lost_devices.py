"""Naming the devices of a take without a recap, which lists them only as they change, when that list is lost.

A source only ever adds to its devices, so the start of any later list serves. Failing that, a calibration names them.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Records
from livetrack.calibration.calibration import Calibration
from livetrack.formats.documents.calibration_json import calibration_from_json
from livetrack.formats.take import schema
from livetrack.formats.take.entries import Message, entries
from livetrack.formats.take.messages import MALFORMED, decode_devices, decode_frame
from livetrack.formats.take.performers import holds_performers
from livetrack.geometry.rotations import inverse, multiply, rotate
from livetrack.tracking.frame import Device, Status

Devices = tuple[Device, ...]
_FARTHEST_M = 0.2  # between a device in a T-pose and its place on the rest pose, whose legs are closer together
_MOST_TILT_RAD = np.radians(30.0)  # of a bone in a T-pose, from its rest pose
_MOST_CALIBRATIONS_TRIED = 4


class Lists(NamedTuple):
    listed: list[Devices]  # as the take still holds them
    posed: list[Devices]  # guessed from the T-poses of its calibrations


def stand_in(slot: int) -> Device:
    """Return a device for a slot of which nothing is known."""
    return Device(f"unknown-{slot + 1}")


def _devices_in_tpose(samples: Records, calibration: Calibration) -> Devices:
    """Return the devices of the frame whose T-pose made a calibration, or none if the frame is no such pose.

    Each device in turn is taken for the first mount's, which places the whole rest pose in the room. That is right if
    the body then stands upright, and every mount has a device of its own close by.
    """
    mounts = calibration.mounts
    rest_m = np.array([calibration.body.rest_positions[mount.bone] + mount.position for mount in mounts])
    slots = np.flatnonzero(samples["status"] == Status.OK)
    positions_m = samples["position"][slots]
    for slot in slots:
        world_from_bone = multiply(samples["rotation"][slot], inverse(mounts[0].rotation))
        if rotate(world_from_bone, [0.0, 1.0, 0.0])[1] < np.cos(_MOST_TILT_RAD):
            continue
        expected_m = samples["position"][slot] + rotate(world_from_bone, rest_m - rest_m[0])
        distances_m = np.linalg.norm(expected_m[:, None] - positions_m, axis=2)
        mount_in = dict(zip(slots[distances_m.argmin(axis=1)].tolist(), mounts, strict=True))
        if len(mount_in) == len(mounts) and distances_m.min(axis=1).max() < _FARTHEST_M:
            return tuple(
                Device(mount_in[at].device, mount_in[at].role) if at in mount_in else stand_in(at)
                for at in range(len(samples))
            )
    return ()


def surviving_lists(path: Path) -> Lists:
    """Return all that a take still tells of its devices."""
    listed: list[Devices] = []
    posed: list[Devices] = []
    last_frame = b""
    with path.open("rb") as file:
        for message in (entry for entry in entries(file) if isinstance(entry, Message)):
            with suppress(*MALFORMED):
                if message.topic == schema.FRAMES:
                    last_frame = message.data
                elif message.topic == schema.DEVICES and decode_devices(message.data) not in listed[-1:]:
                    listed.append(decode_devices(message.data))
                elif message.topic == schema.CALIBRATION and len(posed) < _MOST_CALIBRATIONS_TRIED:
                    _, samples = decode_frame(last_frame)
                    document = json.loads(message.data)
                    if not holds_performers(document):  # such a take lists its devices in every chunk
                        posed.append(_devices_in_tpose(samples, calibration_from_json(document, path)))
    return Lists(listed, posed)


def completed(known: Devices, count: int, lists: list[Devices]) -> Devices:
    """Return `count` devices: the `known` ones, then those that the first of `lists` to have them names."""
    devices = list(known[:count])
    for slot in range(len(devices), count):
        devices.append(next((each[slot] for each in lists if slot < len(each)), stand_in(slot)))
    return tuple(devices)
