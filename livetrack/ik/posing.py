"""Bringing one pose to goals, with a choice of method and control over which joints do the work.

A step Δ holds the root's shift, then a turn of each joint in its parent's frame. The turns are measured from the pose
as it stands, so no pose makes them singular. The goals' residuals r and the Jacobian J = ∂r/∂Δ are those of `jacobian`.

Weights. With W the diagonal of the joints' weights, the work is done in scaled steps y, where Δ = W^½ y, and so on the
Jacobian J W^½. A short y is a small ΔᵀW⁻¹Δ: a joint of more weight does more (weighted least norm). Joints of no weight
are left out.

Meeting the goals. A `Method` solves J W^½ y = -r. Its step is kept only if |r| falls by a fair share of what the linear
model promised, as in a trust-region method; otherwise the method offers a more cautious one.

Pursuing a preferred pose. With d the scaled step that would reach it, y = (I - J⁺J) d for the scaled Jacobian is the
nearest step that moves no goal (null-space projection, after Liégeois). That holds only to first order, so the goals
are met again after each such step. If they or the pose are then worse off, it is undone and later steps are halved.

Limits. Every step is turned back into them. Where a joint is at a limit and a step would take it further, in the
direction d, its columns of J are multiplied by I - d dᵀ and the step is found again (an active set).
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Floats, Records
from livetrack.body.kinematics import place_joints
from livetrack.body.motion import Pose
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.geometry.interpolation import poses_between
from livetrack.geometry.rotations import difference, turned, unit_length
from livetrack.ik.jacobian import ROOT_COLUMNS, dense_jacobian, evaluate
from livetrack.ik.methods import DampedLeastSquares, Method, in_null_space
from livetrack.ik.model import make_goals, make_joints

_M_PER_RAD = 0.25  # a goal's rotation counts as a point this far out on its bone would
_LONGEST_STEP = 0.3  # in radians or metres; beyond it the Jacobian is no guide
_LEAST_KEPT = 0.25  # of the gain that a step promised
_CLOSE_ENOUGH_M = 1e-5
_LEAST_GAIN = 1e-5  # a step that removes a smaller share of the miss is the last

_MOST_PULLS = 30
_SETTLED_RAD = 1e-3  # a shorter pull is not worth making
_PULL_SLACK_M = 1e-4  # how much the whole pursuit may add to the miss

_MOST_BLOCKINGS = 4
_PROBE = 1e-3  # the share of a step that shows which joints are at a limit
_LEAST_BLOCKED = 0.02  # of a joint's turn

Limits = Callable[[Floats], Floats]  # from local rotations (joints, 4) to the nearest that are allowed


@dataclass(frozen=True, eq=False)
class Goal:
    """Where a joint should be in the world, how it should be turned, or both."""

    joint: str
    position: ArrayLike | None = None
    rotation: ArrayLike | None = None
    weight: float = 1.0  # against the other goals, where not all can be met


@dataclass(frozen=True, eq=False)
class Control:
    """Which joints do the work of meeting the goals, and which pose they keep to where the goals leave a choice."""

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


def _position_of(goal: Goal) -> Floats:
    position = np.asarray(goal.position, float)
    if position.shape != (3,) or not np.isfinite(position).all():
        raise LivetrackError(f"The position for {goal.joint} is {goal.position!r}. Give x, y, z.")
    return position


def _rotation_of(goal: Goal) -> Floats:
    rotation = np.asarray(goal.rotation, float)
    if rotation.shape != (4,) or not np.isfinite(rotation).all() or not rotation.any():
        raise LivetrackError(f"The rotation for {goal.joint} is {goal.rotation!r}. Give a quaternion x, y, z, w.")
    return unit_length(rotation)


def _goal_records(skeleton: Skeleton, goals: Sequence[Goal]) -> Records:
    """Check a user's goals, and return them as the records of `model`."""
    records = make_goals(len(goals))
    for record, goal in zip(records, goals, strict=True):
        record["joint"] = skeleton.index(goal.joint)
        if not 0.0 <= goal.weight < math.inf:
            raise LivetrackError(f"The goal for {goal.joint} has the weight {goal.weight}. Give 0 or more.")
        if goal.position is not None:
            record["position"] = _position_of(goal)
            record["position_weight"] = goal.weight
        if goal.rotation is not None:
            record["rotation"] = _rotation_of(goal)
            record["rotation_weight"] = _M_PER_RAD * goal.weight
    return records


def _step_weights(skeleton: Skeleton, control: Control) -> Floats:
    """Return the diagonal of W: three weights for the root's shift, then three for each joint's turn."""
    weights = np.ones(len(skeleton.names))
    for name, weight in control.weights.items():
        weights[skeleton.index(name)] = weight
    for name in control.locked:
        weights[skeleton.index(name)] = 0.0
    return np.repeat([control.travel, *weights], 3)


class _Descent:
    """A pose on its way to some goals. Its steps are the scaled ones, y, of the module's docstring."""

    def __init__(
        self, pose: Pose, goals: Sequence[Goal], method: Method, control: Control, limits: Limits | None
    ) -> None:
        self._method = method
        self._limits = limits
        self._goals = _goal_records(pose.skeleton, goals)
        weights = _step_weights(pose.skeleton, control)
        self._free = weights > 0.0
        self._scales = np.sqrt(weights[self._free])
        self.joints = make_joints(pose.skeleton)
        self.joints["translation"] = pose.translations
        self.joints["local_rotation"] = pose.local_rotations
        place_joints(self.joints)

    def converge(self, iterations: int) -> float:
        """Step towards the goals until they are met or come no nearer, and return what is still missed, in metres."""
        miss_m = self._miss_m()
        for _ in range(iterations):
            if miss_m < _CLOSE_ENOUGH_M:
                break
            new_miss_m = self._step_towards_goals(miss_m)
            if new_miss_m is None:
                break
            share_gained = 1.0 - new_miss_m / miss_m
            miss_m = new_miss_m
            if share_gained < _LEAST_GAIN:
                break
        return miss_m

    def pursue(self, rotations: Floats, iterations: int) -> None:
        """Move towards these local rotations through the Jacobian's null space, as far as the goals allow."""
        allowed_miss_m = self._miss_m() + _PULL_SLACK_M
        share = 1.0
        for _ in range(_MOST_PULLS):
            start = self.joints.copy()
            wanted = self._step_to(rotations)
            step = in_null_space(self._jacobian(), wanted)
            if share * np.linalg.norm(self._scales * step) < _SETTLED_RAD:
                break
            self._move(self._shortened(share * step))
            miss_m = self.converge(iterations)  # the null space is curved, so a step along it needs mending
            went_astray = np.linalg.norm(self._step_to(rotations)) > np.linalg.norm(wanted)
            if miss_m > allowed_miss_m or went_astray:
                self.joints[:] = start
                share /= 2.0

    def _step_towards_goals(self, miss_m: float) -> float | None:
        """Take the first of the method's steps that keeps enough of its promise, and return the new miss, or None."""
        jacobian = self._jacobian()
        error = -self._goals["residual"].ravel()
        if self._limits:
            jacobian = self._without_blocked_turns(jacobian, error, self._limits)
        start = self.joints.copy()
        for attempt in self._method.attempts(jacobian, error):
            step = self._shortened(attempt)
            promised_miss_m = float(np.linalg.norm(error - jacobian @ step))
            self._move(step)
            new_miss_m = self._miss_m()
            if miss_m - new_miss_m > _LEAST_KEPT * max(miss_m - promised_miss_m, 0.0):
                return new_miss_m
            self.joints[:] = start
        return None

    def _without_blocked_turns(self, jacobian: Floats, error: Floats, limits: Limits) -> Floats:
        """Return the Jacobian less the directions in which its step would push a joint against a limit."""
        for _ in range(_MOST_BLOCKINGS):
            turns = _PROBE * self._unscaled(self._shortened(self._method.step(jacobian, error)))[1:]
            wanted = turned(self.joints["local_rotation"], turns)
            refused = difference(wanted, limits(wanted))
            lengths = np.linalg.norm(refused, axis=1)
            blocked = np.flatnonzero(lengths > _LEAST_BLOCKED * np.linalg.norm(turns, axis=1) + 1e-12)
            if not len(blocked):
                break
            for joint in blocked:
                direction = np.zeros((len(turns) + 1, 3))
                direction[1 + joint] = refused[joint] / lengths[joint]
                among_free = direction.ravel()[self._free]
                jacobian = jacobian - np.outer(jacobian @ among_free, among_free)
        return jacobian

    def _miss_m(self) -> float:
        """Return |r|, the length of all the goals' weighted residuals."""
        return math.sqrt(evaluate(self.joints, self._goals))

    def _jacobian(self) -> Floats:
        """Return J W^½ for the pose as it stands, and bring the goals' residuals up to date."""
        return dense_jacobian(self.joints, self._goals)[:, self._free] * self._scales

    def _step_to(self, rotations: Floats) -> Floats:
        """Return the scaled step that would give every joint but the root these local rotations."""
        turns = difference(rotations[1:], self.joints["local_rotation"][1:])
        return np.append(np.zeros(ROOT_COLUMNS), turns)[self._free] / self._scales

    def _shortened(self, scaled_step: Floats) -> Floats:
        """Return a scaled step in the same direction, in which nothing moves by more than `_LONGEST_STEP`."""
        longest = abs(self._scales * scaled_step).max(initial=_LONGEST_STEP)
        return scaled_step * _LONGEST_STEP / longest

    def _unscaled(self, scaled_step: Floats) -> Floats:
        """Return Δ as rows (1 + joints, 3): the root's shift, and then each joint's turn."""
        step = np.zeros(len(self._free))
        step[self._free] = self._scales * scaled_step
        return step.reshape(-1, 3)

    def _move(self, scaled_step: Floats) -> None:
        step = self._unscaled(scaled_step)
        self.joints["translation"][0] += step[0]
        rotations = turned(self.joints["local_rotation"], step[1:])
        self.joints["local_rotation"] = self._limits(rotations) if self._limits else rotations
        place_joints(self.joints)


def solve(
    pose: Pose,
    goals: Sequence[Goal],
    method: Method | None = None,
    control: Control | None = None,
    iterations: int = 100,
) -> Pose:
    """Return the pose, moved from the root to meet the goals. Where they cannot be met, it comes as near as it can."""
    return solve_within(None, pose, goals, method or DampedLeastSquares(), control or Control(), iterations)


def solve_within(
    limits: Limits | None, pose: Pose, goals: Sequence[Goal], method: Method, control: Control, iterations: int = 100
) -> Pose:
    """Do as `solve` does, within any limits, which the pose must keep to already."""
    descent = _Descent(pose, goals, method, control, limits)
    descent.converge(iterations)
    if control.preferred and control.pull:
        if control.preferred.skeleton.names != pose.skeleton.names:
            raise LivetrackError("The preferred pose has other joints. Give one of the same skeleton.")
        wanted = poses_between(pose.local_poses(), control.preferred.local_poses(), control.pull)
        descent.pursue(wanted[:, 3:], iterations)
    return Pose(pose.skeleton, descent.joints["translation"].copy(), descent.joints["local_rotation"].copy())
