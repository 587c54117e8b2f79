from dataclasses import replace

import numpy as np
import pytest

from livetrack.body.motion import Motion
from livetrack.geometry.rotations import from_rotation_vector, multiply, rotate
from livetrack.offline.faults import list_faults
from livetrack.simulation.trackers import track
from livetrack.tracking.roles import LAYOUTS
from testkit.worn_rig import calibrate
from tests.support import REAL_RECORDINGS, demo_motion, held_pose, real_recording, wear, with_noise


def slips(frames, calibration):
    return [(row["role"], row["start_s"]) for row in list_faults(frames, calibration) if row["fault"] == "slipped"]


@pytest.mark.parametrize(
    ("layout", "role", "turn_deg", "shift_m"),
    [
        (6, "waist", (0, 35, 0), (0, 0, 0)),
        (6, "waist", (0, 0, 0), (0, -0.1, 0)),
        (6, "left_foot", (0, 0, 30), (0, 0, 0)),
        (10, "right_knee", (0, 40, 0), (0, 0, 0)),
        (10, "left_knee", (0, 0, 0), (0, -0.09, 0)),
        (10, "left_elbow", (60, 0, 0), (0, 0, 0)),
    ],
)
def test_the_strap_that_slipped_is_named_and_no_other(layout, role, turn_deg, shift_m):
    lap = demo_motion()
    motion = Motion(lap.skeleton, np.tile(lap.translations, (2, 1, 1)), np.tile(lap.local_rotations, (2, 1, 1)), 1 / 90)
    slip = from_rotation_vector(np.radians(turn_deg))
    before = wear(motion.skeleton, LAYOUTS[layout])
    mounts = [
        replace(m, position=rotate(slip, m.position) + shift_m, rotation=multiply(slip, m.rotation))
        if m.role == role
        else m
        for m in before.mounts
    ]
    frames = with_noise(track(motion, before.mounts)[:1000] + track(motion, mounts)[1000:])
    ((found, noticed_s),) = slips(frames, calibrate(frames))
    assert found == role and noticed_s > 1000 / 90


def test_standing_with_the_feet_turned_out_is_no_slip():
    motion = held_pose({"LeftUpperLeg": (0, 40, 0), "RightUpperLeg": (0, -40, 0)}, seconds=8)
    calibration = wear(motion.skeleton, LAYOUTS[10])
    assert slips(track(motion, calibration.mounts), calibration) == []


@pytest.mark.parametrize("name", REAL_RECORDINGS)
def test_real_recordings_have_none(name):
    frames = real_recording(name)
    assert slips(frames, calibrate(frames)) == []
