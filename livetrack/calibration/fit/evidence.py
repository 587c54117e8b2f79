"""What a take's glimpses say about the unknowns, once their poses are integrated out.

A glimpse's pose q has a Gaussian prior, with the mean μ + h and the covariance C of its kind of posture, where h is the
performer's habits; the root is all but free. Its residuals r have the derivatives A by the pose and G by the unknowns
x, among which A stands for those by h. As in an iterated Kalman filter,

    e = r - A (q - μ - h)        the innovation: the residuals that the likeliest pose would have
    S = I + A C Aᵀ               its covariance
    q ← μ + h - C Aᵀ S⁻¹ e       the pose that best fits both

The glimpse's cost is -log p(devices | x) = ½ eᵀ S⁻¹ e + ½ log |S|, in Laplace's approximation. Its first term gives the
Hessian Gᵀ S⁻¹ G and the gradient Gᵀ S⁻¹ e. By that term alone the bones would grow, as longer bones need smaller
angles. The second term holds them back: longer bones can also put a device in more places.

People take poses that no Gaussian expects, often with one limb. So C is widened for each limb and the trunk of each
glimpse, as far as that part is surprising, which gives it the heavy tails of Student's t.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.equations import NormalEquations, lower_inverses
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.calibration.fit.mixture import PARTS, POSTURE_SIZE, likely_kinds, postures
from livetrack.calibration.fit.posed import POSE_SIZE, Linearized, Posed
from livetrack.calibration.fit.skin import Skin
from livetrack.ik.jacobian import ROOT_COLUMNS
from livetrack.ik.model import GOAL_ROWS

_KINDS_TRIED = 6
_STEPS_IN_A_NEW_KIND = 2
_ROOT_VARIANCE = 1.0  # in square metres and radians, about where the root is
_LONGEST_STEP = 0.4  # of any number in a pose: beyond it, the linear model is poor
_TAIL_DEGREES = 3.0  # of freedom, of Student's t
_MOST_WIDENING = 25.0  # of a part's variances
_VOLUME_SHARE = 0.9  # near a straight limb, Laplace's approximation overstates the term
_NUDGE = 1e-5
_ROOT = slice(ROOT_COLUMNS)
_POSTURE = slice(ROOT_COLUMNS, POSE_SIZE)


class _Innovation(NamedTuple):
    """The glimpses' e and S, whitened by W, where Wᵀ W = S⁻¹."""

    values: Floats  # e, as columns
    whitening: Floats  # W
    whitened: Floats  # W e, as columns
    spread: Floats  # A C
    deviations: Floats  # q - μ - h

    def costs(self) -> Floats:
        """Return each eᵀ S⁻¹ e."""
        return (self.whitened**2).sum(axis=(1, 2))

    def gain(self, whitened: Floats) -> Floats:
        """Return C Aᵀ S⁻¹ v for each glimpse, given W v as columns."""
        return (self.spread.mT @ (self.whitening.mT @ whitened))[..., 0]


class Evidence:
    """One take as a term of the body fit. The unknowns that it sees are the shape, habits, skin and its own mounts."""

    def __init__(self, glimpses: Sequence[Glimpse], start: Calibration, skin: Skin) -> None:
        self.posed = Posed(glimpses, start)
        self._skin_movements = skin.movements([mount.role for mount in start.mounts], self.posed.angles)
        self._kinds = np.zeros(len(glimpses), int)
        self._habits: Floats = np.zeros(POSTURE_SIZE)
        self._widenings = np.ones((len(glimpses), len(PARTS)))
        self._rng = np.random.default_rng(0)

    def settle(self, calibration: Calibration, habits: Floats, skin: Floats, rethinks: bool) -> Floats:
        """Move the poses towards their best for these unknowns, and return each eᵀ S⁻¹ e.

        If it `rethinks`, it first chooses each glimpse's kind of posture again.
        """
        self._habits = habits
        self.posed.wear(calibration, self._skin_movements @ skin)
        linear = self.posed.linearize()
        if rethinks:
            self._kinds = self._likeliest_kinds(linear)
        for _ in range(_STEPS_IN_A_NEW_KIND if rethinks else 1):
            innovation = self._innovate(linear, self._kinds)
            steps = -innovation.deviations - innovation.gain(innovation.whitened)
            self.posed.move(steps / np.maximum(abs(steps).max(axis=1, keepdims=True) / _LONGEST_STEP, 1.0))
            self._widen(linear, innovation)
            linear = self.posed.linearize()
        self._linear = linear
        self._innovation = self._innovate(linear, self._kinds)
        return self._innovation.costs()

    def normal_equations(self, weights: Floats, posture_trusts: Floats) -> NormalEquations:
        """Return the weighted sum of the settled glimpses' equations.

        A trust t in a posture divides its C by t, which leaves what the devices alone prove as it is.
        """
        by_unknowns = self._by_unknowns(self.posed, self._linear)
        wary = self._innovate(self._linear, self._kinds, posture_trusts[:, None])
        whitened = wary.whitening @ by_unknowns
        gradient = weights @ (whitened.mT @ wary.whitened)[..., 0]
        trusted = weights * posture_trusts
        gradient += trusted @ self._volume_gradients(by_unknowns, self._liveliness(trusted))
        stacked = (whitened * np.sqrt(weights)[:, None, None]).reshape(-1, whitened.shape[-1])
        return NormalEquations(stacked.T @ stacked, gradient)

    def _widen(self, linear: Linearized, innovation: _Innovation) -> None:
        """Scale each part's variances by its share of the cost, over the share that is expected (MacKay's update)."""
        by_posture = innovation.whitening @ linear.by_pose[..., _POSTURE]
        spread = innovation.whitening @ innovation.spread[..., _POSTURE]
        found = (by_posture.mT @ innovation.whitened * (spread.mT @ innovation.whitened))[..., 0] @ PARTS.T
        expected = (by_posture * spread).sum(axis=1) @ PARTS.T
        widenings = (_TAIL_DEGREES + self._widenings * found) / np.maximum(_TAIL_DEGREES + expected, 1.0)
        self._widenings = np.clip(widenings, 1.0, _MOST_WIDENING)

    def _innovate(self, linear: Linearized, kinds: Ints, trusts: Floats | float = 1.0) -> _Innovation:
        """Return the innovations of poses that have just been linearized, if they are of these kinds."""
        mixture = postures()
        residuals, by_pose = linear
        deviations = np.zeros((len(kinds), POSE_SIZE))
        deviations[:, _POSTURE] = self.posed.postures() - mixture.means[kinds] - self._habits
        spread = np.empty(by_pose.shape)
        spread[..., _ROOT] = _ROOT_VARIANCE * by_pose[..., _ROOT]
        widths = 1.0 + ((np.sqrt(self._widenings / trusts) - 1.0) @ PARTS)[:, None]
        spread[..., _POSTURE] = (by_pose[..., _POSTURE] * widths) @ mixture.covariances[kinds] * widths
        whitening = lower_inverses(np.linalg.cholesky(np.eye(residuals.shape[1]) + spread @ by_pose.mT))
        innovations = residuals[..., None] - by_pose @ deviations[..., None]
        return _Innovation(innovations, whitening, whitening @ innovations, spread, deviations)

    def _likeliest_kinds(self, linear: Linearized) -> Ints:
        """Return the kind of posture that best explains each glimpse's devices."""
        candidates = likely_kinds(self.posed.postures() - self._habits, _KINDS_TRIED)
        surprises = []
        for kinds in candidates.T:
            innovation = self._innovate(linear, kinds)
            log_peaks = np.log(np.einsum("kii->ki", innovation.whitening)).sum(axis=1)
            surprises.append(0.5 * innovation.costs() - log_peaks - np.log(postures().shares[kinds]))
        return candidates[np.arange(len(candidates)), np.argmin(surprises, axis=0)]

    def _by_unknowns(self, posed: Posed, linear: Linearized) -> Floats:
        """Return G, (glimpses, rows, unknowns), for poses that have just been linearized."""
        count, rows = linear.residuals.shape
        by_own_mount = posed.by_own_mount()
        by_mounts = np.einsum("gmrc,mn->gmrnc", by_own_mount, np.eye(by_own_mount.shape[1]))
        by_skin = by_own_mount @ self._skin_movements
        by_straps = np.dstack([part.reshape(count, posed.device_rows.stop, -1) for part in (by_skin, by_mounts)])
        below = ((0, 0), (0, rows - posed.device_rows.stop), (0, 0))
        return np.dstack([posed.by_shape(), linear.by_pose[..., _POSTURE], np.pad(by_straps, below)])

    def _liveliness(self, weights: Floats) -> Floats:
        """Return, for each of the devices' rows, how much that device varies against what is expected, up to 1.

        The volume term makes up for a pull that grows with that. In full, it would shrink the forearm of someone who
        holds their wrists still. It is the mean of (S⁻¹ e)ᵢ eᵢ over the device's rows i, whose expectation is 1.
        """
        innovation = self._innovation
        products = (innovation.whitening.mT @ innovation.whitened * innovation.values)[:, self.posed.device_rows, 0]
        of_devices = np.average(products, axis=0, weights=weights).reshape(-1, GOAL_ROWS).mean(axis=1)
        return np.repeat(np.clip(of_devices, 0.0, 1.0), GOAL_ROWS)

    def _volume_gradients(self, by_unknowns: Floats, liveliness: Floats) -> Floats:
        """Return the gradient of ½ log |S| by the unknowns, for each glimpse, given G.

        Its change is tr(S⁻¹ A C dAᵀ). With random signs z that is the mean of zᵀ dA u, where u = C Aᵀ S⁻¹ z
        (Hutchinson's estimator). Second derivatives are symmetric, so zᵀ times the change in G along u gives every
        partial derivative at once, and the change in A gives those through the pose, which follows the unknowns.
        """
        innovation = self._innovation
        signs = np.zeros(innovation.whitened.shape)
        devices = signs[:, self.posed.device_rows]
        devices[...] = self._rng.choice([-1.0, 1.0], devices.shape)
        nudged = self.posed.nudged(_NUDGE * innovation.gain(innovation.whitening @ signs))
        linear = nudged.linearize()
        devices *= _VOLUME_SHARE * liveliness[:, None]
        by_pose = (linear.by_pose - self._linear.by_pose).mT @ signs
        direct = (self._by_unknowns(nudged, linear) - by_unknowns).mT @ signs
        whitened = innovation.whitening @ (innovation.spread @ by_pose)
        through_pose = by_unknowns.mT @ (innovation.whitening.mT @ whitened)
        return (direct - through_pose)[..., 0] / _NUDGE
