"""Print how often a log's wrong axes or rotations are noticed, and how often sound ones are doubted, on simulated rigs.

    python -m scripts.benchmark_log_axes ../shared/data/motion/training [--clips 100]

Each clip's first 20 seconds follow a careless pose, worn anyhow. A quarter of the rigs have a tracker on the head.
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.formats.logs.likeness import doubt_of_axes
from livetrack.formats.logs.steadiness import steadier_readings
from livetrack.geometry.axes import pose_conversion
from livetrack.tracking.roles import LAYOUTS
from testkit.mocap_rigs import read_humanoid
from testkit.worn_rig import worn_anyhow

_LONGEST_S = 20.0
_LOOKS = 300
_CASES = list(product((3, 6), (True, False), ("openvr", "unity", "blender")))


def _misread(poses: Floats) -> dict[str, Floats]:
    """Return poses (..., 7) as each mistake about their rotations gives them."""
    rotations = Rotation.from_quat(poses[..., 3:].reshape(-1, 4))
    about = dict(zip("YXZ", rotations.as_euler("YXZ").T, strict=True))
    wrong = {
        "w first": rotations.as_quat(scalar_first=True),
        "w last": np.roll(rotations.as_quat(), -1, axis=1),
        "inverted": rotations.inv().as_quat(),
        "a rotation vector as angles": Rotation.from_euler("XYZ", rotations.as_rotvec()).as_quat(),
    }
    for order in ("XYZ", "XZY", "YZX", "ZXY", "ZYX"):
        angles = np.transpose([about[axis] for axis in order])
        wrong[f"yxz as {order.lower()}"] = Rotation.from_euler(order, angles).as_quat()
    return {key: np.concatenate([poses[..., :3], q.reshape(*poses.shape[:-1], 4)], axis=-1) for key, q in wrong.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clips", type=int, default=100)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    paths = sorted(arguments.folder.rglob("*.bvh"))
    chosen = rng.permutation(len(paths))[: arguments.clips]
    doubted = Counter[tuple[int, bool, str]]()
    unsteady = Counter[tuple[int, str]]()
    for seed in chosen.tolist():
        whole = read_humanoid(paths[seed])
        end = round(_LONGEST_S / whole.frame_time_s)
        clip = Motion(whole.skeleton, whole.translations[:end], whole.local_rotations[:end], whole.frame_time_s)
        frames = worn_anyhow(clip, LAYOUTS[6], seed).frames
        frames = frames[:: max(len(frames) // _LOOKS, 1)]
        times_s = np.array([frame.time for frame in frames])
        ours = np.array([frame.poses for frame in frames], float)
        ours[..., [0, 2]] += rng.uniform(-1.5, 1.5, 2)
        for count in (3, 6):
            readings = {"sound": ours, **_misread(ours)}
            others = {
                key: dict(zip(frames[0].devices[:count], each.swapaxes(0, 1), strict=False))
                for key, each in readings.items()
            }
            for key, reading in others.items():
                unsteady[count, key] += bool(steadier_readings(times_s, reading, others))
        for count, has_roles, axes in _CASES:
            order, signs = pose_conversion(axes)
            theirs = (ours * signs)[..., np.argsort(order)]
            devices = [each if has_roles else replace(each, role="") for each in frames[0].devices[:count]]
            tracks = {device: theirs[:, slot] for slot, device in enumerate(devices)}
            doubt = doubt_of_axes(times_s, tracks, "openvr", 0.0, "wxyz")
            doubted[count, has_roles, axes] += bool(doubt) if axes == "openvr" else axes in doubt
    for count, has_roles, axes in _CASES:
        outcome = "doubted though sound" if axes == "openvr" else f"noticed in the axes of {axes}"
        roles = "with" if has_roles else "without"
        print(f"{count} devices {roles} roles: {doubted[count, has_roles, axes]} of {len(chosen)} {outcome}")
    for (count, key), times in unsteady.items():
        print(f"{count} devices, {key}: rotations doubted in {times} of {len(chosen)}")


if __name__ == "__main__":
    main()
