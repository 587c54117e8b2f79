"""Where devices are usually worn."""

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Floats
from livetrack.body.humanoid import average_rest_positions, humanoid
from livetrack.body.limbs import END_OF_BONE
from livetrack.body.skeleton import Skeleton
from livetrack.geometry.rigid import inverted
from livetrack.geometry.rotations import unit_length
from livetrack.tracking.frame import Device
from livetrack.tracking.grips import WAND, device_from_hand, grip_of, hand_from_controller
from livetrack.tracking.mount import Mount
from livetrack.tracking.roles import BONE_OF_ROLE, place_of, role_sign

# Place: how far along its bone the device sits, and how far from there in metres, on the left side.
_USUAL = {
    "head": (0.0, (0.0, 0.08, 0.13)),  # a headset's origin is at the eyes
    "chest": (0.4, (0.0, 0.0, 0.13)),
    "waist": (0.0, (0.0, 0.07, -0.13)),
    "shoulder": (0.8, (0.0, 0.06, 0.0)),
    "elbow": (0.75, (0.0, 0.055, 0.0)),
    "wrist": (0.6, (0.0, 0.045, 0.0)),
    "hand": (0.0, (0.11, -0.02, 0.03)),  # a controller of unknown type, just beyond the fist; it lies as a wand
    "knee": (0.8, (0.0, 0.0, 0.08)),
    "ankle": (0.7, (0.06, 0.0, 0.0)),
    "foot": (0.6, (0.0, 0.06, 0.0)),
}
# Any device but a controller looks ahead, along its -Z, as a headset does: half a turn about Y.
_LOOKING_AHEAD = (0.0, 1.0, 0.0, 0.0)


def usual_mount_position(role: str, body: Skeleton) -> Floats:
    """Return where the device of a role usually sits, in the frame of its bone."""
    along, offset = _USUAL[place_of(role)]
    position = _on_side_of(role, offset)
    if not along:
        return position
    return position + along * body.offsets[END_OF_BONE[BONE_OF_ROLE[role]]]


def usual_rest_position(role: str, body: Skeleton) -> Floats:
    """Return where the device of a role usually is in the world, with the body in its rest pose."""
    return body.rest_positions[BONE_OF_ROLE[role]] + usual_mount_position(role, body)


def usual_height_line(role: str) -> tuple[float, float]:
    """Return the slope and intercept of a device's usual height on an average body: slope × stature + intercept."""
    at_1_m, at_2_m = (usual_rest_position(role, humanoid(average_rest_positions(size)))[1] for size in (1.0, 2.0))
    slope = float(at_2_m - at_1_m)
    return slope, float(at_1_m) - slope


def usual_mount(serial: str, role: str, body: Skeleton, grip: str = "") -> Mount:
    """Return the mount of a device that is worn in the usual way for its role, or held in this grip."""
    position_m = usual_mount_position(role, body)
    if place_of(role) != "hand":
        return Mount(serial, role, position_m, np.array(_LOOKING_AHEAD))
    pose = hand_from_controller(grip or WAND, role)
    return Mount(serial, role, pose[:3] if grip else position_m, unit_length(pose[3:]))


def likely_mount(device: Device, role: str, body: Skeleton) -> Mount:
    """Return a device's mount without a pose: by its skeleton's wrist, or else the usual one for its type."""
    if (wrist := device_from_hand(device, role)) is None:
        return usual_mount(device.serial, role, body, grip_of(device))
    pose = inverted(wrist)
    return Mount(device.serial, role, pose[:3], pose[3:])


def _on_side_of(role: str, on_left: ArrayLike) -> Floats:
    """Return vectors that are given for the left side, mirrored if the role is on the right."""
    x_sign = -1.0 if role_sign(role) < 0.0 else 1.0
    return np.multiply(on_left, (x_sign, 1.0, 1.0))
