"""Training examples: what some set of trackers would show the network, and the right answer."""

import numpy as np

from livetrack.arrays import Floats, Ints, Records
from livetrack.body.humanoid import BONES, both_sides
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import from_rotation_vector, inverse, multiply, quaternion, rotate
from livetrack.geometry.rotations import to_swing_twist
from livetrack.geometry.vectors import add, scale, store, subtract, vector
from livetrack.prior.features import (
    BUILD,
    HIPS_AXES_AT,
    INPUTS,
    PLANTED_AT,
    POINTS,
    POINTS_AT,
    SEEN,
    WATCHED,
    build_of,
    describe,
    observe,
)
from livetrack.tracking.roles import BONE_OF_ROLE, LAYOUTS
from scripts.training.variation import JOINTS, Variant

UP_AT = PLANTED_AT + 2  # after the network's answers, a target holds which way is up in its frame
TARGETS = UP_AT + 3
POSE = np.dtype(
    [
        ("seen", SEEN, len(WATCHED)),
        ("build", BUILD),
        ("angles", "f8", 3 * (len(BONES) - 1)),
        ("points", "f8", (len(POINTS), 3)),
        ("planted", "f8", 2),
    ]
)

_ANKLES = (*LAYOUTS[3], "left_ankle", "right_ankle")
_LEGS = ("waist", *(f"{side}_{place}" for side in ("left", "right") for place in ("knee", "ankle", "foot")))
# A rig, its share of the examples, and how often each device in it is missing or each other one added.
_RIGS = [
    (LAYOUTS[3], 0.2, 0.0, 0.0),
    (LAYOUTS[5], 0.2, 0.0, 0.0),
    (LAYOUTS[6], 0.17, 0.0, 0.0),
    ((*_ANKLES, "waist"), 0.07, 0.0, 0.0),
    (LAYOUTS[10], 0.04, 0.0, 0.0),
    (LAYOUTS[6], 0.14, 0.2, 0.03),
    ((*_ANKLES, "waist"), 0.04, 0.2, 0.15),
    (LAYOUTS[11], 0.04, 0.15, 0.1),
    (_LEGS, 0.03, 0.2, 0.0),
    (LAYOUTS[3], 0.03, 0.25, 0.08),
    ((), 0.04, 0.0, 0.3),
]
_LEG_SLOTS = [WATCHED.index(bone) for bone in both_sides("LowerLeg", "Foot")]


@compiled
def _watch(seen: Records, positions: Floats, rotations: Floats, frame_time_s: float) -> None:
    for frame in range(len(seen)):
        for slot, bone in enumerate(WATCHED):
            if frame:
                seen[frame, slot] = seen[frame - 1, slot]
            elapsed_s = frame_time_s if frame else np.inf
            observe(seen[frame, slot], vector(positions[frame, bone]), quaternion(rotations[frame, bone]), elapsed_s)


def poses_of(variant: Variant, keep: Ints) -> Records:
    motion = variant.motion
    positions, rotations = motion.world_poses()
    seen, poses = np.zeros((len(motion), len(WATCHED)), SEEN), np.zeros(len(keep), POSE)
    _watch(seen, positions, rotations, motion.frame_time_s)
    feet = both_sides("Foot", "Toes")
    speeds = np.linalg.norm(np.gradient(positions[:, feet], motion.frame_time_s, axis=0), axis=-1)
    low = positions[:, feet, 1] < motion.skeleton.rest_positions[feet, 1] + 0.06
    poses["planted"] = ((speeds < 0.4) & low).reshape(-1, 2, 2).any(axis=1)[keep]
    poses["seen"], poses["build"], poses["points"] = (
        seen[keep],
        build_of(motion.skeleton, 0.0),
        positions[keep][:, POINTS],
    )
    poses["angles"] = to_swing_twist(motion.local_rotations[keep, 1:], JOINTS["twist_axis"][1:]).reshape(len(keep), -1)
    return poses


def random_rigs(rng: np.random.Generator, true_to_life: np.ndarray) -> np.ndarray:
    """Which watched bones are tracked, for each example."""
    worn = np.array([[bone in map(BONE_OF_ROLE.get, roles) for bone in WATCHED] for roles, *_ in _RIGS])
    shares, missing, added = np.array([numbers for _, *numbers in _RIGS]).T
    masks, redo = np.zeros((len(true_to_life), len(WATCHED)), bool), np.arange(len(true_to_life))
    while len(redo):
        rigs, chance = rng.choice(len(_RIGS), len(redo), p=shares), rng.uniform(size=(len(redo), len(WATCHED)))
        masks[redo] = np.where(worn[rigs], chance >= missing[rigs, None], chance < added[rigs, None])
        # Untracked legs are learned only from legs that are real.
        redo = np.flatnonzero(~masks.any(axis=1) | (~true_to_life & ~masks[:, _LEG_SLOTS].any(axis=1)))
    return masks


@compiled
def _fill(seen: Records, builds: Records, points: Floats, errors: Floats, inputs: Floats, targets: Floats) -> None:
    for row in range(len(seen)):
        hips = quaternion(seen[row, 0].rotation)
        for slot in range(len(WATCHED)):
            bone = seen[row, slot]
            store(bone.position, add(vector(bone.position), vector(errors[row, slot, 0])))
            store(
                bone.rotation, multiply(quaternion(bone.rotation), from_rotation_vector(vector(errors[row, slot, 1])))
            )
        origin, world_from_frame = describe(seen[row], builds[row], inputs[row])
        frame_from_world, out = inverse(world_from_frame), targets[row]
        store(out[HIPS_AXES_AT:], rotate(multiply(frame_from_world, hips), (1.0, 0.0, 0.0)))
        store(out[HIPS_AXES_AT + 3 :], rotate(multiply(frame_from_world, hips), (0.0, 1.0, 0.0)))
        for k in range(len(POINTS)):
            point = rotate(frame_from_world, subtract(vector(points[row, k]), origin))
            store(out[POINTS_AT + 3 * k :], scale(point, 1.0 / builds[row].size))
        store(out[UP_AT:], rotate(frame_from_world, (0.0, 1.0, 0.0)))


def examples(rng: np.random.Generator, poses: Records, masks: np.ndarray) -> tuple[Floats, Floats]:
    """Inputs and targets. The devices are misplaced as much as the calibration's stated uncertainty suggests."""
    seen, builds = poses["seen"].copy(), poses["build"].copy()
    seen["tracked"] = masks
    builds["uncertainty_m"] = rng.choice([0.0, 0.01, 0.02], len(poses), p=[0.5, 0.2, 0.3])
    errors = rng.standard_normal((*seen.shape, 2, 3), np.float32).astype(float)
    errors *= (0.004 + 0.8 * builds["uncertainty_m"])[:, None, None, None] * np.array([[1.0], [4.0]])
    inputs, targets = np.empty((len(poses), INPUTS), np.float32), np.empty((len(poses), TARGETS), np.float32)
    targets[:, :HIPS_AXES_AT], targets[:, PLANTED_AT:UP_AT] = poses["angles"], poses["planted"]
    _fill(seen, builds, poses["points"].copy(), errors, inputs, targets)
    return inputs, targets
