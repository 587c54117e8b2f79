"""Learn the body fit's mixture of postures, and write livetrack/calibration/fit/mixture.npz.

    python -m scripts.train_postures ../shared/data/motion

Of the folder, only training/ and pack/ are read. It takes about a minute, and needs no PyTorch.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import softmax

from livetrack.arrays import Floats
from livetrack.body.humanoid import average_rest_positions, both_sides, humanoid
from livetrack.body.limbs import ARMS, HIPS
from livetrack.body.motion import Motion
from livetrack.calibration.fit.glimpse import figure_m
from livetrack.calibration.fit.mixture import MIXTURE_PATH, MIXTURE_VERSION, mirror_matrix, spreads_of
from livetrack.geometry.rotations import (
    from_rotation_vector,
    from_swing_twist,
    inverse,
    multiply,
    rotate,
    to_swing_twist,
)
from livetrack.prior.anatomy import human_joints
from scripts.training.sources import packed_motion
from testkit.mocap_rigs import read_humanoid

KINDS = 64  # and as many mirror images
_POSES = 80_000
_ROUNDS = 8
# ACCAD is scarce, but has the only collar bones that move. The last two sources have no true wrists.
_SOURCE_SHARES = {"cmu": 0.25, "accad": 0.3, "cmu-daz": 0.1, "pack": 0.35}
_WITH_WRISTS = ("cmu", "accad")

_LOOK_INTERVAL_S = 0.1
_NOVEL_M = 0.05
_LONGEST_WAIT_S = 1.0
_PACK_STRIDE = 9

_POOLED_POSES = 30.0  # a kind's covariance is drawn towards the common one as if by so many poses
_NOISE = spreads_of(0.015, 0.004)
_CLUSTERING_SCALES = spreads_of(1.0, 5.0)
_LEAST_MEMBERSHIP = 0.01
_TWIST_AXES = human_joints(humanoid(average_rest_positions(1.7)))["twist_axis"]


class Poses(NamedTuple):
    local_rotations: Floats
    toe_heights_m: Floats


def _novel_poses(motion: Motion) -> Poses:
    """Return the poses that differ from the one before, as the fit's glimpses do."""
    positions_m, rotations = motion.world_poses()
    figures_m = figure_m(positions_m, rotations)
    kept = [0]
    for frame in range(0, len(motion), max(round(_LOOK_INTERVAL_S / motion.frame_time_s), 1)):
        has_waited = (frame - kept[-1]) * motion.frame_time_s > _LONGEST_WAIT_S
        if has_waited or abs(figures_m[frame] - figures_m[kept[-1]]).max() > _NOVEL_M:
            kept.append(frame)
    return Poses(motion.local_rotations[kept], positions_m[kept][:, both_sides("Toes"), 1])


def _joined(parts: list[Poses]) -> Poses:
    return Poses(*map(np.concatenate, zip(*parts, strict=True)))


def read_poses(folder: Path) -> dict[str, Poses]:
    """Return the poses of each source."""
    parts = defaultdict(list)
    for path in sorted(folder.glob("training/*/*.bvh")):
        parts[path.parent.name].append(_novel_poses(read_humanoid(path)))
    for path in sorted(folder.glob("pack/*.npz")):
        with np.load(path) as stored:
            motion = packed_motion(stored, _PACK_STRIDE)
        parts["accad" if path.stem.startswith("accad") else "pack"].append(_novel_poses(motion))
    return {source: _joined(poses) for source, poses in parts.items()}


def _borrow_wrists(rng: np.random.Generator, local: Floats, lenders: Floats) -> None:
    """Bend each wrist as one of the lenders' did, and keep its own twist."""
    hands = both_sides("Hand")
    angles = to_swing_twist(rng.choice(lenders, len(local))[:, hands], _TWIST_AXES[hands])
    angles[..., 0] = to_swing_twist(local[:, hands], _TWIST_AXES[hands])[..., 0]
    local[:, hands] = from_swing_twist(angles, _TWIST_AXES[hands])


def _add_anatomy(rng: np.random.Generator, local: Floats) -> None:
    """In half of the poses, let frozen collar bones follow the arms; and in half, let the forearms twist."""
    count = len(local)
    rises, sags = (rng.random(count) < 0.5) * rng.uniform((0.1, 0.0), (0.5, 0.2), (count, 2)).T
    twist_shares = (rng.random((count, 1)) < 0.5) * rng.uniform(0.0, 0.8, (count, 1))
    for arm in ARMS:
        is_frozen = abs(local[:, arm.shoulder, :3]).max(axis=1, keepdims=True) < 1e-3
        _, up, ahead = rotate(local[:, arm.upper], (arm.sign, 0.0, 0.0)).T
        following_rad = np.column_stack([np.zeros(count), -sags * ahead, np.where(up > 0.0, rises, sags) * up])
        collars = from_rotation_vector(is_frozen * arm.sign * following_rad)
        twists_rad = twist_shares * to_swing_twist(local[:, arm.end], _TWIST_AXES[arm.end]) * _TWIST_AXES[arm.end]
        for parent, child, turns in (
            (arm.shoulder, arm.upper, collars),
            (arm.lower, arm.end, from_rotation_vector(twists_rad)),
        ):
            local[:, parent] = multiply(local[:, parent], turns)
            local[:, child] = multiply(inverse(turns), local[:, child])


def draw_postures(rng: np.random.Generator, sources: dict[str, Poses]) -> Floats:
    """Return postures from every source, in its share."""
    lenders = _joined([sources[source] for source in _WITH_WRISTS]).local_rotations
    parts = []
    for source, share in _SOURCE_SHARES.items():
        picks = rng.integers(len(sources[source].local_rotations), size=round(share * _POSES))
        poses = Poses(*(values[picks] for values in sources[source]))
        if source not in _WITH_WRISTS:
            _borrow_wrists(rng, poses.local_rotations, lenders)
        parts.append(poses)
    local, toe_heights_m = _joined(parts)
    _add_anatomy(rng, local)
    angles = to_swing_twist(local[:, 1:], _TWIST_AXES[1:]).reshape(len(local), -1)
    return np.hstack([angles, rotate(inverse(local[:, HIPS]), (0.0, 1.0, 0.0)), toe_heights_m])


def _maximise(postures: Floats, memberships: Floats) -> dict[str, Floats]:
    """Return the kinds' shares, means and covariances' Cholesky factors, given how far each posture is of each."""
    counts = memberships.sum(axis=0)
    means = memberships.T @ postures / counts[:, None]
    scatters = []
    for mean, of_kind in zip(means, memberships.T, strict=True):
        members = of_kind > _LEAST_MEMBERSHIP
        deviations = postures[members] - mean
        scatters.append((deviations.T * of_kind[members]) @ deviations)
    pooled = np.sum(scatters, axis=0) / counts.sum()
    covariances = (scatters + _POOLED_POSES * pooled) / (counts + _POOLED_POSES)[:, None, None]
    roots = np.linalg.cholesky(covariances + np.diag(_NOISE**2))
    return {"shares": counts / counts.sum(), "means": means, "roots": roots}


def _log_likelihoods(postures: Floats, mixture: dict[str, Floats]) -> Floats:
    """Return each posture's under each kind, with the kind's share, up to a constant."""
    columns = []
    for share, mean, root in zip(mixture["shares"], mixture["means"], mixture["roots"], strict=True):
        whitened = (postures - mean).astype(np.float32) @ np.linalg.inv(root).T.astype(np.float32)
        columns.append(np.log(share) - np.log(np.diag(root)).sum() - 0.5 * (whitened**2).sum(axis=1))
    return np.column_stack(columns)


def fit_mixture(rng: np.random.Generator, postures: Floats) -> dict[str, Floats]:
    """Fit the mixture by expectation-maximisation. A posture may belong to a kind as it is, or mirrored."""
    both_ways = np.vstack([postures, postures @ mirror_matrix()])
    _, labels = kmeans2(postures * _CLUSTERING_SCALES, KINDS, minit="++", seed=rng)
    mixture = _maximise(postures, np.eye(KINDS)[labels])
    for _ in range(_ROUNDS):
        log_likelihoods = _log_likelihoods(both_ways, mixture).reshape(2, len(postures), KINDS)
        mixture = _maximise(both_ways, softmax(log_likelihoods, axis=(0, 2)).reshape(-1, KINDS))
    return mixture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    rng = np.random.default_rng(0)
    mixture = fit_mixture(rng, draw_postures(rng, read_poses(parser.parse_args().folder)))
    halves: dict[str, Any] = {name: values.astype(np.float16) for name, values in mixture.items()}
    np.savez_compressed(MIXTURE_PATH, version=MIXTURE_VERSION, **halves)


if __name__ == "__main__":
    main()
