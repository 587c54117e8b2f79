"""The viewer, driven with the mouse and the keys. What it saves is read with pybvh."""

import json
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.body.humanoid import BONE_INDEX
from livetrack.formats.documents.layout_toml import load_layout
from livetrack.tracking.frame import Device
from tests.support import bvh_positions, shared, walk, write_motion


@pytest.fixture
def view(user):
    """Call it with files to open. walk.bvh has 240 frames at 90 a second."""
    from livetrack.viewer.qt.window import ViewerWindow

    def opened(*names):
        window = user.open(ViewerWindow([Path(name) for name in names]))
        settle(user, window)
        return window

    write_motion(Path("walk.bvh"), walk())
    return opened


def settle(user, window):
    for _ in range(2):
        user.wait_for(lambda: not window.bench.jobs.is_busy and window.bench.view3d.is_settled)
        user.pause(0.05)


def show_tab(user, window, mode):
    bar = window.tabs.tabBar()
    user.click(bar, bar.tabRect(window.modes.index(mode)).center())
    settle(user, window)


def seek(user, window, frame):
    user.click(window.timeline.view, window.timeline.pixel_of(frame))
    settle(user, window)
    assert window.bench.playhead.frame == frame


def save(user, window, name):
    user.keys("ctrl+s")
    user.give_file(name)
    settle(user, window)
    return bvh_positions(name)


def joint_pixel(window, name):
    figure = window.bench.view3d.picture.figures[0]
    return window.bench.view3d.pixels_of(figure.positions)[figure.names.index(name)]


def test_the_camera_orbits_pans_and_zooms(user, view):
    view3d = view("walk.bvh").bench.view3d
    before, corner, step = dict(view3d.opts), np.array([40.0, 40.0]), np.array([50.0, 0.0])
    user.click(view3d.follows)
    user.drag(view3d, corner, corner + step)
    assert view3d.opts["azimuth"] == pytest.approx(before["azimuth"] - 20.0)
    centre = view3d.centre[None]
    middle = view3d.pixels_of(centre)
    user.drag(view3d, corner, corner + step, button=3)
    assert_allclose(view3d.pixels_of(centre), middle + step, atol=0.1)
    user.click(view3d, corner, button=4)
    assert view3d.opts["distance"] < before["distance"]
    for switch in (view3d.axes, view3d.cones):
        plain = view3d.grabFramebuffer()
        user.click(switch)
        assert view3d.grabFramebuffer() != plain


def test_play_step_trim_change_speed_and_save(user, view):
    window, original = view("walk.bvh"), bvh_positions("walk.bvh")
    user.keys("space")
    user.wait_for(lambda: window.bench.playhead.frame > 10)
    user.keys("space", "Home", "shift+Right", "shift+Right", "Left", "i")
    user.drag(window.timeline.view, window.timeline.pixel_of(60), window.timeline.pixel_of(119))
    user.keys("o", "t")
    assert_allclose(save(user, window, "trimmed.bvh"), original[19:120], atol=1e-5)
    user.enter(window.transport.speed, "2")
    user.click(window.transport.keep_speed)
    settle(user, window)
    assert_allclose(save(user, window, "fast.bvh"), original[19:120:2], atol=1e-5)
    user.keys("ctrl+z", "ctrl+z", "ctrl+z", "ctrl+y")
    assert_allclose(save(user, window, "again.bvh"), original[19:120], atol=1e-5)


@pytest.mark.parametrize("method", ["Damped least squares", "Pseudo-inverse"])
def test_a_hand_is_dragged_while_the_feet_are_pinned_and_the_spine_is_locked(user, view, method):
    from livetrack.viewer.qt.joint_table import LOCK

    window, before, hand = view("walk.bvh"), bvh_positions("walk.bvh"), BONE_INDEX["LeftHand"]
    view3d, feet = window.bench.view3d, [BONE_INDEX["LeftFoot"], BONE_INDEX["RightFoot"]]
    seek(user, window, 100)
    user.choose(window.pose.method, method)
    user.click(window.pose.pin_feet)
    user.tick(window.pose.table, 1, LOCK)
    user.click(view3d, joint_pixel(window, "RightHand"))
    user.keys("p")
    start, pull = np.rint(joint_pixel(window, "LeftHand")), np.array([90.0, -110.0])
    user.drag(view3d, start, start - pull, release=False)
    user.keys("Escape")
    user.do("mouseup", 1)
    user.drag(view3d, start, start - pull, release=False)
    user.keys("Right", "Left")
    user.do("mouseup", 1)
    assert not window.bench.editor.unsaved
    aim = joint_pixel(window, "LeftHand") + pull
    user.drag(view3d, start, start + pull)
    settle(user, window)
    after = save(user, window, "edited.bvh")
    assert_allclose(view3d.pixels_of(after[100])[hand], aim, atol=1.5)
    held = [*feet, BONE_INDEX["RightHand"]]
    assert_allclose(after[:, held], before[:, held], atol=1e-3)
    moved = np.linalg.norm(after - before, axis=-1)[:, hand]
    assert moved[:77].max() < 1e-5 and moved[124:].max() < 1e-5 and (np.diff(moved[80:101]) > 0).all()
    spine = [np.loadtxt(Path(name).read_text().splitlines()[-240:])[:, 6:9] for name in ("walk.bvh", "edited.bvh")]
    assert_allclose(*spine, atol=1e-4)


@pytest.mark.slow
def test_footplants_are_edited_while_the_motion_plays(user, view):
    window = view("walk.bvh")
    show_tab(user, window, window.plants)
    user.click(window.plants.detect)
    settle(user, window)
    editor, lanes, at = window.bench.editor, window.timeline.view, window.timeline.pixel_of
    first, second = [p for p in editor.plants if p.joint == "LeftFoot" and p.last_frame > p.first_frame + 30][:2]
    toe = next(plant for plant in editor.plants if plant.joint == "RightToes")
    user.keys("space")
    user.drag(lanes, at(first.last_frame, "LeftFoot"), at(first.last_frame - 6, "LeftFoot"))
    user.drag(lanes, at(second.first_frame + 20, "LeftFoot"), at(second.first_frame + 24, "LeftFoot"))
    user.click(lanes, at(toe.first_frame + 5, "RightToes"), button=3)
    user.drag(lanes, at(toe.first_frame + 5, "RightToes"), at(toe.first_frame + 15, "RightToes"))
    user.keys("Delete", "ctrl+z")
    assert window.bench.playhead.is_playing
    user.click(window.plants.detect)
    settle(user, window)
    user.click(window.plants.save)
    user.give_file("plants.json")
    settle(user, window)
    saved = [tuple(plant.values()) for plant in json.loads(Path("plants.json").read_text())["plants"]]
    assert [plant[:3] for plant in saved if plant[3]] == [
        ("LeftFoot", first.first_frame, first.last_frame - 6),
        ("LeftFoot", second.first_frame + 4, second.last_frame + 4),
        ("RightToes", toe.first_frame + 5, toe.first_frame + 15),
    ]
    user.keys("ctrl+z", "ctrl+z", "ctrl+z")
    user.click(window.plants.load)
    user.give_file("plants.json")
    user.click(window.plants.apply)
    settle(user, window)
    heel = slice(second.first_frame + 4, second.last_frame + 5), BONE_INDEX["LeftFoot"]
    before, after = (np.ptp(at[heel], axis=0).max() for at in (bvh_positions("walk.bvh"), save(user, window, "p.bvh")))
    assert after < 0.2 * before


def test_two_motions_are_compared(user, view):
    shifted = walk()
    shifted = type(shifted).rigid(
        shifted.skeleton, shifted.translations[:, 0] + (0, 0.02, 0), shifted.local_rotations, 1 / 90
    )
    write_motion(Path("shifted.bvh"), shifted)
    window = view("walk.bvh", "shifted.bvh")
    scores = window.compare.scores
    user.tick(scores.metrics, 1)
    settle(user, window)
    assert [scores.metrics.topLevelItem(at).text(1) for at in (0, 1)] == ["2.00 cm", "0.00 deg"]
    assert [graph.title for graph in window.mode.graphs()] == ["position, cm", "rotation, deg"]
    user.choose(scores.arrangement, "Side by side")
    settle(user, window)
    left, right = (window.bench.view3d.pixels_of(figure.positions) for figure in window.bench.view3d.picture.figures)
    assert left[:, 0].max() < right[:, 0].min()


def test_a_rig_is_placed_tried_and_saved(user, view):
    window = view("walk.bvh")
    rig, view3d = window.rig, window.bench.view3d
    show_tab(user, window, rig)
    user.choose(rig.preset, "3 trackers")
    user.click(rig.solve)
    settle(user, window)
    without_legs = rig.scores.comparison.score("position").curves["LeftFoot"].mean()
    user.click(view3d, joint_pixel(window, "LeftLowerLeg") * 0.3 + joint_pixel(window, "LeftUpperLeg") * 0.7)
    settle(user, window)
    thigh = view3d.pixels_of(view3d.picture.boxes[3][0][None, :3])[0]
    user.drag(view3d, thigh, joint_pixel(window, "LeftLowerLeg") * 0.6 + joint_pixel(window, "LeftFoot") * 0.4)
    user.choose(rig.tracker_form.model, "ideal")
    user.choose(rig.tracker_form.add_stage, "latency")
    user.enter(rig.tracker_form.parameters.form.fields["ms"], "3")
    user.click(rig.tracker_form.parameters.form.fields["ms"], button=5)
    user.click(rig.solve)
    settle(user, window)
    assert rig.scores.comparison.score("position").curves["LeftFoot"].mean() < 0.25 * without_legs
    user.click(rig.save)
    user.give_file("mine")
    settle(user, window)
    layout = load_layout("mine.toml")
    tracker = layout.trackers[3]
    assert (len(layout.trackers), tracker.role, tracker.bone) == (4, "left_ankle", BONE_INDEX["LeftLowerLeg"])
    assert -0.22 < tracker.offset_m[1] < -0.12 and np.hypot(*tracker.offset_m[::2]) < 0.07
    assert [(s.kind, s.values) for s in layout.models[tracker.serial].stages_for(Device(""))] == [
        ("latency", {"ms": 3})
    ]


def test_files_open_by_dialog_and_by_drop_and_a_bad_one_gives_a_dialog(user, view):
    from PyQt5.QtCore import QMimeData, QPoint, Qt, QUrl
    from PyQt5.QtGui import QDragEnterEvent, QDropEvent

    window = view()
    Path("bad.bvh").write_text("HIERARCHY\nROOT")
    user.keys("ctrl+o")
    user.give_file("bad.bvh")
    assert "Cannot read" in user.answer("OK")
    user.keys("ctrl+o")
    user.give_file("walk.bvh")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(shared("data/bvh-dialects/blender_nonhuman.bvh")))])
    for kind in (QDragEnterEvent, QDropEvent):
        user.application.sendEvent(window, kind(QPoint(99, 99), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier))
    settle(user, window)
    assert [window.files.tabText(at) for at in range(2)] == ["walk.bvh", "blender_nonhuman.bvh"]
    for mode in window.modes[::-1]:
        show_tab(user, window, mode)
    assert "need a person" in window.rig.message.text() and "Cannot use the rig" in window.compare.message.text()


def test_the_file_that_is_shown_is_the_one_whose_tab_is_lit(user, view):
    for name in "bc":
        write_motion(Path(f"{name}.bvh"), walk(240, 250))
    window = view("walk.bvh", "b.bvh", "c.bvh")
    files = window.files
    user.click(files, files.tabRect(0).center(), button=4)
    assert files.currentIndex() == 1 and window.bench.editor.path.name == "b.bvh"
    user.click(files.tabButton(0, files.RightSide))
    assert files.tabText(files.currentIndex()) == window.bench.editor.path.name == "b.bvh" and files.count() == 2


def test_unsaved_work_is_asked_about(user, view):
    window = view("walk.bvh")
    user.keys("shift+Right", "o", "t", "ctrl+q")
    assert "the motion of walk.bvh" in user.answer("Cancel") and window.isVisible()
    user.keys("ctrl+w")
    user.answer("Save")
    user.dialog()
    user.keys("Escape")
    user.focus(window)
    assert window.bench.editors
    user.keys("ctrl+q")
    user.answer("Save")
    user.give_file("kept.bvh")
    user.wait_for(lambda: not window.isVisible())
    assert len(bvh_positions("kept.bvh")) == 11 and len(bvh_positions("walk.bvh")) == 240


def test_a_long_job_leaves_the_window_alive_and_can_be_cancelled(user, view):
    window, may_go_on = view("walk.bvh"), threading.Event()

    def held_up(progress):
        window.bench.editor.change_speed(0.5, lambda share: (progress(0.4), may_go_on.wait(60), progress(share)))

    window.bench.jobs.run("Slowly", held_up)
    user.wait_for(lambda: window.bench.jobs.bar.value() == 400)
    user.keys("shift+Right", "o", "t")
    user.click(window.bench.jobs.cancel_button)
    may_go_on.set()
    settle(user, window)
    assert window.bench.playhead.frame == 10 and len(window.bench.editor.motion) == 240
