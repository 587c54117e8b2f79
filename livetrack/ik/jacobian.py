"""The goals' residuals, and their analytic Jacobian, kept as two factors.

A goal holds a point p on a bone, and the bone's world rotation q, to targets p* and q*. Its residuals are

    position    rᵢ = wᵢ (p - p*)ᵢ            along each world axis i
    rotation    rᵢ = 2 w uᵢ                  where (u, c) = q q*⁻¹, with c ≥ 0; 2u is the angle while that is small
    barrier     r = min(n · (p - p*), 0)     in place of both, where the goal has a normal n

They depend on the pose only through the twist ξ = (ω, v) of the goal's bone, which `model` defines. So the derivative
by the angles θ of any joint between that bone and the root is a product, ∂r/∂θ = R S.

R = ∂r/∂ξ is the goal's `residual_per_twist`. With eᵢ a world axis, and o the root's position, its rows are

    position    ((p - o) × a, a)             where a = wᵢ eᵢ, or n for a barrier
    rotation    (c a + u × a, 0)             where a = w eᵢ

S = ∂ξ/∂θ is the joint's, and the same for every bone below it; `twist_per_angle` holds its columns. An angle that spins
the bone about the world axis s, through the joint's position j, has the column (s, (j - o) × s).

`step` works on the two factors. `dense_jacobian` multiplies them out.
"""

import numpy as np

from livetrack.arrays import Floats, Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import Quaternion, inverse, multiply, normalized, quaternion, rotate
from livetrack.geometry.swing_twist import spin_axes
from livetrack.geometry.vectors import Vector, add, cross, dot, scale, store, subtract, unit_axis, vector
from livetrack.ik.model import GOAL_ROWS, TWIST_SIZE

ROOT_COLUMNS = 6  # of the dense Jacobian: the root's shift and turn, which come before the angles

# How many residuals a goal has in use, if any.
_BARRIER_ROWS = 1
_POINT_ROWS = 3


@compiled
def goal_point(goal: Record, joint: Record) -> Vector:
    """Return where the goal's point on its bone is in the world."""
    return add(vector(joint.position), rotate(quaternion(joint.rotation), vector(goal.offset)))


@compiled
def _rotation_error(goal: Record, joint: Record) -> Quaternion:
    """Return (u, c) = q q*⁻¹, the shorter turn in the world from the goal's rotation to its bone's."""
    return normalized(multiply(quaternion(joint.rotation), inverse(quaternion(goal.rotation))))


@compiled
def _evaluate_goal(goal: Record, joint: Record) -> None:
    """Fill in a goal's residuals, and how many of them are in use."""
    store(goal.residual, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0))
    goal.rows = 0
    miss = subtract(goal_point(goal, joint), vector(goal.position))
    normal = vector(goal.barrier_normal)
    weight = vector(goal.position_weight)
    if dot(normal, normal) > 0.0:
        clearance = dot(normal, miss)
        if clearance < 0.0:
            goal.rows = _BARRIER_ROWS
            goal.residual[0] = clearance
    elif goal.rotation_weight > 0.0 or dot(weight, weight) > 0.0:
        goal.rows = _POINT_ROWS
        store(goal.residual, (weight[0] * miss[0], weight[1] * miss[1], weight[2] * miss[2]))
        if goal.rotation_weight > 0.0:
            goal.rows = GOAL_ROWS
            error = _rotation_error(goal, joint)
            for axis in range(3):
                goal.residual[_POINT_ROWS + axis] = goal.rotation_weight * 2.0 * error[axis]


@compiled
def evaluate(joints: Records, goals: Records) -> float:
    """Fill in each goal's weighted residual, and return the whole cost, with the joints' preferences."""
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
def _linearize_joint(joint: Record, parent: Record, root_position: Vector) -> None:
    """Fill in S, the twist that each of a joint's angles gives to the bones below it."""
    world_from_parent = quaternion(parent.rotation)
    lever = subtract(vector(joint.position), root_position)
    spins = spin_axes(vector(joint.angles), vector(joint.twist_axis))
    for axis in range(3):
        spin = rotate(world_from_parent, spins[axis])
        store(joint.twist_per_angle[axis], (*spin, *cross(lever, spin)))


@compiled
def _linearize_goal(goal: Record, joint: Record, root_position: Vector) -> None:
    """Fill in R, the derivative by its bone's twist of each residual that a goal has in use."""
    lever = subtract(goal_point(goal, joint), root_position)
    if goal.rows == _BARRIER_ROWS:
        normal = vector(goal.barrier_normal)
        store(goal.residual_per_twist[0], (*cross(lever, normal), *normal))
        return
    for axis in range(3):
        along = scale(unit_axis(axis), goal.position_weight[axis])
        store(goal.residual_per_twist[axis], (*cross(lever, along), *along))
    if goal.rows == GOAL_ROWS:
        x, y, z, cosine = _rotation_error(goal, joint)
        for axis in range(3):
            about = scale(unit_axis(axis), goal.rotation_weight)
            by_turn = add(scale(about, cosine), cross((x, y, z), about))
            store(goal.residual_per_twist[_POINT_ROWS + axis], (*by_turn, 0.0, 0.0, 0.0))


@compiled
def linearize(joints: Records, goals: Records) -> None:
    """Fill in both factors of the Jacobian at the pose that was last evaluated."""
    root = joints[0]
    root_position = vector(root.position)
    for axis in range(3):  # in place of angles, the root turns about the world's axes
        store(root.twist_per_angle[axis], (*unit_axis(axis), 0.0, 0.0, 0.0))
    for index in range(1, len(joints)):
        joint = joints[index]
        _linearize_joint(joint, joints[joint.parent], root_position)
    for index in range(len(goals)):
        goal = goals[index]
        if goal.rows > 0:
            _linearize_goal(goal, joints[goal.joint], root_position)


@compiled
def along_angles(joint: Record, by_twist: Record) -> Vector:
    """Return Sᵀ by_twist, which turns a derivative by the bone's twist into one by the joint's angles."""
    x = y = z = 0.0
    for k in range(TWIST_SIZE):
        x += joint.twist_per_angle[0, k] * by_twist[k]
        y += joint.twist_per_angle[1, k] * by_twist[k]
        z += joint.twist_per_angle[2, k] * by_twist[k]
    return x, y, z


@compiled
def multiply_factors(joints: Records, goals: Records, jacobian: Floats) -> None:
    """Fill in the Jacobian (goals, 6, 1 + joints, 3): a block for the root's shift, then R S for each joint."""
    for index in range(len(goals)):
        goal = goals[index]
        for row in range(goal.rows):
            by_twist = goal.residual_per_twist[row]
            store(jacobian[index, row, 0], (by_twist[3], by_twist[4], by_twist[5]))
            ancestor = goal.joint
            while ancestor >= 0:
                store(jacobian[index, row, 1 + ancestor], along_angles(joints[ancestor], by_twist))
                ancestor = joints[ancestor].parent


def dense_jacobian(joints: Records, goals: Records) -> Floats:
    """Evaluate and linearize the goals, and return their whole Jacobian, (6 * goals, 3 + 3 * joints).

    The columns are the root's shift, its turn about the world's axes, and every other joint's angles.
    """
    evaluate(joints, goals)
    linearize(joints, goals)
    jacobian = np.zeros((len(goals), GOAL_ROWS, 1 + len(joints), 3))
    multiply_factors(joints, goals, jacobian)
    return jacobian.reshape(GOAL_ROWS * len(goals), -1)
