"""Foot slide with and without locking, and a gait rig's knee flexion, on the validation clips.

    python -m scripts.benchmark_legs ../shared/data/motion

Both calibrate from the stream alone, on wobbling straps, over three seeds. Exits 1 if a target is missed.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from livetrack import Calibration, Frame, Pipeline, Solution
from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import both_sides
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import rotate
from livetrack.offline.refine import refine
from livetrack.pipeline.observed import ObservedPipeline
from livetrack.pipeline.presets import ANIMATION, UNLOCKED, Preset
from livetrack.simulation.lead_in import after_pose
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import GAIT_RIG, LAYOUTS
from scripts.worn_rig import HOLD_S, SLOPPY_TPOSE, STANDING, validation_clips, worn_frames

FEET, KNEES = both_sides("Foot", "Toes"), both_sides("LowerLeg")
SEEDS = range(3)


def calibrate(frames: Sequence[Frame]) -> Calibration:
    pipeline = Pipeline()
    next(filter(None, map(pipeline.step, frames)), None)
    if not pipeline.calibration:
        raise SystemExit("a clip did not calibrate")
    return pipeline.calibration


def solve(frames: Sequence[Frame], calibration: Calibration, preset: Preset = ANIMATION) -> list[Solution]:
    return list(filter(None, map(ObservedPipeline(calibration, preset).step, frames)))


def slide_speeds(positions: Floats, frame_time_s: float) -> Floats:
    return np.linalg.norm(np.diff(positions[:, FEET], axis=0)[..., [0, 2]], axis=-1) / frame_time_s


def truly_planted(clip: Motion) -> Bools:
    """In the mocap itself, slower than 0.1 m/s and within 5 cm of its standing height."""
    positions = clip.world_poses()[0]
    low = positions[1:, FEET, 1] < clip.skeleton.rest_positions[FEET, 1] + 0.05
    return low & (np.linalg.norm(np.diff(positions[:, FEET], axis=0), axis=-1) < 0.1 * clip.frame_time_s)


def foot_slide(folder: Path) -> bool:
    slides = []
    for index, (_, clip) in enumerate(validation_clips(folder)):
        planted, motion = truly_planted(clip), after_pose(clip, SLOPPY_TPOSE, HOLD_S)
        for seed in SEEDS if planted.any() else ():
            frames = worn_frames(motion, LAYOUTS[6], 100 * seed + index)
            calibration = calibrate(frames)
            ways = [np.array([s.positions for s in solve(frames, calibration, way)]) for way in (UNLOCKED, ANIMATION)]
            ways.append(refine(frames, calibration, 1.0 / clip.frame_time_s).world_poses()[0])
            slides.append([slide_speeds(way[-len(clip) :], clip.frame_time_s)[planted].mean() for way in ways])
    off, on, refined = 100.0 * np.mean(slides, axis=0)
    print(
        f"foot slide while planted, cm/s: {off:.2f} unlocked, {on:.2f} locked ({on / off:.0%}), {refined:.2f} refined"
    )
    return on <= 0.5 * off


def knee_flexion_deg(local_rotations: Floats) -> Floats:
    shin = rotate(local_rotations[:, KNEES], np.array([0.0, -1.0, 0.0]))
    return np.degrees(np.arctan2(-shin[..., 2], -shin[..., 1]))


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
