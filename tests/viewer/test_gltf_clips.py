"""VRM animations and glTF clips in the editor."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack import Editor, LivetrackError
from livetrack.formats.gltf.separate import read_any_gltf
from tests.support import livetrack
from tests.viewer.takes import write_duet


def assert_is_ben(editor, take):
    """His body and fingers are the take's, and his jaw opens by a quarter each second."""
    for frame in (0, 170):
        shown, solved = (each.motion.pose(frame) for each in (editor, take))
        joints = [name for name in solved.skeleton.names if name.endswith(("Foot", "Head", "Hand", "Distal"))]
        assert len(joints) == 15
        positions = [pose.world_poses()[0][list(map(pose.skeleton.index, joints))] for pose in (shown, solved)]
        assert_allclose(*positions, atol=0.005)
    details = editor.state.clip.performance.actor.details
    assert_allclose(details.expressions["JawOpen"], np.linspace(0.0, 0.75, 181), atol=1e-3)
    assert details.has_eyes and str(editor.timecode(60)) == "10:00:01:00"


def test_what_retarget_writes_opens_with_fingers_faces_and_timecode_and_is_saved_again():
    take = Editor(write_duet(), performer="Ben")
    for name in ("out.vrma", "out.glb"):
        livetrack("retarget", "duet.mcap", "-o", name, "--fps", 60)
    assert_is_ben(Editor("out.Ben.vrma"), take)
    both = Editor("out.glb", performer="Ben")
    assert both.performers == ["Anna", "Ben"]
    assert_is_ben(both, take)
    assert "leaves out 1 other performer (Anna)" in both.save("again.vrma")[-1]
    assert_is_ben(Editor("again.vrma"), take)


def test_a_file_of_no_animation_or_of_several_says_so(tmp_path):
    Editor(write_duet(), performer="Ben").save("one.glb")
    glb = read_any_gltf(tmp_path / "one.glb")
    glb.document["animations"] *= 2
    glb.save(tmp_path / "two.glb")
    assert "livetrack retarget with --animation chooses another" in Editor(tmp_path / "two.glb").warnings[0]
    del glb.document["animations"]
    glb.save(tmp_path / "none.glb")
    with pytest.raises(LivetrackError, match="has no animation"):
        Editor(tmp_path / "none.glb")
