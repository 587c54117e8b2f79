import numpy as np

from livetrack.body.humanoid import BONE_INDEX, both_sides
from tests.support import demo_motion


def test_the_performer_walks_on_planted_feet_squats_waves_and_ends_where_it_began():
    positions, _ = demo_motion().world_poses()
    feet = positions[:, both_sides("Foot")]
    speeds = 90 * np.linalg.norm(np.diff(feet, axis=0), axis=-1)
    assert speeds.min(axis=1).max() < 0.01  # one foot is always still
    assert feet[..., 1].min() > feet[0, 0, 1] - 1e-6
    assert np.ptp(positions[:, 0, 0]) > 1.4
    assert positions[:, 0, 1].min() < 0.7
    assert (positions[:, BONE_INDEX["RightHand"], 1] - positions[:, BONE_INDEX["Neck"], 1]).max() > 0.1
    assert abs(positions[-1] - positions[0]).max() < 1e-3
