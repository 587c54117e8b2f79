"""The monitor with several performers, their hands and faces, and the slate."""

from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.body.details import DetailMotion, Details, bone_poses_of
from livetrack.body.face import EYE_BONES
from livetrack.body.hands import FINGER_BONES, with_fingers
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import from_euler
from livetrack.simulation.gestures import gestures
from livetrack.tracking.channels import details_in
from livetrack.tracking.timecode import DEFAULT_RATE, Timecode
from tests.gui.test_monitor import desk, left_side, pixels_of  # noqa: F401
from tests.support import demo_motion, running


@pytest.mark.slow
def test_two_performers_are_shown_named_in_commands_and_slated(user, desk):  # noqa: F811
    flags = ("--source", "demo", "--option", "details=true", "--performers", 2, "--loop", "--countdown", 0)
    with running(*flags, "--send", f"osc://{desk.monitor.address}?rate=30", "--control", 0) as run:
        figures = lambda: [(each.label, len(each.names)) for each in desk.view3d.picture.figures]  # noqa: E731
        user.wait_for(lambda: figures() == [("1", 52), ("2", 52)] and desk.controls.exchange.isEnabled())
        user.wait_for(lambda: [bool(card.face.features) for card in desk.cards.cards] == [True, True])
        user.wait_for(desk.close_up.isVisible)  # its key does nothing until then
        user.keys("h")
        assert desk.close_up.isChecked()
        hands = desk.cards.cards[1].hands  # which has no size until it has been laid out
        user.wait_for(lambda: not hands.size().isEmpty() and left_side(pixels_of(hands)) > 1000)
        user.keys("h", "Tab", "Tab", "z")
        user.wait_for(lambda: "Performer 2: Their streams are re-centred." in desk.notice.text())
        assert desk.watched_tag.isVisible() and desk.watched_tag.text() == "2"
        user.keys("n")
        user.wait_for(lambda: "No merged source has given a face for 2" in desk.notice.text())
        user.keys("e")
        user.wait_for(lambda: "SIM-head" in desk.scene.performers[1].devices and "SIM-head" not in desk.scene.devices)

        user.click(desk.slate_button)
        user.keys("space")
        user.wait_for(lambda: desk.slate.drawn and desk.slate.drawn.take.startswith("take"))
        assert desk.slate.size() == desk.size() and (pixels_of(desk.slate).min(axis=-1) > 250).mean() > 0.08

        def lag_s():
            desk.slate.repaint()
            now = Timecode.of_day(datetime.now(), DEFAULT_RATE)
            return now.seconds_since(Timecode.parse(desk.slate.drawn.timecode, DEFAULT_RATE))

        user.wait_for(lambda: 0.0 <= lag_s() < 1 / 30)
        run.kill()
        user.wait_for(lambda: desk.slate.drawn.timecode == "--:--:--:--")
        user.keys("Escape")
        assert desk.view3d.isVisible() and desk.notice.text().count("No merged source") == 1


def test_drawn_fingers_are_where_forward_kinematics_has_them(display):
    from livetrack.drawing.hands import figure_with_fingers
    from livetrack.drawing.picture import figure_of

    motion = demo_motion().part(slice(500, 502))
    details = DetailMotion.of(map(details_in, gestures(np.array([5.0, 5.1]), "demo", "")))
    rotations = np.hstack([motion.local_rotations, details.rotations_of(FINGER_BONES, 2)])
    truth = figure_of(Motion.rigid(with_fingers(motion.skeleton), motion.translations[:, 0], rotations, 0.1).pose(0))
    figure = figure_with_fingers(figure_of(motion.pose(0)), motion.skeleton, details.at(0))
    assert (figure.names, figure.parents) == (truth.names, truth.parents)
    assert_allclose(figure.positions, truth.positions, atol=1e-6)


@pytest.mark.parametrize(
    ("feature", "spellings"),
    [
        (lambda face: face.left.closed - face.right.closed, ["eyeBlinkLeft", "Blink_L", "blinkLeft"]),
        (lambda face: face.mouth_open, ["JawOpen", "A", "aa"]),
        (lambda face: face.right.smile, ["mouthSmileRight", "Joy", "happy"]),
        (lambda face: face.right.gaze_leftwards, ["EyeLookInRight", "LookLeft"]),
    ],
)
def test_the_face_shows_either_family(display, feature, spellings):
    from livetrack.drawing.face import features_of

    for name in spellings:
        shown = [feature(features_of(Details(expressions=(name,), weights=np.array([each])))) for each in (0.0, 1.0)]
        assert shown == [0.0, 1.0], name


def test_eyes_that_turn_to_the_performers_left_are_drawn_to_the_right(display):
    from livetrack.drawing.face import FaceView

    view = FaceView()
    view.resize(200, 200)
    whites_x = []
    for radians in (0.4, -0.4):  # about +Y, from +Z towards +X
        view.show_details(Details(EYE_BONES, bone_poses_of(from_euler("Y", [[radians], [radians]]))))
        whites_x.append(np.nonzero(pixels_of(view).min(axis=-1) > 250)[1].mean())
    assert whites_x[0] < 98 < 102 < whites_x[1]
