"""The viewer with two performers, fingers, faces, timecode and sound, driven with the mouse and the keys."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.formats.logs.tracker_csv import write_csv
from tests.gui.test_viewer import joint_pixel, seek, settle, show_tab
from tests.support import bvh_positions, livetrack_process
from tests.viewer.takes import duet_frames, plug_in_card, write_duet, write_sound


@pytest.fixture
def window(user):
    from livetrack.viewer.qt.window import ViewerWindow

    write_sound("duet.wav", 3.0)
    opened = user.open(ViewerWindow([Path(write_duet())]))
    settle(user, opened)
    return opened


def test_both_are_shown_and_the_tools_wait_for_one_to_be_chosen(user, window):
    view3d, editor = window.bench.view3d, window.bench.editor
    seek(user, window, 120)
    assert [tag.text() for tag in view3d.name_tags.tags if tag.isVisible()] == ["Anna", "Ben"]
    assert window.transport.timecode.text() == "10:00:02:00"
    assert window.cast.faces[1].features.mouth_open == pytest.approx(0.5, abs=1e-3)
    assert window.cast.faces[0].features.mouth_open < 0.1
    assert not window.tabs.isEnabled() and "Choose a performer" in window.message.text()
    assert window.in_place_of_tabs.isVisible() and not window.tabs.isVisible()
    user.keys("p", "Delete", "o", "t", "ctrl+s")
    for name in ("anna.bvh", "ben.bvh"):
        user.give_file(name)
        user.wait_for(Path(name).exists)
    settle(user, window)
    assert editor.performer == "Ben" and "ben.bvh leaves out the eyes" in window.warnings.text()
    for figure in view3d.picture.figures:
        assert_allclose(bvh_positions(f"{figure.label.lower()}.bvh")[120:, 0], figure.positions[:1], atol=1e-4)

    wrist = np.rint(joint_pixel(window, "RightHand"))
    user.drag(view3d, wrist, wrist - (30, 30))
    settle(user, window)
    assert [step.name for step in editor.history.done] == ["trim", "drag RightHand (Ben)"]
    user.keys("n")
    assert view3d.picture.figures[0].label == "Anna"
    user.keys("ctrl+w")
    assert user.answer("Cancel").endswith("\n\n• the motion of performer Ben in duet.mcap")


def test_the_camera_stays_on_a_hand_until_the_user_leaves_it(user, window):
    view3d = window.bench.view3d
    user.keys("n", "h", "h")
    assert window.message.text() == window.pose.hint
    assert window.cast.close_look.hand.currentText() == "Right hand of Anna"
    for frame in (0, 170):
        seek(user, window, frame)
        hand = np.array([joint_pixel(window, f"Right{bone}") for bone in ("Hand", "ThumbDistal", "MiddleDistal")])
        assert ((hand > 0) & (hand < (view3d.width(), view3d.height()))).all() and np.ptp(hand, axis=0).max() > 100
    user.click(view3d, joint_pixel(window, "RightIndexIntermediate"))
    assert not window.pose.table.joint.endswith("Hand")
    user.keys("f")
    settle(user, window)
    assert window.cast.close_look.hand.currentText() == "Whole body" and view3d.follows.isChecked()
    user.keys("h")
    show_tab(user, window, window.rig)
    assert window.cast.close_look.hand.currentText() == "Whole body" and view3d.opts["distance"] > 2.0


def test_the_sound_starts_at_the_playhead_and_stops_when_muted_paused_or_closed(user, window, monkeypatch):
    outputs = plug_in_card(monkeypatch)
    seek(user, window, 90)
    user.keys("space")
    assert user.wait_for(lambda: outputs)[0].take() == pytest.approx(1.5, abs=0.3)
    for stop, resume in (("m", "m"), ("space", "space"), ("ctrl+w", None)):
        user.keys(stop)
        user.wait_for(lambda: not any(output.blocks for output in outputs))
        if resume:
            user.keys(resume)
            user.wait_for(lambda: outputs[-1].blocks)


@pytest.mark.slow
def test_the_command_takes_the_flags_that_its_refusal_names(screen):
    write_csv(Path("both.csv"), duet_frames())
    command = ("view", "both.csv", "--screenshot", "both.png")
    assert "Pass --performers 2" in livetrack_process(*command, code=2).stderr
    livetrack_process(*command, "--performers", 2, "--performer", 2)
    assert Path("both.png").exists()
