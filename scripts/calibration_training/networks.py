"""The layers that `livetrack.calibration.pose.learned` runs, and fitting them to examples that never repeat."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from livetrack.arrays import Floats

_BATCH = 256
_LEARNING_RATE = 2e-3
_WARM_UP = 0.02
_LEAST_VARIANCE = 1e-3  # whitening magnifies no direction by more than one over the root of this


class Network(nn.Module):
    def __init__(self, inputs: Floats, usual: Floats, scales: Floats, width: int, blocks: int) -> None:
        """Whiten inputs like these, and begin as the linear map that best gives the `usual` answers to them.

        `scales` has how far each answer is likely to be from that.
        """
        super().__init__()
        variances, axes = np.linalg.eigh(np.cov(inputs.T))
        whitening = axes / np.sqrt(variances + _LEAST_VARIANCE) @ axes.T
        whiten = np.vstack([whitening, -inputs.mean(axis=0) @ whitening])
        whitened = np.column_stack([inputs @ whiten[:-1] + whiten[-1], np.ones(len(inputs))])
        self.whiten = torch.tensor(whiten, dtype=torch.float32)
        self.linear = torch.tensor(np.linalg.lstsq(whitened, usual, rcond=1e-3)[0], dtype=torch.float32)
        self.scales = torch.tensor(scales, dtype=torch.float32)
        self.first = nn.Linear(inputs.shape[1], width)
        self.blocks = nn.ModuleList(nn.Linear(width, width) for _ in range(2 * blocks))
        self.last = nn.Linear(width, len(scales))
        nn.init.zeros_(self.last.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        whitened = torch.addmm(self.whiten[-1], inputs, self.whiten[:-1])
        state = self.first(whitened)
        for inner, outer in zip(self.blocks[::2], self.blocks[1::2], strict=True):
            state = state + outer(silu(inner(silu(state))))
        return torch.addmm(self.linear[-1], whitened, self.linear[:-1]) + self.scales * self.last(silu(state))

    def arrays(self, name: str) -> dict[str, Floats]:
        """Return the layers as they are stored: one row an input, then the bias."""

        def rows(layer: nn.Module) -> Floats:
            assert isinstance(layer, nn.Linear)
            return torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy()

        blocks = np.stack([rows(layer) for layer in self.blocks])
        parts = {
            "whiten": self.whiten.numpy(),
            "first": rows(self.first).astype(np.float16),
            "blocks": blocks.reshape(-1, 2, *blocks.shape[1:]).astype(np.float16),
            "direct": self.linear.numpy(),
            "last": (rows(self.last) * self.scales.numpy()).astype(np.float16),
        }
        return {f"{name}.{part}": values for part, values in parts.items()}


def train(
    network: Network,
    draw: Callable[[], tuple[Floats, Floats]],
    loss_of: Callable[[Tensor, Tensor], Tensor],
    rounds: int,
) -> None:
    """Go twice through each of so many draws of examples, with a learning rate that falls evenly to 0."""
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.01, betas=(0.9, 0.98), fused=True)
    for done in range(rounds):
        inputs, targets = (torch.tensor(values, dtype=torch.float32) for values in draw())
        batches = [rows for _ in range(2) for rows in torch.randperm(len(inputs)).split(_BATCH)]
        total = 0.0
        for step, rows in enumerate(batches):
            progress = (done + step / len(batches)) / rounds
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(progress / _WARM_UP, 1.0 - progress)
            optimizer.zero_grad()
            loss = loss_of(network(inputs[rows]), targets[rows])
            loss.backward()
            optimizer.step()
            total += loss.item()
        if (done + 1) % 10 == 0 or done + 1 == rounds:
            print(f"round {done + 1} of {rounds}: loss {total / len(batches):.4f}", flush=True)
