"""Takes with several performers, fingers and faces in the editor. What it saves is read with pybvh and three.js."""

from pathlib import Path

import numpy as np
import pybvh
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Editor, LivetrackError, ik
from livetrack.body.rigs import rig
from livetrack.formats.logs.tracker_csv import write_csv
from tests.engines.three import played
from tests.support import bvh_positions, livetrack, shared, walk, write_motion
from tests.viewer.takes import duet_frames, write_duet


@pytest.fixture
def editor():
    return Editor(write_duet())


def finger_angles(path):
    bvh = pybvh.read_bvh_file(path)
    fingers = [at for at, name in enumerate(bvh.joint_names) if name.endswith(("Proximal", "Intermediate", "Distal"))]
    assert len(fingers) == 30
    return np.asarray(bvh.joint_angles)[:, fingers]


def test_nobody_is_taken_for_granted(editor):
    assert (editor.performers, editor.performer) == (["Anna", "Ben"], None)
    for attempt in (lambda: editor.motion, lambda: editor.save("a.bvh"), editor.pin_feet, editor.detect_plants):
        with pytest.raises(LivetrackError, match=r"has the performers Anna.* Ben. Choose"):
            attempt()
    with pytest.raises(LivetrackError, match="Anna"):
        editor.performer = "Cy"
    assert not Path("a.bvh").exists() and not editor.history.done
    editor.performer = 2
    assert editor.performer == "Ben"


def test_edits_of_time_act_on_everyone_and_keep_fingers_faces_and_timecode(editor):
    livetrack("solve", "duet.mcap", "-o", "solved.bvh")
    editor.trim(60, 180)
    editor.change_speed(2.0)
    for name in editor.performers:
        assert editor.unsaved == ["motion"]
        editor.performer = name
        (notice,) = editor.save(f"{name}.bvh")
        assert_allclose(bvh_positions(f"{name}.bvh"), bvh_positions(f"solved.{name}.bvh")[60::2], atol=1e-4)
        fingers = finger_angles(f"solved.{name}.bvh")[60::2]
        assert_allclose(finger_angles(f"{name}.bvh"), fingers, atol=1e-3)
        assert np.ptp(fingers, axis=0).max() > 0.5
    assert not editor.unsaved
    for omission in ("the eyes", "52 expressions", "1 other performer (Anna)", "the timecode", ".glb or .vrma"):
        assert omission in notice
    assert_allclose(
        editor.state.clip.performance.actor.details.expressions["JawOpen"], np.linspace(0.25, 0.75, 61), 1e-4
    )
    assert [str(editor.timecode(frame)) for frame in (0, 30)] == ["10:00:01:00", "10:00:02:00"]


def test_other_edits_act_on_the_chosen_performer_and_leave_their_fingers_and_face(editor):
    for name in editor.performers:
        editor.performer = name
        editor.save(f"{name}.bvh")
    editor.pin_feet()
    editor.control = ik.Control(editor.control.weights, preferred=editor.rest_pose)
    editor.drag(150, "LeftHand", editor.motion.pose(150).world_poses()[0][0] + (0.3, 0.5, 0.3), fade_s=0.05)
    editor.detect_plants()
    editor.apply_plants()
    editor.save("edited.bvh")
    assert np.abs(bvh_positions("edited.bvh") - bvh_positions("Ben.bvh")).max() > 0.1
    assert_allclose(finger_angles("edited.bvh"), finger_angles("Ben.bvh"), atol=1e-3)
    assert editor.state.clip.performance.actor.details.expressions["JawOpen"][120] == pytest.approx(0.5, abs=1e-4)
    editor.performer = "Anna"
    editor.save("untouched.bvh")
    assert Path("untouched.bvh").read_bytes() == Path("Anna.bvh").read_bytes()
    assert not editor.pins and not editor.plants
    assert editor.unsaved == ["footplants"]  # Ben's
    assert editor.history.done[-1].name == "apply footplants (Ben)"


def test_a_finger_that_is_dragged_does_bend():
    editor = Editor(write_duet(), performer="Anna")
    editor.pin("LeftHand", orientation=True)
    tip = editor.motion.skeleton.index("LeftIndexDistal")
    before = editor.motion.pose(170).world_poses()[0][tip]
    hand = editor.motion.skeleton.index("LeftHand")
    fist, open_hand = (editor.motion.pose(frame) for frame in (170, 0))
    fist.local_rotations[hand + 1 : hand + 16] = open_hand.local_rotations[hand + 1 : hand + 16]
    wanted = fist.world_poses()[0][tip]
    assert np.linalg.norm(wanted - before) > 0.03
    editor.drag(170, "LeftIndexDistal", wanted)
    assert_allclose(editor.motion.pose(170).world_poses()[0][tip], wanted, atol=0.003)


def test_the_face_that_a_bvh_leaves_out_is_kept_by_the_formats_that_it_names(editor):
    editor.performer = "Ben"
    editor.trim(120, 180)
    for name in ("ben.bvh", "ben.glb", "ben.vrma"):
        editor.save(name)
    gltf, vrma = played([0.0, 1.0], "ben.glb", "ben.vrma")
    assert_allclose(gltf["morphs"]["Face"]["JawOpen"], [0.5, 0.75], atol=1e-4)
    assert_allclose(vrma["tracks"]["custom"]["JawOpen"][::60], [0.5, 0.75], atol=1e-4)
    bvh = pybvh.read_bvh_file("ben.bvh")
    fingertip = bvh.joint_positions()[[0, 60], bvh.joint_names.index("LeftIndexDistal")] / 100
    for shown in (gltf, vrma):
        assert_allclose(shown["poses"]["LeftIndexDistal"][:, :3], fingertip, atol=1e-3)
    head, eye = (Rotation.from_quat(gltf["poses"][bone][:, 3:]) for bone in ("Head", "LeftEye"))
    captured = Rotation.from_quat([duet_frames()[at].channels["demo 2 eyes"].values[0, 3:] for at in (60, 90)])
    assert captured.magnitude().max() > 0.1
    assert (captured.inv() * head.inv() * eye).magnitude().max() < 1e-3
    with pytest.raises(LivetrackError, match="already exists"):
        editor.save("ben.glb")


def test_a_log_of_two_people_is_refused_with_a_remedy_that_works():
    write_csv(Path("both.csv"), duet_frames())
    with pytest.raises(LivetrackError, match=r"Pass --performers 2.*livetrack view.*Editor"):
        Editor("both.csv")
    editor = Editor("both.csv", performers=2, performer="2")
    assert (editor.performers, editor.performer, editor.timecode(0)) == (["1", "2"], "2", None)
    with pytest.raises(LivetrackError, match="from 1 to 4"):
        Editor("both.csv", performers=9)


def test_a_plain_bvh_has_one_nameless_performer_whose_rig_is_matched_once(monkeypatch):
    write_motion(Path("walk.bvh"), walk())
    matches = []
    is_own = rig._is_own
    monkeypatch.setattr(rig, "_is_own", lambda motion: matches.append(motion) or is_own(motion))
    editor = Editor("walk.bvh", performer="Ben")
    assert editor.opened.as_humanoid(editor.rest_pose) and len(matches) == 1
    assert (editor.performers, editor.performer, editor.opened.hands) == ([], None, {})
    assert editor.save("same.bvh") == []


def test_the_hands_of_another_rig_are_found():
    editor = Editor(shared("data/performance/fingers/jackson.bvh"))
    names = editor.motion.skeleton.names
    assert list(editor.opened.hands) == ["Left", "Right"]
    for side, hand in editor.opened.hands.items():
        assert len(hand) > 15 and all(side in names[joint] for joint in hand)
