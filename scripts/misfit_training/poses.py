"""What people may be doing while their calibration is checked: captured poses, and restful ones that capture lacks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.humanoid import BONE_INDEX, BONES, OPPOSITE, PARENTS, both_sides, part_of
from livetrack.body.kinematics import world_poses
from livetrack.body.limbs import ARMS, HEAD, HIPS, LEGS
from livetrack.body.motion import Motion
from livetrack.body.shape import TOE_HEIGHT_M, shape_of
from livetrack.geometry.axes import TURN_MIRROR
from livetrack.geometry.rotations import from_rotation_vector, multiply
from livetrack.simulation.population.drawing import turns

_POSES_A_SECOND = 8
_LOW_SHARE = 0.68  # of the hips' standing height; poses below it are scarce, and so are drawn more often
_LOW_WEIGHT = 4.0

# The shares of poses that are changed in each way.
_OTHER_ARMS = 0.2
_RESTFUL_LEGS = 0.13
_RESTFUL_ARMS = 0.1
_TUMBLED = 0.04
_OFF_THE_FLOOR = 0.12  # on stairs, a bed or a platform, or with the room's floor set wrongly

_LOOSENESS_DEG = {"Hand": 24.0, "Head": 12.0, "Neck": 7.0, "Shoulder": 8.0, "Foot": 7.0}  # much capture freezes these
_USUAL_LOOSENESS_DEG = 4.0

Angles = tuple[float, float, float]
_Leg = tuple[Angles, float]  # a left thigh's turns about X, Z and its own length, and the knee's bend; in degrees
# The hips' pitch, then the left leg and the right.
_RESTFUL_LEG_POSES: dict[str, tuple[float, _Leg, _Leg]] = {
    "on a chair": (-15, ((-72, 10, 5), 85), ((-72, 10, 5), 85)),
    "knee over knee": (-20, ((-88, -22, 25), 75), ((-68, -8, 0), 88)),
    "ankle on knee": (-20, ((-82, 22, 80), 100), ((-68, 0, 0), 88)),
    "ankles crossed under a chair": (-10, ((-72, 10, 30), 112), ((-72, 10, 30), 105)),
    "legs out, ankles crossed": (-35, ((-35, -10, 15), 12), ((-30, -10, 15), 12)),
    "cross-legged on the floor": (-15, ((-85, 42, 78), 135), ((-85, 42, 78), 125)),
    "on the floor, legs out": (-28, ((-64, 10, 15), 8), ((-64, 10, 15), 8)),
    "on the floor, knees up": (-30, ((-105, 10, 5), 115), ((-105, 10, 5), 115)),
    "kneeling on the heels": (0, ((-62, 5, 0), 152), ((-62, 5, 0), 152)),
    "kneeling upright": (0, ((0, 3, 0), 95), ((0, 3, 0), 95)),
    "lying, ankles crossed": (-85, ((-8, -9, 20), 6), ((0, -9, 20), 6)),
    "on one leg, the other's foot at its knee": (0, ((-30, 45, 65), 130), ((0, -3, 5), 3)),
    "standing, feet turned out": (0, ((0, 3, 40), 4), ((0, 3, 40), 4)),
}
# A left upper arm's turns about Y, Z and its own length, and the elbow's bend.
_RESTFUL_ARM_POSES: dict[str, tuple[Angles, float]] = {
    "hanging": ((0, -80, 0), 12),
    "folded": ((-85, -58, 0), 112),
    "behind the back": ((70, -62, 175), 70),
    "on the hips": ((20, -45, 95), 95),
    "behind the head": ((-15, 45, -90), 130),
    "held out": ((0, -5, 0), 5),
    "half lowered": ((0, -45, 0), 8),
}
_ARM_BONES = np.array([bone for arm in ARMS for bone in arm.bones])
_LEG_BONES = [bone for leg in LEGS for bone in leg.bones]


class Captured(NamedTuple):
    rotations: Floats  # (poses, bones, 4), local
    clearances_m: Floats  # how high each pose's lowest joint is
    chances: Floats  # of being drawn
    shapes: Floats  # of the clips' bodies


def gather_poses(clips: Iterable[Motion]) -> Captured:
    """Return a few poses from each second of these clips."""
    rotations = []
    clearances_m = []
    weights = []
    shapes = []
    for clip in clips:
        stride = max(1, round(1.0 / (_POSES_A_SECOND * clip.frame_time_s)))
        local = clip.local_rotations[::stride]
        positions, _ = world_poses(PARENTS, clip.translations[::stride], local)
        is_low = positions[:, HIPS, 1] < _LOW_SHARE * clip.skeleton.offsets[HIPS, 1]
        rotations.append(local.astype(np.float32))
        clearances_m.append(positions[..., 1].min(axis=1))
        weights.append(np.where(is_low, _LOW_WEIGHT, 1.0))
        shapes.append(shape_of(clip.skeleton.offsets))
    chances = np.concatenate(weights)
    distinct_shapes = np.unique(np.round(shapes, 3), axis=0)
    return Captured(np.concatenate(rotations), np.concatenate(clearances_m), chances / chances.sum(), distinct_shapes)


def draw_poses(rng: np.random.Generator, captured: Captured, offsets: Floats) -> tuple[Floats, Floats]:
    """Return world positions and rotations of the joints, for bodies of these offsets (people, bones, 3)."""
    count = len(offsets)
    picks = rng.choice(len(captured.chances), count, p=captured.chances)
    local = captured.rotations[picks].astype(float)
    clearances_m = captured.clearances_m[picks]

    def some(share: float) -> Ints:
        return np.flatnonzero(rng.random(count) < share)

    mixed = some(_OTHER_ARMS)
    local[np.ix_(mixed, _ARM_BONES)] = local[np.ix_(rng.integers(count, size=len(mixed)), _ARM_BONES)]
    resting = some(_RESTFUL_LEGS)
    local[resting] = _with_restful_legs(rng, local[resting])
    clearances_m[resting] = TOE_HEIGHT_M
    resting = some(_RESTFUL_ARMS)
    local[resting] = _with_restful_arms(rng, local[resting])
    tumbled = some(_TUMBLED)
    local[tumbled, HIPS] = turns(x=rng.uniform(-180, 180, len(tumbled)), y=rng.uniform(-180, 180, len(tumbled)))
    mirrored = some(0.5)
    local[mirrored] = local[mirrored][:, OPPOSITE] * TURN_MIRROR
    raised = some(_OFF_THE_FLOOR)
    clearances_m[raised] += rng.triangular(-0.3, 0.0, 1.0, len(raised))

    positions, rotations = world_poses(PARENTS, offsets, _loosened(rng, local))
    positions[..., 1] += (clearances_m - positions[..., 1].min(axis=1))[:, None]
    return positions, rotations


def _loosened(rng: np.random.Generator, local: Floats) -> Floats:
    spreads_deg = np.array([[_LOOSENESS_DEG.get(part_of(bone), _USUAL_LOOSENESS_DEG)] * 3 for bone in BONES])
    spreads_deg[both_sides("LowerArm"), 0] = 25.0  # the forearm's twist
    spreads_deg[both_sides("Shoulder"), 0] = 2.0
    amounts = rng.uniform(0.0, 1.5, (len(local), 1, 1))
    turns_rad = amounts * rng.normal(0.0, np.radians(spreads_deg), local[..., :3].shape)
    return multiply(local, from_rotation_vector(turns_rad))


def _with_restful_legs(rng: np.random.Generator, local: Floats) -> Floats:
    """Return these poses with their legs at rest, and their backs straightened to suit."""
    table = np.array([np.hstack([pitch, *left, *right]) for pitch, left, right in _RESTFUL_LEG_POSES.values()])
    degrees = rng.normal(rng.choice(table, len(local)), (7.0, *(7.0, 4.0, 9.0, 8.0) * 2))
    pitches = degrees[:, 0]
    local[:, [*range(HEAD), *_LEG_BONES]] = turns(x=0.0)
    local[:, HIPS] = turns(x=pitches)
    slouches = rng.uniform(0.0, 0.7, len(local)) * np.clip(-pitches, 0.0, 35.0)
    local[:, [BONE_INDEX["Spine"], BONE_INDEX["Chest"]]] = turns(x=slouches)[:, None]
    for leg, angles in zip(LEGS, np.split(degrees[:, 1:], 2, axis=1), strict=True):
        flexion, abduction, twist, bend = angles.T
        local[:, leg.upper] = turns(x=flexion, z=leg.sign * abduction, y=leg.sign * twist)
        local[:, leg.lower] = turns(x=np.maximum(bend, 0.0))
        local[:, leg.end] = turns(x=rng.triangular(-20.0, 0.0, 55.0, len(local)))
    return local


def _with_restful_arms(rng: np.random.Generator, local: Floats) -> Floats:
    table = np.array([(*upper, bend) for upper, bend in _RESTFUL_ARM_POSES.values()])
    alike = rng.choice(table, len(local))
    local[:, _ARM_BONES] = turns(x=0.0)
    for arm in ARMS:
        backward, raised, twist, bend = rng.normal(alike, 8.0).T
        local[:, arm.upper] = turns(y=arm.sign * backward, z=arm.sign * raised, x=twist)
        local[:, arm.lower] = turns(y=-arm.sign * np.maximum(bend, 0.0), x=rng.uniform(-70.0, 20.0, len(local)))
    return local
