"""Train the pose prior on optical mocap from CMU and ACCAD, and write livetrack/prior/weights.npz.

    pip install -e ".[train]"
    python -m scripts.train_prior ../shared/data/motion

The folder's index.tsv lists each clip's file and category; only those under training/ are read. With --hold-out,
the subjects named are kept out and scored instead, which is how to compare designs.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from livetrack.arrays import Floats
from livetrack.prior import features as layout
from livetrack.prior.network import WEIGHTS_PATH, WEIGHTS_VERSION
from livetrack.tracking.roles import BONE_OF_ROLE, LAYOUTS
from scripts.training.examples import UP_AT, examples, poses_of, random_rigs
from scripts.training.variation import Clip, Variant, standing_bias, vary
from testkit.mocap_rigs import read_humanoid

WIDTH, BLOCKS, DROPOUT = 320, 2, 0.1
BATCH, LEARNING_RATE, WEIGHT_DECAY = 512, 2e-3, 0.1
FRAMES_KEPT = 0.6  # of each variant, before weighting: neighbouring frames teach the same
# Walking and running fill the data; the floor and the chair are scarce.
CATEGORY_WEIGHTS = {"crawl/lie": 2.0, "sit": 1.5, "crouch": 1.5, "acrobatics": 3.0, "exercise/ROM": 2.0, "martial": 2.0}
SMALLEST_SPREAD = 0.005


class Network(nn.Module):
    """The layers that livetrack.prior.network runs."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(layout.INPUTS, WIDTH), nn.Linear(WIDTH, layout.OUTPUTS)
        self.blocks = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2 * BLOCKS))

    def forward(self, inputs: Tensor) -> Tensor:
        state = self.first(inputs)
        for inner, outer in zip(self.blocks[::2], self.blocks[1::2], strict=True):
            hidden = inner(state.relu()).relu()
            if self.training:  # one mask for each eighth of the batch, as drawing one for each row is slow
                mask = (torch.rand(8, 1, WIDTH) > DROPOUT).to(hidden.dtype) / (1.0 - DROPOUT)
                hidden = (hidden.view(8, -1, WIDTH) * mask).view(-1, WIDTH)
            state = state + outer(hidden)
        with torch.autocast("cpu", enabled=False):
            return self.last(state.relu().float())


def point_errors(answers: Tensor, targets: Tensor) -> Tensor:
    return (answers - targets[:, : layout.PLANTED_AT])[:, layout.POINTS_AT :].view(len(targets), -1, 3)


def loss_of(outputs: Tensor, targets: Tensor) -> Tensor:
    """Absolute errors for the answers, and Laplace likelihood for their spreads."""
    answers = outputs[:, : layout.PLANTED_AT]
    errors = answers - targets[:, : layout.PLANTED_AT]
    angles, hips = errors[:, : layout.HIPS_AXES_AT].abs(), errors[:, layout.HIPS_AXES_AT : layout.POINTS_AT].norm(dim=1)
    points = point_errors(answers, targets)
    distances = points.norm(dim=2)
    with torch.no_grad():
        upward = (points * targets[:, None, UP_AT:]).sum(dim=2).abs()
        across = ((distances**2 - upward**2).clamp(min=0.0) / 2.0).sqrt()
        misses = torch.cat([angles, hips[:, None] / 2.0, torch.stack([across, upward], 2).flatten(1)], 1)
    log_spreads = outputs[:, layout.ANGLE_SPREADS_AT :] - 2.0
    honesty = ((misses + SMALLEST_SPREAD) * torch.exp(-log_spreads.clamp(min=-6.0)) + log_spreads).mean()
    planted = nn.functional.binary_cross_entropy_with_logits(
        outputs[:, layout.PLANTED_AT : layout.ANGLE_SPREADS_AT], targets[:, layout.PLANTED_AT : UP_AT]
    )
    return 4.0 * distances.mean() + 2.0 * angles.mean() + 0.2 * hips.mean() + 0.15 * honesty + 0.05 * planted


def read_clips(folder: Path) -> list[Clip]:
    with (folder / "index.tsv").open(encoding="utf-8") as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if row["file"].startswith("training/")]
    return [
        Clip(
            read_humanoid(folder / row["file"]),
            row["file"].removeprefix("training/").split("_")[0],
            CATEGORY_WEIGHTS.get(row["category"], 1.0) * (0.8 if "daz" in row["file"] else 1.0),
        )
        for row in rows
    ]


def draw_round(rng: np.random.Generator, clips: list[Clip], biases: dict[str, Floats]) -> tuple[Tensor, Tensor]:
    """One fresh variant of every clip, shuffled."""
    poses, true_to_life = [], []
    lengths = np.array([len(clip.motion) for clip in clips])
    for clip in clips:
        variant = vary(rng, clip, biases[clip.subject], clips[rng.choice(len(clips), p=lengths / lengths.sum())])
        keep = rng.integers(len(variant.motion), size=round(FRAMES_KEPT * clip.weight * len(variant.motion)))
        poses.append(poses_of(variant, keep))
        true_to_life += [variant.true_to_life] * len(keep)
    masks = np.split(random_rigs(rng, np.array(true_to_life)), np.cumsum([len(part) for part in poses])[:-1])
    parts = [examples(rng, part, mask) for part, mask in zip(poses, masks, strict=True)]
    order = rng.permutation(len(true_to_life))
    inputs, targets = (torch.from_numpy(np.concatenate(column)[order]) for column in zip(*parts, strict=True))
    return inputs, targets


def report(network: Network, clips: list[Clip]) -> str:
    poses = np.concatenate([poses_of(Variant(clip.motion, True), np.arange(0, len(clip.motion), 6)) for clip in clips])
    scores = []
    for size in (3, 5, 6):
        mask = [bone in map(BONE_OF_ROLE.get, LAYOUTS[size]) for bone in layout.WATCHED]
        inputs, targets = map(torch.from_numpy, examples(np.random.default_rng(0), poses, np.array(mask)))
        with torch.no_grad():
            errors = point_errors(network.eval()(inputs)[:, : layout.PLANTED_AT], targets)
        scores.append(f"{size} trackers {100 * errors.norm(dim=2).mean():.2f} cm")
    return ", ".join(scores)


def save(network: Network, path: Path) -> None:
    def weights(layer: nn.Module) -> Floats:
        """One row an input, then the bias."""
        assert isinstance(layer, nn.Linear)
        return torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy()

    last = weights(network.last)
    last[-1, layout.ANGLE_SPREADS_AT :] -= 2.0
    blocks = np.stack([weights(layer) for layer in network.blocks])
    first, blocks, last = (array.astype(np.float16) for array in (weights(network.first), blocks, last))
    np.savez_compressed(path, version=WEIGHTS_VERSION, first=first, blocks=blocks, last=last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=260)
    parser.add_argument("--hold-out", nargs="*", default=[], metavar="SUBJECT", help="such as cmu/14")
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng, everything = np.random.default_rng(0), read_clips(arguments.folder)
    clips = [clip for clip in everything if clip.subject not in arguments.hold_out]
    scored = [clip for clip in everything if clip.subject in arguments.hold_out] or clips[::10]
    motions = defaultdict(list)
    for clip in clips:
        motions[clip.subject].append(clip.motion)
    biases = {subject: standing_bias(theirs) for subject, theirs in motions.items()}
    network = Network()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, betas=(0.9, 0.98), fused=True)
    for done in range(arguments.rounds):
        inputs, targets = draw_round(rng, clips, biases)
        network.train()
        for start in range(0, len(inputs) - BATCH, BATCH):
            progress = (done + start / len(inputs)) / arguments.rounds
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(progress / 0.03, 1.0 - progress)
            with torch.autocast("cpu", torch.bfloat16):
                outputs = network(inputs[start : start + BATCH])
            optimizer.zero_grad()
            loss_of(outputs, targets[start : start + BATCH]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
        if (done + 1) % 10 == 0 or done + 1 == arguments.rounds:
            print(f"round {done + 1}: {report(network, scored)}", flush=True)
            save(network, arguments.output)


if __name__ == "__main__":
    main()
