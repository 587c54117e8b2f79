"""A held prop keeps its grip while it or its hand is lost, and a prop that has left the hand is followed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack.animation.props.following import Tracked, in_solved_hands
from livetrack.offline.solve import SolveOptions, solve_frames
from livetrack.tracking.frame import Device, Frame, Status
from tests.animation.test_held_props import FPS, GRIP, arms_moving, character, fixed_to, in_hand, shown, spread
from tests.support import demo, with_noise

FRAMES = np.arange(360)
LOW, HIGH = (50, 40, 60), (30, -40, 70)
SWINGS = arms_moving([(frame, HIGH if frame % 60 else LOW) for frame in range(0, 361, 30)])
PALM = fixed_to(SWINGS, "Right", (-0.07, 0.0, 0.0))
SWORD = fixed_to(SWINGS, "Right")
ALWAYS = slice(0, 0)


def tracked(poses, lost):
    """A device that goes straight through the frames in which it is lost."""
    is_seen = np.ones(len(poses), bool)
    is_seen[lost] = False
    guessed = np.column_stack([np.interp(FRAMES, FRAMES[is_seen], each) for each in poses[is_seen].T])
    guessed[:, 3:] /= np.linalg.norm(guessed[:, 3:], axis=1, keepdims=True)
    return Tracked(guessed, is_seen)


def followed(sword, sword_lost, hand_lost):
    """Return the solved motion, which lags and stands still while its hand is lost, and the sword's path."""
    late = np.maximum(FRAMES - 3, 0)
    late[hand_lost] = late[hand_lost.start]
    solved = SWINGS.part(late)
    palms = fixed_to(solved, "Right", (-0.07, 0.0, 0.0))[None]
    return solved, in_solved_hands(tracked(sword, sword_lost), [tracked(PALM, hand_lost)], palms, [], 1.0 / FPS)


@pytest.mark.parametrize(
    ("sword_lost", "hand_lost"),
    [
        (ALWAYS, ALWAYS),
        (slice(100, 190), ALWAYS),
        (ALWAYS, slice(100, 190)),
        (slice(100, 130), slice(115, 160)),
        (slice(300, 360), slice(0, 20)),
    ],
)
def test_a_sword_keeps_its_grip_in_a_hand_that_lags_or_is_lost(sword_lost, hand_lost):
    solved, path = followed(SWORD, sword_lost, hand_lost)
    assert abs(in_hand(solved, "Right", path) - GRIP).max() < 0.001


@pytest.mark.parametrize("hand_lost", [ALWAYS, slice(110, 190)])
def test_a_sword_that_is_put_down_and_taken_again_lies_where_it_was_tracked(hand_lost):
    sword = SWORD.copy()
    sword[120:180] = SWORD[120]
    solved, path = followed(sword, ALWAYS, hand_lost)
    assert abs(path[122:178, :3] - SWORD[120, :3]).max() < 0.002
    assert abs(in_hand(solved, "Right", path)[np.r_[:90, 210:360]] - GRIP).max() < 0.01


@pytest.mark.parametrize("hand_lost", [ALWAYS, slice(110, 190)])
def test_a_sword_that_is_thrown_and_caught_flies(hand_lost):
    sword = SWORD.copy()
    flown_s = np.arange(60) / FPS
    sword[120:180] = SWORD[120]
    sword[120:180, 1] += 0.5 * 9.81 * flown_s * (1.0 - flown_s)
    _, path = followed(sword, ALWAYS, hand_lost)
    assert abs(path[126:174, :3] - sword[126:174, :3]).max() < 0.002


def test_a_sword_stays_with_a_lost_hand_however_far_its_own_tracker_goes():
    away = np.zeros((360, 7))
    away[100:190, 0] = 2.0 * np.sin(np.linspace(0.0, np.pi, 90))
    solved, path = followed(SWORD + away, ALWAYS, slice(100, 190))
    assert abs(in_hand(solved, "Right", path) - GRIP).max() < 0.001


def test_a_worn_prop_is_not_dragged_along_by_a_hand_that_keeps_near_it():
    worn = SWORD.copy()
    worn[:, 0] += 0.005 * np.sin(FRAMES / 20)
    lagging = PALM[None, np.maximum(FRAMES - 3, 0)]
    hat = tracked(worn, ALWAYS)
    held, on_head = (in_solved_hands(hat, [tracked(PALM, ALWAYS)], lagging, parts, 1.0 / FPS) for parts in ([], [hat]))
    assert abs(held - worn)[:, :3].max() > 0.05 and abs(on_head - worn)[:, :3].max() < 1e-9


@pytest.mark.slow
@pytest.mark.parametrize("refine", [False, True])
def test_a_recorded_sword_stays_in_the_hand_through_faults(refine):
    calibration, frames = demo()[:2]
    devices = (*frames[0].devices, Device("sword", "prop"))
    hand = [device.role for device in devices].index("right_hand")
    armed = []
    for frame in frames[:740]:
        sword = frame.positions[hand] + Rotation.from_quat(frame.rotations[hand]).apply((0.0, 0.1, -0.23))
        rotations = np.vstack([frame.rotations, frame.rotations[hand]])
        armed.append(Frame.from_poses(frame.time, devices, np.vstack([frame.positions, sword]), rotations))
    armed = with_noise(armed)
    for slot, lost in ((-1, range(330, 400)), (hand, range(450, 510)), (-1, range(560, 600)), (hand, range(570, 620))):
        for at in lost:
            samples = armed[at].samples.copy()
            samples["status"][slot] = Status.LOST
            armed[at] = replace(armed[at], samples=samples)
    for frame in armed[640:680]:  # the controller sticks, and goes on saying that it is well
        for field in ("position", "rotation"):
            frame.samples[field][hand] = armed[639].samples[field][hand]
    solved = solve_frames(armed, calibration, SolveOptions(FPS, refine))
    for result in (solved, shown(solved, character(1.5))):
        assert spread(in_hand(result.motion, "Right", result.props["sword"])) < 0.01
