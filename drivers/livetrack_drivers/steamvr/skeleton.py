"""SteamVR's hand skeleton, of 31 bones, as the humanoid's 15.

In SteamVR's wrist the fingers lie along +Z with the thumb at +Y. Each finger's bone runs along its own +X on the left
and -X on the right, and bends about its +Z. The humanoid's bones are the same bones in other axes, so each local
rotation is

    our_parent_from_their_parent · metacarpal · theirs · theirs_from_ours

where only the first bone of a finger other than the thumb has a metacarpal. No reference pose comes into it.
"""

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.hands import HAND_BONES, rest_direction
from livetrack.body.humanoid import SIDES
from livetrack.compiling import compiled
from livetrack.geometry.axes import mirrored_rotations
from livetrack.geometry.quaternions import Quaternion, from_matrix, multiply, norm, normalized, quaternion, rotate
from livetrack.geometry.rotations import inverse
from livetrack.geometry.vectors import add, store, vector

BONE_COUNT = 31
_ROOT, _WRIST = 0, 1
_NONE = -1
# SteamVR's numbers of each finger's metacarpal and of the three bones that the humanoid has, from the thumb on.
_FINGERS = ((_NONE, 2, 3, 4), (6, 7, 8, 9), (11, 12, 13, 14), (16, 17, 18, 19), (21, 22, 23, 24))
_BONES = np.array([bone for _, *bones in _FINGERS for bone in bones], np.int64)
_METACARPALS = np.array([each for metacarpal, *_ in _FINGERS for each in (metacarpal, _NONE, _NONE)], np.int64)
_LEFT_HAND_FROM_WRIST = np.array([0.5, 0.5, 0.5, 0.5])  # Z becomes X, and Y becomes Z
_MOST_LENGTH_ERROR = 0.5  # of a quaternion; a driver that blends two without normalising gives 0.3 at most


@compiled
def _rotation_of(transform: Floats) -> Quaternion:
    """Return the rotation of a VRBoneTransform_t, which is x y z 1 and then w x y z."""
    return 1.0 * transform[5], 1.0 * transform[6], 1.0 * transform[7], 1.0 * transform[4]


@compiled
def _convert(transforms: Floats, bones: Ints, metacarpals: Ints, before: Floats, after: Floats, poses: Floats) -> bool:
    for row in range(len(bones)):
        theirs = _rotation_of(transforms[bones[row]])
        if metacarpals[row] != _NONE:
            theirs = multiply(_rotation_of(transforms[metacarpals[row]]), theirs)
        if not abs(norm(theirs) - 1.0) < _MOST_LENGTH_ERROR:
            return False
        store(poses[row, 3:], normalized(multiply(quaternion(before[row]), multiply(theirs, quaternion(after[row])))))
    return True


@compiled
def _place_hand(root: Floats, wrist: Floats, wrist_from_hand: Floats, pose: Floats) -> None:
    device_from_root = _rotation_of(root)
    store(pose, add(vector(root), rotate(device_from_root, vector(wrist))))
    store(pose[3:], multiply(multiply(device_from_root, _rotation_of(wrist)), quaternion(wrist_from_hand)))


def _ours_from_theirs(side: str, bone: str) -> Quaternion:
    """Return the axes of SteamVR's bone in ours. On the left our fingers bend about -Z, and the thumb about +Y."""
    x_axis = SIDES[side] * rest_direction(bone)
    z_axis = SIDES[side] * np.array([0.0, 1.0, 0.0] if "Thumb" in bone else [0.0, 0.0, -1.0])
    return from_matrix(np.column_stack([x_axis, np.cross(z_axis, x_axis), z_axis]))


class HandSkeleton:
    """Converts one side's transforms (31, 8), each in its parent's frame."""

    def __init__(self, side: str) -> None:
        hand_from_wrist = _LEFT_HAND_FROM_WRIST if side == "Left" else mirrored_rotations(_LEFT_HAND_FROM_WRIST)
        self._wrist_from_hand = inverse(hand_from_wrist)
        self._before = np.array([_ours_from_theirs(side, bone) for bone in HAND_BONES[side]])
        self._after = inverse(self._before)
        self._before[["Proximal" in bone for bone in HAND_BONES[side]]] = hand_from_wrist
        self._blank = np.full((len(_BONES), 7), np.nan, np.float32)
        unread = np.zeros((BONE_COUNT, 8), np.float32)
        self.finger_poses(unread)  # compiles both before capture starts
        self.device_from_hand(unread)

    def finger_poses(self, transforms: Floats) -> Floats | None:
        """Return the local poses (15, 7) of HAND_BONES, without positions, or None if a rotation is none."""
        poses = self._blank.copy()
        return poses if _convert(transforms, _BONES, _METACARPALS, self._before, self._after, poses) else None

    def device_from_hand(self, transforms: Floats) -> Floats:
        """Return the pose of the humanoid's hand in the frame of the device that gives the skeleton."""
        pose = np.empty(7)
        _place_hand(transforms[_ROOT], transforms[_WRIST], self._wrist_from_hand, pose)
        return pose
