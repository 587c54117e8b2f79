"""Fingers in the live BVH: whenever they begin, it is what `solve` makes of the take."""

import errno
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack import limits
from livetrack.formats.bvh.reader import read_bvh
from livetrack.offline.describe import describe_file
from livetrack.service.recording import session as recording_session
from livetrack.simulation.gestures import gestures
from tests.service.test_troubles import Session, wait_until
from tests.support import livetrack

LIVE = Path("takes/take.bvh")
DURATION_S = 2.6


def session_with(parts, from_s):
    """Return a run of the demo, some of whose channels begin at a time. By then, any rows before are on disk."""
    session = Session(DURATION_S)
    poll = session.source.poll

    def with_channels(elapsed_s):
        frame = poll(elapsed_s)
        if elapsed_s < from_s:
            return frame
        wait_until(lambda: not from_s or LIVE.exists())
        (channels,) = gestures(np.array([elapsed_s]), "glove", "")
        return replace(frame, channels={key: each for key, each in channels.items() if key.endswith(parts)})

    session.source.poll = with_channels
    return session


@pytest.mark.parametrize("from_s", [0.0, 1.005])
def test_the_live_bvh_has_the_fingers_that_solve_gives(from_s):
    session = session_with(("hand", "face", "eyes"), from_s)
    assert session.service.run()
    assert session.heard("A BVH holds no face") == 1
    live = read_bvh(LIVE)
    names = live.motion.skeleton.names
    assert len(names) == 52
    bends_deg = np.degrees(2 * np.arccos(live.motion.local_rotations[:, names.index("RightRingIntermediate"), 3]))
    assert_allclose(bends_deg[[30, 70, -1]], [0 if from_s else 25, 25, 100], atol=0.01)
    for flags in ([], ["--as-live"]):
        run = livetrack("solve", "takes/take.mcap", "-o", "solved.bvh", "--overwrite", *flags)
        assert "A BVH holds no face" in run.stderr
        solved = read_bvh(Path("solved.bvh"))
        assert solved.hierarchy == live.hierarchy
        assert_allclose(solved.values, live.values, atol=2e-3)


def test_a_source_that_gives_only_a_face_leaves_the_22_joints():
    assert session_with(("face",), 0.0).service.run()
    livetrack("solve", "takes/take.mcap", "-o", "solved.bvh")
    assert [describe_file(path)["joints"] for path in (LIVE, Path("solved.bvh"))] == [22, 22]


def test_a_bvh_that_another_program_holds_goes_on_without_fingers_and_the_remedy_works(monkeypatch):
    def held(draft, path):
        raise PermissionError(errno.EACCES, "Access is denied")

    session = session_with(("hand",), 1.0)
    with monkeypatch.context() as patches:
        patches.setattr(Path, "replace", held)
        assert session.service.run()
    assert session.heard("It lacks the fingers, since it could not be replaced when they began: Access is denied.") == 1
    assert session.heard("livetrack solve --as-live") == 1
    livetrack("solve", "--as-live", "takes/take.mcap", "-o", "again.bvh")
    live, again = describe_file(LIVE), describe_file(Path("again.bvh"))
    assert (live["joints"], again["joints"], live["frames"]) == (22, 52, again["frames"])
    assert sorted(path.name for path in LIVE.parent.iterdir()) == ["take.bvh", "take.mcap"]


def test_fingers_that_would_make_a_bvh_too_long_to_read_begin_the_next_take(monkeypatch):
    for module in (recording_session, limits):
        monkeypatch.setattr(module, "MOST_JOINT_FRAMES", 52 * 40)
    assert session_with(("hand",), 1.3).service.run()
    files = [describe_file(path) for path in sorted(Path("takes").glob("*.bvh"))]
    assert sorted(file["joints"] for file in files) == [22, 52, 52, 52]
    assert sum(file["frames"] for file in files) >= 60 * DURATION_S
