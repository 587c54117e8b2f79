"""Props as BVH, each in a file of its own beside the actor's."""

import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.avatar import Avatar
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.formats.bvh.layout import CM_PER_M
from livetrack.formats.bvh.skeletons import save_skeleton_bvh
from livetrack.formats.file_names import is_part_of_a_word
from livetrack.formats.joint_names import distinct
from livetrack.geometry.rotations import inverse, multiply, rotate

_LONGEST_NAME_BYTES = 120  # of the 255 that a file's whole name may have


def _as_file_name(serial: str) -> str:
    """Return a serial number with `_` for each character that is no letter, digit, `-` or picture."""
    kept = "".join(
        each if is_part_of_a_word(each) or each == "-" or unicodedata.category(each) == "So" else "_" for each in serial
    )
    return kept.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") or "_"


def _folded(name: str) -> str:
    """Return what is equal for any two names that Windows or macOS takes for the same file."""
    return unicodedata.normalize("NFD", name.upper().casefold())


def prop_paths(path: Path, serials: Iterable[str]) -> dict[str, Path]:
    """Return the file that each prop gets beside the actor's, by serial number. Names that would clash are numbered."""
    # Those that need no change come first, so that they keep their names.
    in_order = sorted(serials, key=lambda serial: (_as_file_name(serial) != serial, serial))
    names = distinct([_as_file_name(serial) for serial in in_order], "-", key=_folded)
    return {serial: path.with_suffix(f".{name}.bvh") for serial, name in zip(in_order, names, strict=True)}


def save_props(
    paths: Mapping[str, Path], performance: Performance, beside: Avatar | None, rotation_order: str | None = None
) -> None:
    """Write each prop as a skeleton of one joint: in centimetres with Y up, or in the unit and axes of a BVH avatar."""
    for serial, path in paths.items():
        positions, rotations = np.split(performance.props[serial], [3], axis=1)
        if beside:
            own_from_ours = inverse(beside.upright)
            positions = rotate(own_from_ours, positions) / (CM_PER_M * beside.metres_per_unit)  # writing scales it back
            rotations = multiply(own_from_ours, rotations)
        skeleton = Skeleton((serial,), (-1,), np.zeros((1, 3)))
        motion = Motion.rigid(skeleton, positions, rotations[:, None], performance.frame_time_s)
        save_skeleton_bvh(path, motion, {}, rotation_order)
