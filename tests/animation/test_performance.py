"""Edits and staging move all of a performance together."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Actor, Marker, Performance, joined
from livetrack.animation.staging import Staging, staged
from livetrack.body.limbs import LEFT_ARM, RIGHT_ARM
from tests.support import walk


def hand_poses(performance, arm=RIGHT_ARM):
    return np.concatenate(performance.motion.world_poses(), axis=-1)[:, arm.end]


def with_sword():
    """240 frames at 90 a second, with a prop in the right hand and each frame's number as a curve."""
    actor = Actor(walk(), {"frame": np.arange(240.0)})
    markers = [Marker(frame / 90, str(frame)) for frame in (10, 100, 200)]
    return Performance((actor,), {"sword": hand_poses(Performance((actor,)))}, markers)


@pytest.mark.parametrize(
    ("edit", "length", "markers"),
    [
        (lambda whole: whole.trimmed(50, 200), 151, ["100", "200"]),
        (lambda whole: whole.delayed(30), 270, ["10", "100", "200"]),
        (lambda whole: whole.trimmed(0, 200).retimed(2.0, 1 / 90), 101, ["10", "100", "200"]),
        (lambda whole: whole.trimmed(0, 150).retimed(1.0, 1 / 45), 76, ["10", "100"]),
    ],
)
def test_props_curves_and_markers_stay_with_their_frames(edit, length, markers):
    edited = edit(with_sword())
    assert len(edited) == length
    assert_allclose(edited.props["sword"], hand_poses(edited), atol=1e-9)
    assert [marker.text for marker in edited.markers] == markers
    for time_s, text in edited.markers:
        assert edited.actor.curves["frame"][edited.frame_at(time_s)] == pytest.approx(int(text))


def test_a_prop_moves_as_smoothly_as_the_hand_after_a_speed_change_is_undone():
    edited = with_sword().trimmed(0, 200).retimed(5.0, 1 / 90).retimed(0.2, 1 / 90)
    assert len(np.unique(edited.props["sword"][:, 0])) == len(edited) == 201
    assert_allclose(edited.props["sword"][:, :3], hand_poses(edited)[:, :3], atol=0.01)


def test_parts_join_into_the_whole():
    whole = with_sword().actor
    again = joined([whole.part(slice(0, 7)), whole.part(slice(7, None))])
    assert_allclose(again.motion.local_poses(), whole.motion.local_poses())
    assert_allclose(again.curves["frame"], np.arange(240))


@pytest.mark.parametrize(("mirror", "recentre", "in_place"), list(product((False, True), repeat=3)))
def test_a_staged_prop_stays_in_the_hand(mirror, recentre, in_place):
    performance = with_sword().trimmed(100, 239)
    shown = staged(performance, Staging(mirror=mirror, recentre=recentre, in_place=in_place), Filters())
    assert_allclose(shown.props["sword"], hand_poses(shown, LEFT_ARM if mirror else RIGHT_ARM), atol=1e-9)
    assert_allclose(performance.props["sword"], hand_poses(performance), atol=1e-9)  # the original is untouched
    from_origin_m = np.linalg.norm(shown.motion.translations[:, 0, [0, 2]], axis=1)
    assert (from_origin_m[0] < 1e-9) == (recentre or in_place)
    assert (from_origin_m[-1] < 1e-9) == in_place
