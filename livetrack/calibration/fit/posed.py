"""All of a take's glimpses as posed bodies: their residuals, and the derivatives of those by the pose and the unknowns.

A pose is the root's shift and turn, and then a posture as `mixture` defines it. The last numbers of a posture, which
way is up and how high the toes are, follow from the rest. So they count as unknowns that residuals tie to the body.
The residuals, each over the error that is usual, are in this order:

    devices   six for each: where the body puts it, less where it was; 0 if it was not tracked
    ties      the body's own up and toe heights, less the posture's
    hinges    how far each knee and elbow is past straight; 0 if it is bent
"""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from livetrack.arrays import Floats, Ints, Records
from livetrack.body.humanoid import BONES, PARENTS, both_sides
from livetrack.body.limbs import HIPS
from livetrack.body.shape import SHAPE_BASIS
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.glimpse import Glimpse, figure_m
from livetrack.calibration.fit.mixture import ANGLES, POSTURE_SIZE, UP
from livetrack.calibration.mount_goals import mount_goals
from livetrack.compiling import compiled
from livetrack.geometry.rotations import inverse, multiply, to_matrix, to_swing_twist, turned
from livetrack.ik.jacobian import ROOT_COLUMNS, evaluate, linearize, multiply_factors
from livetrack.ik.model import GOAL_ROWS, POSITION_ROWS, SHIFT, TURN, apply_angles, make_goals
from livetrack.prior.anatomy import human_joints

PER_MOUNT = 6  # a shift in metres and then a rotation vector, in the bone's frame
POSE_SIZE = ROOT_COLUMNS + POSTURE_SIZE
_JOINTED = slice(ROOT_COLUMNS + ANGLES.stop)  # the part of a pose that moves the body
_TIED = slice(_JOINTED.stop, POSE_SIZE)

# How far a device usually is from where the body and the skin put it.
_DEVICE_ERROR_M = 0.006
_DEVICE_ERROR_RAD = 0.03
_TIE_ERROR = 0.002
_HINGE_ERROR_RAD = 0.02
_JUST_PAST_RAD = 1e-6  # so that the residual of a hinge that has just stopped is in use

_Y = 1
_TOES = both_sides("Toes")
# The angles of the knees and elbows, as a joint and an axis, and the sign of each when it is bent.
_HINGE_JOINTS = np.array(both_sides("LowerLeg", "LowerArm"))
_HINGE_AXES = np.array([0, 0, 1, 1])
_BEND_SIGNS = np.array([1.0, 1.0, -1.0, 1.0])
_HINGE_COLUMNS = ROOT_COLUMNS + 3 * (_HINGE_JOINTS - 1) + _HINGE_AXES


class Linearized(NamedTuple):
    residuals: Floats  # (glimpses, rows)
    by_pose: Floats  # (glimpses, rows, POSE_SIZE)


class Posed:
    """A take's glimpses, whose poses are carried from each iteration of the fit to the next."""

    def __init__(self, glimpses: Sequence[Glimpse], start: Calibration) -> None:
        self._device_count = len(start.mounts)
        self.device_rows = slice(GOAL_ROWS * self._device_count)
        self._tracked = np.array([glimpse.tracked for glimpse in glimpses])
        self.device_counts: Ints = self._tracked.sum(axis=1)
        self._world_from_device = np.array([glimpse.rotations for glimpse in glimpses])
        self._joints = _posed_joints(start, np.array([glimpse.local_poses for glimpse in glimpses]))
        goals = np.concatenate([mount_goals(start), _height_probes()])
        self._goals = np.tile(goals, (len(glimpses), 1))
        devices = self._goals[:, : self._device_count]
        devices["position"] = [glimpse.positions for glimpse in glimpses]
        devices["position_weight"] = self._tracked[..., None] / _DEVICE_ERROR_M
        devices["rotation_weight"] = self._tracked / _DEVICE_ERROR_RAD
        # Which joints' offsets lie between the root and each goal: (goals, joints).
        self._chains = np.array([start.body.chain_to(joint) for joint in goals["joint"]], float)
        self.wear(start, np.zeros((self._device_count, PER_MOUNT)))
        self._place()
        self._tied = _up_and_toe_heights(self._goals["residual"][:, self._device_count :])

    @property
    def angles(self) -> Floats:
        """Every joint's angles, (glimpses, joints, 3)."""
        return self._joints["angles"]

    def postures(self) -> Floats:
        """Return each glimpse's posture."""
        return np.hstack([self.angles[:, 1:].reshape(len(self._tied), -1), self._tied])

    def figures_m(self) -> Floats:
        """Return where each joint is in the hips' frame, (glimpses, joints, 3)."""
        return figure_m(self._joints["position"], self._joints["rotation"])

    def misses_m(self) -> Floats:
        """Return each tracked device's distance from where the body put it when it was last linearized."""
        residuals = self._goals["residual"][:, : self._device_count, POSITION_ROWS][self._tracked]
        return _DEVICE_ERROR_M * np.linalg.norm(residuals, axis=1)

    def wear(self, calibration: Calibration, skin: Floats) -> None:
        """Take on a body and its mounts, which the skin shifts and turns by so much (glimpses, mounts, 6)."""
        self._joints["translation"][:, 1:] = calibration.body.offsets[1:]
        bone_from_device = turned([mount.rotation for mount in calibration.mounts], skin[..., 3:])
        devices = self._goals[:, : self._device_count]
        devices["offset"] = np.array([mount.position for mount in calibration.mounts]) + skin[..., :3]
        devices["rotation"] = multiply(self._world_from_device, inverse(bone_from_device))

    def move(self, steps: Floats) -> None:
        """Add these steps (glimpses, POSE_SIZE) to the poses. A hinge that would go past straight stops there."""
        was_bent = self._bends_rad() >= 0.0
        self._add(steps)
        shortfalls_rad = np.where(was_bent, np.maximum(-_JUST_PAST_RAD - self._bends_rad(), 0.0), 0.0)
        self.angles[:, _HINGE_JOINTS, _HINGE_AXES] += _BEND_SIGNS * shortfalls_rad

    def nudged(self, steps: Floats) -> Self:
        """Return a copy whose poses have these small steps added."""
        other = copy(self)
        other._joints = self._joints.copy()
        other._goals = self._goals.copy()
        other._add(steps)
        return other

    def linearize(self) -> Linearized:
        """Return the residuals of the poses as they stand, and their derivatives by the poses."""
        jacobians = self._place()
        count = len(jacobians)
        devices = slice(self._device_count)
        probes = slice(self._device_count, None)
        bends_rad = self._bends_rad()
        hinge_weights = np.where(bends_rad < 0.0, 1.0 / _HINGE_ERROR_RAD, 0.0)
        residuals = np.hstack(
            [
                self._goals["residual"][:, devices].reshape(count, -1),
                (_up_and_toe_heights(self._goals["residual"][:, probes]) - self._tied) / _TIE_ERROR,
                hinge_weights * bends_rad,
            ]
        )
        by_pose = np.zeros((*residuals.shape, POSE_SIZE))
        by_pose[:, self.device_rows, _JOINTED] = jacobians[:, devices].reshape(count, self.device_rows.stop, -1)
        by_pose[:, self._tie_rows, _JOINTED] = _up_and_toe_heights(jacobians[:, probes]) / _TIE_ERROR
        by_pose[:, self._tie_rows, _TIED] = -np.eye(self._tied.shape[1]) / _TIE_ERROR
        by_pose[:, self._tie_rows.stop + np.arange(len(_BEND_SIGNS)), _HINGE_COLUMNS] = _BEND_SIGNS * hinge_weights
        return Linearized(residuals, by_pose)

    def by_shape(self) -> Floats:
        """Return the derivative by the shape of the residuals that were last linearized: (glimpses, rows, shape).

        A change d in a joint's offset shifts all below it by R_parent d.
        """
        count = len(self._goals)
        joint_shifts = to_matrix(self._joints["rotation"][:, list(PARENTS)]) @ SHAPE_BASIS
        goal_shifts = (self._chains @ joint_shifts.reshape(count, len(BONES), -1)).reshape(*self._goals.shape, 3, -1)
        of_goals = self._by_twist()[..., SHIFT] @ goal_shifts
        devices = of_goals[:, : self._device_count].reshape(count, self.device_rows.stop, -1)
        ties = _up_and_toe_heights(of_goals[:, self._device_count :]) / _TIE_ERROR
        return np.hstack([devices, ties, np.zeros((count, len(_BEND_SIGNS), SHAPE_BASIS.shape[-1]))])

    def by_own_mount(self) -> Floats:
        """Return the derivative of each device's last residuals by its own mount: (glimpses, mounts, 6, PER_MOUNT).

        Shifting a mount by d is like shifting its bone by R_bone d. Turning it by d is like turning the bone by
        R_bone d, except that the device stays in its place.
        """
        world_from_bone = to_matrix(self._joints["rotation"][:, self._goals["joint"][0, : self._device_count]])
        by_twist = self._by_twist()[:, : self._device_count]
        by_turn = by_twist[..., TURN] @ world_from_bone
        by_turn[:, :, POSITION_ROWS] = 0.0
        return np.concatenate([by_twist[..., SHIFT] @ world_from_bone, by_turn], axis=-1)

    @property
    def _tie_rows(self) -> slice:
        return slice(self.device_rows.stop, self.device_rows.stop + POSTURE_SIZE - UP.start)

    def _by_twist(self) -> Floats:
        in_use = np.arange(GOAL_ROWS) < self._goals["rows"][..., None]
        return np.where(in_use[..., None], self._goals["residual_per_twist"], 0.0)

    def _bends_rad(self) -> Floats:
        """Return how far each knee and elbow is bent from the straightest that the solver allows."""
        at = np.s_[:, _HINGE_JOINTS, _HINGE_AXES]
        straight_rad = np.where(_BEND_SIGNS > 0.0, self._joints["lower"][at], self._joints["upper"][at])
        return _BEND_SIGNS * (self.angles[at] - straight_rad)

    def _add(self, steps: Floats) -> None:
        root = self._joints[:, HIPS]
        root["translation"] += steps[:, :3]
        root["local_rotation"] = turned(root["local_rotation"], steps[:, 3:ROOT_COLUMNS])
        self.angles[:, 1:] += steps[:, ROOT_COLUMNS : _JOINTED.stop].reshape(len(steps), -1, 3)
        self._tied = self._tied + steps[:, _TIED]

    def _place(self) -> Floats:
        """Bring the bodies and the goals' residuals up to date, and return the Jacobians (glimpses, goals, 6, pose)."""
        jacobians = np.zeros((*self._goals.shape, GOAL_ROWS, 1 + len(BONES), 3))
        _linearize_each(self._joints, self._goals, jacobians)
        return jacobians.reshape(*self._goals.shape, GOAL_ROWS, -1)


@compiled
def _linearize_each(joints: Records, goals: Records, jacobians: Floats) -> None:
    for glimpse in range(len(joints)):
        apply_angles(joints[glimpse])
        evaluate(joints[glimpse], goals[glimpse])
        linearize(joints[glimpse], goals[glimpse])
        multiply_factors(joints[glimpse], goals[glimpse], jacobians[glimpse])


def _posed_joints(start: Calibration, local_poses: Floats) -> Records:
    """Return a person's joints for each of these local poses (glimpses, joints, 7)."""
    joints = np.tile(human_joints(start.body), (len(local_poses), 1))
    joints["translation"][:, HIPS] = local_poses[:, HIPS, :3]
    joints["local_rotation"][:, HIPS] = local_poses[:, HIPS, 3:]
    joints["angles"][:, 1:] = to_swing_twist(local_poses[:, 1:, 3:], joints["twist_axis"][:, 1:])
    return joints


def _height_probes() -> Records:
    """Return goals whose residuals are heights: of the hips, of the ends of the hips' three axes, and of the toes."""
    goals = make_goals(4 + len(_TOES))
    goals["joint"] = [*[HIPS] * 4, *_TOES]
    goals["offset"][1:4] = np.eye(3)
    goals["position_weight"][:, _Y] = 1.0
    return goals


def _up_and_toe_heights(of_probes: Floats) -> Floats:
    """Return a posture's last numbers from the probes' residuals (glimpses, probes, 6), or the same of derivatives."""
    heights = of_probes[:, :, _Y]
    return np.hstack([heights[:, 1:4] - heights[:, :1], heights[:, 4:]])
