"""The demo with two performers, from the command to the files."""

from pathlib import Path

import numpy as np
import pybvh

from livetrack.formats.recordings import Recording
from tests.support import livetrack


def test_the_demo_records_two_people_with_moving_fingers_and_faces():
    livetrack("demo", "--no-monitor", "--performers", 2, "--duration", 3)
    (take,) = Path("recordings").glob("*.mcap")
    bodies = [pybvh.read_bvh_file(take.with_suffix(f".{name}.bvh")) for name in "12"]
    for body in bodies:
        knuckle = body.joint_names.index("LeftIndexProximal")
        assert len(body.joint_names) == 52 and np.ptp(body.joint_angles[:, knuckle], axis=0).max() > 0.5
    assert abs(bodies[0].root_pos[0, 0] - bodies[1].root_pos[0, 0]) > 200
    faces = np.array([[f.channels[f"demo {name} face"].values for name in "12"] for f in Recording(take).frames()])
    assert (np.ptp(faces, axis=0).max(axis=1) > 0.5).all()
