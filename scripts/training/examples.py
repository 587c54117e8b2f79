"""Training examples: what some set of badly calibrated trackers would show the network, and the right answer."""

import numpy as np

from livetrack.arrays import Bools, Floats, Ints, Records
from livetrack.body.humanoid import BONES, PARENTS, both_sides
from livetrack.body.limbs import HEAD, HIPS
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import inverse, multiply, normalized, quaternion, rotate
from livetrack.geometry.rotations import to_swing_twist
from livetrack.geometry.vectors import add, scale, store, subtract, vector
from livetrack.prior.features import (
    HIPS_AXES_AT,
    INPUTS,
    PLANTED_AT,
    POINTS,
    POINTS_AT,
    SEEN,
    WATCHED,
    builds_of,
    describe,
    observe,
)
from livetrack.tracking.roles import BONE_OF_ROLE, LAYOUTS
from scripts.training.bodies import offsets_of
from scripts.training.library import TWIST_AXES, lowest_gap
from scripts.training.miscalibration import USUAL_UNCERTAINTY_M, miscalibrate
from scripts.training.variation import Pieces

UP_AT = PLANTED_AT + 2  # after the network's answers, a target holds which way is up in its frame
TARGETS = UP_AT + 3

_ANKLES = (*LAYOUTS[3], "left_ankle", "right_ankle")
_LEGS = ("waist", *(f"{side}_{place}" for side in ("left", "right") for place in ("knee", "ankle", "foot")))
# A rig, its share of the examples, and how often each device in it is missing or each other one added.
_RIGS = [
    (LAYOUTS[3], 0.24, 0.0, 0.0),
    (LAYOUTS[5], 0.17, 0.0, 0.0),
    (LAYOUTS[6], 0.18, 0.0, 0.0),
    ((*_ANKLES, "waist"), 0.08, 0.0, 0.0),
    (_ANKLES, 0.02, 0.0, 0.0),
    (LAYOUTS[10], 0.05, 0.0, 0.0),
    (LAYOUTS[6], 0.11, 0.2, 0.03),
    ((*_ANKLES, "waist"), 0.04, 0.15, 0.15),
    (LAYOUTS[11], 0.04, 0.15, 0.1),
    (_LEGS, 0.02, 0.2, 0.0),
    (LAYOUTS[3], 0.025, 0.25, 0.08),
    ((), 0.025, 0.0, 0.3),
]
_LEG_SLOTS = [WATCHED.index(bone) for bone in both_sides("LowerLeg", "Foot")]
_EXACT_SHARE = 0.5  # of the calibrations
# How far a strap wobbles, in metres and radians on each axis: at the least, and more at the usual uncertainty.
_LEAST_WOBBLE = np.array([0.001, 0.005])
_USUAL_WOBBLE = np.array([0.003, 0.025])
_WOBBLE_KEPT = 0.97  # from one frame to the next
_WOBBLE_FRAMES = 4096  # after which its random pushes repeat


def worn_on(roles: tuple[str, ...]) -> Bools:
    """Return which watched bones these roles track."""
    return np.isin(WATCHED, [BONE_OF_ROLE[role] for role in roles])


def random_rigs(rng: np.random.Generator, true_to_life: Bools) -> Bools:
    """Return which watched bones are tracked, for each example."""
    worn = np.array([worn_on(roles) for roles, *_ in _RIGS])
    shares, missing, added = np.array([numbers for _, *numbers in _RIGS]).T
    tracked = np.zeros((len(true_to_life), len(WATCHED)), bool)
    redo = np.arange(len(true_to_life))
    while len(redo):
        rigs = rng.choice(len(_RIGS), len(redo), p=shares)
        chance = rng.uniform(size=(len(redo), len(WATCHED)))
        tracked[redo] = np.where(worn[rigs], chance >= missing[rigs, None], chance < added[rigs, None])
        # Untracked legs are learned only from legs that are real.
        redo = np.flatnonzero(~tracked.any(axis=1) | (~true_to_life & ~tracked[:, _LEG_SLOTS].any(axis=1)))
    return tracked


def random_uncertainties_m(rng: np.random.Generator, count: int) -> Floats:
    """Return what some calibrations state of their error: none, or mostly about that of one held pose."""
    stated = USUAL_UNCERTAINTY_M * rng.triangular(0.0, 1.0, 1.5, count)
    return np.where(rng.uniform(size=count) < _EXACT_SHARE, 0.0, stated)


@compiled
def _place(offsets: Floats, piece: Ints, hips: Floats, local: Floats, neck_stretch: Floats) -> tuple[Floats, Floats]:
    """Return the world positions and rotations of every frame's joints."""
    positions = np.empty((len(piece), len(PARENTS), 3))
    rotations = local.copy()
    for frame in range(len(piece)):
        store(positions[frame, HIPS], vector(hips[frame]))
        for joint in range(1, len(PARENTS)):
            offset = scale(vector(offsets[piece[frame], joint]), neck_stretch[frame] if joint == HEAD else 1.0)
            world_from_parent = quaternion(rotations[frame, PARENTS[joint]])
            position = add(vector(positions[frame, PARENTS[joint]]), rotate(world_from_parent, offset))
            store(positions[frame, joint], position)
            store(rotations[frame, joint], multiply(world_from_parent, quaternion(local[frame, joint])))
    return positions, rotations


@compiled
def _watch(
    seen: Records, positions: Floats, rotations: Floats, shifts: Floats, turns: Floats, wobble: Floats, elapsed_s: float
) -> None:
    """Show one frame's bones as a wrong calibration and wobbling straps have them."""
    for slot in range(len(WATCHED)):
        bone = WATCHED[slot]
        world_from_bone = quaternion(rotations[bone])
        shift = add(vector(shifts[bone]), vector(wobble[slot, 0]))
        x, y, z = scale(vector(wobble[slot, 1]), 0.5)
        turn = multiply(quaternion(turns[bone]), normalized((x, y, z, 1.0)))
        position = add(vector(positions[bone]), rotate(world_from_bone, shift))
        observe(seen[slot], position, multiply(world_from_bone, turn), elapsed_s)


@compiled
def _fill(seen: Records, build: Records, positions: Floats, rotations: Floats, inputs: Floats, target: Floats) -> None:
    """Fill in one example's inputs, and the true hips and points in the same frame."""
    origin, world_from_frame = describe(seen, build, inputs)
    frame_from_world = inverse(world_from_frame)
    frame_from_hips = multiply(frame_from_world, quaternion(rotations[HIPS]))
    store(target[HIPS_AXES_AT:], rotate(frame_from_hips, (1.0, 0.0, 0.0)))
    store(target[HIPS_AXES_AT + 3 :], rotate(frame_from_hips, (0.0, 1.0, 0.0)))
    for k in range(len(POINTS)):
        point = rotate(frame_from_world, subtract(vector(positions[POINTS[k]]), origin))
        store(target[POINTS_AT + 3 * k :], scale(point, 1.0 / build.size))
    store(target[UP_AT:], rotate(frame_from_world, (0.0, 1.0, 0.0)))


@compiled
def _play(
    frames: tuple[Ints, Floats, Floats],
    pieces: tuple[Records, Floats, Floats, Floats, Floats],
    pushes: Floats,
    examples: tuple[Ints, Bools, Floats, Floats],
) -> None:
    """Watch every frame in turn, and fill in an example at each of the chosen ones."""
    piece_of_frame, positions, rotations = frames
    builds, shifts, turns, wobble_sizes, frame_times_s = pieces
    chosen, tracked, inputs, targets = examples
    seen = np.zeros(len(WATCHED), SEEN)
    wobble = np.zeros((len(WATCHED), 2, 3))
    row = 0
    for frame in range(len(piece_of_frame)):
        piece = piece_of_frame[frame]
        goes_on = frame > 0 and piece == piece_of_frame[frame - 1]
        kept = _WOBBLE_KEPT if goes_on else 0.0
        for slot in range(len(WATCHED)):
            for way in range(2):
                push = scale(vector(pushes[frame % len(pushes), slot, way]), wobble_sizes[piece, way])
                store(wobble[slot, way], add(scale(vector(wobble[slot, way]), kept), push))
        elapsed_s = frame_times_s[piece] if goes_on else np.inf
        _watch(seen, positions[frame], rotations[frame], shifts[piece], turns[piece], wobble, elapsed_s)
        while row < len(chosen) and chosen[row] == frame:
            for slot in range(len(WATCHED)):
                seen[slot].tracked = tracked[row, slot]
            _fill(seen, builds[piece], positions[frame], rotations[frame], inputs[row], targets[row])
            row += 1


def examples_of(
    rng: np.random.Generator, pieces: Pieces, uncertainties_m: Floats, chosen: Ints, tracked: Bools
) -> tuple[Floats, Floats]:
    """Return inputs and targets for the chosen frames, in order. An angle that was not captured has a target of NaN."""
    piece = pieces.piece
    positions, rotations = _place(
        offsets_of(pieces.rests), piece, pieces.hips, pieces.local_rotations, pieces.neck_stretch
    )
    positions[..., 1] += (pieces.lowest - lowest_gap(positions, pieces.rests[piece, :, 1]))[:, None]

    angles = to_swing_twist(pieces.local_rotations[chosen], TWIST_AXES)
    angles[np.argwhere(pieces.frozen_wrists[piece[chosen]]), both_sides("Hand"), 1:] = np.nan
    angles[np.argwhere(pieces.frozen_toes[piece[chosen]]), both_sides("Toes")] = np.nan
    inputs = np.empty((len(chosen), INPUTS), np.float32)
    targets = np.empty((len(chosen), TARGETS), np.float32)
    targets[:, :HIPS_AXES_AT] = angles[:, 1:].reshape(len(chosen), 3 * (len(BONES) - 1))
    targets[:, PLANTED_AT:UP_AT] = pieces.planted[chosen]

    wrong = miscalibrate(rng, pieces.rests, uncertainties_m)
    wobble_sizes = _LEAST_WOBBLE + _USUAL_WOBBLE * uncertainties_m[:, None] / USUAL_UNCERTAINTY_M
    pushes = np.sqrt(1.0 - _WOBBLE_KEPT**2) * rng.normal(size=(_WOBBLE_FRAMES, len(WATCHED), 2, 3))
    _play(
        (piece, positions, rotations),
        (builds_of(wrong.rests, uncertainties_m), wrong.shifts, wrong.turns, wobble_sizes, pieces.frame_times_s),
        pushes,
        (chosen, tracked, inputs, targets),
    )
    return inputs, targets
