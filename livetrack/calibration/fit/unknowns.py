"""What the body fit may change, and how far each thing is likely to be off.

The unknowns are one vector x of changes to the starting calibrations. Each xᵢ has a Gaussian prior about 0, with the
spread σᵢ that this file gives it. In order, they are:

    shape     metres, along the axes on which a joint's offset from its parent may vary; both sides are alike
    posture   radians added to each joint's relaxed angles: the performer's habits
    mounts    for each device of each take, a shift in metres and then a rotation vector, in its bone's frame

Without the posture, a habit such as a stoop would be counted as evidence in every frame, and bend the skeleton.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.humanoid import BONES, PARENTS
from livetrack.body.limbs import HIPS, LEFT_LEG
from livetrack.body.shape import SHAPE_BASIS, SHAPE_NAMES
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.equations import NormalEquations, bounded_step, with_lasting_error
from livetrack.calibration.person import KnownBody
from livetrack.geometry.rotations import turned
from livetrack.prior.anatomy import human_joints
from livetrack.tracking.mount import Mount
from livetrack.tracking.roles import place_of

# The spread of each joint's offset from its parent, along X, Y and Z, about what a T-pose suggests.
_OFFSET_SPREADS_M = {
    "Spine": (0.0, 0.015, 0.01),
    "Chest": (0.0, 0.02, 0.01),
    "UpperChest": (0.0, 0.02, 0.01),
    "Neck": (0.0, 0.025, 0.012),
    "Head": (0.0, 0.025, 0.012),
    "Shoulder": (0.003, 0.025, 0.012),
    "UpperArm": (0.025, 0.02, 0.018),
    "LowerArm": (0.035, 0.0, 0.0),
    "Hand": (0.04, 0.0, 0.0),
    "UpperLeg": (0.015, 0.03, 0.025),
    "LowerLeg": (0.0, 0.03, 0.0),
    "Foot": (0.0, 0.03, 0.0),
    "Toes": (0.0, 0.015, 0.01),
}
# Without these devices, what seems to be evidence about the hip, the knee or the ankle is mostly skin moving.
_MEASURED_BY = {"UpperLeg": "knee", "Foot": "knee", "Toes": "foot"}
_UNMEASURED_SHARE = 0.15  # of its usual spread, that such an offset is then allowed

_HABIT_SHARE = 0.7  # of each angle's spread

_MOUNT_SPREADS_M = {"head": 0.018, "hand": 0.025, "foot": 0.02}
_STRAP_SPREAD_M = 0.035  # anywhere else
_MOUNT_SPREAD_RAD = 0.12

_MOST_SPREADS = 2.5  # whatever the recording says, the body stays human
_SHORTEST_SHARE = 0.3  # of its first length, that a bone may shrink to
_TINY = 1e-9  # a bone may have no length

# The part and the axis that each shape unknown changes.
_SHAPES = [(name.partition(".")[0], "xyz".index(name[-1])) for name in SHAPE_NAMES]
_USUAL_SHAPE_SPREADS_M = np.array([_OFFSET_SPREADS_M[part][axis] for part, axis in _SHAPES])

POSTURE_COUNT = 3 * (len(BONES) - 1)  # the root has no angles
UNKNOWNS_PER_MOUNT = 6
SHAPE = slice(0, len(_SHAPES))
POSTURE = slice(SHAPE.stop, SHAPE.stop + POSTURE_COUNT)


class Unknowns:
    """The body fit's vector of unknowns, its prior, and the calibrations that it stands for."""

    def __init__(self, starts: Sequence[Calibration], known: KnownBody | None = None, keep_body: bool = False) -> None:
        self._starts = starts
        self._known = known
        self._keeps_body = keep_body
        self._start_offsets = np.mean([start.body.offsets for start in starts], axis=0)
        if known and not keep_body:
            self._start_offsets = known.body.offsets
        mounts = [mount for start in starts for mount in start.mounts]
        self._spreads = np.concatenate(
            [_shape_spreads_m(mounts), _posture_spreads_rad(starts[0].body), *map(_mount_spreads, mounts)]
        )
        self._precision = np.diag(self._spreads**-2)
        self._bounds = _MOST_SPREADS * self._spreads
        if keep_body:
            self._bounds[SHAPE] = 0.0
        elif known:
            self._precision[SHAPE, SHAPE] = np.linalg.inv(known.shape_covariance + _TINY * np.eye(len(SHAPE_NAMES)))
        edges = POSTURE.stop + UNKNOWNS_PER_MOUNT * np.cumsum([0, *(len(start.mounts) for start in starts)])
        self._mounts_of_take = [slice(first, stop) for first, stop in pairwise(edges)]
        self.values = np.zeros(len(self._spreads))

    def seen_by(self, take: int) -> Ints:
        """Return the indices of the unknowns that one take depends on: shape, posture and its own mounts."""
        return np.r_[SHAPE, POSTURE, self._mounts_of_take[take]]

    def with_prior(self, evidence: NormalEquations) -> NormalEquations:
        """Return the posterior's equations: the evidence's, plus those of the prior's cost xᵀ P x."""
        return NormalEquations(evidence.hessian + self._precision, evidence.gradient + self._precision @ self.values)

    def improve(self, posterior: NormalEquations, share: float) -> None:
        """Take a share of the Gauss-Newton step, bounded so that no unknown is more than a few spreads from 0."""
        self.values += share * bounded_step(posterior, self.values, self._bounds)

    def shape_covariance(self, evidence: NormalEquations) -> Floats:
        """Return the covariance of the body's shape, which allows for the posture and the mounts being unknown too.

        Offsets that no device measures were held in place, but are no better known for it, so they get their variance
        back. Much of a fit's error comes again in every take, so a known body gains only up to a floor.
        """
        fitted = np.linalg.inv(evidence.hessian + np.diag(self._spreads**-2))[SHAPE, SHAPE]
        alone = fitted + np.diag(_USUAL_SHAPE_SPREADS_M**2 - self._spreads[SHAPE] ** 2)
        if self._known is None:
            return alone
        return with_lasting_error(self._known.shape_covariance, alone)

    def calibration(self, take: int) -> Calibration:
        """Return one take's starting calibration with the changes made to its body and mounts."""
        start = self._starts[take]
        changes = self.values[self._mounts_of_take[take]].reshape(-1, 2, 3)
        mounts = tuple(
            replace(mount, position=mount.position + shift, rotation=turned(mount.rotation, turn))
            for mount, (shift, turn) in zip(start.mounts, changes, strict=True)
        )
        return replace(start, body=start.body if self._keeps_body else self._body(), mounts=mounts)

    def posture_angles(self) -> Floats:
        """Return what the performer's habits add to each joint's relaxed angles, (joints, 3)."""
        return np.vstack([np.zeros(3), self.values[POSTURE].reshape(-1, 3)])

    def _body(self) -> Skeleton:
        """Return the body of the present shape, with its hips at the height that keeps its toes on the floor."""
        change = SHAPE_BASIS @ self.values[SHAPE]
        offsets = self._start_offsets + _without_collapsing(self._start_offsets, change)
        down_to_toes = self._starts[0].body.chain_to(LEFT_LEG.toes)
        toes_rise_m = (offsets - self._start_offsets)[down_to_toes, 1].sum()
        offsets[HIPS, 1] -= toes_rise_m
        return Skeleton(BONES, PARENTS, offsets)


def _shape_spreads_m(mounts: Sequence[Mount]) -> Floats:
    """Return the spreads of the shape's prior, narrowed for the offsets that these devices cannot measure."""
    worn = {place_of(mount.role) for mount in mounts}
    unmeasured = [part in _MEASURED_BY and _MEASURED_BY[part] not in worn for part, _ in _SHAPES]
    return _USUAL_SHAPE_SPREADS_M * np.where(unmeasured, _UNMEASURED_SHARE, 1.0)


def _posture_spreads_rad(body: Skeleton) -> Floats:
    angle_spreads_rad = human_joints(body)["stiffness"][1:].ravel() ** -0.5
    return _HABIT_SHARE * angle_spreads_rad


def _mount_spreads(mount: Mount) -> Floats:
    """Return the spreads of the prior on a mount's shift, in metres, and on its turn, in radians."""
    spread_m = _MOUNT_SPREADS_M.get(place_of(mount.role), _STRAP_SPREAD_M)
    return np.repeat([spread_m, _MOUNT_SPREAD_RAD], 3)


def _without_collapsing(offsets: Floats, changes: Floats) -> Floats:
    """Return the changes to these offsets (joints, 3), scaled down where one would leave too little of its bone."""
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
    share_lost = -(changes * offsets).sum(axis=1, keepdims=True) / (lengths**2 + _TINY)
    share_allowed = (1.0 - _SHORTEST_SHARE) / np.maximum(share_lost, _TINY)
    return changes * np.minimum(share_allowed, 1.0)
