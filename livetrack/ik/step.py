"""One damped least-squares step, (J'J + stiffness + damping) step = -gradient, in time linear in the joints.

A goal depends only on its bone's twist, and that on the parent's twist and one joint. So the joints are eliminated
from the leaves to the root, each leaving a 6x6 block to its parent, and the step is read off on the way back. The
result is exactly that of the dense equations.
"""

import math

from livetrack.arrays import Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import from_rotation_vector, multiply, normalized, quaternion
from livetrack.geometry.vectors import Vector, add, cross, dot, length, scale, store, vector
from livetrack.ik.jacobian import along_angles
from livetrack.ik.model import apply_angles

_LOCKED = 1e14  # the stiffness of an angle that is pressed against its limit
_SHIFT_DAMPING_PER_M2 = 4.0  # half a metre of the root's travel is damped like one radian

Matrix = tuple[Vector, Vector, Vector]


@compiled
def _invert_symmetric(a: Vector, b: Vector, c: Vector) -> Matrix:
    factor = 1.0 / dot(a, cross(b, c))
    return scale(cross(b, c), factor), scale(cross(c, a), factor), scale(cross(a, b), factor)


@compiled
def _gather_goals(joints: Records, goals: Records) -> None:
    for index in range(len(joints)):
        joint = joints[index]
        for i in range(6):
            joint.gradient[i] = joint.rigid_gradient[i] = 0.0
            for k in range(6):
                joint.hessian[i, k] = 0.0
    for index in range(len(goals)):
        goal = goals[index]
        joint = joints[goal.joint]
        for row in range(goal.rows):
            by_twist = goal.residual_per_twist[row]
            slopes = (by_twist[0], by_twist[1], by_twist[2], by_twist[3], by_twist[4], by_twist[5])
            pull = goal.residual[row]
            for i in range(6):
                joint.gradient[i] += slopes[i] * pull
                joint.rigid_gradient[i] += slopes[i] * pull
                for k in range(6):
                    joint.hessian[i, k] += slopes[i] * slopes[k]


@compiled
def _diagonal(joint: Record, axis: int, slope: float, damping: float) -> float:
    angle = joint.angles[axis]
    pressed = (angle <= joint.lower[axis] and slope > 0.0) or (angle >= joint.upper[axis] and slope < 0.0)
    return _LOCKED if pressed else joint.stiffness[axis] + damping


@compiled
def _eliminate(joint: Record, damping: float) -> None:
    """Find the joint's best step for any twist of its parent, and the subtree's cost once it takes that step."""
    preference = (
        joint.stiffness[0] * (joint.angles[0] - joint.preferred[0]),
        joint.stiffness[1] * (joint.angles[1] - joint.preferred[1]),
        joint.stiffness[2] * (joint.angles[2] - joint.preferred[2]),
    )
    slope = add(along_angles(joint, joint.rigid_gradient), preference)
    coupling = (
        along_angles(joint, joint.hessian[0]),
        along_angles(joint, joint.hessian[1]),
        along_angles(joint, joint.hessian[2]),
        along_angles(joint, joint.hessian[3]),
        along_angles(joint, joint.hessian[4]),
        along_angles(joint, joint.hessian[5]),
    )
    a = (_diagonal(joint, 0, slope[0], damping), 0.0, 0.0)
    b = (0.0, _diagonal(joint, 1, slope[1], damping), 0.0)
    c = (0.0, 0.0, _diagonal(joint, 2, slope[2], damping))
    for k in range(6):
        a = add(a, scale(coupling[k], joint.twist_per_angle[0, k]))
        b = add(b, scale(coupling[k], joint.twist_per_angle[1, k]))
        c = add(c, scale(coupling[k], joint.twist_per_angle[2, k]))
    compliance = _invert_symmetric(a, b, c)
    pull = add(along_angles(joint, joint.gradient), preference)
    step = (-dot(compliance[0], pull), -dot(compliance[1], pull), -dot(compliance[2], pull))
    joint.gain[0, 6], joint.gain[1, 6], joint.gain[2, 6] = step
    for i in range(6):
        gain = (-dot(compliance[0], coupling[i]), -dot(compliance[1], coupling[i]), -dot(compliance[2], coupling[i]))
        joint.gain[0, i], joint.gain[1, i], joint.gain[2, i] = gain
        joint.gradient[i] += dot(coupling[i], step)
        for k in range(6):
            joint.hessian[i, k] += dot(gain, coupling[k])


@compiled
def _respond(joint: Record, axis: int) -> float:
    """The step of one angle, while `joint.twist` holds the parent's twist."""
    step = joint.gain[axis, 6]
    for k in range(6):
        step += joint.gain[axis, k] * joint.twist[k]
    return step


@compiled
def _move_root(root: Record, damping: float) -> None:
    h, shift_damping = root.hessian, damping * _SHIFT_DAMPING_PER_M2
    compliance = _invert_symmetric(
        (h[3, 3] + shift_damping, h[3, 4], h[3, 5]),
        (h[4, 3], h[4, 4] + shift_damping, h[4, 5]),
        (h[5, 3], h[5, 4], h[5, 5] + shift_damping),
    )
    pull = (root.gradient[3], root.gradient[4], root.gradient[5])
    shift = (-dot(compliance[0], pull), -dot(compliance[1], pull), -dot(compliance[2], pull))
    store(root.twist, (0.0, 0.0, 0.0, *shift))
    turn = (_respond(root, 0), _respond(root, 1), _respond(root, 2))
    store(root.twist, (*turn, *shift))
    store(root.translation, add(vector(root.translation), shift))
    store(root.local_rotation, normalized(multiply(from_rotation_vector(turn), quaternion(root.local_rotation))))


@compiled
def _move_joint(joint: Record, parent: Record) -> None:
    for k in range(6):
        joint.twist[k] = parent.twist[k]
    wanted = (_respond(joint, 0), _respond(joint, 1), _respond(joint, 2))
    for axis in range(3):
        # The children see the step as limited, and make up for what was cut.
        angle = min(max(joint.angles[axis] + wanted[axis], joint.lower[axis]), joint.upper[axis])
        for k in range(6):
            joint.twist[k] += joint.twist_per_angle[axis, k] * (angle - joint.angles[axis])
        joint.angles[axis] = angle
    if math.isinf(joint.upper[0] + joint.upper[1] + joint.upper[2]) and length(vector(joint.twist_axis)) == 0.0:
        turned = length(vector(joint.angles))
        if turned > 1.5 * math.pi:  # a free joint goes the other way round, before its angles turn singular at 2 pi
            store(joint.angles, scale(vector(joint.angles), 1.0 - math.tau / turned))


@compiled
def take_step(joints: Records, goals: Records, damping: float) -> None:
    """Move the pose by one step. The residuals and the Jacobian must be up to date."""
    _gather_goals(joints, goals)
    for index in range(len(joints) - 1, -1, -1):
        joint = joints[index]
        _eliminate(joint, damping)
        if index > 0:
            parent = joints[joint.parent]
            for i in range(6):
                parent.gradient[i] += joint.gradient[i]
                parent.rigid_gradient[i] += joint.rigid_gradient[i]
                for k in range(6):
                    parent.hessian[i, k] += joint.hessian[i, k]
    _move_root(joints[0], damping)
    for index in range(1, len(joints)):
        _move_joint(joints[index], joints[joints[index].parent])
    apply_angles(joints)
