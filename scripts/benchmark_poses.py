"""Measure the calibration from a pose on simulated people that it has not been trained on.

    python -m scripts.benchmark_poses [PEOPLE]

No device has a role or a kind. A reading is right if every role is; "open" ones leave the facing to the first movement,
and count as right if either way is. The errors are of the joints that devices ride on, and of the limbs' long bones.
"""

import sys
from collections import Counter
from time import process_time

import numpy as np

from livetrack.simulation.population.holding import A_POSE, ARMS_DOWN, T_POSE
from livetrack.tracking.roles import LAYOUTS
from testkit.held_rigs import finding_in, held_rigs

_POSES = {"T-pose": (T_POSE, False), "A-pose": (A_POSE, False), "arms down": (ARMS_DOWN, False), "seated": (None, True)}
_SEED = 2026


def measure(layout: int, pose: str, count: int) -> str:
    """Return one row of the table."""
    outcomes: Counter[str] = Counter()
    errors_m = []
    started_s = process_time()
    for rig in held_rigs(_SEED, count, LAYOUTS[layout], *_POSES[pose]):
        finding = finding_in(rig.frames([""] * layout))
        if finding is None:
            outcomes["refused"] += 1
            continue
        outcomes["open"] += finding.turned_round is not None
        ways = [way.calibration for way in (finding, finding.turned_round) if way]
        right = next((way for way in ways if way.roles == rig.truth.roles), None)
        if right is None:
            outcomes["misread"] += 1
        else:
            errors_m.append((rig.joint_error_m(right), rig.bone_error_m(right)))
    joints_cm, bones_cm = 100 * np.mean(errors_m, axis=0)
    shares = "".join(f"{100 * outcomes[name] / count:8.1f}%" for name in ("refused", "misread", "open"))
    each_ms = 1000 * (process_time() - started_s) / count
    return f"{layout:7} {pose:10}{shares}{joints_cm:8.1f}{bones_cm:8.1f}{each_ms:6.0f}"


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print("devices pose        refused  misread     open  joints   bones    ms")
    for layout in (3, 6, 10):
        for pose in _POSES:
            print(measure(layout, pose, count), flush=True)
    for layout in (3, 6, 10):
        rigs = held_rigs(_SEED, count, LAYOUTS[layout], is_seated=None, is_spoiled=True)
        taken = sum(finding_in(rig.frames([""] * layout)) is not None for rig in rigs)
        print(f"With {layout} devices, {100 * taken / count:.0f}% of other poses are taken for calibration poses.")


if __name__ == "__main__":
    main()
