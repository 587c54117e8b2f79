"""Making the clips into many: other bodies, the other side, other arms, and the anatomy that the rigs lack.

A few seconds of a clip, varied in one way, are a piece. Hundreds are varied at once, with their frames end to end.
"""

from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats, Ints, Records, smoothstep
from livetrack.body.humanoid import BONES, OPPOSITE, PARENTS, both_sides, part_of
from livetrack.body.limbs import ARMS, HEAD, HIPS, LEFT_LEG
from livetrack.geometry.axes import ANGLE_MIRROR, POINT_MIRROR
from livetrack.geometry.rotations import (
    from_rotation_vector,
    from_swing_twist,
    inverse,
    multiply,
    rotate,
)
from scripts.training.bodies import offsets_of, other_bodies
from scripts.training.dice import Dice
from scripts.training.library import AS_RIGGED, JOINTS, TWIST_AXES, UPRIGHT, Library, about_x
from scripts.training.postures import lay_down, seat
from scripts.training.sources import FRAME_TIME_S

_PIECE_FRAMES = 150
_SETTLING_FRAMES = 8  # the trails know nothing of what came before a piece
_TPOSE_FRAMES = 12
_LEAD_IN_FRAMES = 40  # the T-pose, and the way from it
_TRIES = 30  # to find another clip on the same rig
_STAYING_M = 0.3  # a piece that travels less can be played sitting or lying

_OPPOSITE = list(OPPOSITE)
_ARM_JOINTS = both_sides("UpperArm", "LowerArm", "Hand")
_HANDS = both_sides("Hand")
_BACK = slice(1, HEAD + 1)
_SLOUCH = np.array([-1.0, 1.1, 0.7, 0.7, -1.5])  # of each joint from the spine to the head


def _by_joint(**amounts: tuple[float, float, float]) -> Floats:
    return np.array([amounts.get(part_of(bone), (0.0, 0.0, 0.0)) for bone in BONES], np.float32)


# How far, in radians, joints wander from what was captured.
_UPPER_WANDER = _by_joint(
    Chest=(0.05, 0.07, 0.05),
    Neck=(0.08, 0.1, 0.04),
    Head=(0.13, 0.22, 0.06),
    UpperArm=(0.1, 0.25, 0.25),
    LowerArm=(0.0, 0.25, 0.0),
    Hand=(0.3, 0.08, 0.12),
)
_COLLAR_WANDER = _by_joint(Shoulder=(0.03, 0.12, 0.12), Spine=(0.08, 0.04, 0.04))
_LEG_WANDER = _by_joint(UpperLeg=(0.25, 0.12, 0.15), LowerLeg=(0.25, 0.0, 0.0), Foot=(0.15, 0.03, 0.05))
_HIPS_WANDER = _by_joint(Hips=(1.0, 0.0, 1.0))
# How far each bone's axes differ from one subject's markers to another's.
_MARKER_ERRORS = _by_joint(
    Hips=(0.07, 0.04, 0.04),
    Chest=(0.04, 0.02, 0.02),
    Neck=(0.08, 0.02, 0.04),
    Head=(0.1, 0.06, 0.06),
    Shoulder=(0.0, 0.1, 0.15),
    Hand=(0.2, 0.12, 0.12),
    Foot=(0.07, 0.08, 0.08),
)
_TWIN_SHARE = 0.45  # one hand places the markers of both sides


@dataclass(frozen=True)
class Pieces:
    # For each piece.
    rests: Floats  # (pieces, joints, 3)
    frame_times_s: Floats
    true_to_life: Bools  # whether the arms and legs still belong together
    frozen_wrists: Bools
    frozen_toes: Bools
    # For each frame.
    piece: Ints
    settled: Bools  # whether enough of its past is known to learn from it
    local_rotations: Floats  # (frames, joints, 4)
    hips: Floats  # (frames, 3), at any height
    lowest: Floats  # how far above the floor the body is to be
    neck_stretch: Floats
    planted: Floats  # (frames, 2)


def _random_frames(rng: np.random.Generator, library: Library, count: int) -> Ints:
    return np.searchsorted(library.cumulative_shares[:-1], rng.uniform(size=count))


def _there_and_back(steps: Ints, length: Ints | int) -> Ints:
    """Return the frames reached by playing this many forwards, then backwards, and so on."""
    return np.abs((steps + length - 1) % (2 * length - 2) - length + 1)


def _kindred_rests(rng: np.random.Generator, library: Library, clips: Records) -> Floats:
    """Return bodies between each clip's own and another subject's on that rig, so that none gives its owner away."""
    others = library.clips[rng.integers(len(library.clips), size=(_TRIES, len(clips)))]
    is_kindred = others["rig"] == clips["rig"]
    kin = others["rest"][is_kindred.argmax(axis=0), np.arange(len(clips))]
    shares = np.where(is_kindred.any(axis=0), rng.uniform(size=len(clips)) ** 0.5, 0.0)
    return clips["rest"] + shares[:, None, None] * (kin - clips["rest"])


def _borrow_arms(dice: Dice, library: Library, angles: Floats, clips: Records, wanted: Bools) -> None:
    """Give the wanted frames the arms of another clip, and note in `clips` which of their joints are now frozen."""
    starts = _random_frames(dice.rng, library, dice.count)
    donors = library.clips[library.frames["clip"][starts]]
    rows = np.flatnonzero(wanted & (donors["frozen_collars"] == clips["frozen_collars"])[dice.piece])
    piece = dice.piece[rows]
    first = donors["start"][piece]
    frames = first + _there_and_back(starts[piece] - first + dice.age[rows], donors["stop"][piece] - first)
    angles[rows[:, None], _ARM_JOINTS] = library.frames["angles"][frames, AS_RIGGED][:, _ARM_JOINTS]
    clips["frozen_wrists"][piece] = donors["frozen_wrists"][piece]


def _borrow_wrists(dice: Dice, library: Library, angles: Floats, frozen: Bools) -> None:
    """Add to each thawed wrist what a real one once did that its arm did not suggest."""
    total = len(library.wrist_surprises)
    for arm in ARMS:
        frames = _there_and_back(dice.rng.integers(total, size=dice.count)[dice.piece] + dice.age, total)
        bends = about_x(library.wrist_surprises[frames], angles[:, arm.end, 0])
        angles[frozen, arm.end, 1:] += arm.sign * bends[frozen]


def _share_bend(dice: Dice, angles: Floats, rests: Floats, wanted: Bools) -> None:
    """Spread the trunk's bend along the spine, and along the neck. Rigs put it into whichever joints they like."""
    lengths = np.linalg.norm(offsets_of(rests), axis=2)
    spine = lengths[:, 1:4] + lengths[:, 2:5] * (1.0, 1.0, 0.3)
    amounts = np.where(wanted, dice.uniform(0.5, 1.0), 0.0)[:, None, None]
    for joints, usual in ((slice(1, 4), spine), (slice(4, 6), np.ones((dice.count, 2)))):
        shares = dice.rng.gamma(8.0 * usual / usual.sum(axis=1, keepdims=True) + 0.1)
        shares /= shares.sum(axis=1, keepdims=True)
        even = shares[dice.piece, :, None] * angles[:, joints].sum(axis=1, keepdims=True)
        angles[:, joints] += amounts * (even - angles[:, joints])


def _slouch(dice: Dice, angles: Floats, wanted: Bools) -> None:
    """Round the back and poke the head forward, as a real back shortens. The rigs' backs are stiffer than that."""
    amounts = np.where(wanted, dice.uniform(0.0, 0.2), 0.0) * abs(dice.wander(1)[:, 0] + dice.uniform(-1.5, 1.5))
    bends = _SLOUCH * dice.rng.uniform(0.7, 1.3, (dice.count, len(_SLOUCH)))
    angles[:, _BACK, 0] += amounts[:, None] * bends[dice.piece]


def _disturb(dice: Dice, angles: Floats, wanders: list[tuple[Floats, Floats]]) -> None:
    """Let joints wander, within their limits. Each wander is radians by joint, and a strength for each frame."""
    table = np.stack([by_joint.ravel() for by_joint, _ in wanders])
    strengths = np.stack([strength for _, strength in wanders], axis=1).astype(np.float32)
    moved = angles + ((strengths @ table) * dice.wander(table.shape[1])).reshape(angles.shape)
    lower = np.minimum(angles, JOINTS["lower"].astype(np.float32))
    upper = np.maximum(angles, JOINTS["upper"].astype(np.float32))
    np.clip(moved, lower, upper, out=angles)


def _misplace_markers(dice: Dice, local: Floats, collars_move: Bools) -> None:
    """Turn some bones by a constant, as another subject's markers would. The bones below keep their rotations."""
    errors = dice.rng.normal(size=(dice.count, len(BONES), 3)) * _MARKER_ERRORS
    errors[np.argwhere(~collars_move), both_sides("Shoulder")] = 0.0
    errors += _TWIN_SHARE * errors[:, _OPPOSITE] * ANGLE_MIRROR
    turns = from_rotation_vector(errors * dice.rng.uniform(0.0, 1.1, (dice.count, 1, 1)))
    for bone in np.flatnonzero(_MARKER_ERRORS.any(axis=1)):
        turn = turns[dice.piece, bone]
        children = [child for child, parent in enumerate(PARENTS) if parent == bone and part_of(BONES[child]) != "Toes"]
        local[:, bone] = multiply(local[:, bone], turn)
        local[:, children] = multiply(inverse(turn)[:, None], local[:, children])


def _move_collars(local: Floats, rise: Floats, sag: Floats) -> None:
    """Make the collar bone follow the arm up, and less so down and forward. The arm keeps its direction."""
    for arm in ARMS:
        out, up, ahead = rotate(local[:, arm.upper], np.array([arm.sign, 0.0, 0.0])).T
        lift = rise * np.maximum(up, 0.0) + sag * np.minimum(up, 0.0)
        reach = sag * (ahead + 0.5 * np.maximum(-arm.sign * out, 0.0))
        turn = from_rotation_vector(arm.sign * np.stack([np.zeros_like(up), -reach, lift], axis=1))
        local[:, arm.shoulder] = multiply(local[:, arm.shoulder], turn)
        local[:, arm.upper] = multiply(inverse(turn), local[:, arm.upper])


def _share_forearm_twist(angles: Floats, shares: Floats) -> None:
    """Make some of the hand's twist happen along the forearm, and not at the wrist. The hand keeps its rotation."""
    for arm in ARMS:
        twists = shares * angles[:, arm.end, 0]
        angles[:, arm.lower, 0] += twists
        angles[:, arm.end, 0] -= twists
        angles[:, arm.end, 1:] = about_x(angles[:, arm.end, 1:], -twists)


def draw_pieces(rng: np.random.Generator, library: Library, count: int) -> Pieces:
    """Return this many pieces, each from a random place in the library and varied in a way of its own."""
    middles = _random_frames(rng, library, count)
    clips = library.clips[library.frames["clip"][middles]]
    starts = np.maximum(middles - _PIECE_FRAMES // 2, clips["start"])
    stops = np.minimum(middles + _PIECE_FRAMES // 2, clips["stop"])
    lead_ins = np.where(rng.uniform(size=count) < 0.15, _LEAD_IN_FRAMES, 0)  # every take opens with a held pose
    dice = Dice(rng, stops - starts + lead_ins)
    piece = dice.piece
    played = np.maximum(dice.age - lead_ins[piece], 0)
    is_low = library.frames["is_low"][middles]
    backwards = dice.chance(np.where(is_low, 0.3, 0.0))  # getting up is like lying down
    frames = library.frames[np.where(backwards, stops[piece] - 1 - played, starts[piece] + played)]

    # A piece stays on the rig that it was captured on, or is made like a real person, on average or other joints.
    kinds = rng.choice(["own", "average", "rerigged"], count, p=[0.45, 0.25, 0.3])
    human = np.where(kinds == "own", 0.0, 1.0)
    likeness = np.where(kinds == "rerigged", rng.uniform(0.5, 1.0, count), human)
    rests = other_bodies(rng, _kindred_rests(rng, library, clips), likeness, kinds == "rerigged")
    angles = frames["angles"][np.arange(len(frames)), np.where(dice.chance(0.9 * human), UPRIGHT, AS_RIGGED)]
    true_to_life = rng.uniform(size=count) < 0.75
    invented = ~true_to_life[piece]

    _borrow_arms(dice, library, angles, clips, dice.chance(np.where(true_to_life, np.where(is_low, 0.4, 0.0), 0.9)))
    _borrow_wrists(dice, library, angles, clips["frozen_wrists"][piece])
    angles[:, _HANDS, 1:] *= np.where(dice.chance(0.7 * human), dice.uniform(0.3, 1.0), 1.0)[:, None, None]
    travel = np.linalg.norm(library.frames["hips"][stops - 1] - library.frames["hips"][starts], axis=1)
    stays_put = (travel < _STAYING_M) & (lead_ins == 0) & ~is_low
    postures = np.where(stays_put, rng.choice(["captured", "chair", "floor"], count, p=[0.86, 0.05, 0.09]), "captured")
    on_chair = (postures == "chair")[piece]
    on_floor = (postures == "floor")[piece]
    seat(dice, angles, on_chair)
    lay_down(dice, angles, on_floor)
    _share_bend(dice, angles, rests, dice.chance(0.85 * human))
    _slouch(dice, angles, dice.chance(0.1 + 0.5 * human))
    wanders = [
        (_UPPER_WANDER, np.where(dice.chance(0.6), dice.uniform(0.0, 1.2), 0.0)),
        (_COLLAR_WANDER, np.where(dice.chance(0.6 * human), dice.uniform(0.0, 1.2), 0.0)),
        (_LEG_WANDER, np.where(invented, dice.uniform(0.0, 1.2), dice.uniform(0.0, 0.12))),
        (_HIPS_WANDER, np.where(invented, np.where(dice.chance(0.3), 0.5, 0.1), 0.0)),
    ]
    _disturb(dice, angles, wanders)
    _share_forearm_twist(angles, dice.uniform(0.0, 0.7) * human[piece])

    arrived = smoothstep((dice.age - _TPOSE_FRAMES) / (_LEAD_IN_FRAMES - _TPOSE_FRAMES))
    arrived[lead_ins[piece] == 0] = 1.0
    headings = angles[:, HIPS, 1].copy()
    angles *= arrived[:, None, None]
    angles[:, HIPS, 1] = headings

    leg_lengths = [body[:, LEFT_LEG.upper, 1] - body[:, LEFT_LEG.end, 1] for body in (rests, clips["rest"])]
    hips = frames["hips"] * (leg_lengths[0] / leg_lengths[1])[piece, None]
    lowest = arrived * frames["lowest"]
    planted = frames["planted"].copy()
    hips[on_chair | on_floor] *= 0.1
    lowest[on_chair | on_floor] = 0.0
    planted[on_chair | on_floor | (dice.age < lead_ins[piece])] = 1.0
    mirrored = rng.uniform(size=count) < 0.5
    rests[mirrored] = rests[mirrored][:, _OPPOSITE] * POINT_MIRROR
    rows = mirrored[piece]
    angles[rows] = angles[rows][:, _OPPOSITE] * ANGLE_MIRROR.astype(np.float32)
    hips[rows, 0] *= -1.0
    planted[rows] = planted[rows, ::-1]

    local = from_swing_twist(angles, TWIST_AXES)
    thawed = dice.chance(np.where(clips["frozen_collars"], 0.1 + 0.9 * human, 0.0))
    rise = np.where(thawed, dice.uniform(0.3, 0.7), 0.0)
    _move_collars(local, rise, np.where(thawed, dice.uniform(0.0, 0.3), 0.0))
    _misplace_markers(dice, local, ~clips["frozen_collars"])

    return Pieces(
        rests=rests,
        frame_times_s=FRAME_TIME_S * rng.uniform(0.8, 1.3, count),
        true_to_life=true_to_life,
        frozen_wrists=clips["frozen_wrists"],
        frozen_toes=clips["frozen_toes"],
        piece=piece,
        settled=dice.age >= _SETTLING_FRAMES,
        local_rotations=local,
        hips=hips,
        lowest=lowest + dice.uniform(-0.015, 0.015),
        neck_stretch=1.0 + arrived * (1.0 - 0.5 * human[piece]) * (frames["neck_stretch"] - 1.0),
        planted=planted,
    )
