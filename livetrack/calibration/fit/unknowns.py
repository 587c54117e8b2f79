"""What the body fit may change, and what is believed of it beforehand.

The unknowns are one vector x. In order, they are:

    shape     changes to the numbers of `body.shape`, in metres
    habits    what the performer adds to every posture, as `mixture` describes
    skin      how the straps move with the joints, as `skin` describes
    mounts    for each device of each take, a shift in metres and then a rotation vector, in its bone's frame

The pose that a take was calibrated in is not fitted again. It speaks through the covariance of a pose calibration's
errors, in which a longer leg goes with a lower belt. That is split in two: the shape has one prior, however many takes
there are, and each take's mounts have a prior given the shape.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.shape import SHAPE_NAMES, offsets_of, shape_of
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.equations import NormalEquations, bounded_step
from livetrack.calibration.fit.mixture import POSTURE_SIZE, habit_covariance
from livetrack.calibration.fit.posed import PER_MOUNT
from livetrack.calibration.fit.skin import Skin
from livetrack.calibration.fit.straps import CREEP, Pair, successive_pairs, unmoved
from livetrack.calibration.person import KnownBody
from livetrack.calibration.pose.errors import error_covariance
from livetrack.geometry.rotations import difference, turned
from livetrack.tracking.roles import GAIT_RIG, place_of

SHAPE = slice(0, len(SHAPE_NAMES))
HABITS = slice(SHAPE.stop, SHAPE.stop + POSTURE_SIZE)

# Added to a pose calibration's usual errors, which are those of simulated people who stood.
_SHAPE_SLACK_M = 0.002
_MOUNT_SLACK = np.repeat([0.003, 0.01], 3)
TINY_VARIANCE = 1e-12  # a length may be known exactly

_FLESHINESS_DEGREES = 3.0  # the usual skin counts as much as this many measured proportions
_FLESHINESS_RANGE = (0.1, 6.0)

_MOST_SPREADS = 4.0  # whatever the recording says, the body stays human
_SHORTEST_SHARE = 0.3  # of its first length, that a bone may shrink to
_LENGTHS = np.isin(SHAPE_NAMES, [f"{part}.y" for part in ("Spine", "Chest", "UpperChest", "Neck", "Head")])
_LENGTHS |= np.isin(SHAPE_NAMES, ["LowerArm.x", "Hand.x", "UpperLeg.x", "LowerLeg.y", "Foot.y", "Toes.z"])
_THIGH = SHAPE_NAMES.index("LowerLeg.y")
_KNEECAP_IN_THIGHS = 0.14  # a strap on the thigh is at least this far above the knee
_KNEECAP_SPREAD_M = 0.004
_TILTS = [3, 5]  # a mount's turns about X and Z


def usual_covariance(start: Calibration) -> Floats:
    """Return the covariance of the errors in a pose calibration's shape and mounts, for this one's devices."""
    slack = np.concatenate([np.full(SHAPE.stop, _SHAPE_SLACK_M), np.tile(_MOUNT_SLACK, len(start.mounts))])
    return error_covariance([mount.role for mount in start.mounts]) + np.diag(slack**2)


class Unknowns:
    """The body fit's vector of unknowns, its prior, and the calibrations that it stands for."""

    def __init__(self, starts: Sequence[Calibration], known: KnownBody, keep_body: bool) -> None:
        """`known` is the shape's prior. With `keep_body`, each take keeps the body of its start."""
        self._starts = starts
        self._known = known
        self._keeps_body = keep_body
        self.skin = Skin([mount.role for start in starts for mount in start.mounts])
        self._skin = slice(HABITS.stop, HABITS.stop + self.skin.size)
        edges = self._skin.stop + PER_MOUNT * np.cumsum([0, *(len(start.mounts) for start in starts)])
        self._mounts_of_take = [slice(first, stop) for first, stop in pairwise(edges)]
        self._usual = [usual_covariance(start) for start in starts]
        self._fleshiness = 1.0  # scales the variances of the skin's prior
        self._unmoved: list[Pair] = []
        self.values = np.zeros(edges[-1])
        self._lowest, self._highest = self._bounds()

    @property
    def habits(self) -> Floats:
        return self.values[HABITS]

    @property
    def skin_proportions(self) -> Floats:
        return self.values[self._skin]

    def seen_by(self, take: int) -> Ints:
        """Return the indices of the unknowns that one take depends on: shape, habits, skin and its own mounts."""
        return np.r_[: self._skin.stop, self._mounts_of_take[take]]

    def calibration(self, take: int) -> Calibration:
        """Return one take's starting calibration with the changes made to its body and mounts."""
        start = self._starts[take]
        changes = self.values[self._mounts_of_take[take]].reshape(-1, 2, 3)
        mounts = tuple(
            replace(mount, position=mount.position + shift, rotation=turned(mount.rotation, turn))
            for mount, (shift, turn) in zip(start.mounts, changes, strict=True)
        )
        return replace(start, body=self._body(take), mounts=mounts)

    def improve(self, evidence: NormalEquations, share: float) -> None:
        """Take a share of the Gauss-Newton step, bounded so that no unknown is more than a few spreads from 0."""
        posterior = self._with_prior(evidence)
        self._keep_knees_below_straps(posterior)
        self.values += share * bounded_step(posterior, self._lowest - self.values, self._highest - self.values)

    def covariance(self, evidence: NormalEquations) -> Floats:
        """Return the covariance that the evidence leaves to the unknowns. It takes no account of the bounds."""
        return np.linalg.inv(self._with_prior(evidence).hessian)

    def shift_variances_m2(self, covariance: Floats) -> Floats:
        """Return the variance of each coordinate of every mount's position."""
        return np.diag(covariance)[self._skin.stop :].reshape(-1, PER_MOUNT)[:, :3].ravel()

    def change_shape(self, change: Floats, covariance: Floats) -> None:
        """Change the shape, and the other unknowns by their regression on it."""
        self.values += covariance[:, SHAPE] @ np.linalg.solve(covariance[SHAPE, SHAPE], change)
        others = slice(SHAPE.stop, None)
        self.values[others] = np.clip(self.values, self._lowest, self._highest)[others]

    def judge_skin(self, evidence: NormalEquations) -> None:
        """Scale the skin's prior to the movement that can be seen, which tells of that which cannot (empirical Bayes).

        The proportions p have the prior precision P and the covariance C. The data decide γ = n - tr(P C) of them, and
        the variances are scaled by pᵀ P p / γ (MacKay's update).
        """
        precision = np.linalg.inv(self.skin.covariance())
        covariance = self.covariance(evidence)[self._skin, self._skin]
        decided = self.skin.size - np.trace(precision @ covariance) / self._fleshiness
        found = self.skin_proportions @ precision @ self.skin_proportions
        fleshiness = (_FLESHINESS_DEGREES + found) / (_FLESHINESS_DEGREES + decided)
        self._fleshiness = float(np.clip(fleshiness, *_FLESHINESS_RANGE))

    def join_straps(self, evidence: NormalEquations) -> None:
        """From now on, let takes share the mount of each strap that the evidence does not show to have moved."""
        pairs = successive_pairs(self._starts)
        if not pairs:
            return
        posterior = self._with_prior(evidence)
        covariance = np.linalg.inv(posterior.hessian)
        earlier, later = self._indices_of(pairs)
        step = -covariance @ posterior.gradient
        across = covariance[later] - covariance[earlier]
        differences = self._differences(pairs) + step[later] - step[earlier]
        self._unmoved = unmoved(pairs, differences, across[:, later] - across[:, earlier])

    def _body(self, take: int) -> Skeleton:
        """Return the body of the present shape, whose toes are as high as they were."""
        if self._keeps_body:
            return self._starts[take].body
        change = offsets_of(self.values[SHAPE]) - offsets_of(np.zeros(SHAPE.stop))
        return replace(self._known.body, offsets=self._known.body.offsets + change)

    def _with_prior(self, evidence: NormalEquations) -> NormalEquations:
        """Return the posterior's equations."""
        hessian = evidence.hessian.copy()
        gradient = evidence.gradient.copy()
        for part, covariance in (
            (SHAPE, self._known.shape_covariance + TINY_VARIANCE * np.eye(SHAPE.stop)),
            (HABITS, habit_covariance()),
            (self._skin, self._fleshiness * self.skin.covariance()),
        ):
            precision = np.linalg.inv(covariance)
            hessian[part, part] += precision
            gradient[part] += precision @ self.values[part]

        shares = self._shares_of_prior()
        for take, mounts in enumerate(self._mounts_of_take):
            seen = np.r_[SHAPE, mounts]
            of_mounts = self._mount_prior(take, shares[mounts])
            hessian[np.ix_(seen, seen)] += of_mounts.hessian
            gradient[seen] += of_mounts.gradient

        if self._unmoved:
            stiffness = np.tile(CREEP, len(self._unmoved)) ** -2
            pulls = stiffness * self._differences(self._unmoved)
            earlier, later = self._indices_of(self._unmoved)
            for own, other, sign in ((later, earlier, 1.0), (earlier, later, -1.0)):
                hessian[own, own] += stiffness
                hessian[own, other] -= stiffness
                gradient[own] += sign * pulls
        return NormalEquations(hessian, gradient)

    def _keep_knees_below_straps(self, posterior: NormalEquations) -> None:
        """Add a spring wherever a knee has come up to a thigh's strap. It is as firm as the skin is seen to move."""
        stiffness = (min(self._fleshiness, 1.0) / _KNEECAP_SPREAD_M) ** 2
        slopes = np.array([_KNEECAP_IN_THIGHS - 1.0, 1.0])  # of the clearance, by the thigh and by the mount's height
        for take, mounts in enumerate(self._mounts_of_take):
            calibration = self.calibration(take)
            thigh_m = shape_of(calibration.body.offsets)[_THIGH]
            for index, mount in enumerate(calibration.mounts):
                clearance_m = slopes @ (thigh_m, mount.position[1])
                if place_of(mount.role) == "knee" and clearance_m < 0.0:
                    at = [_THIGH, mounts.start + PER_MOUNT * index + 1]
                    posterior.hessian[np.ix_(at, at)] += stiffness * np.outer(slopes, slopes)
                    posterior.gradient[at] += stiffness * clearance_m * slopes

    def _mount_prior(self, take: int, shares: Floats) -> NormalEquations:
        """Return the equations, in the shape and one take's mounts, of those mounts' prior given the shape.

        With the errors s and m of the take's shape and mounts, m - Σₘₛ Σₛₛ⁻¹ s has the covariance Σₘₘ - Σₘₛ Σₛₛ⁻¹ Σₛₘ.
        """
        usual = self._usual[take]
        mounts = slice(SHAPE.stop, None)
        by_shape = np.linalg.solve(usual[SHAPE, SHAPE], usual[SHAPE, mounts]).T
        precision = np.linalg.inv(usual[mounts, mounts] - by_shape @ usual[SHAPE, mounts])
        precision *= np.sqrt(np.outer(shares, shares))
        shape_errors = shape_of(self._body(take).offsets - self._starts[take].body.offsets)
        surprises = self.values[self._mounts_of_take[take]] - by_shape @ shape_errors
        jacobian = np.hstack([-by_shape, np.eye(len(by_shape))])
        return NormalEquations(jacobian.T @ precision @ jacobian, jacobian.T @ precision @ surprises)

    def _shares_of_prior(self) -> Floats:
        """Return how much each unknown's prior counts. Takes that share a mount also share its error in their poses."""
        firsts = np.arange(len(self.values))
        for earlier, later in zip(*self._indices_of(self._unmoved), strict=True):
            firsts[later] = firsts[earlier]
        return 1.0 / np.bincount(firsts)[firsts]

    def _indices_of(self, pairs: list[Pair]) -> Ints:
        """Return where the earlier mounts' unknowns are, and where the later ones' are: (2, 6 * pairs)."""
        mounts = np.array(pairs, int).reshape(-1, 2).T
        return (self._skin.stop + PER_MOUNT * mounts[..., None] + np.arange(PER_MOUNT)).reshape(2, -1)

    def _differences(self, pairs: list[Pair]) -> Floats:
        """Return the shift and the turn from each pair's earlier mount to its later one, end to end."""
        mounts = [mount for take in range(len(self._starts)) for mount in self.calibration(take).mounts]
        earlier, later = np.transpose(pairs)
        positions_m = np.array([mount.position for mount in mounts])
        rotations = np.array([mount.rotation for mount in mounts])
        turns_rad = difference(rotations[later], rotations[earlier])
        return np.hstack([positions_m[later] - positions_m[earlier], turns_rad]).ravel()

    def _bounds(self) -> tuple[Floats, Floats]:
        """Return the least and the most that each unknown may be."""
        reach = np.full(len(self.values), np.inf)
        for start, usual, mounts in zip(self._starts, self._usual, self._mounts_of_take, strict=True):
            spreads = np.sqrt(np.diag(usual))
            reach[SHAPE] = 0.0 if self._keeps_body else _MOST_SPREADS * spreads[SHAPE]
            reach[mounts] = _MOST_SPREADS * spreads[SHAPE.stop :]
            if set(start.roles.values()) <= {*GAIT_RIG, "chest"}:
                # Quiet standing is the zero of a gait rig's angles, and a patient's gait must not be made more usual.
                reach[mounts].reshape(-1, PER_MOUNT)[:, _TILTS] = 0.0
        lowest = -reach
        highest = reach.copy()
        shape = shape_of(self._known.body.offsets)
        shrunk = (_SHORTEST_SHARE - 1.0) * shape
        lowest[SHAPE] = np.where(_LENGTHS & (shape >= 0.0), np.maximum(lowest[SHAPE], shrunk), lowest[SHAPE])
        highest[SHAPE] = np.where(_LENGTHS & (shape < 0.0), np.minimum(highest[SHAPE], shrunk), highest[SHAPE])
        return lowest, highest
