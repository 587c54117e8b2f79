"""The calibration's tables: where each role's device is in each kind of pose, and how the estimator errs."""

from itertools import pairwise, product

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.shape import SHAPE_NAMES, statures_m
from livetrack.calibration.pose.errors import MEASURED_RIGS
from livetrack.calibration.pose.estimate import Given, estimate
from livetrack.calibration.pose.view import facing_with_left
from livetrack.geometry.rotations import difference, inverse, multiply, rotate
from livetrack.simulation.population.holding import draw_holding
from livetrack.tracking.roles import BONE_OF_ROLE, WORN_ROLES
from scripts.calibration_training.examples import draw_rigs, estimator_view, mask_of

_HEIGHT_EDGES_M = (0.0, 1.32, 1.5, 1.66, 1.8, 1.96, 3.0)
_DROOP_EDGES_DEG = (-90.0, 4.0, 22.0, 42.0, 56.0, 70.0, 90.0)
_ON_THE_LAP_DEG = 38.0  # elbows that are bent further have the hands resting on the thighs
_FEWEST_RIGS = 40


def pose_templates(rng: np.random.Generator, captured: Floats, count: int = 200_000) -> dict[str, Floats]:
    """Return each device's mean position and its spreads, about the middle of the hands, for each kind of pose."""
    rigs = draw_rigs(rng, captured, draw_holding(rng, count))
    left_m, right_m = (rigs.device_positions_m[:, WORN_ROLES.index(f"{side}_hand")] for side in ("left", "right"))
    hands_from_world = inverse(facing_with_left(left_m - right_m))[:, None]
    positions_m = rotate(hands_from_world, rigs.device_positions_m - 0.5 * (left_m + right_m)[:, None])

    holding = rigs.holding
    on_the_lap = holding.is_seated & (holding.elbow.mean(axis=1) > _ON_THE_LAP_DEG)
    postures = (~holding.is_seated, holding.is_seated & ~on_the_lap, on_the_lap)
    heights = [_between(statures_m(rigs.builds.shapes), *edges) for edges in pairwise(_HEIGHT_EDGES_M)]
    droops = [_between(holding.arm_droop.mean(axis=1), *edges) for edges in pairwise(_DROOP_EDGES_DEG)]
    kinds = (positions_m[np.all(masks, axis=0)] for masks in product(postures, heights, droops))
    kept = [kind for kind in kinds if len(kind) >= _FEWEST_RIGS]
    return {
        "template_means_m": np.array([kind.mean(axis=0) for kind in kept], np.float16),
        "template_spreads_m": np.array([kind.std(axis=0) for kind in kept], np.float16),
    }


def _between(values: Floats, low: float, high: float) -> Bools:
    return (low <= values) & (values < high)


def error_factors(rng: np.random.Generator, captured: Floats, count: int = 8000) -> dict[str, Floats]:
    """Return the Cholesky factor of the errors' covariance for each measured rig, in the order that `errors` states."""
    rigs = draw_rigs(rng, captured, draw_holding(rng, count, is_seated=False))
    nothing = Given(rigs.holding.is_seated, np.full(count, np.nan), np.full((count, len(SHAPE_NAMES)), np.nan))
    bones = [BONE_OF_ROLE[role] for role in WORN_ROLES]
    factors = []
    for roles in MEASURED_RIGS:
        found = estimate(estimator_view(rng, rigs, np.tile(mask_of(roles), (count, 1))), nothing)
        bone_from_world = inverse(found.rotations[:, bones])
        positions_m = rotate(bone_from_world, rigs.device_positions_m - found.positions_m[:, bones])
        turns_rad = difference(rigs.wearing.rotations, multiply(bone_from_world, rigs.device_rotations))
        mounts = np.concatenate([rigs.wearing.positions_m - positions_m, turns_rad], axis=-1)
        errors = np.hstack([rigs.builds.shapes - found.shapes, mounts.reshape(count, -1)])
        factors.append(np.linalg.cholesky(errors.T @ errors / count))
    return {"error_factors": np.array(factors, np.float16)}
