"""SOAP (Vyas et al., 2024): Adam in the eigenbases of Shampoo's two preconditioners.

For a matrix with gradient G, let U and V be the eigenvectors of running means of G Gᵀ and Gᵀ G. Adam's step is taken on
Uᵀ G V and turned back. The network's inputs are strongly correlated, which slows plain Adam down.
"""

import torch
from torch import Tensor

_MOMENTUM = 0.93
_MEMORY = 0.99  # of the squared gradients
_STEPS_A_SAMPLE = 3  # of the preconditioners
_STEPS_A_BASIS = 30
_TINY = 1e-9


class Soap:
    """Descends on one matrix."""

    def __init__(self, matrix: Tensor, weight_decay: float) -> None:
        self._matrix = matrix
        self._weight_decay = weight_decay
        self._steps = 0
        self._mean = torch.zeros_like(matrix)  # both in the eigenbases
        self._square = torch.zeros_like(matrix)
        self._covariances = [torch.zeros(size, size) for size in matrix.shape]
        self._bases = [torch.eye(size) for size in matrix.shape]

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def step(self, gradient: Tensor, learning_rate: float) -> None:
        """Move the matrix against its gradient."""
        if self._steps % _STEPS_A_SAMPLE == 0:
            kept = _MEMORY**_STEPS_A_SAMPLE
            self._covariances[0].addmm_(gradient, gradient.T, beta=kept)
            self._covariances[1].addmm_(gradient.T, gradient, beta=kept)
        if self._steps % _STEPS_A_BASIS == 0:
            self._renew_bases()
        self._steps += 1

        left, right = self._bases
        turned = left.T @ gradient @ right
        self._mean.lerp_(turned, 1.0 - _MOMENTUM)
        self._square.mul_(_MEMORY).addcmul_(turned, turned, value=1.0 - _MEMORY)
        unbiasing = (1.0 - _MEMORY**self._steps) ** 0.5 / (1.0 - _MOMENTUM**self._steps)
        direction = self._mean / self._square.sqrt().add_(_TINY)
        kept = 1.0 - learning_rate * self._weight_decay
        self._matrix.addmm_(left @ direction, right.T, beta=kept, alpha=-learning_rate * unbiasing)

    def _renew_bases(self) -> None:
        """Follow the eigenvectors by one power iteration, largest first, and carry the running means over."""
        mean = self._bases[0] @ self._mean @ self._bases[1].T
        for side, covariance in enumerate(self._covariances):
            if self._steps == 0:
                self._bases[side] = torch.linalg.eigh(covariance.double()).eigenvectors.float()
            images = covariance @ self._bases[side]
            order = (self._bases[side] * images).sum(dim=0).argsort(descending=True)
            self._square = self._square.index_select(side, order)
            self._bases[side] = torch.linalg.qr(images[:, order]).Q.contiguous()
        self._mean = self._bases[0].T @ mean @ self._bases[1]
