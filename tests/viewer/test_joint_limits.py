"""Dragging keeps a person's joint limits, judged from where the joints are."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Editor, ik
from tests.support import shared, walk, write_motion


def opened(name):
    if name:
        return Editor(shared(f"data/bvh-dialects/{name}"))
    write_motion(Path("walk.bvh"), walk())
    return Editor("walk.bvh")


def knee_bend_degrees(editor, pose):
    """Positive the way that a knee bends, about the thigh's own sideways axis."""
    positions, rotations = editor.opened.as_humanoid(pose).world_poses()
    hip, knee, ankle = (editor.opened.rig.body.index(f"Left{part}") for part in ("UpperLeg", "LowerLeg", "Foot"))
    thigh, shin = positions[knee] - positions[hip], positions[ankle] - positions[knee]
    sideways = Rotation.from_quat(rotations[hip]).apply([1.0, 0.0, 0.0])
    return np.degrees(np.arctan2(np.cross(thigh, shin) @ sideways, thigh @ shin))


def kick_with_the_knee_alone(editor, frame):
    """Lock all but the left knee, and return its ankle and a place in front of the knee."""
    names = editor.motion.skeleton.names
    knee, ankle = (editor.opened.rig.joints[f"Left{part}"] for part in ("LowerLeg", "Foot"))
    editor.control = ik.Control(locked=set(names) - {names[knee]}, travel=0.0)
    pose = editor.motion.pose(frame)
    thigh = editor.opened.as_humanoid(pose).world_poses()[1][editor.opened.rig.body.index("LeftUpperLeg")]
    return frame, names[ankle], pose.world_poses()[0][knee] + Rotation.from_quat(thigh).apply([0.0, -0.3, 0.3])


@pytest.mark.parametrize("name", ["", "blender_zup_apose.bvh", "lafan1_local_axes.bvh", "cmu_raw_amc2bvh.bvh"])
def test_a_knee_does_not_bend_forwards_unless_the_limits_are_off(name):
    editor = opened(name)
    drag = kick_with_the_knee_alone(editor, len(editor.motion) // 2)
    assert -3.0 < knee_bend_degrees(editor, editor.preview_drag(*drag)) < 10.0
    editor.joint_limits = False
    assert knee_bend_degrees(editor, editor.preview_drag(*drag)) < -30.0


def test_the_frames_that_a_drag_fades_over_keep_the_limits_too():
    editor = opened("")
    bends = [knee_bend_degrees(editor, editor.motion.pose(at)) for at in range(30, 90)]
    most_bent = 30 + int(np.argmax(bends))
    editor.drag(*kick_with_the_knee_alone(editor, most_bent), fade_s=0.5)
    after = [knee_bend_degrees(editor, editor.motion.pose(at)) for at in range(most_bent - 20, most_bent + 20)]
    assert after[20] < 5.0 < max(bends)
    assert min(after) > min(*bends, 0.0) - 1.0


def test_other_joints_take_over_from_one_at_its_limit():
    editor = opened("")
    editor.pin_feet()
    positions, _ = editor.motion.pose(50).world_poses()
    behind = positions[0] + (0.35, 0.45, -0.45)
    reached, _ = editor.preview_drag(50, "LeftHand", behind).world_poses()
    assert_allclose(reached[editor.motion.skeleton.index("LeftHand")], behind, atol=2e-3)
