"""Bringing one pose to goals, with a choice of method and control over which joints do the work."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Floats, Records
from livetrack.body.kinematics import place_joints
from livetrack.body.motion import Pose
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.geometry.interpolation import poses_between
from livetrack.geometry.rotations import difference, from_rotation_vector, multiply
from livetrack.ik.jacobian import dense_jacobian, evaluate
from livetrack.ik.methods import DampedLeastSquares, Method, in_null_space
from livetrack.ik.model import make_goals, make_joints

_M_PER_RAD = 0.25  # a goal's rotation counts as a point this far out on its bone would
_LONGEST_STEP = 0.3  # in radians or metres; beyond it the Jacobian is no guide
_LEAST_KEPT = 0.25
_CLOSE_ENOUGH_M, _LEAST_GAIN = 1e-5, 1e-5
_MOST_PULLS, _SETTLED_RAD, _PULL_SLACK_M = 30, 1e-3, 1e-4


@dataclass(frozen=True, eq=False)
class Goal:
    """Where a joint should be in the world, how it should be turned, or both."""

    joint: str
    position: ArrayLike | None = None
    rotation: ArrayLike | None = None
    weight: float = 1.0  # against the other goals, where not all can be met


@dataclass(frozen=True, eq=False)
class Control:
    weights: Mapping[str, float] = field(default_factory=dict)  # how readily a joint turns; 1 if it is not named
    locked: Collection[str] = ()
    travel: float = 1.0  # how readily the root shifts; 0 keeps it in its place
    preferred: Pose | None = None
    pull: float = 1.0  # the share of the way to the preferred pose that is pursued

    def __post_init__(self) -> None:
        if not all(0.0 <= weight < math.inf for weight in (*self.weights.values(), self.travel)):
            raise LivetrackError("A weight is negative or no number. Give 0 to hold a joint still, or more.")
        if not 0.0 <= self.pull <= 1.0:
            raise LivetrackError(f"The pull is {self.pull}. Give a share from 0 to 1.")


def _numbers(values: ArrayLike, count: int, what: str) -> Floats:
    array = np.asarray(values, float)
    if array.shape != (count,) or not np.isfinite(array).all() or (count == 4 and not array.any()):
        raise LivetrackError(
            f"The {what} is {values!r}. Give {'x, y, z' if count == 3 else 'a quaternion x, y, z, w'}."
        )
    return array


def _goal_records(skeleton: Skeleton, goals: Sequence[Goal]) -> Records:
    records = make_goals(len(goals))
    for record, goal in zip(records, goals, strict=True):
        record["joint"] = skeleton.index(goal.joint)
        if not 0.0 <= goal.weight < math.inf:
            raise LivetrackError(f"The goal for {goal.joint} has the weight {goal.weight}. Give 0 or more.")
        if goal.position is not None:
            record["position"] = _numbers(goal.position, 3, f"position for {goal.joint}")
            record["position_weight"] = goal.weight
        if goal.rotation is not None:
            rotation = _numbers(goal.rotation, 4, f"rotation for {goal.joint}")
            record["rotation"], record["rotation_weight"] = (
                rotation / np.linalg.norm(rotation),
                _M_PER_RAD * goal.weight,
            )
    return records


class _Descent:
    """A step holds the root's shift, then a turn of each joint in its parent's frame, so no pose is singular."""

    def __init__(self, pose: Pose, goals: Sequence[Goal], method: Method, control: Control) -> None:
        skeleton, self._method = pose.skeleton, method
        self.joints, self._goals = make_joints(skeleton), _goal_records(skeleton, goals)
        self.joints["translation"], self.joints["local_rotation"] = pose.translations, pose.local_rotations
        weights = np.ones(len(skeleton.names))
        for name, weight in {**control.weights, **dict.fromkeys(control.locked, 0.0)}.items():
            weights[skeleton.index(name)] = weight
        weights = np.repeat([control.travel, *weights], 3)
        self._free = weights > 0.0
        self._scales = np.sqrt(weights[self._free])
        place_joints(self.joints)

    def miss_m(self) -> float:
        return math.sqrt(evaluate(self.joints, self._goals))

    def converge(self, iterations: int) -> float:
        """Return what is still missed. A step that gains much less than it promised is taken back."""
        miss_m = self.miss_m()
        for _ in range(iterations):
            if miss_m < _CLOSE_ENOUGH_M:
                break
            jacobian, error, start = self._jacobian(), -self._goals["residual"].ravel(), self.joints.copy()
            for step in self._method.attempts(jacobian, error):
                promised_m = np.linalg.norm(error - jacobian @ self._move(step))
                if miss_m - (now_m := self.miss_m()) > _LEAST_KEPT * max(miss_m - promised_m, 0.0):
                    break
                self.joints[:] = start
            else:
                break
            gain, miss_m = 1.0 - now_m / miss_m, now_m
            if gain < _LEAST_GAIN:
                break
        return miss_m

    def pursue(self, rotations: Floats, iterations: int) -> None:
        """Towards these local rotations, as far as the goals allow."""
        allowed_m, share = self.miss_m() + _PULL_SLACK_M, 1.0
        for _ in range(_MOST_PULLS):
            wanted, start = self._way_to(rotations), self.joints.copy()
            step = in_null_space(self._jacobian(), wanted)
            if share * np.linalg.norm(self._scales * step) < _SETTLED_RAD:
                break
            self._move(share * step)
            # The null space is curved, so a step along it needs mending.
            if self.converge(iterations) > allowed_m or np.linalg.norm(self._way_to(rotations)) > np.linalg.norm(
                wanted
            ):
                self.joints[:], share = start, share / 2.0

    def _way_to(self, rotations: Floats) -> Floats:
        turns = difference(rotations[1:], self.joints["local_rotation"][1:])
        return np.append(np.zeros(6), turns)[self._free] / self._scales

    def _jacobian(self) -> Floats:
        return dense_jacobian(self.joints, self._goals)[:, self._free] * self._scales

    def _move(self, scaled_step: Floats) -> Floats:
        """Return the step as it was taken, which may be shorter."""
        scaled_step = scaled_step * _LONGEST_STEP / abs(self._scales * scaled_step).max(initial=_LONGEST_STEP)
        step = np.zeros(len(self._free))
        step[self._free] = self._scales * scaled_step
        self.joints["translation"][0] += step[:3]
        self.joints["local_rotation"] = multiply(
            from_rotation_vector(step[3:].reshape(-1, 3)), self.joints["local_rotation"]
        )
        place_joints(self.joints)
        return scaled_step


def solve(
    pose: Pose,
    goals: Sequence[Goal],
    method: Method | None = None,
    control: Control | None = None,
    iterations: int = 100,
) -> Pose:
    """The pose, moved from the root to meet the goals. Where they cannot be met, it comes as near as it can."""
    control = control or Control()
    descent = _Descent(pose, goals, method or DampedLeastSquares(), control)
    descent.converge(iterations)
    if control.preferred and control.pull:
        if control.preferred.skeleton.names != pose.skeleton.names:
            raise LivetrackError("The preferred pose has other joints. Give one of the same skeleton.")
        wanted = poses_between(pose.local_poses(), control.preferred.local_poses(), control.pull)
        descent.pursue(wanted[:, 3:], iterations)
    return Pose(pose.skeleton, descent.joints["translation"].copy(), descent.joints["local_rotation"].copy())
