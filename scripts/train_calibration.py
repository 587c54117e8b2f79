"""Learn the calibration from simulated rigs, and write livetrack/calibration/pose/weights.npz.

    pip install -e ".[train]"
    python -m scripts.train_calibration ../shared/data/motion

Of the folder, only the skeletons of training/ and pack/ are read. The rigs are livetrack.simulation.population's.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.body.shape import shape_of
from livetrack.calibration.pose import estimate, judge
from livetrack.calibration.pose.learned import WEIGHTS_PATH, WEIGHTS_VERSION, learned
from livetrack.simulation.population.holding import draw_holding
from scripts.calibration_training.examples import MISPLACED, draw_rigs, estimator_examples, judge_examples
from scripts.calibration_training.networks import Network, train
from scripts.calibration_training.tables import error_factors, pose_templates
from testkit.mocap_rigs import read_humanoid

RIGS_IN_A_ROUND = 32_768
_RARE_RIG_COPIES = 3  # all but CMU's rig have only a skeleton or two
_CORNER_M = 0.015  # an error counts by its square below about this, and by its size above
_CORNER_RAD = 0.05
_LEAST_SPREAD = 0.002


def captured_shapes(folder: Path) -> Floats:
    """Return the shape of each skeleton in the training clips and the pack."""
    clips = {(path.parent, path.stem.split("_")[0]): path for path in sorted(folder.glob("training/*/*.bvh"))}
    skeletons = [(str(path), read_humanoid(path).skeleton.offsets) for path in clips.values()]
    skeletons += [(str(path), np.load(path)["offsets"]) for path in sorted(folder.glob("pack/*.npz"))]
    distinct = {tuple(shape_of(offsets).round(3)): "accad" in name or "daz" in name for name, offsets in skeletons}
    return np.repeat(list(distinct), [_RARE_RIG_COPIES if is_rare else 1 for is_rare in distinct.values()], axis=0)


def _surprise(squared_errors: Tensor, log_spreads: Tensor) -> Tensor:
    """Return the mean negative log likelihood of Gaussian errors. It teaches the spreads, and leaves the answers be."""
    variances = squared_errors.detach() + _LEAST_SPREAD**2
    return (0.5 * variances * torch.exp(-2.0 * log_spreads.clamp(min=-7.0)) + log_spreads).mean()


def estimator_loss(answers: Tensor, targets: Tensor) -> Tensor:
    squares = (answers[:, : estimate.AXES.stop] - targets).square()
    shapes = squares[:, estimate.SHAPE]
    positions = squares[:, estimate.POSITIONS].reshape(len(squares), len(BONES), 3).sum(dim=2)
    # A small turn by an angle a, about a random axis, moves the X and Y axes by 4 a² / 3 in squares.
    rotations = 0.75 * squares[:, estimate.AXES].reshape(len(squares), len(BONES), 6).sum(dim=2)
    errors = (
        30.0 * (shapes + _CORNER_M**2).sqrt().mean()
        + 30.0 * (positions + _CORNER_M**2).sqrt().mean()
        + 6.0 * (rotations + _CORNER_RAD**2).sqrt().mean()
    )
    variances = torch.cat([shapes, positions / 3.0, rotations / 3.0], dim=1)
    return errors + 0.1 * _surprise(variances, answers[:, estimate.AXES.stop :])


def judge_loss(answers: Tensor, targets: Tensor) -> Tensor:
    applies = targets.isfinite()
    targets = targets.nan_to_num()
    odds = slice(judge.ARM_DROOP)
    wrong = binary_cross_entropy_with_logits(answers[:, odds], targets[:, odds], applies[:, odds], reduction="none")
    errors = (answers[:, : judge.LOG_FLOOR_SPREAD] - targets)[applies[:, judge.FLOOR]]
    floor_spreads = answers[applies[:, judge.FLOOR], judge.LOG_FLOOR_SPREAD]
    return (
        wrong.mean(dim=0).sum()
        + errors[:, judge.ARM_DROOP].abs().mean()
        + 4.0 * errors[:, judge.FLOOR].abs().mean()
        + 0.1 * _surprise(errors[:, judge.FLOOR].square(), floor_spreads)
    )


def learn_estimator(rng: np.random.Generator, captured: Floats, rounds: int) -> dict[str, Floats]:
    def draw() -> tuple[Floats, Floats]:
        return estimator_examples(rng, draw_rigs(rng, captured, draw_holding(rng, RIGS_IN_A_ROUND)))

    inputs, targets = draw()
    spread_count = estimate.ANSWERS - targets.shape[1]
    usual = np.column_stack([targets, np.full((len(targets), spread_count), np.log(0.04))])
    scales = np.concatenate([0.5 * targets.std(axis=0).clip(0.02, 0.2), np.ones(spread_count)])
    network = Network(inputs, usual, scales, width=224, blocks=3)
    train(network, draw, estimator_loss, rounds)
    return network.arrays("estimator")


def learn_judge(rng: np.random.Generator, captured: Floats, rounds: int) -> dict[str, Floats]:
    inputs, _ = judge_examples(rng, captured, RIGS_IN_A_ROUND)
    scales = np.full(judge.ANSWERS, 2.0)
    scales[[judge.ARM_DROOP, judge.FLOOR, judge.LOG_FLOOR_SPREAD]] = (0.3, 0.1, 0.5)
    network = Network(inputs, np.zeros((len(inputs), judge.ANSWERS)), scales, width=160, blocks=3)
    train(network, lambda: judge_examples(rng, captured, RIGS_IN_A_ROUND), judge_loss, rounds)
    arrays = network.arrays("judge")
    arrays["judge.direct"][-1, judge.OTHER_PLACE] -= np.log(MISPLACED / (1.0 - MISPLACED))  # as if at even odds
    return arrays


def save(arrays: dict[str, Floats]) -> None:
    """Put these arrays in the weights' file, in place of any of the same names."""
    stored: dict[str, Any] = dict(np.load(WEIGHTS_PATH)) if WEIGHTS_PATH.exists() else {}
    stored |= arrays | {"version": WEIGHTS_VERSION}
    np.savez_compressed(WEIGHTS_PATH, **stored)
    learned.cache_clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=100, help="for the judge; the estimator has twice as many")
    parser.add_argument("--only", choices=("judge", "estimator"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    captured = captured_shapes(arguments.folder)
    if arguments.only != "estimator":
        rng = np.random.default_rng(0)
        torch.manual_seed(0)
        save(pose_templates(rng, captured) | learn_judge(rng, captured, arguments.rounds))
    if arguments.only != "judge":
        rng = np.random.default_rng(1)
        torch.manual_seed(1)
        save(learn_estimator(rng, captured, 2 * arguments.rounds))
        save(error_factors(rng, captured))


if __name__ == "__main__":
    main()
