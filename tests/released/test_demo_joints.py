"""The demo is solved as commit 684e720 solved it, to 0.1 mm.

This guards changes that should move no joint. It is no promise to users: when the solver is changed on purpose,
`python -m tests.released.test_demo_joints` saves its new answers.
"""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from tests.support import ROOT, bvh_positions, livetrack

SAVED = Path(__file__).with_name("demo_joints.npz")
TAKE = ROOT / "recordings/demo.mcap"
FILTERS = [f"--filter={name}" for name in ("weak_limbs", "tilt", "floor", "mirror", "cones")]
# The layout of simulated Vive trackers, or None for the demo's own take; then the flags of `solve`.
CASES = {
    "live": (None, []),
    "from its T-pose": (None, ["--recalibrate"]),
    "refined": (None, ["--refine"]),
    "measurement": (None, ["--preset", "measurement"]),
    "filtered and staged": (None, [*FILTERS, "--smoothing", "medium", "--recentre", "--in-place"]),
    "three trackers": ("3", []),
    "eleven trackers": ("11", ["--recalibrate"]),
}


def solved_joints(layout, flags):
    """Those of every tenth frame."""
    if layout:
        livetrack("simulate", TAKE.with_suffix(".bvh"), "-o", "simulated.mcap", "--layout", layout, "--model", "vive")
    livetrack("solve", "simulated.mcap" if layout else TAKE, "-o", "solved.bvh", *flags)
    return bvh_positions("solved.bvh")[::10]


@pytest.mark.parametrize("case", CASES)
def test_no_joint_has_moved(case):
    with np.load(SAVED) as saved:
        assert np.linalg.norm(solved_joints(*CASES[case]) - saved[case], axis=-1).max() < 1e-4


if __name__ == "__main__":
    answers = {}
    for name, case in CASES.items():
        with TemporaryDirectory() as folder, chdir(folder):
            answers[name] = solved_joints(*case).astype(np.float32)
    np.savez_compressed(SAVED, **answers)
