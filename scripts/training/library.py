"""All the clips end to end, as joint angles, with what is worked out from them only once."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats, Records
from livetrack.body.humanoid import BONES, PARENTS, average_rest_positions, both_sides, humanoid
from livetrack.body.kinematics import local_rotations_of
from livetrack.body.limbs import ARMS, HEAD, HIPS, NECK
from livetrack.body.motion import Motion
from livetrack.geometry.axes import ANGLE_MIRROR
from livetrack.geometry.rotations import (
    from_rotation_vector,
    inverse,
    multiply,
    rotate,
    shortest_turn,
    to_rotation_vector,
    to_swing_twist,
)
from livetrack.prior.anatomy import human_joints
from livetrack.prior.features import size_of
from scripts.training.sources import FRAME_TIME_S, Clip

AVERAGE_REST = average_rest_positions(1.7)
JOINTS = human_joints(humanoid(AVERAGE_REST))
TWIST_AXES = np.array([(0.0, 1.0, 0.0), *JOINTS["twist_axis"][1:]])  # the hips' twist is their heading
AS_RIGGED, UPRIGHT = range(2)  # a frame's angles as they were captured, and without the rig's own posture

_TRUNK = list(range(HEAD + 1))
_COLLARS = both_sides("Shoulder")
_HANDS = both_sides("Hand")
_FEET = both_sides("Foot", "Toes")
_RESTING = [HIPS, NECK, HEAD, *both_sides("LowerLeg")]  # the other joints that a body can rest on
_FLESH_M = 0.06  # under those

_FROZEN_RAD = 0.01  # a joint that turns less in a whole clip was not captured
_COLLAR_BIAS_SHARE = 0.7  # of a collar bone's droop when standing; the rest is the weight of the arm
_LOW_SHARE = 0.68  # of the hips' standing height
_LOW_WEIGHT = 5.0  # sitting, kneeling and lying are scarce
_PLANTED_M_S = 0.4
_PLANTED_HEIGHT_M = 0.06

FRAME = np.dtype(
    [
        ("angles", "f4", (2, len(BONES), 3)),  # AS_RIGGED and UPRIGHT
        ("hips", "f4", 3),  # in body sizes, as is the next
        ("lowest", "f4"),  # the gap between the body and the floor
        ("neck_stretch", "f4"),
        ("planted", "f4", 2),
        ("is_low", "?"),
        ("clip", "i4"),
    ]
)
CLIP = np.dtype(
    [
        ("start", "i8"),
        ("stop", "i8"),
        ("rig", "i8"),  # the same for subjects whose skeletons are jointed alike
        ("rest", "f8", (len(BONES), 3)),  # in body sizes
        ("frozen_collars", "?"),
        ("frozen_wrists", "?"),
        ("frozen_toes", "?"),
    ]
)


@dataclass(frozen=True)
class Library:
    frames: Records
    clips: Records
    cumulative_shares: Floats  # of the training, up to each frame
    wrist_surprises: Floats  # (frames, 2), in a left hand's frame: real bends, less those that the arm suggests


def lowest_gap(positions: Floats, rest_heights: Floats) -> Floats:
    """Return how far above the floor bodies (frames, joints, 3) are, leaving their arms aside."""
    feet = positions[:, _FEET, 1] - rest_heights[..., _FEET]
    return np.minimum(feet.min(axis=1), positions[:, _RESTING, 1].min(axis=1) - _FLESH_M)


def about_x(pairs: Floats, angles_rad: Floats) -> Floats:
    """Return the Y and Z parts (..., 2) of vectors, turned about X."""
    y, z = np.moveaxis(pairs, -1, 0)
    cosine = np.cos(angles_rad)
    sine = np.sin(angles_rad)
    return np.stack([cosine * y - sine * z, sine * y + cosine * z], axis=-1)


def _standing_bias(motions: list[Motion]) -> Floats:
    """Return one subject's usual rotations when upright: the trunk's in the world, then the collar bones' own.

    They come from the rig, not from the person.
    """
    rotations = []
    for motion in motions:
        sample = motion.part(slice(None, None, 4))
        positions, world = sample.world_poses()
        upright = positions[:, HEAD, 1] > 0.93 * motion.skeleton.rest_positions[HEAD, 1]
        heading = from_rotation_vector(to_swing_twist(world[:, :1], TWIST_AXES[HIPS]) * TWIST_AXES[HIPS])
        trunk = multiply(inverse(heading), world[:, _TRUNK])
        collars = _COLLAR_BIAS_SHARE * to_rotation_vector(sample.local_rotations[:, _COLLARS])
        rotations.append(np.hstack([to_rotation_vector(trunk), collars])[upright])
    pooled = np.concatenate(rotations)
    return from_rotation_vector(np.median(pooled, axis=0) if len(pooled) else np.zeros(pooled.shape[1:]))


def _aim_neck(motion: Motion) -> Motion:
    """Return the same motion with the neck pointing at the head, which then only moves along it."""
    local = motion.local_rotations.copy()
    translations = motion.translations.copy()
    turn = shortest_turn(motion.skeleton.offsets[HEAD], translations[:, HEAD])
    local[:, NECK] = multiply(local[:, NECK], turn)
    local[:, HEAD] = multiply(inverse(turn), local[:, HEAD])
    translations[:, HEAD] = rotate(inverse(turn), translations[:, HEAD])
    return Motion(motion.skeleton, translations, local, motion.frame_time_s)


def _frames_of(motion: Motion, bias: Floats) -> Records:
    rest = motion.skeleton.rest_positions
    size = size_of(rest)
    positions, world = motion.world_poses()
    frames: Records = np.zeros(len(motion), FRAME)
    frames["hips"] = positions[:, HIPS] / size
    frames["lowest"] = lowest_gap(positions / size, rest[:, 1] / size)
    neck_lengths = np.linalg.norm(motion.translations[:, HEAD], axis=1)
    frames["neck_stretch"] = neck_lengths / np.linalg.norm(motion.skeleton.offsets[HEAD])
    frames["is_low"] = positions[:, HIPS, 1] < _LOW_SHARE * rest[HIPS, 1]

    speeds = np.linalg.norm(np.gradient(positions[:, _FEET], FRAME_TIME_S, axis=0), axis=-1)
    on_floor = positions[:, _FEET, 1] < rest[_FEET, 1] + _PLANTED_HEIGHT_M
    frames["planted"] = ((speeds < _PLANTED_M_S) & on_floor).reshape(-1, 2, 2).any(axis=1)

    frames["angles"][:, AS_RIGGED] = to_swing_twist(motion.local_rotations, TWIST_AXES)
    world[:, _TRUNK] = multiply(world[:, _TRUNK], inverse(bias[_TRUNK]))
    collars = multiply(motion.local_rotations[:, _COLLARS], inverse(bias[len(_TRUNK) :]))
    world[:, _COLLARS] = multiply(world[:, [PARENTS[collar] for collar in _COLLARS]], collars)
    frames["angles"][:, UPRIGHT] = to_swing_twist(local_rotations_of(PARENTS, world), TWIST_AXES)
    return frames


def _is_frozen(angles: Floats) -> bool:
    return bool(np.ptp(angles, axis=0).max() < _FROZEN_RAD)


def _thaw_wrists(frames: Records, frozen: Bools, exemplary: Bools) -> Floats:
    """Give frozen wrists the bend that their arms suggest, and return how the exemplary ones differ from that.

    A frozen wrist would teach that the hand gives the forearm's direction away. The suggestion is a linear regression
    on the arm's angles, with both arms taken as left ones and the bend in the twisted hand's frame.
    """
    angles = frames["angles"]
    signs = np.array([np.ones(3), ANGLE_MIRROR])
    arms = angles[:, AS_RIGGED, [[arm.upper, arm.lower, arm.end] for arm in ARMS]] * signs[:, None]
    twists = arms[:, :, 2, 0]
    bends = about_x(arms[:, :, 2, 1:], -twists)
    clues = np.dstack([np.ones_like(twists), twists, arms[:, :, 0], arms[:, :, 1, 1]])
    slopes = np.linalg.lstsq(np.concatenate(clues[exemplary]), np.concatenate(bends[exemplary]))[0]
    suggested = clues @ slopes
    thawed = about_x(suggested, twists) * signs[:, 1:]
    for side, hand in enumerate(_HANDS):
        angles[frozen, :, hand, 1:] = thawed[frozen, None, side]
    return np.vstack((bends - suggested)[exemplary].swapaxes(0, 1))


def make_library(clips: list[Clip]) -> Library:
    """Put clips end to end, and work out what every variant of them needs."""
    motions = [_aim_neck(clip.motion) for clip in clips]
    by_subject = defaultdict(list)
    for clip, motion in zip(clips, motions, strict=True):
        by_subject[clip.subject].append(motion)
    biases = {subject: _standing_bias(theirs) for subject, theirs in by_subject.items()}
    parts = [_frames_of(motion, biases[clip.subject]) for clip, motion in zip(clips, motions, strict=True)]

    lengths = [len(part) for part in parts]
    table: Records = np.zeros(len(clips), CLIP)
    table["stop"] = np.cumsum(lengths)
    table["start"] = table["stop"] - lengths
    table["rig"] = np.unique([clip.subject.rpartition("-")[0] for clip in clips], return_inverse=True)[1]
    for row, part, motion in zip(table, parts, motions, strict=True):
        angles = part["angles"][:, AS_RIGGED]
        row["rest"] = motion.skeleton.rest_positions / size_of(motion.skeleton.rest_positions)
        row["frozen_collars"] = _is_frozen(angles[:, _COLLARS])
        row["frozen_wrists"] = _is_frozen(angles[:, _HANDS, 1:])
        row["frozen_toes"] = _is_frozen(angles[:, both_sides("Toes")])

    frames = np.concatenate(parts)
    frames["clip"] = np.repeat(np.arange(len(clips)), lengths)
    # The frozen wrists are on CMU's rig, whose collar bones are frozen too, so they learn from that rig's real ones.
    exemplary = table["frozen_collars"] & ~table["frozen_wrists"]
    surprises = _thaw_wrists(frames, table["frozen_wrists"][frames["clip"]], exemplary[frames["clip"]])
    weights = np.repeat([clip.weight for clip in clips], lengths) * np.where(frames["is_low"], _LOW_WEIGHT, 1.0)
    return Library(frames, table, np.cumsum(weights) / weights.sum(), surprises)
