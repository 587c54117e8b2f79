"""Fingers, eyes and expressions on their way from frames to a performance."""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from livetrack.animation.filters.settings import Filters
from livetrack.animation.staging import Staging, staged
from livetrack.body.face import ARKIT_SHAPES
from livetrack.body.hands import HAND_BONES
from livetrack.offline.solve import SolveOptions, solve_frames
from livetrack.simulation.layouts import PRESETS
from livetrack.simulation.models import Model, Stage
from livetrack.simulation.stream import VirtualStream
from livetrack.simulation.troupe import troupe_frames
from livetrack.tracking.frame import Channel
from tests.support import demo

BONE = "RightRingProximal"
FRAMES = troupe_frames(PRESETS["6"], has_details=True)[360:541]
TIMES = np.array([frame.time for frame in FRAMES]) - FRAMES[0].time


def solved(frames=FRAMES, **options):
    return solve_frames(frames, demo()[0], SolveOptions(**{"fps": 50.0} | options))


def test_details_are_interpolated_to_the_frames_of_the_body():
    details = solved().actor.details
    wanted = np.minimum(np.arange(101) / 50, TIMES[-1])
    jaw = [frame.channels["demo 1 face"].values[ARKIT_SHAPES.index("JawOpen")] for frame in FRAMES]
    ring = [frame.channels["demo 1 right hand"].values[HAND_BONES["Right"].index(BONE), 3:] for frame in FRAMES]
    errors = Slerp(TIMES, Rotation.from_quat(ring))(wanted).inv() * Rotation.from_quat(details.rotations[BONE])
    assert np.ptp(jaw) > 0.3 and np.ptp(ring, axis=0).max() > 0.3
    assert_allclose(details.expressions["JawOpen"], np.interp(wanted, TIMES, jaw), atol=1e-6)
    assert errors.magnitude().max() < 1e-6


def test_refining_keeps_them_as_they_are():
    live, refined = solved(fps=20.0).actor.details, solved(fps=20.0, refine=True).actor.details
    assert_allclose(refined.expressions["JawOpen"], live.expressions["JawOpen"], atol=1e-6)
    assert_allclose(refined.rotations[BONE], live.rotations[BONE], atol=1e-6)


def test_a_source_that_begins_late_is_at_rest_until_then():
    smile = {"phone": Channel(0.0, ("Joy",), np.ones(1))}
    frames = [replace(frame, channels=smile if number >= 90 else {}) for number, frame in enumerate(FRAMES)]
    details = solved(frames).actor.details
    assert not details.has_fingers
    assert details.expressions["Joy"].tolist() == [0.0] * 50 + [1.0] * 51


def test_edits_move_them_with_the_body():
    whole = solved()
    jaw = whole.actor.details.expressions["JawOpen"]
    assert_allclose(
        whole.trimmed(10, 20).delayed(2).actor.details.expressions["JawOpen"], jaw[[10, 10, *range(10, 21)]]
    )
    assert_allclose(whole.retimed(2.0, 0.02).actor.details.expressions["JawOpen"], jaw[::2])
    mirrored = staged(whole, Staging(mirror=True), Filters()).actor.details
    assert_allclose(mirrored.expressions["EyeLookOutRight"], whole.actor.details.expressions["EyeLookOutLeft"])
    assert_allclose(mirrored.rotations["LeftRingProximal"], whole.actor.details.rotations[BONE] * (1, -1, -1, 1))


def test_a_hardware_model_passes_them_on_in_time():
    slow = Model("slow", ((Stage("rate", {"hz": 30}),),))
    modelled = list(VirtualStream(slow, 0).frames(FRAMES))
    ages_s = [frame.time - frame.channels["demo 1 face"].time for frame in modelled]
    assert len(modelled) > 50 and min(ages_s) >= -1e-9 and max(ages_s) < 1.01 / 90
