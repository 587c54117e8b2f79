"""`--refine` must be no worse than the live solve, whatever real devices do."""

import numpy as np
import pytest

from livetrack.animation.hindsight import spread_jumps
from livetrack.body.humanoid import both_sides
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import difference
from livetrack.offline.calibrate import fit_to_frames
from livetrack.offline.solve import SolveOptions, solve_frames
from livetrack.tracking.frame import Frame
from testkit.worn_rig import calibrate
from tests.support import REAL_RECORDINGS, real_recording

TOES = both_sides("Toes")


def along_x(positions_m):
    poses = np.tile([0.0, 0.0, 0.0, *IDENTITY], (len(positions_m), 1))
    poses[:, 0] = positions_m
    return poses


@pytest.mark.parametrize("gap", [0, 5])
def test_a_jump_is_spread_even_if_it_hides_in_a_short_gap(gap):
    frames = np.arange(200)
    poses = along_x(0.004 * frames + 0.12 * np.clip((frames - 100) / (gap + 1), 0, 1))
    spread = spread_jumps(poses, trusted=(frames <= 100) | (frames > 100 + gap), frame_time_s=1 / 90)
    assert np.diff(spread[:, 0]).max() < 0.013
    assert abs(spread - poses)[np.r_[:70, 140:200]].max() < 1e-4


@pytest.mark.parametrize(
    "positions_m",
    [
        np.minimum(3.0 * np.arange(200) / 90, 3.0),
        0.3 * np.sin(2 * np.pi * 5 * np.arange(200) / 90),
        0.5 * np.clip(np.sin((np.arange(200) - 100).clip(-5, 5) * np.pi / 10), -1, 1),
        2.0 * (np.arange(200) // 2 * 2) / 90,
    ],
    ids=["an impact", "shaking", "a punch", "held samples"],
)
def test_quick_movement_is_no_jump(positions_m):
    poses = along_x(positions_m)
    assert abs(spread_jumps(poses, np.ones(200, bool), 1 / 90) - poses).max() < 0.002


def turns_deg(motion):
    """Return how far each bone turns from each frame to the next."""
    rotations = motion.world_poses()[1]
    return np.degrees(np.linalg.norm(difference(rotations[1:], rotations[:-1]), axis=-1))


def real_cases():
    for name in REAL_RECORDINGS:
        for count in (6, 10):
            marks = () if (name, count) == ("walking_long", 10) else pytest.mark.slow
            yield pytest.param(name, count, marks=marks)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "count"), list(real_cases()))
def test_a_real_recording_gains_no_pops_and_its_toes_do_not_sink(name, count):
    frames = real_recording(name)
    if count == 6:
        kept = [slot for slot, device in enumerate(frames[0].devices) if not device.role.endswith(("knee", "wrist"))]
        devices = tuple(frames[0].devices[slot] for slot in kept)
        frames = [Frame(frame.time, devices, frame.samples[kept]) for frame in frames]
    start = calibrate(frames)
    (fitted,), _ = fit_to_frames([frames], [start])
    live = solve_frames(frames, start, SolveOptions(90)).actor.motion
    refined = solve_frames(frames, fitted, SolveOptions(90, refine=True)).actor.motion

    # The live solve lags, which takes a little off true peaks too.
    assert (turns_deg(refined).max(axis=0) < turns_deg(live).max(axis=0) + 2.0).all()
    jolts_m = [np.linalg.norm(np.diff(motion.world_poses()[0], 2, axis=0), axis=-1) for motion in (refined, live)]
    assert jolts_m[0].mean() < jolts_m[1].mean()
    assert refined.paths(TOES)[..., 1].min() > live.paths(TOES)[..., 1].min() - 0.003
