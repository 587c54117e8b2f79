"""Residuals and their analytic Jacobian, kept as two factors: residual by bone twist, and bone twist by angle."""

import numpy as np

from livetrack.arrays import Floats, Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import Quaternion, inverse, multiply, normalized, quaternion, rotate
from livetrack.geometry.swing_twist import spin_axes
from livetrack.geometry.vectors import Vector, add, cross, dot, scale, store, subtract, unit_axis, vector


@compiled
def goal_point(goal: Record, joint: Record) -> Vector:
    return add(vector(joint.position), rotate(quaternion(joint.rotation), vector(goal.offset)))


@compiled
def _rotation_error(goal: Record, joint: Record) -> Quaternion:
    return normalized(multiply(quaternion(joint.rotation), inverse(quaternion(goal.rotation))))


@compiled
def _evaluate_goal(goal: Record, joint: Record) -> None:
    normal, weight = vector(goal.barrier_normal), vector(goal.position_weight)
    miss = subtract(goal_point(goal, joint), vector(goal.position))
    store(goal.residual, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0))
    goal.rows = 0
    if dot(normal, normal) > 0.0:
        if dot(normal, miss) < 0.0:
            goal.rows, goal.residual[0] = 1, dot(normal, miss)
    elif goal.rotation_weight > 0.0 or dot(weight, weight) > 0.0:
        goal.rows = 3
        store(goal.residual, (weight[0] * miss[0], weight[1] * miss[1], weight[2] * miss[2]))
        if goal.rotation_weight > 0.0:
            goal.rows, turn = 6, _rotation_error(goal, joint)
            for axis in range(3):
                goal.residual[3 + axis] = goal.rotation_weight * 2.0 * turn[axis]  # the angle, while it is small


@compiled
def evaluate(joints: Records, goals: Records) -> float:
    """Fill in each goal's weighted residual, and return the whole cost."""
    cost = 0.0
    for index in range(len(goals)):
        goal = goals[index]
        _evaluate_goal(goal, joints[goal.joint])
        for row in range(goal.rows):
            cost += goal.residual[row] ** 2
    for index in range(1, len(joints)):
        joint = joints[index]
        for axis in range(3):
            cost += joint.stiffness[axis] * (joint.angles[axis] - joint.preferred[axis]) ** 2
    return cost


@compiled
def linearize(joints: Records, goals: Records) -> None:
    """Fill in both factors of the Jacobian at the pose that was last evaluated."""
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
        if goal.rows == 0:
            continue
        lever = subtract(goal_point(goal, joints[goal.joint]), pivot)
        for axis in range(min(goal.rows, 3)):
            along = scale(unit_axis(axis), goal.position_weight[axis]) if goal.rows > 1 else vector(goal.barrier_normal)
            store(goal.residual_per_twist[axis], (*cross(lever, along), *along))
        if goal.rows == 6:
            turn = _rotation_error(goal, joints[goal.joint])
            for axis in range(3):
                about = scale(unit_axis(axis), goal.rotation_weight)
                row = add(scale(about, turn[3]), cross((turn[0], turn[1], turn[2]), about))
                store(goal.residual_per_twist[3 + axis], (*row, 0.0, 0.0, 0.0))


@compiled
def along_angles(joint: Record, by_twist: Record) -> Vector:
    """Turn a derivative by the bone's twist into one by the joint's angles."""
    x = y = z = 0.0
    for k in range(6):
        x += joint.twist_per_angle[0, k] * by_twist[k]
        y += joint.twist_per_angle[1, k] * by_twist[k]
        z += joint.twist_per_angle[2, k] * by_twist[k]
    return x, y, z


@compiled
def _multiply_factors(joints: Records, goals: Records, jacobian: Floats) -> None:
    for index in range(len(goals)):
        goal = goals[index]
        for row in range(goal.rows):
            by_twist, joint = goal.residual_per_twist[row], goal.joint
            store(jacobian[index, row, 0], (by_twist[3], by_twist[4], by_twist[5]))
            while joint >= 0:
                store(jacobian[index, row, joint + 1], along_angles(joints[joint], by_twist))
                joint = joints[joint].parent


def dense_jacobian(joints: Records, goals: Records) -> Floats:
    """The two factors multiplied out: (6 * goals, 3 + 3 * joints).

    The columns are the root's shift, its turn about the world's axes, and every other joint's angles.
    """
    evaluate(joints, goals)
    linearize(joints, goals)
    jacobian = np.zeros((len(goals), 6, len(joints) + 1, 3))
    _multiply_factors(joints, goals, jacobian)
    return jacobian.reshape(6 * len(goals), -1)
