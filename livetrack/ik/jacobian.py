"""Residuals and their analytic Jacobian, kept as two factors: residual by bone twist, and bone twist by angle."""

import numpy as np

from livetrack.arrays import Floats, Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import IDENTITY, Quaternion, inverse, multiply, normalized, quaternion, rotate
from livetrack.geometry.swing_twist import spin_axes
from livetrack.geometry.vectors import Vector, add, cross, scale, store, subtract, unit_axis, vector


@compiled
def goal_point(goal: Record, joint: Record) -> Vector:
    return add(vector(joint.position), rotate(quaternion(joint.rotation), vector(goal.offset)))


@compiled
def _rotation_error(goal: Record, joint: Record) -> Quaternion:
    return normalized(multiply(quaternion(joint.rotation), inverse(quaternion(goal.rotation))))


@compiled
def is_active(goal: Record) -> bool:
    return goal.rotation_weight + goal.position_weight[0] + goal.position_weight[1] + goal.position_weight[2] > 0.0


@compiled
def evaluate(joints: Records, goals: Records) -> float:
    """Fill in each goal's weighted residual, and return the whole cost."""
    cost = 0.0
    for index in range(len(goals)):
        goal = goals[index]
        miss, turn = (0.0, 0.0, 0.0), IDENTITY
        if is_active(goal):
            miss = subtract(goal_point(goal, joints[goal.joint]), vector(goal.position))
            turn = _rotation_error(goal, joints[goal.joint])
        for axis in range(3):
            goal.residual[axis] = goal.position_weight[axis] * miss[axis]
            goal.residual[3 + axis] = goal.rotation_weight * 2.0 * turn[axis]  # the angle, while it is small
            cost += goal.residual[axis] ** 2 + goal.residual[3 + axis] ** 2
    for index in range(1, len(joints)):
        joint = joints[index]
        for axis in range(3):
            cost += joint.stiffness[axis] * (joint.angles[axis] - joint.preferred[axis]) ** 2
    return cost


@compiled
def linearize(joints: Records, goals: Records) -> None:
    """Fill in both factors of the Jacobian at the current pose."""
    pivot = vector(joints[0].position)
    for axis in range(3):
        store(joints[0].twist_per_angle[axis], (*unit_axis(axis), 0.0, 0.0, 0.0))
    for index in range(1, len(joints)):
        joint = joints[index]
        world_from_parent, lever = quaternion(joints[joint.parent].rotation), subtract(vector(joint.position), pivot)
        spins = spin_axes(vector(joint.angles), vector(joint.twist_axis))
        for axis in range(3):
            spin = rotate(world_from_parent, spins[axis])
            store(joint.twist_per_angle[axis], (*spin, *cross(lever, spin)))
    for index in range(len(goals)):
        goal = goals[index]
        if not is_active(goal):
            continue
        lever = subtract(goal_point(goal, joints[goal.joint]), pivot)
        turn = _rotation_error(goal, joints[goal.joint])
        for axis in range(3):
            along = scale(unit_axis(axis), goal.position_weight[axis])
            store(goal.residual_per_twist[axis], (*cross(lever, along), *along))
            about = scale(unit_axis(axis), goal.rotation_weight)
            row = add(scale(about, turn[3]), cross((turn[0], turn[1], turn[2]), about))
            store(goal.residual_per_twist[3 + axis], (*row, 0.0, 0.0, 0.0))


def dense_jacobian(joints: Records, goals: Records) -> Floats:
    """The two factors multiplied out: (6 * goals, 3 + 3 * joints).

    The columns are the root's shift, its turn about the world's axes, and every other joint's angles.
    """
    linearize(joints, goals)
    jacobian = np.zeros((len(goals), 6, len(joints) + 1, 3))
    for rows, goal in zip(jacobian, goals, strict=True):
        if is_active(goal):
            rows[:, 0] = goal["residual_per_twist"][:, 3:]
            joint = goal["joint"]
            while joint >= 0:
                rows[:, joint + 1] = goal["residual_per_twist"] @ joints["twist_per_angle"][joint].T
                joint = joints["parent"][joint]
    return jacobian.reshape(6 * len(goals), -1)
