"""How people hold a calibration pose, and poses that are none.

A pose is a table of angles in degrees. Those of the limbs have a column for the left side and one for the right, both
counted as on the left. Everyone faces about +Z.
"""

from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS, both_sides
from livetrack.body.kinematics import world_poses
from livetrack.body.limbs import ARMS, HEAD, HIPS, LEGS, NECK
from livetrack.body.shape import TOE_HEIGHT_M
from livetrack.geometry.axes import TURN_MIRROR
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, multiply
from livetrack.simulation.population.drawing import draw_realness, one_of, those_who, turns

# How far the arms hang below the horizontal, in degrees: the mean and the spread.
T_POSE = (5.0, 8.0)
A_POSE = (46.0, 10.0)
ARMS_DOWN = (79.0, 4.5)
_LOWEST_ARMS_DEG = 87.0
_SEATED = 0.18  # the share of people
_ON_THE_LAP = 0.5  # of those who sit with their arms down
# The shares of real people and of skeletons whose hips are ahead of their ankles, and whose shoulders move with arms.
_LEANING = (0.75, 0.15)
_MOVING_COLLARS = (0.9, 0.25)
_PALMS_FORWARD = 0.07
_SPINE = [BONE_INDEX[bone] for bone in ("Spine", "Chest", "UpperChest")]


@dataclass
class Holding:
    """Trunk angles are (people, 3): turned to the left, bent forward, and leaning to the right."""

    is_real: Bools
    is_seated: Bools
    pelvis: Floats
    back: Floats
    head: Floats  # against the room, as people look ahead however they stand
    collar_lift: Floats
    collar_forward: Floats
    arm_droop: Floats
    arm_forward: Floats
    arm_roll: Floats  # palms down is 0, and palms forward is -90
    elbow: Floats
    forearm_roll: Floats
    wrist_lift: Floats
    wrist_forward: Floats
    thigh_forward: Floats  # from the vertical
    thigh_out: Floats
    toe_out: Floats
    knee: Floats


def draw_holding(
    rng: np.random.Generator,
    count: int,
    arms: tuple[float, float] | None = None,
    is_seated: bool | None = None,
    is_real: Bools | None = None,
) -> Holding:
    """Return calibration poses, held with more or less care. What is not given differs from person to person."""
    is_real = draw_realness(rng, count) if is_real is None else is_real
    carelessness = rng.uniform(0.3, 1.5, (count, 1))

    def trunk(*spreads: float) -> Floats:
        return carelessness * rng.normal(0.0, spreads, (count, 3))

    def limbs(mean: float, together: float, apart: float) -> Floats:
        return carelessness * (rng.normal(mean, together, (count, 1)) + rng.normal(0.0, apart, (count, 2)))

    styles = [(1.0, arms)] if arms else [(0.42, T_POSE), (0.3, A_POSE), (0.28, ARMS_DOWN)]
    droop = one_of(rng, [(share, rng.normal(*style, (count, 1))) for share, style in styles])
    droop = np.minimum(droop + limbs(0.0, 0.0, 4.0) * np.where(droop > 65.0, 0.5, 1.0), _LOWEST_ARMS_DEG)
    collars_follow = those_who(rng, is_real, *_MOVING_COLLARS)[:, None] * rng.uniform(0.0, 1.0, (count, 1))
    lean = those_who(rng, is_real, *_LEANING)[:, None] * rng.uniform(1.5, 6.5, (count, 1))
    palms_forward = (rng.random((count, 1)) < _PALMS_FORWARD) * rng.uniform(40.0, 90.0, (count, 1))
    knee = abs(limbs(0.0, 3.0, 1.5))
    holding = Holding(
        is_real=is_real,
        is_seated=rng.random(count) < _SEATED if is_seated is None else np.full(count, is_seated),
        pelvis=trunk(3.0, 3.0, 1.2),
        back=trunk(3.0, 4.0, 1.5),
        head=trunk(7.0, 7.0, 3.0),
        collar_lift=collars_follow * (limbs(0.0, 4.0, 1.5) - 0.12 * droop),
        collar_forward=collars_follow * limbs(0.0, 5.0, 1.5),
        arm_droop=droop,
        arm_forward=limbs(4.0, 7.0, 4.5),
        arm_roll=limbs(0.0, 9.0, 6.0),
        elbow=abs(limbs(6.0, 9.0, 5.0)),
        forearm_roll=limbs(0.0, 11.0, 7.0) - palms_forward,
        wrist_lift=limbs(0.0, 8.0, 6.0),
        wrist_forward=limbs(-2.0, 7.0, 4.0),
        thigh_forward=0.5 * knee + limbs(-0.3, 1.5, 1.2) - lean,
        thigh_out=limbs(2.0, 2.8, 1.2),
        toe_out=limbs(6.0, 6.0, 3.5),
        knee=knee,
    )
    _sit_down(rng, holding)
    return holding


def _sit_down(rng: np.random.Generator, holding: Holding) -> None:
    """Bend those who are seated, on chairs of various heights, and rest some of their hands on their thighs."""
    who = holding.is_seated
    count = int(who.sum())
    slouch = rng.uniform(0.0, 22.0, count)
    holding.pelvis[who, 1] -= slouch
    holding.back[who, 1] += slouch + rng.normal(2.0, 4.0, count)
    thighs = rng.normal(83.0, 7.0, (count, 1))
    holding.thigh_forward[who] += thighs
    holding.knee[who] += thighs + rng.normal(0.0, 12.0, (count, 1))
    holding.thigh_out[who] += rng.uniform(0.0, 12.0, (count, 1))

    resting = who & (holding.arm_droop.mean(axis=1) > 68.0) & (rng.random(len(who)) < _ON_THE_LAP)
    count = int(resting.sum())
    holding.arm_forward[resting] = rng.normal(12.0, 7.0, (count, 1)) + rng.normal(0.0, 3.0, (count, 2))
    holding.elbow[resting] = rng.normal(52.0, 10.0, (count, 1)) + rng.normal(0.0, 4.0, (count, 2))
    holding.arm_roll[resting] += rng.uniform(0.0, 25.0, (count, 1))
    holding.forearm_roll[resting] = rng.uniform(0.0, 70.0, (count, 1)) + rng.normal(0.0, 8.0, (count, 2))


def spoil(rng: np.random.Generator, holding: Holding) -> None:
    """Make each pose into one that is no calibration pose, in one way or in several."""
    count = len(holding.is_seated)
    ways = 11
    first_way = rng.integers(ways, size=(count, 1))
    extra_chance = rng.choice([0.0, 0.25], (count, 1))
    chosen = iter(((first_way == np.arange(ways)) | (rng.random((count, ways)) < extra_chance)).T[..., None])
    one_side = np.eye(2)[rng.integers(2, size=count)]
    one_or_both = np.maximum(one_side, rng.random((count, 1)) < 0.6)
    either_way = rng.choice([-1.0, 1.0], (count, 1))
    is_standing = ~holding.is_seated[:, None]

    def amounts(low: float, high: float) -> Floats:
        return next(chosen) * rng.uniform(low, high, (count, 1))

    holding.arm_droop += one_side * amounts(35.0, 85.0) * np.where(holding.arm_droop > 40.0, -1.0, 1.0)
    raised = amounts(32.0, 90.0)
    holding.arm_droop = np.where(raised > 0.0, -raised, np.minimum(holding.arm_droop, _LOWEST_ARMS_DEG))
    holding.arm_forward += one_or_both * amounts(38.0, 95.0)
    holding.elbow += one_or_both * amounts(50.0, 125.0)
    upward = amounts(70.0, 125.0)
    holding.elbow += upward
    holding.arm_roll -= (upward > 0.0) * rng.uniform(20.0, 100.0, (count, 1))
    stoop = amounts(28.0, 75.0)
    holding.back[:, 1:2] += stoop
    holding.head[:, 1:2] += stoop * rng.random((count, 1))
    holding.head[:, :1] += either_way * amounts(40.0, 80.0)
    holding.back[:, :1] += either_way * amounts(30.0, 60.0)
    kick = amounts(30.0, 90.0)
    holding.thigh_forward += one_side * kick * np.where(is_standing, 1.0, 0.5)
    holding.knee += one_side * kick * rng.uniform(0.0, 1.3, (count, 1)) * np.where(is_standing, 1.0, -1.0)
    holding.thigh_forward += (2.0 * one_side - 1.0) * amounts(13.0, 30.0)
    crouch = amounts(22.0, 50.0) * np.where(is_standing, 1.0, -1.0)
    holding.thigh_forward += crouch
    holding.knee += crouch * np.where(is_standing, 1.8, 0.0)


def local_rotations(holding: Holding) -> Floats:
    """Return each joint's rotation in its parent's frame (people, joints, 4)."""
    local = np.tile(IDENTITY, (len(holding.is_seated), len(BONES), 1))
    pelvis = _trunk_turns(holding.pelvis)
    third_of_back = _trunk_turns(holding.back / 3.0)
    chest = multiply(multiply(pelvis, third_of_back), multiply(third_of_back, third_of_back))
    local[:, HIPS] = pelvis
    local[:, _SPINE] = third_of_back[:, None]
    local[:, NECK] = _trunk_turns(0.4 * (holding.head - holding.back - holding.pelvis))
    local[:, HEAD] = multiply(inverse(multiply(chest, local[:, NECK])), _trunk_turns(holding.head))

    sides = np.array([np.ones(4), TURN_MIRROR])
    collars = turns(z=holding.collar_lift, y=-holding.collar_forward)
    upper_arms = turns(z=-holding.arm_droop, y=-holding.arm_forward, x=holding.arm_roll)
    local[:, [arm.shoulder for arm in ARMS]] = sides * collars
    local[:, [arm.upper for arm in ARMS]] = sides * multiply(inverse(collars), upper_arms)
    local[:, [arm.lower for arm in ARMS]] = sides * turns(y=-holding.elbow, x=0.5 * holding.forearm_roll)
    hands = turns(x=0.5 * holding.forearm_roll, z=holding.wrist_lift, y=-holding.wrist_forward)
    local[:, [arm.end for arm in ARMS]] = sides * hands

    # The legs are set against the room. Standing, most of the feet's turning out comes from the hips.
    hip_turn = 0.7 * holding.toe_out * ~holding.is_seated[:, None]
    seat_turn = holding.thigh_out * holding.is_seated[:, None]
    thighs = multiply(turns(y=seat_turn, z=holding.thigh_out - seat_turn, x=-holding.thigh_forward), turns(y=hip_turn))
    knees = turns(x=holding.knee)
    flat_feet = turns(y=holding.toe_out + seat_turn)
    local[:, [leg.upper for leg in LEGS]] = multiply(inverse(pelvis)[:, None], sides * thighs)
    local[:, [leg.lower for leg in LEGS]] = sides * knees
    local[:, [leg.end for leg in LEGS]] = sides * multiply(inverse(multiply(thighs, knees)), flat_feet)
    return local


def _trunk_turns(degrees: Floats) -> Floats:
    return turns(y=degrees[:, 0], x=degrees[:, 1], z=degrees[:, 2])


def posed(offsets: Floats, holding: Holding) -> tuple[Floats, Floats]:
    """Return the world positions and rotations of these bodies' joints, with the lower foot on the floor."""
    positions_m, rotations = world_poses(PARENTS, offsets, local_rotations(holding))
    positions_m[..., 1] += TOE_HEIGHT_M - positions_m[:, both_sides("Toes"), 1].min(axis=1, keepdims=True)
    return positions_m, rotations
