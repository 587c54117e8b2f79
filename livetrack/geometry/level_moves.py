"""Rigid moves that keep the vertical: a turn about Y, and a translation."""

import math
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats
from livetrack.geometry.rotations import multiply

_ARM_M = 0.4  # a turn counts for as much as it moves a hand that is this far from its axis


def wrapped(angle_rad: float) -> float:
    """Return the same turn, the shorter way round."""
    return math.remainder(angle_rad, math.tau)


@dataclass(frozen=True)
class LevelMove:
    """p ↦ R p + t, where R turns by `yaw_rad` about the Y axis."""

    yaw_rad: float = 0.0
    translation: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @classmethod
    def taking(cls, start: Floats, end: Floats, yaw_rad: float) -> "LevelMove":
        """Return the move with this turn that takes one point to another."""
        x, y, z = (end - cls(yaw_rad).turned(start)).tolist()
        return cls(wrapped(yaw_rad), (x, y, z))

    @property
    def pose(self) -> Floats:
        """The move as a position and a quaternion."""
        return np.array([*self.translation, 0.0, math.sin(self.yaw_rad / 2), 0.0, math.cos(self.yaw_rad / 2)])

    def turned(self, vectors: Floats) -> Floats:
        """Return R v for vectors (..., 3)."""
        cos = math.cos(self.yaw_rad)
        sin = math.sin(self.yaw_rad)
        return vectors @ np.array([[cos, 0.0, -sin], [0.0, 1.0, 0.0], [sin, 0.0, cos]])

    def points(self, points: Floats) -> Floats:
        return self.turned(points) + self.translation

    def poses(self, poses: Floats) -> Floats:
        """Return poses (..., 7) moved."""
        return np.concatenate([self.points(poses[..., :3]), multiply(self.pose[3:], poses[..., 3:])], axis=-1)

    def after(self, first: "LevelMove") -> "LevelMove":
        """Return the move that is `first` and then this one."""
        return LevelMove.taking(np.zeros(3), self.points(np.array(first.translation)), self.yaw_rad + first.yaw_rad)

    def inverse(self) -> "LevelMove":
        return LevelMove.taking(np.array(self.translation), np.zeros(3), -self.yaw_rad)

    def towards(self, other: "LevelMove", share: float, at: Floats) -> "LevelMove":
        """Return the move that is a share of the way to another, on which the point `at` goes in a straight line."""
        here = self.points(at)
        yaw_rad = self.yaw_rad + share * wrapped(other.yaw_rad - self.yaw_rad)
        return LevelMove.taking(at, here + share * (other.points(at) - here), yaw_rad)

    def apart_m(self, other: "LevelMove", at: Floats) -> float:
        """Return how differently two moves place a person who is at this point."""
        return math.hypot(*(self.points(at) - other.points(at)), _ARM_M * wrapped(self.yaw_rad - other.yaw_rad))


NO_MOVE = LevelMove()


def yaws_of(turns: Floats) -> Floats:
    """Return the turn about Y that is nearest to each quaternion (..., 4), from -2π to 2π."""
    return 2.0 * np.arctan2(turns[..., 1], turns[..., 3])


def fit_yaw(
    starts: Floats, ends: Floats, weights: Floats, yaws_rad: Floats, yaw_weights: Floats
) -> tuple[float, float]:
    """Return the turn θ that best takes points (n, 3) to others and agrees with measured turns, and its deviation.

    This is the orthogonal Procrustes problem in the plane. With each point, about the weighted mean of its set, as the
    complex number z + i x, and with each weight one over a variance,

        θ = arg(Σ weight conj(start) end + Σ yaw_weight exp(i yaw))
    """
    before, after = (each - np.average(each, axis=0, weights=weights) for each in (starts, ends))
    products = (before[:, 2] - 1j * before[:, 0]) * (after[:, 2] + 1j * after[:, 0])
    total = complex(weights @ products + yaw_weights @ np.exp(1j * yaws_rad))
    return math.atan2(total.imag, total.real), 1.0 / math.sqrt(max(abs(total), 1e-12))
