"""One moment of a take as a term of the body fit: its cost, and what it says about the unknowns.

A moment's pose q is the root's position and rotation, and the joints' angles θ. With the unknowns x, its cost is

    c(x, q) = |r(x, q)|² + (θ - θ₀ - h)ᵀ K (θ - θ₀ - h)

which is what `ik.solver` minimises over q. The residuals r are the devices' errors of position and rotation, each over
the error that is usual. K holds the joints' stiffnesses, θ₀ is the relaxed pose, and h is the performer's habitual
posture, which is part of x. The calibration pose has no h: it prefers θ = 0, as firmly as people hold a T-pose, and has
further residuals that keep it upright on the floor.

With A = ∂r/∂q and B = ∂r/∂x, the Gauss-Newton equations for a step in both are

    ⎡ Hqq   Hqx ⎤ ⎡ Δq ⎤     ⎡ gq ⎤        Hqq = AᵀA + K        K between θ and θ
    ⎣ Hqxᵀ  Hxx ⎦ ⎣ Δx ⎦ = - ⎣ gx ⎦        Hqx = AᵀB - K        K between θ and h
                                           Hxx = BᵀB + K        K between h and h
                                           gx  = Bᵀr - K (θ - θ₀ - h), the second term in the rows of h

The pose has just been solved, so gq is taken as 0. Then Δq = -Hqq⁻¹ Hqx Δx, and what is left is the Schur complement:

    (Hxx - Hqxᵀ Hqq⁻¹ Hqx) Δx = -gx
"""

from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONES, PARENTS, part_of
from livetrack.body.limbs import HIPS, LEGS
from livetrack.body.shape import SHAPE_BASIS
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.equations import NormalEquations, schur_complement
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.calibration.fit.unknowns import POSTURE, POSTURE_COUNT, UNKNOWNS_PER_MOUNT
from livetrack.calibration.mount_goals import mount_goals
from livetrack.geometry.rotations import inverse, multiply, to_matrix, to_swing_twist
from livetrack.ik.jacobian import ROOT_COLUMNS, dense_jacobian
from livetrack.ik.model import GOAL_ROWS, POSITION_ROWS, SHIFT, TURN, apply_angles, make_goals
from livetrack.ik.solver import solve
from livetrack.prior.anatomy import human_joints

# How far a device usually is from where the body puts it.
_DEVICE_ERROR_M = 0.009
_DEVICE_ERROR_RAD = 0.04

# Longer bones need smaller angles, so a pull towards the relaxed pose would stretch them. It is all but turned off,
# except where it is so stiff that it stands for a hinge.
_PREFERENCE_SHARE = 0.1
_HINGE_STIFFNESS = 500.0

# How exactly the calibration pose was held.
_HELD_SPREADS_RAD = {"UpperArm": 0.07, "LowerArm": 0.08, "Hand": 0.12, "Head": 0.05, "Neck": 0.04}
_USUAL_HELD_SPREAD_RAD = 0.03

_MOST_SOLVER_STEPS = 25
_SETTLED_GAIN = 1e-3  # a pose is solved once a step lowers its cost by less
_PRESSED_STIFFNESS = 1e8  # an angle at its limit cannot follow a change in the unknowns
_ROOT_STIFFNESS = 1e-3  # keeps Hqq invertible where the devices leave the root free


@dataclass(frozen=True, eq=False)
class Estimate:
    """The unknowns as they stand, for one take, in the terms that its moments need."""

    offsets: Floats  # (joints, 3)
    lower_limits: Floats  # (joints, 3); those of the knees and elbows depend on the offsets
    upper_limits: Floats
    posture: Floats  # (joints, 3), the angles h
    mount_positions: Floats  # (mounts, 3)
    device_from_bone: Floats  # (mounts, 4)

    @classmethod
    def of(cls, calibration: Calibration, posture: Floats) -> "Estimate":
        joints = human_joints(calibration.body)
        return cls(
            offsets=calibration.body.offsets,
            lower_limits=joints["lower"],
            upper_limits=joints["upper"],
            posture=posture,
            mount_positions=np.array([mount.position for mount in calibration.mounts]),
            device_from_bone=inverse([mount.rotation for mount in calibration.mounts]),
        )


class Moment:
    """One glimpse as an IK problem, whose pose is carried from each iteration of the fit to the next."""

    def __init__(self, glimpse: Glimpse, start: Calibration, is_calibration_pose: bool) -> None:
        self.is_calibration_pose = is_calibration_pose
        self._glimpse = glimpse
        self._joints = _posed_joints(start.body, glimpse.local_poses)
        self._goals = _device_goals(start, glimpse)
        if is_calibration_pose:
            _hold_rest_pose(self._joints)
            self._goals = np.concatenate([self._goals, _standing_goals(start.body)])
        else:
            _loosen(self._joints)
        self._devices = slice(len(start.mounts))  # among the goals
        self._relaxed = self._joints["preferred"].copy()
        # Which joints' offsets lie between the root and each goal: (goals, joints).
        self._chains = np.array([start.body.chain_to(joint) for joint in self._goals["joint"]], float)

    def settle(self, estimate: Estimate) -> float:
        """Solve the pose for this estimate of the unknowns, and return its cost."""
        joints = self._joints
        joints["translation"][1:] = estimate.offsets[1:]
        joints["lower"] = estimate.lower_limits
        joints["upper"] = estimate.upper_limits
        if not self.is_calibration_pose:
            joints["preferred"] = self._relaxed + estimate.posture
        device_goals = self._goals[self._devices]
        device_goals["offset"] = estimate.mount_positions
        device_goals["rotation"] = multiply(self._glimpse.rotations, estimate.device_from_bone)
        apply_angles(joints)
        return solve(joints, self._goals, _MOST_SOLVER_STEPS, _SETTLED_GAIN)

    def miss_m(self) -> float:
        """Return the mean distance of the tracked devices from where the settled pose puts them."""
        residuals = self._goals["residual"][self._devices, POSITION_ROWS][self._glimpse.tracked]
        return _DEVICE_ERROR_M * float(np.linalg.norm(residuals, axis=1).mean())

    def normal_equations(self) -> NormalEquations:
        """Return the settled moment's equations in shape, posture and its take's mounts, with the pose eliminated."""
        by_pose = dense_jacobian(self._joints, self._goals)  # A; this also fills in what B is made from
        by_unknowns = self._jacobian_by_unknowns()  # B
        pose_hessian = by_pose.T @ by_pose + np.diag(self._pose_stiffness())  # Hqq
        coupling = by_pose.T @ by_unknowns  # Hqx
        hessian = by_unknowns.T @ by_unknowns  # Hxx
        gradient = by_unknowns.T @ self._goals["residual"].ravel()  # gx
        if not self.is_calibration_pose:
            below_root = self._joints[1:]
            stiffness = below_root["stiffness"].ravel()
            strain = (below_root["angles"] - below_root["preferred"]).ravel()
            coupling[ROOT_COLUMNS:, POSTURE] -= np.diag(stiffness)
            hessian[POSTURE, POSTURE] += np.diag(stiffness)
            gradient[POSTURE] -= stiffness * strain
        return NormalEquations(schur_complement(hessian, coupling, pose_hessian), gradient)

    def _pose_stiffness(self) -> Floats:
        """Return the diagonal that Hqq has besides AᵀA: K, and what holds the root and the angles at their limits."""
        below_root = self._joints[1:]
        pressed = (below_root["angles"] <= below_root["lower"]) | (below_root["angles"] >= below_root["upper"])
        stiffness = below_root["stiffness"] + np.where(pressed, _PRESSED_STIFFNESS, 0.0)
        return np.concatenate([np.full(ROOT_COLUMNS, _ROOT_STIFFNESS), stiffness.ravel()])

    def _jacobian_by_unknowns(self) -> Floats:
        """Return B = ∂r/∂x, with a row for each residual, and columns for shape, posture and this take's mounts."""
        world_from_bone = to_matrix(self._joints["rotation"])
        in_use = np.arange(GOAL_ROWS) < self._goals["rows"][:, None]
        by_twist = np.where(in_use[..., None], self._goals["residual_per_twist"], 0.0)
        by_shape = self._jacobian_by_shape(by_twist, world_from_bone)
        by_posture = np.zeros((len(self._goals), GOAL_ROWS, POSTURE_COUNT))  # a preference moves no device by itself
        by_mounts = self._jacobian_by_mounts(by_twist, world_from_bone)
        return np.concatenate([by_shape, by_posture, by_mounts], axis=-1).reshape(in_use.size, -1)

    def _jacobian_by_shape(self, by_twist: Floats, world_from_bone: Floats) -> Floats:
        """Return ∂r/∂shape (goals, 6, shapes): a change d in a joint's offset shifts all below it by R_parent d."""
        joint_shifts = world_from_bone[list(PARENTS)] @ SHAPE_BASIS
        goal_shifts = np.tensordot(self._chains, joint_shifts, axes=1)
        return by_twist[..., SHIFT] @ goal_shifts

    def _jacobian_by_mounts(self, by_twist: Floats, world_from_bone: Floats) -> Floats:
        """Return ∂r/∂mounts (goals, 6, 6 * mounts), in which each device's residuals depend on its own mount alone.

        Shifting a mount by d is like shifting its bone by R_bone d. Turning it by d is like turning the bone by
        R_bone d, except that the device stays in its place.
        """
        axes = world_from_bone[self._goals["joint"][self._devices]]
        by_shift = by_twist[self._devices, :, SHIFT] @ axes
        by_turn = by_twist[self._devices, :, TURN] @ axes
        by_turn[:, POSITION_ROWS] = 0.0
        mounts = np.arange(len(axes))
        blocks = np.zeros((len(self._goals), GOAL_ROWS, len(mounts), UNKNOWNS_PER_MOUNT))
        blocks[mounts, :, mounts] = np.concatenate([by_shift, by_turn], axis=-1)
        return blocks.reshape(len(self._goals), GOAL_ROWS, -1)


def _posed_joints(body: Skeleton, local_poses: Floats) -> Records:
    """Return a person's joints, set to these local poses (joints, 7)."""
    translations = local_poses[:, :3]
    rotations = local_poses[:, 3:]
    joints = human_joints(body)
    joints["translation"][HIPS] = translations[HIPS]
    joints["local_rotation"][HIPS] = rotations[HIPS]
    joints["angles"][1:] = to_swing_twist(rotations[1:], joints["twist_axis"][1:])
    return joints


def _loosen(joints: Records) -> None:
    """Weaken the joints' pull towards the relaxed pose, except where it stands for a hinge."""
    joints["stiffness"] *= np.where(joints["stiffness"] > _HINGE_STIFFNESS, 1.0, _PREFERENCE_SHARE)


def _hold_rest_pose(joints: Records) -> None:
    """Make the joints prefer the rest pose, as firmly as a performer holds it for a calibration."""
    spreads_rad = np.array([_HELD_SPREADS_RAD.get(part_of(bone), _USUAL_HELD_SPREAD_RAD) for bone in BONES[1:]])
    joints["stiffness"][1:] = np.maximum(joints["stiffness"][1:], spreads_rad[:, None] ** -2)
    joints["preferred"] = 0.0


def _device_goals(start: Calibration, glimpse: Glimpse) -> Records:
    """Return a goal for each device, which has no weight if the device was not tracked."""
    goals = mount_goals(start)
    goals["position"] = glimpse.positions
    goals["position_weight"][glimpse.tracked] = 1.0 / _DEVICE_ERROR_M
    goals["rotation_weight"][glimpse.tracked] = 1.0 / _DEVICE_ERROR_RAD
    return goals


def _standing_goals(body: Skeleton) -> Records:
    """Return goals that keep the hips and toes turned as in the rest pose, and the toes at their height in it."""
    bones = [HIPS, *(leg.toes for leg in LEGS)]
    goals = make_goals(len(bones))
    goals["joint"] = bones
    goals["position"] = body.rest_positions[bones]
    goals["rotation_weight"] = 1.0 / _USUAL_HELD_SPREAD_RAD
    goals["position_weight"][goals["joint"] != HIPS] = (0.0, 1.0 / _DEVICE_ERROR_M, 0.0)
    return goals
