"""What `loop` and `retarget` wrote, read again: a loop stays closed, and a sword stays in the hand."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.loops.recognition import lap_of
from livetrack.animation.performance import Performance
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.rigs.rig import Hints
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.performances import WRITERS
from livetrack.formats.saving import Saving
from livetrack.offline.clips import clip_performance
from testkit.loops import play_bvh
from tests.cli.test_loops import Z_UP, assert_seamless, circling, told_travel_m, written
from tests.figures import Figure
from tests.support import held_pose, livetrack, walk


def read(path, animation=None):
    return clip_performance(Path(path), Hints(), Filters(), None, lambda _: None, animation)


@pytest.mark.slow
@pytest.mark.parametrize(("made", "shown"), [((), ()), (("--in-place",), ("--recentre",)), ((), ("--treadmill",))])
def test_a_loop_stays_closed_on_an_avatar(made, shown):
    said = livetrack("loop", written(circling()), "-o", "loop.bvh", *made)
    avatar = Figure().bvh()
    livetrack("retarget", "loop.bvh", "--avatar", avatar, "-o", "out.bvh", *shown)
    source, loop = play_bvh("loop.bvh"), play_bvh("out.bvh")
    assert len(loop.positions) == len(source.positions)
    hips = loop.positions[:, 0]
    travel_m = (0.0, 0.0, 1.0) * (hips[-1] - hips[0] + 0.5 * (hips[1] - hips[0] + hips[-1] - hips[-2]))
    assert_allclose(travel_m, 0.0 if shown else told_travel_m(said, source), atol=0.1)
    assert_seamless(loop, travel_m)


@pytest.mark.slow
def test_a_loop_stays_closed_among_clips_of_a_higher_rate():
    livetrack("loop", written(circling()), "-o", "loop.bvh")
    write_bvh(Path("other.bvh"), Performance.of(walk(300, 340)))
    livetrack("retarget", "loop.bvh", "other.bvh", "--clips", "--avatar", "unreal", "-o", "moves.glb")
    source, loop = read("loop.bvh"), read("moves.glb", "loop")
    assert loop.frame_time_s < source.frame_time_s
    assert len(loop) * loop.frame_time_s == pytest.approx(len(source) * source.frame_time_s, abs=1e-3)
    around_hips = loop.motion.world_poses()[0] - loop.motion.translations[:, :1]
    for order in (1, 2):
        changes = np.linalg.norm(np.diff(np.vstack([around_hips, around_hips[:order]]), order, axis=0), axis=-1)
        assert changes[-order:].max() < changes[:-order].max()


@pytest.mark.slow
def test_a_mere_cut_a_held_pose_and_a_loop_that_was_placed_elsewhere_are_left_as_they_are():
    livetrack("loop", written(circling()), "-o", "loop.bvh")
    loop = read("loop.bvh")
    elsewhere = replace(loop.motion, translations=loop.motion.translations.copy())
    elsewhere.translations[:, 0, 0] += 0.5
    assert lap_of(loop)
    for motion in (circling(), held_pose(seconds=0.5), elsewhere, loop.motion.part(slice(-2))):
        assert lap_of(Performance.of(motion)) is None


def from_the_hand(performance):
    """Return the sword's place and rotation as the right hand sees them."""
    positions, rotations = (each[:, BONE_INDEX["RightHand"]] for each in performance.motion.world_poses())
    hand, sword = Rotation.from_quat(rotations), performance.props["sword"]
    return hand.inv().apply(sword[:, :3] - positions), hand.inv() * Rotation.from_quat(sword[:, 3:])


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_props_are_read_back_from_a_body_from_an_avatar_and_from_their_own_clips(suffix):
    motion = walk(300, 340)
    positions, rotations = (each[:, BONE_INDEX["RightHand"]] for each in motion.world_poses())
    sword = np.hstack([positions + Rotation.from_quat(rotations).apply((-0.08, 0.0, 0.2)), rotations])
    cup = np.tile((1.0, 0.7, 2.0, 0.0, 0.0, 0.0, 1.0), (len(motion), 1))
    WRITERS[suffix](Path(f"a{suffix}"), replace(Performance.of(motion), props={"sword": sword, "cup": cup}), Saving())
    assert_allclose(read(f"a{suffix}").props["cup"], cup, atol=1e-4)
    avatar = Figure(axes=Z_UP, unit_m=0.01).glb()
    flags = ("--clips", "--avatar", avatar, "-o", f"moves{suffix}")
    assert "not used" not in livetrack("retarget", f"a{suffix}", written(motion), *flags).stderr
    for back, within in ((read(f"a{suffix}"), 1e-3), (read(f"moves{suffix}", "a"), 0.03)):
        places, turns = from_the_hand(back)
        assert_allclose(places - (-0.08, 0.0, 0.2), 0.0, atol=within)
        assert turns.magnitude().max() < 0.1
    assert not read(f"moves{suffix}", "in").props


@pytest.mark.slow
def test_a_clip_that_is_its_own_avatar_may_be_mirrored_and_takes_no_remembered_spacing():
    path = written(circling())
    livetrack("loop", path, "-o", "plain.glb")
    load_avatar(Path(path)).adjusted(20.0, 30.0).remember_spacing()
    livetrack("loop", path, "-o", "again.glb")
    assert_allclose(read("again.glb").motion.world_poses()[0], read("plain.glb").motion.world_poses()[0], atol=1e-6)
    Path("mirrored.toml").write_text("mirrored = true\n")
    livetrack("loop", path, "-o", "mirrored.glb", "--mapping", "mirrored.toml")
    assert lap_of(read("mirrored.glb"))
