"""Foot slide with and without locking, and a gait rig's knee flexion, on the validation clips.

    python -m scripts.benchmark_legs ../shared/data/motion

Both calibrate from the stream alone, on wobbling straps, over three seeds. Exits 1 if a target is missed.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from livetrack import Frame
from livetrack.offline.solver_plugins import Refine
from livetrack.pipeline.presets import ANIMATION, UNLOCKED
from livetrack.simulation.lead_in import after_pose
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import GAIT_RIG, LAYOUTS
from testkit.legs import knee_flexion_deg, slide_speeds, truly_planted
from testkit.worn_rig import HOLD_S, SLOPPY_TPOSE, STANDING, calibrate, solve, validation_clips, worn_frames

SEEDS = range(3)


def foot_slide(folder: Path) -> bool:
    slides = []
    for index, (_, clip) in enumerate(validation_clips(folder)):
        planted, motion = truly_planted(clip), after_pose(clip, SLOPPY_TPOSE, HOLD_S)
        for seed in SEEDS if planted.any() else ():
            frames = worn_frames(motion, LAYOUTS[6], 100 * seed + index)
            calibration = calibrate(frames)
            ways = [np.array([s.positions for s in solve(frames, calibration, way)]) for way in (UNLOCKED, ANIMATION)]
            ways.append(Refine().solve(frames, calibration, 1.0 / clip.frame_time_s).world_poses()[0])
            slides.append([slide_speeds(way[-len(clip) :], clip.frame_time_s)[planted].mean() for way in ways])
    off, on, refined = 100.0 * np.mean(slides, axis=0)
    print(
        f"foot slide while planted, cm/s: {off:.2f} unlocked, {on:.2f} locked ({on / off:.0%}), {refined:.2f} refined"
    )
    return on <= 0.5 * off


def gait(folder: Path) -> bool:
    errors = []
    for name, clip in validation_clips(folder, "walk"):
        for seed in SEEDS:
            frames = worn_frames(after_pose(clip, STANDING, HOLD_S), GAIT_RIG, seed)
            unnamed = tuple(Device(device.serial) for device in frames[0].devices)
            calibration = calibrate([Frame(frame.time, unnamed, frame.samples) for frame in frames])
            if {(m.device, m.role) for m in calibration.mounts} != {(d.serial, d.role) for d in frames[0].devices}:
                raise SystemExit(f"{name}: the roles came out wrong")
            solved = np.array([solution.local_poses[:, 3:] for solution in solve(frames, calibration)])[-len(clip) :]
            errors.append(np.sqrt(np.mean((knee_flexion_deg(solved) - knee_flexion_deg(clip.local_rotations)) ** 2)))
    print(f"gait rig, knee flexion RMS error, degrees: {np.mean(errors):.1f} on average, {max(errors):.1f} at worst")
    return max(errors) <= 5.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    sys.exit(0 if all([gait(folder), foot_slide(folder)]) else 1)


if __name__ == "__main__":
    main()
