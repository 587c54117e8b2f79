"""Print how often a log's wrong axes are noticed, and how often sound ones are doubted, on simulated rigs.

    python -m scripts.benchmark_log_axes ../shared/data/motion/training [--clips 100]

Each clip's first 20 seconds follow a careless pose, worn anyhow. A quarter of the rigs have a tracker on the head.
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from livetrack.body.motion import Motion
from livetrack.formats.logs.likeness import doubt_of_axes
from livetrack.geometry.axes import pose_conversion
from livetrack.tracking.roles import LAYOUTS
from testkit.mocap_rigs import read_humanoid
from testkit.worn_rig import worn_anyhow

_LONGEST_S = 20.0
_LOOKS = 300
_CASES = list(product((3, 6), (True, False), ("openvr", "unity", "blender")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clips", type=int, default=100)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    paths = sorted(arguments.folder.rglob("*.bvh"))
    chosen = rng.permutation(len(paths))[: arguments.clips]
    doubted = Counter[tuple[int, bool, str]]()
    for seed in chosen.tolist():
        whole = read_humanoid(paths[seed])
        end = round(_LONGEST_S / whole.frame_time_s)
        clip = Motion(whole.skeleton, whole.translations[:end], whole.local_rotations[:end], whole.frame_time_s)
        frames = worn_anyhow(clip, LAYOUTS[6], seed).frames
        frames = frames[:: max(len(frames) // _LOOKS, 1)]
        times_s = np.array([frame.time for frame in frames])
        ours = np.array([frame.poses for frame in frames], float)
        ours[..., [0, 2]] += rng.uniform(-1.5, 1.5, 2)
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


if __name__ == "__main__":
    main()
