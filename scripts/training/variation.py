"""Making each clip into many: other bodies, the other side, other arms, and the anatomy that the rigs lack."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from livetrack.arrays import Floats
from livetrack.body.humanoid import (
    BONE_INDEX,
    BONES,
    OPPOSITE,
    PARENTS,
    average_rest_positions,
    both_sides,
    humanoid,
)
from livetrack.body.kinematics import local_rotations_of
from livetrack.body.limbs import ARMS
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.geometry.rotations import (
    from_rotation_vector,
    from_swing_twist,
    inverse,
    multiply,
    rotate,
    to_rotation_vector,
    to_swing_twist,
)
from livetrack.prior.anatomy import human_joints
from livetrack.prior.features import build_of
from testkit.mocap_rigs import TOE_HEIGHT_M

AVERAGE = humanoid(average_rest_positions(1.7))
JOINTS = human_joints(AVERAGE)
_TWIST_AXES = JOINTS["twist_axis"]
_TRUNK = list(range(6))
_FEET = both_sides("Foot", "Toes")
_OPPOSITE = list(OPPOSITE)
# How far, in radians, joints wander from what was captured.
_WANDER = {"Chest": (0.06, 0.08, 0.06), "Neck": (0.1, 0.12, 0.04), "Head": (0.15, 0.25, 0.06)}
_ARM_WANDER = {"UpperArm": (0.12, 0.3, 0.3), "LowerArm": (0.0, 0.3, 0.0), "Hand": (0.35, 0.08, 0.12)}
_COLLAR_WANDER = {"Shoulder": (0.03, 0.15, 0.15), "Spine": (0.1, 0.04, 0.04)}
_LEG_WANDER = {"UpperLeg": (0.25, 0.15, 0.15), "LowerLeg": (0.25, 0.0, 0.0), "Foot": (0.15, 0.03, 0.05)}


@dataclass(frozen=True)
class Clip:
    motion: Motion
    subject: str
    weight: float


@dataclass(frozen=True)
class Variant:
    motion: Motion
    true_to_life: bool  # whether the arms and legs still belong together, and the feet to the floor


def standing_bias(motions: list[Motion]) -> Floats:
    """The trunk's usual rotations when one subject stands upright. They come from the rig, not from the person."""
    rotations = []
    for motion in motions:
        positions, world = motion.world_poses()
        upright = positions[:, 5, 1] > 0.95 * motion.skeleton.rest_positions[5, 1]
        heading = from_rotation_vector(to_swing_twist(world[upright, :1], np.eye(3)[1]) * (0.0, 1.0, 0.0))
        rotations.append(to_rotation_vector(multiply(inverse(heading), world[upright][:, _TRUNK])))
    pooled = np.concatenate(rotations)
    return from_rotation_vector(np.median(pooled, axis=0) if len(pooled) else np.zeros((len(_TRUNK), 3)))


def _wander(rng: np.random.Generator, count: int) -> Floats:
    knots = count // 70 + 2
    return CubicSpline(np.linspace(0, count, knots), rng.normal(size=(knots, 3)))(np.arange(count))


def _rerigged(rng: np.random.Generator, rest: Floats) -> Floats:
    """The same figure as another rigger might joint it."""
    rest, (hips, spine, neck, head) = rest.copy(), (0, slice(1, 4), 4, 5)
    rest[hips, 1:] = rest[BONE_INDEX["LeftUpperLeg"], 1:] + (rng.uniform(-0.02, 0.13), rng.uniform(-0.05, 0.02))
    rest[head, 1] += rng.uniform(-0.06, 0.03)
    rest[neck, 1] = rest[head, 1] - rng.uniform(0.05, 0.21)
    lengths = rng.dirichlet([1.2, 2.0, 1.5, 3.0]) * (rng.uniform(size=4) > (0.2, 0.0, 0.25, 0.0))
    rest[spine, 1] = rest[hips, 1] + (rest[neck, 1] - rest[hips, 1]) * np.cumsum(lengths / lengths.sum())[:3]
    rest[1:6, 2] += np.cumsum(rng.normal(0.0, 0.015, 5) * (np.append(lengths, 1.0) > 0.0))
    arms = both_sides("UpperArm", "LowerArm", "Hand")
    rest[arms] += rng.uniform((-0.05, -0.05, -0.03), (0.04, 0.04, 0.03)) * np.where(rest[arms, :1] > 0, 1, (-1, 1, 1))
    root = rng.uniform((0.0, -0.12, -0.03), (0.08, 0.05, 0.04))
    rest[both_sides("Shoulder")] = rest[both_sides("UpperArm")] * (0, 1, 1) + root * ((1, 1, 1), (-1, 1, 1))
    return rest


def _other_body(rng: np.random.Generator, own: Skeleton, likeness: float, rerig: bool) -> Skeleton:
    """Between the rig's proportions (0) and the average (1), with each pair of bones a little longer or shorter."""
    offsets = (1.0 - likeness) * own.offsets / build_of(own, 0.0)["size"][0] + likeness * AVERAGE.offsets
    offsets *= np.exp(rng.normal(0.0, 0.07, (len(BONES), 1)))[np.minimum(np.arange(len(BONES)), _OPPOSITE)]
    nudges = rng.normal(0.0, 0.012, (len(BONES), 3)) * (0.0, 1.0, 1.0)
    for bone in (*_TRUNK[2:], *both_sides("UpperArm", "UpperLeg", "Toes")):
        offsets[bone] += nudges[min(bone, _OPPOSITE[bone])]
    rest = Skeleton(BONES, PARENTS, offsets).rest_positions
    rest = _rerigged(rng, rest) if rerig else rest
    return humanoid(rest - (0.0, rest[both_sides("Toes"), 1].min() - TOE_HEIGHT_M, 0.0))


def _share_bend(rng: np.random.Generator, local: Floats, body: Skeleton) -> None:
    """Rigs put the trunk's bend into whichever joints they like. Spread it along the spine, and along the neck."""
    lengths = np.linalg.norm(body.offsets, axis=1)
    for joints, shares in (([1, 2, 3], lengths[1:4] + lengths[2:5] * (1.0, 1.0, 0.3)), ([4, 5], np.ones(2))):
        angles, shares = to_rotation_vector(local[:, joints]), rng.dirichlet(8.0 * shares / shares.sum() + 0.1)
        even = shares[:, None] * angles.sum(axis=1, keepdims=True)
        local[:, joints] = from_rotation_vector(angles + rng.uniform(0.5, 1.0) * (even - angles))


def _slouch(rng: np.random.Generator, local: Floats) -> None:
    """A real back shortens by rounding, with the head poked forward. The rigs' backs are stiffer than that."""
    amount = rng.uniform(0.0, 0.2) * abs(_wander(rng, len(local))[:, :1] + rng.normal())
    bends = amount * rng.uniform(0.7, 1.3, 5) * (-1.0, 1.1, 0.7, 0.7, -1.5)
    local[:, 1:6] = multiply(local[:, 1:6], from_rotation_vector(bends[..., None] * (1.0, 0.0, 0.0)))


def _move_collars(local: Floats, rise: float, sag: float) -> None:
    """The collar bone follows the arm up, and less so down and forward. The arm keeps its direction."""
    for arm in ARMS:
        collar = arm.shoulder
        sign = arm.sign
        if abs(local[:, collar, :3]).max() < 1e-3:
            out, up, ahead = rotate(local[:, arm.upper], np.array([sign, 0.0, 0.0])).T
            lift = rise * np.maximum(up, 0.0) + sag * np.minimum(up, 0.0)
            reach = sag * (ahead + 0.5 * np.maximum(-sign * out, 0.0))
            local[:, collar] = from_rotation_vector(sign * np.stack([0.0 * up, -reach, lift], axis=1))
            local[:, arm.upper] = multiply(inverse(local[:, collar]), local[:, arm.upper])


def _share_forearm_twist(local: Floats, share: float) -> None:
    """The hand's twist happens along the forearm, not at the wrist. The hand keeps its rotation."""
    for arm in ARMS:
        angles = to_swing_twist(local[:, arm.end], _TWIST_AXES[arm.end])
        twist = from_rotation_vector(share * angles * (1.0, 0.0, 0.0))
        local[:, arm.lower] = multiply(local[:, arm.lower], twist)
        local[:, arm.end] = multiply(inverse(twist), local[:, arm.end])


def _disturb(rng: np.random.Generator, local: Floats, wanders: dict[str, tuple[float, float, float]]) -> None:
    for index, bone in enumerate(BONES):
        if amounts := wanders.get(bone.removeprefix("Left").removeprefix("Right")):
            angles = to_swing_twist(local[:, index], _TWIST_AXES[index])
            lower, upper = np.minimum(angles, JOINTS["lower"][index]), np.maximum(angles, JOINTS["upper"][index])
            angles = np.clip(angles + rng.uniform(0.0, 1.2) * _wander(rng, len(local)) * amounts, lower, upper)
            local[:, index] = from_swing_twist(angles, _TWIST_AXES[index])


def _from_tpose(local: Floats, hips: Floats) -> tuple[Floats, Floats]:
    """Every take opens with a T-pose, which the clips lack."""
    ramp = np.clip(np.arange(-30, 60) / 60, 0.0, 1.0)[:, None, None]
    start = np.zeros((len(BONES), 3))
    start[0, 1] = to_swing_twist(local[0, 0], np.eye(3)[1])[1]
    to_first = to_rotation_vector(multiply(inverse(from_rotation_vector(start)), local[0]))
    lead_in = multiply(from_rotation_vector(start), from_rotation_vector(ramp**2 * (3.0 - 2.0 * ramp) * to_first))
    return np.concatenate([lead_in, local]), np.concatenate([np.tile(hips[0], (len(ramp), 1)), hips])


def _lowest_foot(body: Skeleton, hips: Floats, local: Floats) -> Floats:
    heights = Motion.rigid(body, hips, local, 0.0).world_poses()[0][:, _FEET, 1]
    return (heights - body.rest_positions[_FEET, 1]).min(axis=1)


def vary(rng: np.random.Generator, clip: Clip, bias: Floats, arms_donor: Clip) -> Variant:
    motion, own = clip.motion, clip.motion.skeleton
    local, hips = motion.local_rotations.copy(), motion.translations[:, 0] / build_of(own, 0.0)["size"][0]
    kind = rng.choice(["own", "average", "rerigged"], p=[0.35, 0.3, 0.35])
    likeness = float(kind != "own")  # to a real person, as against the rig that was captured on
    body = _other_body(rng, own, rng.uniform(0.5, 1.0) if kind == "rerigged" else likeness, kind == "rerigged")
    lowest = _lowest_foot(own, motion.translations[:, 0], local)
    hips[:, 1] += body.offsets[0, 1] - own.offsets[0, 1] / build_of(own, 0.0)["size"][0]
    if rng.uniform() < 0.9 * likeness:
        world = motion.world_poses()[1]
        world[:, _TRUNK] = multiply(world[:, _TRUNK], inverse(bias))
        local = local_rotations_of(PARENTS, world)
    if rng.uniform() < 0.85 * likeness:
        _share_bend(rng, local, body)
    if rng.uniform() < 0.2 + 0.5 * likeness:
        _slouch(rng, local)
    true_to_life = rng.uniform() < 0.65
    if not true_to_life and rng.uniform() < 0.6:
        donor, arms = arms_donor.motion.local_rotations, both_sides("Shoulder", "UpperArm", "LowerArm", "Hand")
        there_and_back = abs((rng.integers(len(donor)) + np.arange(len(local))) % (2 * len(donor) - 2) - len(donor) + 1)
        local[:, arms] = donor[there_and_back][:, arms]
    if rng.uniform() < 0.6:
        _disturb(rng, local, _WANDER | _ARM_WANDER)
    _move_collars(local, rng.uniform(0.3, 0.7) * max(likeness, 0.3), rng.uniform(0.0, 0.35) * likeness)
    if rng.uniform() < 0.7 * likeness:
        _disturb(rng, local, _COLLAR_WANDER)
    _share_forearm_twist(local, rng.uniform(0.0, 0.7) * likeness)
    if rng.uniform() < 0.2:
        local, hips = _from_tpose(local, hips)
        lowest = np.concatenate([np.zeros(len(local) - len(lowest)), lowest])
    hips[:, 1] += lowest - _lowest_foot(body, hips, local) + rng.normal(0.0, 0.01)
    if not true_to_life:
        _disturb(rng, local, _LEG_WANDER)
        local[:, 0] = multiply(
            local[:, 0], from_rotation_vector(rng.choice([0.1, 0.1, 0.6]) * _wander(rng, len(local)))
        )
    if rng.uniform() < 0.5:
        body = humanoid(body.rest_positions[_OPPOSITE] * (-1.0, 1.0, 1.0))
        local, hips = local[:, _OPPOSITE] * (1.0, -1.0, -1.0, 1.0), hips * (-1.0, 1.0, 1.0)
    return Variant(Motion.rigid(body, hips, local, motion.frame_time_s * rng.uniform(0.8, 1.35)), true_to_life)
