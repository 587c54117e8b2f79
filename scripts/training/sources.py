"""Reading the clips that the prior learns from: the BVH files under training/, and the arrays under pack/."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from livetrack.body.humanoid import BONES, PARENTS
from livetrack.body.limbs import HEAD
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.geometry.rotations import from_rotation_vector
from testkit.mocap_rigs import read_with_free_head

FRAME_TIME_S = 1.0 / 30.0

# How much a second of each source counts. Most of the pack is rebuilt from a retargeted copy, and is less exact.
_SOURCE_WEIGHTS = {"accad": 4.0, "cmu": 3.0, "cmu-daz": 1.5, "rebuilt": 1.0, "rebuilt slowly": 0.6}
# Walking and miming fill the data. These are scarce, or hard, or as with swimming never done in trackers.
_CATEGORY_WEIGHTS = {
    "acrobatics": 4.0,
    "dance": 2.0,
    "exercise": 2.0,
    "exercise/ROM": 2.0,
    "jump": 1.5,
    "martial": 1.5,
    "run": 1.5,
    "sport": 1.5,
    "swim": 0.15,
}
_ROTATION_STEPS_PER_RAD = 4096
_HEAD_SHIFTS_PER_M = 10_000


@dataclass(frozen=True)
class Clip:
    motion: Motion  # at FRAME_TIME_S, with a head that shifts on the neck
    subject: str  # such as cmu-14
    weight: float


def read_clips(folder: Path) -> list[Clip]:
    """Return every clip that may be trained on. The validation folders are never opened."""
    return [*_read_files(folder), *_read_pack(folder / "pack")]


def _read_index(folder: Path) -> list[dict[str, str]]:
    with (folder / "index.tsv").open(encoding="utf-8") as index:
        return list(csv.DictReader(index, delimiter="\t"))


def _read_files(folder: Path) -> Iterator[Clip]:
    for row in _read_index(folder):
        if not row["file"].startswith("training/"):
            continue
        path = folder / row["file"]
        motion = read_with_free_head(path)
        thinned = motion.part(slice(None, None, round(FRAME_TIME_S / motion.frame_time_s)))
        source = path.parent.name
        yield Clip(
            motion=Motion(motion.skeleton, thinned.translations, thinned.local_rotations, FRAME_TIME_S),
            subject=f"{source}-{path.stem.split('_')[0].lower()}",
            weight=_SOURCE_WEIGHTS[source] * _CATEGORY_WEIGHTS.get(row["category"], 1.0),
        )


def _pack_source(row: dict[str, str]) -> str:
    if row["fidelity"] == "original":
        return row["performer"].split("-")[0]
    return "rebuilt slowly" if row["source_hz"] == "12" else "rebuilt"


def packed_motion(stored: NpzFile, stride: int = 1) -> Motion:
    """Return every so many frames of one of the pack's files, with its clips end to end and a rigid neck."""
    steps = np.cumsum(stored["rotation_steps"], axis=0, dtype=np.int16)[::stride]
    local = from_rotation_vector(steps / _ROTATION_STEPS_PER_RAD)
    skeleton = Skeleton(BONES, PARENTS, stored["offsets"])
    return Motion.rigid(skeleton, stored["root"][::stride], local, stride * FRAME_TIME_S)


def _read_pack(folder: Path) -> Iterator[Clip]:
    rows = {(row["file"], row["clip"]): row for row in _read_index(folder)}
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as stored:
            motion = packed_motion(stored)
            motion.translations[:, HEAD] += stored["head_shift"] / _HEAD_SHIFTS_PER_M
            for name, start, stop in zip(stored["clips"], stored["starts"], stored["starts"][1:], strict=False):
                row = rows[path.name, name]
                weight = _SOURCE_WEIGHTS[_pack_source(row)] * _CATEGORY_WEIGHTS.get(row["category"], 1.0)
                yield Clip(motion.part(slice(start, stop)), row["performer"], weight)
