"""Train the network that judges whether devices fit their calibration: python -m scripts.train_misfit FOLDER."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from livetrack.arrays import Floats
from livetrack.calibration.checks import judge
from livetrack.calibration.checks.relations import RELATION_COUNT
from scripts.misfit_training.poses import Captured, gather_poses
from scripts.misfit_training.rigs import draw_examples
from scripts.training.sources import read_clips

_EXAMPLES_A_ROUND = 32768
_PASSES = 3  # over each round's examples, since drawing them costs as much as learning from them
_BATCH = 512
_PEAK_RATE = 3e-3
_ANYTHING_WEIGHT = 2.0  # this statement raises the alarm, and the others only explain it


class _Network(torch.nn.Module):
    """The same function as `judge.judge`."""

    def __init__(self) -> None:
        super().__init__()
        self.first = torch.nn.Linear(RELATION_COUNT, judge.WIDTH)
        self.inner = torch.nn.ModuleList(torch.nn.Linear(judge.WIDTH, judge.WIDTH) for _ in range(judge.INNER_LAYERS))
        self.last = torch.nn.Linear(judge.WIDTH, judge.STATEMENT_COUNT)
        torch.nn.init.constant_(self.last.bias, -4.0)  # most statements are seldom true

    def forward(self, relations: torch.Tensor) -> torch.Tensor:
        hidden = self.first(relations).relu()
        for layer in self.inner:
            hidden = hidden + layer(hidden).relu()
        return self.last(hidden)

    def save(self, path: Path) -> None:
        def rows(layer: torch.nn.Module) -> Floats:
            weights, biases = (each.detach().numpy() for each in layer.parameters())
            return np.ascontiguousarray(np.vstack([weights.T, biases]), np.float16)

        inner = np.stack([rows(layer) for layer in self.inner])
        np.savez_compressed(path, first=rows(self.first), inner=inner, last=rows(self.last))


def train(captured: Captured, rounds: int, path: Path) -> None:
    """Learn from fresh examples in each round, and save the weights."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    network = _Network()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    steps = rounds * _PASSES * _EXAMPLES_A_ROUND // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _PEAK_RATE, steps, pct_start=0.05, anneal_strategy="linear"
    )
    weights = torch.ones(judge.STATEMENT_COUNT)
    weights[judge.ANYTHING] = _ANYTHING_WEIGHT
    for number in range(rounds):
        relations, truths = map(torch.from_numpy, draw_examples(rng, captured, _EXAMPLES_A_ROUND))
        losses = []
        for batch in torch.cat([torch.randperm(len(truths)) for _ in range(_PASSES)]).split(_BATCH):
            loss = binary_cross_entropy_with_logits(network(relations[batch]), truths[batch], weights, reduction="sum")
            optimiser.zero_grad()
            (loss / _BATCH).backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item() / _BATCH)
        print(f"round {number + 1} of {rounds}: loss {np.mean(losses[: len(losses) // _PASSES]):.3f}", flush=True)
    network.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the motion data, with training/ and pack/")
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--output", type=Path, default=judge.WEIGHTS_FILE)
    arguments = parser.parse_args()
    captured = gather_poses(clip.motion for clip in read_clips(arguments.folder))
    train(captured, arguments.rounds, arguments.output)


if __name__ == "__main__":
    main()
