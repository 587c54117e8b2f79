"""Hands as SteamVR gives them: transforms (31, 8), each x y z 1 and then w x y z, in its parent's frame.

Valve's Unity plug-in mirrors SteamVR's bones in X, and its reference poses are of the right hand. The left hand is the
right one mirrored in the wrist's X, with all three axes of each finger's bone reversed.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from tests.support import shared

PARENTS = (
    -1,
    0,
    1,
    2,
    3,
    4,
    *(parent for first in (6, 11, 16, 21) for parent in (1, *range(first, first + 4))),
    *[0] * 5,
)
FINGER_ROWS = {"Thumb": slice(2, 6), "Index": slice(6, 11), "Middle": slice(11, 16), "Ring": slice(16, 21)}
FINGER_ROWS["Little"] = slice(21, 26)
LEFT_WRIST = (-0.034, 0.0365, 0.1647, -0.0786, -0.9203, 0.3793, -0.0552)  # on a Touch controller, with w last
_MIRROR = np.diag([-1.0, 1.0, 1.0])


def transforms_of(positions: Floats, rotations: Rotation) -> Floats:
    return np.column_stack([positions, np.ones(len(positions)), rotations.as_quat()[:, [3, 0, 1, 2]]])


def local_poses(transforms: Floats) -> tuple[Floats, Rotation]:
    """Return the positions and the rotations."""
    return transforms[:, :3], Rotation.from_quat(transforms[:, [5, 6, 7, 4]])


def other_hand(transforms: Floats) -> Floats:
    positions, rotations = local_poses(transforms)
    flips = np.array([-np.eye(3) if 2 <= bone < 26 else _MIRROR for bone in range(len(PARENTS))])
    above = flips[np.maximum(PARENTS, 0)]
    mirrored = Rotation.from_matrix(above @ rotations.as_matrix() @ flips)
    return transforms_of(np.einsum("bij,bj->bi", above, positions), mirrored)


def valve_hand(side: str, name: str) -> Floats:
    """Return Valve's reference pose OpenHand, Fist or BindPose."""
    text = shared(f"data/performance/hands/ReferencePose_{name}.asset").read_text().partition("rightHand:")[2]
    rows = [[float(part[3:]) for part in row.split(", ")] for row in re.findall(r"- \{(.*)\}", text)]
    rotations = np.multiply(rows[31:62], (1, -1, -1, 1))
    rotations[0] = 0, 0, 0, 1  # the plug-in turns the root to face Unity's way
    right = transforms_of(np.array(rows[:31]) @ _MIRROR, Rotation.from_quat(rotations))
    return right if side == "Right" else other_hand(right)


def valve_pointing(side: str) -> Floats:
    pointing = valve_hand(side, "Fist")
    pointing[FINGER_ROWS["Index"]] = valve_hand(side, "OpenHand")[FINGER_ROWS["Index"]]
    return pointing


def made_hand(side: str, bends_degrees: ArrayLike = 0.0, left_wrist: Sequence[float] = LEFT_WRIST) -> Floats:
    """Return a plain hand, in which every joint of a finger is bent alike: by one angle, or by one for each finger."""
    positions = np.zeros((len(PARENTS), 3))
    matrices = np.tile(np.eye(3), (len(PARENTS), 1, 1))
    positions[1] = left_wrist[:3]
    matrices[1] = Rotation.from_quat(left_wrist[3:]).as_matrix()
    for number, (rows, bend) in enumerate(zip(FINGER_ROWS.values(), np.broadcast_to(bends_degrees, 5), strict=True)):
        positions[rows] = 0.035, 0.0, 0.0
        positions[rows.start] = 0.0, 0.03 - 0.012 * number, 0.02
        matrices[rows] = Rotation.from_euler("z", bend, degrees=True).as_matrix()
        # A finger leaves along +Z and bends to -X. The thumb leaves between +Z and +Y, and bends across the fingers.
        along, bent = ((0, 0, 1), (-1, 0, 0)) if number else np.sqrt(0.5) * np.array([(0, 1, 1), (0, -1, 1)])
        matrices[rows.start] = np.column_stack([along, bent, np.cross(along, bent)])
    left = transforms_of(positions, Rotation.from_matrix(matrices))
    return left if side == "Left" else other_hand(left)
