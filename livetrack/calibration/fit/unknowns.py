"""What the body fit may change, and how far each thing is likely to be off."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, PARENTS, both_sides, part_of, side_sign
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration
from livetrack.geometry.rotations import from_rotation_vector, multiply
from livetrack.prior.anatomy import human_joints
from livetrack.tracking.roles import place_of

# The spread, in metres, of each joint's offset from its parent about what a T-pose suggests. Both sides are alike.
_OFFSET_SPREADS_M = {
    "Spine": (0.0, 0.015, 0.01),
    "Chest": (0.0, 0.02, 0.01),
    "UpperChest": (0.0, 0.02, 0.01),
    "Neck": (0.0, 0.025, 0.012),
    "Head": (0.0, 0.025, 0.012),
    "Shoulder": (0.0, 0.025, 0.012),
    "UpperArm": (0.025, 0.02, 0.018),
    "LowerArm": (0.035, 0.0, 0.0),
    "Hand": (0.04, 0.0, 0.0),
    "UpperLeg": (0.015, 0.03, 0.025),
    "LowerLeg": (0.0, 0.03, 0.0),
    "Foot": (0.0, 0.03, 0.0),
    "Toes": (0.0, 0.015, 0.0),
}
# Without these devices, what seems to be evidence about the hip, the knee or the ankle is mostly skin moving.
_MEASURED_BY = {"UpperLeg": "knee", "Foot": "knee", "Toes": "foot"}
_UNMEASURED_SHARE = 0.15
_MOST_SPREADS = 2.5  # whatever the recording says, the body stays human
_MOUNT_SPREADS_M = {"head": 0.018, "hand": 0.025, "foot": 0.02}
_STRAP_SPREAD_M, _MOUNT_SPREAD_RAD = 0.035, 0.12
_HABIT_SHARE = 0.7  # of each angle's spread
_SHORTEST_SHARE = 0.3  # of its first length, that a bone may shrink to

_SHAPES = [(part, axis) for part, spreads in _OFFSET_SPREADS_M.items() for axis in range(3) if spreads[axis]]
# How each joint's offset changes with each shape unknown: (joints, 3, shapes).
SHAPE_BASIS = np.array(
    [
        [[(side_sign(bone) if k == 0 else 1.0) * (shape == (part_of(bone), k)) for shape in _SHAPES] for k in range(3)]
        for bone in BONES
    ]
)


class Unknowns:
    """One vector of changes: the body's shape, the performer's habitual posture, then each take's mounts."""

    def __init__(self, starts: Sequence[Calibration]) -> None:
        self.starts = starts
        self._offsets = np.mean([start.body.offsets for start in starts], axis=0)
        self.shape = slice(0, len(_SHAPES))
        self.posture = slice(self.shape.stop, self.shape.stop + 3 * (len(BONES) - 1))
        ends = self.posture.stop + 6 * np.cumsum([0, *(len(start.mounts) for start in starts)])
        self.mounts = [slice(start, end) for start, end in pairwise(ends)]
        mount_spreads = [
            [_MOUNT_SPREADS_M.get(place_of(mount.role), _STRAP_SPREAD_M)] * 3 + [_MOUNT_SPREAD_RAD] * 3
            for start in starts
            for mount in start.mounts
        ]
        # Without this, a habit such as a stoop would be counted as evidence in every frame, and bend the skeleton.
        posture_spreads = _HABIT_SHARE * human_joints(starts[0].body)["stiffness"][1:].ravel() ** -0.5
        worn = {place_of(mount.role) for start in starts for mount in start.mounts}
        usual = np.array([_OFFSET_SPREADS_M[part][axis] for part, axis in _SHAPES])
        measured = [_MEASURED_BY.get(part, "") in {"", *worn} for part, _ in _SHAPES]
        shape_spreads = usual * np.where(measured, 1.0, _UNMEASURED_SHARE)
        self.withheld_variances = usual**2 - shape_spreads**2  # held in place, but no better known for it
        self.spreads = np.concatenate([shape_spreads, posture_spreads, *mount_spreads])
        self.values = np.zeros(len(self.spreads))

    def improve(self, hessian: Floats, gradient: Floats, share: float) -> Floats:
        """Take a share of the Gauss-Newton step, given the evidence's derivatives. Return the posterior's Hessian."""
        hessian, gradient = hessian + np.diag(self.spreads**-2), gradient + self.values / self.spreads**2
        bounds, free = _MOST_SPREADS * self.spreads, np.ones(len(self.values), bool)
        step = np.zeros(len(self.values))
        while True:
            pull = gradient[free] + hessian[np.ix_(free, ~free)] @ step[~free]
            step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], pull)
            beyond = free & (abs(self.values + step) > bounds)
            if not beyond.any():
                self.values += share * step
                return hessian
            step[beyond], free[beyond] = (np.clip(self.values + step, -bounds, bounds) - self.values)[beyond], False

    def body(self) -> Skeleton:
        change = SHAPE_BASIS @ self.values[self.shape]
        lengths = np.linalg.norm(self._offsets, axis=1, keepdims=True)
        shrinking = np.maximum(-(change * self._offsets).sum(axis=1, keepdims=True) / (lengths**2 + 1e-9), 1e-9)
        offsets = self._offsets + change * np.minimum((1.0 - _SHORTEST_SHARE) / shrinking, 1.0)
        # The toes stay on the floor.
        offsets[0, 1] -= (offsets - self._offsets)[self.starts[0].body.chain_to(both_sides("Toes")[0]), 1].sum()
        return Skeleton(BONES, PARENTS, offsets)

    def calibration(self, take: int) -> Calibration:
        start, changes = self.starts[take], self.values[self.mounts[take]].reshape(-1, 2, 3)
        mounts = tuple(
            replace(
                mount, position=mount.position + shift, rotation=multiply(from_rotation_vector(turn), mount.rotation)
            )
            for mount, (shift, turn) in zip(start.mounts, changes, strict=True)
        )
        return replace(start, body=self.body(), mounts=mounts)

    def posture_angles(self) -> Floats:
        return np.vstack([np.zeros(3), self.values[self.posture].reshape(-1, 3)])
