"""The body fit: bone lengths and mounts that explain many poses at once.

It is Gauss-Newton on the unknowns. Each pose is solved by the usual kernel, and then eliminated from the normal
equations by its Schur complement.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONES, PARENTS, both_sides, part_of
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.glimpse import Glimpse, calibration_pose
from livetrack.calibration.fit.unknowns import SHAPE_BASIS, Unknowns
from livetrack.calibration.mount_goals import mount_goals
from livetrack.geometry.rotations import inverse, multiply, to_swing_twist
from livetrack.ik.jacobian import dense_jacobian
from livetrack.ik.model import apply_angles, make_goals
from livetrack.ik.solver import solve
from livetrack.prior.anatomy import human_joints

_ITERATIONS = 8
_DEVICE_ERROR_M, _DEVICE_ERROR_RAD = 0.009, 0.04
_POSE_WEIGHT = 0.3  # neighbouring poses share their errors, so each counts as less than one
_OUTLYING = 3.0  # times the median cost
# Longer bones need smaller angles, so a pull towards the relaxed pose would stretch them. It is all but turned off,
# except where it stands for a hinge.
_PREFERENCE_SHARE, _HINGE_STIFFNESS = 0.1, 500.0
_FITTED_UNCERTAINTIES_M = (0.008, 0.02)  # straps wobble, and a fit is no worse than a T-pose
# How exactly the calibration pose was held, in radians.
_HELD_SPREADS = {"UpperArm": 0.07, "LowerArm": 0.08, "Hand": 0.12, "Head": 0.05, "Neck": 0.04}
_USUAL_HELD_SPREAD = 0.03
_PRESSED = 1e8  # the stiffness of an angle at its limit


@dataclass(frozen=True, eq=False)
class BodyFit:
    calibrations: list[Calibration]  # one a take, all with the same body
    offset_covariance: Floats  # (3 * joints, 3 * joints), of the body's offsets
    pose_count: int
    miss_before_m: float  # how far the devices were from the body, on average
    miss_after_m: float


class _Moment:
    """One glimpse as an IK problem."""

    def __init__(self, glimpse: Glimpse, start: Calibration, is_calibration_pose: bool) -> None:
        self._glimpse, self.is_calibration_pose = glimpse, is_calibration_pose
        self.joints = joints = human_joints(start.body)
        self._relaxed = joints["preferred"].copy()
        joints["translation"][0], joints["local_rotation"][0] = glimpse.local_poses[0, :3], glimpse.local_poses[0, 3:]
        joints["angles"][1:] = to_swing_twist(glimpse.local_poses[1:, 3:], joints["twist_axis"][1:])
        self.goals = goals = mount_goals(start)
        goals["position"], goals["position_weight"] = glimpse.positions, glimpse.tracked[:, None] / _DEVICE_ERROR_M
        goals["rotation_weight"] = glimpse.tracked / _DEVICE_ERROR_RAD
        if not is_calibration_pose:
            joints["stiffness"] *= np.where(joints["stiffness"] > _HINGE_STIFFNESS, 1.0, _PREFERENCE_SHARE)
        else:
            held = np.array([_HELD_SPREADS.get(part_of(bone), _USUAL_HELD_SPREAD) for bone in BONES[1:]])
            joints["stiffness"][1:] = np.maximum(joints["stiffness"][1:], held[:, None] ** -2)
            joints["preferred"] = 0.0
            grounded = make_goals(3)  # upright, with the toes on the floor
            grounded["joint"], grounded["position"] = (
                [0, *both_sides("Toes")],
                start.body.rest_positions[[0, *both_sides("Toes")]],
            )
            grounded["rotation_weight"], grounded["position_weight"][1:, 1] = (
                1.0 / _USUAL_HELD_SPREAD,
                1.0 / _DEVICE_ERROR_M,
            )
            self.goals = np.concatenate([goals, grounded])

    def settle(self, calibration: Calibration, mounts: Records, limits: Records, posture: Floats) -> float:
        """Solve the pose for these unknowns, and return its cost."""
        joints, goals = self.joints, self.goals[: len(mounts)]
        joints["translation"][1:], joints["lower"], joints["upper"] = (
            calibration.body.offsets[1:],
            limits["lower"],
            limits["upper"],
        )
        if not self.is_calibration_pose:
            joints["preferred"] = self._relaxed + posture
        goals["offset"], goals["rotation"] = mounts["offset"], multiply(self._glimpse.rotations, mounts["rotation"])
        apply_angles(joints)
        return solve(joints, self.goals, 25, 1e-3)

    def miss_m(self) -> float:
        tracked = self._glimpse.tracked
        return _DEVICE_ERROR_M * float(
            np.linalg.norm(self.goals["residual"][: len(tracked), :3][tracked], axis=1).mean()
        )

    def reduce(self, chains: Floats) -> tuple[Floats, Floats]:
        """The Hessian and gradient by shape, posture and this take's mounts, with the pose free to adapt."""
        joints, goals, count = self.joints, self.goals, len(self._glimpse.tracked)
        by_pose, residual = dense_jacobian(joints, goals), goals["residual"].ravel()
        axes = Rotation.from_quat(joints["rotation"]).as_matrix()
        in_use = np.arange(6)[:, None] < goals["rows"][:, None, None]
        by_shift, by_turn = (
            np.where(in_use, goals["residual_per_twist"][..., half], 0.0) for half in (slice(3, 6), slice(3))
        )
        by_turn[:, :3] = 0.0
        by_shape = by_shift @ np.tensordot(chains[goals["joint"]], axes[list(PARENTS)] @ SHAPE_BASIS, axes=1)
        by_mounts = np.zeros((len(goals), 6, count, 6))
        own = np.arange(count)
        by_mounts[own, :, own] = np.concatenate(
            [x[:count] @ axes[goals["joint"][:count]] for x in (by_shift, by_turn)], -1
        )
        angle_count = 3 * (len(joints) - 1)
        by_unknowns = np.hstack(
            [
                by_shape.reshape(len(residual), -1),
                np.zeros((len(residual), angle_count)),
                by_mounts.reshape(len(residual), -1),
            ]
        )
        stiffness, strain = joints["stiffness"][1:].ravel(), (joints["angles"] - joints["preferred"])[1:].ravel()
        pressed = ((joints["angles"] <= joints["lower"]) | (joints["angles"] >= joints["upper"]))[1:].ravel()
        pose_hessian = by_pose.T @ by_pose + np.diag(np.concatenate([np.full(6, 1e-3), stiffness + _PRESSED * pressed]))
        coupling, hessian, gradient = by_pose.T @ by_unknowns, by_unknowns.T @ by_unknowns, by_unknowns.T @ residual
        if not self.is_calibration_pose:
            posture = SHAPE_BASIS.shape[2] + np.arange(angle_count)
            coupling[6 + np.arange(angle_count), posture] = -stiffness
            hessian[posture, posture], gradient[posture] = stiffness, -stiffness * strain
        return hessian - coupling.T @ np.linalg.solve(pose_hessian, coupling), gradient


def _mount_records(calibration: Calibration) -> Records:
    mounts = mount_goals(calibration)
    mounts["rotation"] = inverse(np.array([mount.rotation for mount in calibration.mounts]))
    return mounts


def fit_body(takes: Sequence[tuple[Calibration, Sequence[Glimpse]]]) -> BodyFit:
    """One body for all the takes, and mounts for each, starting from their calibrations."""
    unknowns = Unknowns([start for start, _ in takes])
    chains = np.array([takes[0][0].body.chain_to(joint) for joint in range(len(BONES))], float)
    moments = [
        [_Moment(calibration_pose(start), start, True), *(_Moment(glimpse, start, False) for glimpse in glimpses)]
        for start, glimpses in takes
    ]
    misses_m = []
    for iteration in range(_ITERATIONS):
        hessian, gradient = np.zeros((len(unknowns.values),) * 2), np.zeros(len(unknowns.values))
        for take, its_moments in enumerate(moments):
            calibration = unknowns.calibration(take)
            state = calibration, _mount_records(calibration), human_joints(calibration.body), unknowns.posture_angles()
            costs = np.array([moment.settle(*state) for moment in its_moments])
            # A glitch or a slipped strap counts for little.
            weights = _POSE_WEIGHT / (1.0 + (costs / (_OUTLYING * np.median(costs) + 1.0)) ** 2)
            weights[0] = 1.0
            own = np.r_[: unknowns.posture.stop, unknowns.mounts[take]]
            parts = [moment.reduce(chains) for moment in its_moments]
            hessian[np.ix_(own, own)] += sum(weight * part for weight, (part, _) in zip(weights, parts, strict=True))
            gradient[own] += weights @ [part for _, part in parts]
        misses_m.append(float(np.mean([moment.miss_m() for its_moments in moments for moment in its_moments])))
        share = 1.0 if iteration < _ITERATIONS // 2 else 0.6  # angles at their limits make full steps ring
        posterior = unknowns.improve(hessian, gradient, share)
    basis = SHAPE_BASIS.reshape(-1, SHAPE_BASIS.shape[2])
    covariance = (
        basis
        @ (np.linalg.inv(posterior)[unknowns.shape, unknowns.shape] + np.diag(unknowns.withheld_variances))
        @ basis.T
    )
    limb_variances = np.diag(covariance).reshape(-1, 3)[both_sides("LowerArm", "Hand", "LowerLeg", "Foot")].sum(axis=1)
    uncertainty_m = round(float(np.clip(np.sqrt(limb_variances.mean()), *_FITTED_UNCERTAINTIES_M)), 4)
    calibrations = [replace(unknowns.calibration(take), uncertainty_m=uncertainty_m) for take in range(len(takes))]
    return BodyFit(calibrations, covariance, sum(len(glimpses) for _, glimpses in takes), misses_m[0], misses_m[-1])
