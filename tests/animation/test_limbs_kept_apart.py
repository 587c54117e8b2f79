"""An avatar's legs stay out of each other, and its hands out of its head and belly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.animation.retargeting.flesh import Ellipsoid, measured_flesh, slim_flesh
from livetrack.animation.retargeting.puppet import make_puppet
from livetrack.animation.retargeting.retargeter import Retargeter
from livetrack.animation.staging import Staging, staged
from livetrack.body.humanoid import BONE_INDEX, BONES, both_sides
from livetrack.body.limbs import HEAD, HIPS, LEFT_LEG, RIGHT_ARM, RIGHT_LEG
from livetrack.body.motion import Motion
from livetrack.formats.avatars import load_avatar
from tests.animation.test_held_props import BODY, keyed
from tests.support import shared

SLIM = slim_flesh(avatar_of_body(BODY).bone_positions)
NOTHING = SLIM._replace(thigh_m=0.0, shin_m=0.0, foot_m=0.0, round_parts={})


def acted(frame_count=120, **keys):
    """Each bone's keys are rotation vectors in degrees."""
    rotations = np.tile([0.0, 0.0, 0.0, 1.0], (frame_count, len(BONES), 1))
    for bone, own in keys.items():
        rotations[:, BONE_INDEX[bone]] = Rotation.from_rotvec(keyed(own, frame_count), degrees=True).as_quat()
    return Motion.rigid(BODY, np.tile(BODY.offsets[0], (frame_count, 1)), rotations, 1 / 60)


def positions_on(motion, flesh, hips=1.0):
    offsets = np.array(BODY.offsets)
    offsets[both_sides("UpperLeg"), 0] *= hips
    avatar = replace(avatar_of_body(replace(BODY, offsets=offsets)), flesh=flesh)
    retargeter = Retargeter(BODY, make_puppet(avatar))
    return staged(Performance.of(motion), Staging(), Filters(), retargeter).motion.world_poses()[0]


def between_shins(positions):
    """The least way from the right shin to the left, by brute force."""
    shares = np.linspace(0, 1, 21)[:, None]
    left, right = (
        positions[:, None, leg.lower] * (1 - shares) + positions[:, None, leg.end] * shares
        for leg in (LEFT_LEG, RIGHT_LEG)
    )
    ways = (left[:, :, None] - right[:, None]).reshape(len(positions), -1, 3)
    return ways[np.arange(len(ways)), np.linalg.norm(ways, axis=-1).argmin(axis=1)]


def jolt(positions):
    return np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1).max()


def swing():
    """The left leg is lifted, and swung from back to front close by the right."""
    return acted(
        LeftUpperLeg=[(0, (15, 0, 3)), (60, (-10, 0, -7)), (119, (-45, 0, 3))],
        LeftLowerLeg=[(0, (60, 0, 0)), (119, (50, 0, 0))],
    )


@pytest.mark.parametrize("flesh", [SLIM._replace(shin_m=0.055), None])
def test_a_swinging_leg_goes_round_the_standing_one(flesh):
    hips = 0.8 if flesh else 0.55
    wanted_m = 0.11 if flesh else 0.075
    free, kept = (positions_on(swing(), each, hips) for each in (NOTHING, flesh))
    assert np.linalg.norm(between_shins(free), axis=1).min() < wanted_m - 0.02
    assert np.linalg.norm(between_shins(kept), axis=1).min() > wanted_m
    assert abs(kept - free)[:, RIGHT_LEG.end].max() < 0.001
    assert jolt(kept) < 0.004


def test_a_leg_crosses_in_front_if_the_performers_does():
    motion = acted(LeftUpperLeg=[(0, (-14, 0, 5)), (119, (-14, 0, -25))], LeftLowerLeg=[(0, (5, 0, 0)), (1, (5, 0, 0))])
    motion.translations[:, 0, 1] += 0.2  # as in a jump, so that neither foot is planted
    free, kept = (positions_on(motion, each) for each in (NOTHING, SLIM._replace(thigh_m=0.07, shin_m=0.07)))
    assert np.linalg.norm(between_shins(free), axis=1).min() < 0.115
    assert np.linalg.norm(between_shins(kept), axis=1).min() > 0.13
    assert kept[-1, LEFT_LEG.end, 0] < kept[-1, RIGHT_LEG.end, 0]
    assert between_shins(kept)[:, 2].min() > 0.0
    assert jolt(kept) < 0.005


def test_feet_that_overlap_in_the_t_pose_are_parted_and_then_stay_planted():
    wide_feet = SLIM._replace(thigh_m=0.03, shin_m=0.03, foot_m=0.055)
    free, kept = (positions_on(acted(30), each, hips=0.55) for each in (NOTHING, wide_feet))
    for part in ("Foot", "Toes"):
        free_m, kept_m = (np.ptp(at[:, both_sides(part), 0], axis=1) for at in (free, kept))
        assert free_m.max() < 0.105 and kept_m.min() > 0.11
    assert np.ptp(kept[:, both_sides("Foot")], axis=0).max() < 0.001


def test_nothing_changes_where_nothing_collides():
    motion = acted(
        LeftUpperLeg=[(0, (20, 0, 5)), (119, (-40, 0, 10))], RightUpperArm=[(0, (0, 0, 0)), (119, (0, 0, 70))]
    )
    assert np.array_equal(positions_on(motion, SLIM), positions_on(motion, NOTHING))


@pytest.mark.parametrize(
    ("bone", "centre", "radius_m", "upper_arm", "forearm"),
    [(HEAD, (0, 0.22, 0), 0.27, (0, 30, -60), (0, 0, -90)), (HIPS, (0, 0.1, 0.1), 0.24, (0, 0, 85), (0, 0, 50))],
)
def test_a_hand_stays_out_of_a_large_head_or_belly(bone, centre, radius_m, upper_arm, forearm):
    motion = acted(
        RightUpperArm=[(0, (0, 0, 0)), (60, upper_arm), (119, (0, 0, 0))],
        RightLowerArm=[(0, (0, 0, 0)), (60, forearm), (119, (0, 0, 0))],
    )
    large = SLIM._replace(round_parts={BONES[bone]: Ellipsoid(np.array(centre), np.full(3, radius_m))})
    free, kept = (positions_on(motion, each) for each in (NOTHING, large))
    free_m, kept_m = (np.linalg.norm(at[:, RIGHT_ARM.end] - at[:, bone] - centre, axis=1) for at in (free, kept))
    assert free_m.min() < radius_m - 0.03 and kept_m.min() > radius_m
    assert np.allclose(kept[[0, -1]], free[[0, -1]], atol=1e-6)
    assert jolt(kept) < 0.015  # a hand that stopped dead at the skin would give 0.02


def test_flesh_is_measured_from_points_of_skin():
    joints = avatar_of_body(BODY).bone_positions
    ball = Rotation.random(2000, random_state=1).apply([1.0, 0.0, 0.0])
    skin = {bone: np.zeros((0, 3)) for bone in BONES}
    skin["Head"] = joints["Head"] + (0.0, 0.3, 0.0) + ball * (0.3, 0.25, 0.2)
    for bone, radius_m in {"LeftUpperLeg": 0.1, "LeftLowerLeg": 0.07, "LeftHand": 0.04}.items():
        skin[bone] = joints[bone] + radius_m * ball
    flesh = measured_flesh(joints, skin)
    assert (flesh.thigh_m, flesh.shin_m, flesh.hand_m) == pytest.approx((0.1, 0.07, 0.04), rel=0.1)
    assert np.allclose(flesh.round_parts["Head"], [(0.0, 0.3, 0.0), (0.3, 0.25, 0.2)], atol=0.01)
    assert flesh.foot_m == SLIM.foot_m


def test_a_character_with_root_motion_keeps_its_flesh():
    path = shared("data/performance/avatars/kenney_character.fbx")
    rooted, plain = (load_avatar(path, root_motion=wanted).avatar for wanted in (True, False))
    assert rooted.has_root_motion and rooted.flesh.shin_m == plain.flesh.shin_m


def test_a_root_that_is_a_null_is_not_called_a_bone():
    (notice,) = (
        each
        for each in load_avatar(shared("data/performance/avatars/kenney_character.fbx")).notices
        if "root motion" in each
    )
    assert "the root motion is on Root." in notice and "the bone" not in notice


def test_a_real_characters_flesh_comes_from_its_mesh():
    flesh = load_avatar(shared("data/performance/avatars/human_male.glb")).avatar.flesh
    assert 0.06 < flesh.thigh_m < 0.1 and 0.04 < flesh.shin_m < 0.07
    assert np.allclose(flesh.round_parts["Head"].radii, (0.085, 0.125, 0.11), atol=0.025)
