"""Props stay in avatars' hands, and where they are put down."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Actor, Performance
from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.animation.retargeting.retargeter import Retargeter
from livetrack.animation.staging import Stager, Staging
from livetrack.arrays import smoothstep
from livetrack.body.hands import with_fingers
from livetrack.body.humanoid import BONE_INDEX, BONES, average_rest_positions, both_sides, humanoid
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.formats.avatars import AvatarFile
from livetrack.offline.avatars import retarget_all

FPS = 60
BODY = humanoid(average_rest_positions(1.7))
GRIP = np.array([-0.075, -0.03, 0.15])  # from the right wrist, along a handle that lies in the palm


def keyed(keys, frame_count):
    """Ease through (frame, values) keys."""
    frames, values = zip(*keys, strict=True)
    places = np.interp(np.arange(frame_count), frames, range(len(frames)))
    before = np.minimum(places.astype(int), len(frames) - 2)
    values = np.array(values, float)
    return values[before] + smoothstep(places - before)[:, None] * (values[before + 1] - values[before])


def arms_moving(right, left=((0, (0, -75, 0)), (1, (0, -75, 0))), frame_count=360, place=(0.5, 0.3), heading=0):
    """A standing person. Each arm's keys are degrees: its swing about Y, then about Z, and its elbow's."""
    rotations = np.tile([0.0, 0.0, 0.0, 1.0], (frame_count, len(BONES), 1))
    rotations[:, 0] = Rotation.from_euler("y", heading, degrees=True).as_quat()
    for side, keys in (("Right", right), ("Left", left)):
        angles = keyed(keys, frame_count)
        rotations[:, BONE_INDEX[f"{side}UpperArm"]] = Rotation.from_euler("YZ", angles[:, :2], degrees=True).as_quat()
        rotations[:, BONE_INDEX[f"{side}LowerArm"]] = Rotation.from_euler("y", angles[:, 2:], degrees=True).as_quat()
    hips = np.tile(BODY.offsets[0] + (place[0], 0.0, place[1]), (frame_count, 1))
    return Motion.rigid(BODY, hips, rotations, 1.0 / FPS)


def wrist(motion, side):
    positions, rotations = motion.world_poses()
    joint = motion.skeleton.index(f"{side}Hand")
    return positions[:, joint], Rotation.from_quat(rotations[:, joint])


def fixed_to(motion, side, offset=GRIP):
    positions, rotations = wrist(motion, side)
    return np.hstack([positions + rotations.apply(offset), rotations.as_quat()])


def in_hand(motion, side, poses):
    positions, rotations = wrist(motion, side)
    return rotations.inv().apply(poses[:, :3] - positions)


def spread(points):
    return np.linalg.norm(points - np.median(points, axis=0), axis=1).max()


def worst_jolt(poses):
    return np.linalg.norm(np.diff(poses[:, :3], 2, axis=0), axis=1).max()


@cache
def character(size, arms=1.25, shoulders=1.5):
    offsets = size * np.array(with_fingers(BODY).offsets)
    offsets[both_sides("LowerArm", "Hand")] *= arms
    offsets[both_sides("UpperArm")] *= shoulders
    offsets[BONE_INDEX["Chest"]] *= 0.3
    offsets[len(BONES) :] *= 1.6  # large hands
    whole = with_fingers(BODY)
    return AvatarFile(avatar_of_body(Skeleton(whole.names, whole.parents, offsets)))


def shown(performance, *targets, **staging):
    avatars = {actor.name: target for actor, target in zip(performance.actors, targets, strict=True)}
    return retarget_all(performance, avatars, Staging(**staging), Filters(), hands=False)


@cache
def sword_play():
    """It lies until frame 40, is swung, lies elsewhere from 160 to 260, and is swung again."""
    away, first, raised, second = (0, 70, 10), (50, 40, 60), (30, -40, 70), (10, 30, 70)
    keys = [(0, away), (40, first), (100, raised), (160, second), (210, away), (260, second), (320, raised)]
    motion = arms_moving([*keys, (359, first)])
    frames = np.arange(360)
    frames[:40] = 40
    frames[160:260] = 160
    return Performance((Actor(motion),), {"sword": fixed_to(motion, "Right")[frames]})


@pytest.mark.parametrize(
    ("size", "staging"),
    [(0.4, {}), (1.0, {"mirror": True, "recentre": True}), (2.0, {"in_place": True})],
)
def test_a_held_prop_is_at_the_palm_and_stays_where_it_is_put(size, staging):
    result = shown(sword_play(), character(size), **staging)
    sword = result.props["sword"]
    side, sign = ("Left", -1.0) if "mirror" in staging else ("Right", 1.0)
    grips = in_hand(result.motion, side, sword)[np.r_[40:160, 260:360]] * (sign, 1.0, 1.0)
    knuckle = result.motion.skeleton.offsets[result.motion.skeleton.index("RightMiddleProximal")]
    assert spread(grips) < 0.003 * size
    assert 0.7 < grips[0, 0] / knuckle[0] < 0.9
    assert grips[0, 2] == pytest.approx(size * GRIP[2], abs=0.005 * size)
    assert max(spread(sword[:40, :3]), spread(sword[160:260, :3])) < 0.001 * size
    assert worst_jolt(sword) < 2.0 * size * worst_jolt(sword_play().props["sword"])


def test_a_prop_rests_at_its_place_in_the_scaled_room():
    sword = shown(sword_play(), character(0.5)).props["sword"]
    assert abs(sword - 0.5 * sword_play().props["sword"])[[0, 200], :3].max() < 0.002


def test_an_arm_too_short_for_the_table_still_neither_drops_nor_drags_the_prop():
    result = shown(sword_play(), character(1.0, arms=0.5))
    sword = result.props["sword"]
    assert spread(in_hand(result.motion, "Right", sword)[np.r_[40:160, 260:360]]) < 0.01
    assert max(spread(sword[:40, :3]), spread(sword[160:260, :3])) < 0.005


def test_a_prop_that_nobody_holds_is_only_scaled_and_moves_no_arm():
    motion = sword_play().motion
    lamp = np.tile(sword_play().props["sword"][100], (360, 1))  # the hand comes right up to it, and stops
    result = shown(Performance((Actor(motion),), {"lamp": lamp}), character(0.5))
    assert abs(result.props["lamp"][:, :3] - 0.5 * lamp[:, :3]).max() < 1e-9
    bare = shown(Performance.of(motion), character(0.5))
    assert np.array_equal(result.motion.local_rotations, bare.motion.local_rotations)


def test_a_thrown_prop_flies_smoothly_and_lands_on_the_floor():
    motion = arms_moving([(0, (0, 70, 30)), (60, (80, -30, 30)), (120, (0, 70, 30))], frame_count=180)
    ball = fixed_to(motion, "Right", (-0.07, -0.03, 0.0))
    times = np.arange(140)[:, None] / FPS
    flight = ball[40, :3] + FPS * (ball[41, :3] - ball[39, :3]) / 2 * times - (0, 4.9, 0) * times**2
    landing = np.flatnonzero(flight[:, 1] > 0.05).max()
    ball[40:, :3] = flight[np.minimum(np.arange(140), landing)]
    ball[40:, 3:] = ball[40, 3:]
    result = shown(Performance((Actor(motion),), {"ball": ball}), character(0.6))
    thrown = result.props["ball"]
    assert spread(in_hand(result.motion, "Right", thrown)[:40]) < 0.01
    assert worst_jolt(thrown[: 40 + landing]) < 0.005
    assert abs(thrown[40 + landing :, :3] - 0.6 * ball[-1, :3]).max() < 0.01


def passed(giver, taker, side, frame):
    """A prop that goes from the giver's right hand to a hand of the taker's."""
    prop = fixed_to(giver, "Right")
    positions, rotations = wrist(taker, side)
    own_turn = rotations[frame].inv() * Rotation.from_quat(prop[frame, 3:])
    grip = in_hand(taker, side, prop)[frame]
    prop[frame:] = np.hstack([positions + rotations.apply(grip), (rotations * own_turn).as_quat()])[frame:]
    return prop


def test_a_prop_goes_from_hand_to_hand():
    right = [(0, (0, 0, 40)), (60, (60, 45, 70)), (120, (0, 70, 20))]
    left = [(frame, -np.array(angles)) for frame, angles in right]
    motion = arms_moving(right, left, 120)
    cup = passed(motion, motion, "Left", 60)
    result = shown(Performance((Actor(motion),), {"cup": cup}), character(0.7))
    assert spread(in_hand(result.motion, "Right", result.props["cup"])[:60]) < 0.005
    assert spread(in_hand(result.motion, "Left", result.props["cup"])[60:]) < 0.005
    assert worst_jolt(result.props["cup"]) < 0.005  # unaided, the hands would miss each other by over 10 cm


def test_both_hands_stay_on_a_prop_that_they_share():
    motion = arms_moving([(0, (60, 45, 70)), (1, (60, 45, 70))], [(0, (-60, -45, -70)), (1, (-60, -45, -70))], 120)
    bows = keyed([(0, (0, 0)), (60, (50, 30)), (119, (-30, 0))], 120)
    motion.local_rotations[:, BONE_INDEX["Spine"]] = Rotation.from_euler("YX", bows, degrees=True).as_quat()
    result = shown(Performance((Actor(motion),), {"axe": fixed_to(motion, "Right")}), character(1.0, 1.25, 2.0))
    between_wrists = [
        np.linalg.norm(wrist(each, "Left")[0] - wrist(each, "Right")[0], axis=1) for each in (motion, result.motion)
    ]
    assert abs(between_wrists[1] - between_wrists[0]).max() < 0.08  # the palms are 4 cm longer; unaided it is 20 cm
    for side in ("Left", "Right"):
        assert spread(in_hand(result.motion, side, result.props["axe"])) < 0.005


def test_a_prop_goes_to_another_performer():
    keys = [(0, (0, 60, 20)), (60, (60, 30, 50)), (120, (0, -20, 40))]
    anna = arms_moving(keys, frame_count=120, place=(0, 0))
    ben = arms_moving(keys, frame_count=120, place=(0, 1.0), heading=180)
    duet = Performance((Actor(anna, name="anna"), Actor(ben, name="ben")), {"cup": passed(anna, ben, "Right", 60)})
    result = shown(duet, character(0.8), character(1.1))
    giver, taker = (in_hand(actor.motion, "Right", result.props["cup"]) for actor in result.actors)
    assert max(spread(giver[:60]), spread(taker[60:])) < 0.01


def test_a_stream_keeps_a_prop_in_hand_without_looking_ahead():
    retargeter = Retargeter(BODY, character(0.7).puppet())
    retargeter.follow_props([0])
    result = Stager(Staging(), retargeter).show_whole(sword_play())
    sword = result.props["sword"]
    assert spread(in_hand(result.motion, "Right", sword)[np.r_[65:160, 285:360]]) < 0.01
    assert max(spread(sword[:40, :3]), spread(sword[160:260, :3])) < 0.01
    assert np.linalg.norm(np.diff(sword[:, :3], axis=0), axis=1).max() < 0.03
