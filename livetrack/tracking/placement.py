"""Where devices are usually worn."""

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.limbs import END_OF_BONE
from livetrack.body.skeleton import Skeleton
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
    "hand": (0.0, (0.11, -0.02, 0.03)),  # a controller's origin is beyond the fist
    "knee": (0.8, (0.0, 0.0, 0.08)),
    "ankle": (0.7, (0.06, 0.0, 0.0)),
    "foot": (0.6, (0.0, 0.06, 0.0)),
}
# Where a Vive wand points, and where its touchpad faces, in a left hand held out palm down.
_WAND_POINTS, _WAND_TOP = (0.92, 0.16, 0.36), (-0.38, 0.09, 0.92)


def usual_mount_position(role: str, body: Skeleton) -> Floats:
    """In the bone's frame."""
    along, offset = _USUAL[place_of(role)]
    position = np.array(offset) * (role_sign(role) or 1.0, 1.0, 1.0)
    if not along:
        return position
    return position + along * body.offsets[END_OF_BONE[BONE_OF_ROLE[role]]]


def usual_rest_position(role: str, body: Skeleton) -> Floats:
    """In the world, with the body in its rest pose."""
    return body.rest_positions[BONE_OF_ROLE[role]] + usual_mount_position(role, body)


def usual_mount(serial: str, role: str, body: Skeleton) -> Mount:
    """Any device but a controller looks ahead, along its -Z, as a headset does."""
    rotation = np.array([0.0, 1.0, 0.0, 0.0])
    if place_of(role) == "hand":
        mirror = (role_sign(role), 1.0, 1.0)
        grip, _ = Rotation.align_vectors(np.multiply([_WAND_POINTS, _WAND_TOP], mirror), [[0, 0, -1], [0, 1, 0]])
        rotation = grip.as_quat()
    return Mount(serial, role, usual_mount_position(role, body), rotation)
