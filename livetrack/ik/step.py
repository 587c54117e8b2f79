"""One damped least-squares step, in time linear in the joints.

With J and r the goals' Jacobian and residuals, K the stiffnesses and λ the damping, the step Δ solves

    (JᵀJ + K + λ) Δ = -(Jᵀr + K (θ - preferred))

That matrix is never formed. A goal depends only on its bone's twist ξ, and that on the parent's twist and the step δ of
one joint's angles: ξ = ξ_parent + S δ (`jacobian` defines R and S). So the joints can be eliminated one at a time, as
in Featherstone's articulated-body algorithm, or a Riccati recursion. Until a limit is met, the result is exactly that
of the dense equations.

From the leaves to the root. Half the cost of all that hangs from a bone is ½ ξᵀH ξ + gᵀξ. The `hessian` H and the
`gradient` g start as Σ RᵀR and Σ Rᵀr over the bone's own goals, and each child adds its own. The bone's joint adds
½ δᵀ(K + λ) δ + pᵀδ, where p = K (θ - preferred). The sum is least at δ = δ₀ + G ξ_parent, with

    coupling      C  = SᵀH                   (3, 6)
    compliance    M  = (K + λ + C S)⁻¹       (3, 3)
    own step      δ₀ = -M (Sᵀg + p)
    gain          G  = -M C                  (3, 6)

Putting that δ in leaves a cost of the same form in the parent's twist (a Schur complement), which the parent is given:

    H ← H + GᵀC        g ← g + Cᵀδ₀

At the root. Its turn is eliminated like any joint's angles. Only its shift is left, and that takes one 3x3 solve.

From the root to the leaves. Each joint reads its δ off its parent's twist, and hands its own twist on.

Limits. An angle that is at a limit, and that the cost pushes against it, is locked for this step (an active set). Any
other angle is cut off at its limit on the way out.
"""

import math

from livetrack.arrays import Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import normalized, quaternion, turned
from livetrack.geometry.vectors import Vector, add, cross, dot, length, scale, store, vector
from livetrack.ik.jacobian import along_angles
from livetrack.ik.model import TWIST_SIZE, apply_angles

_LOCKED = 1e14  # the stiffness of an angle that is pressed against its limit
_SHIFT_DAMPING_PER_M2 = 4.0  # half a metre of the root's travel is damped like one radian
_MOST_FREE_TURN_RAD = 1.5 * math.pi  # a rotation vector turns singular at 2π

Matrix = tuple[Vector, Vector, Vector]


@compiled
def _invert_symmetric(a: Vector, b: Vector, c: Vector) -> Matrix:
    """Return the inverse of the symmetric matrix with these rows (Cramer's rule)."""
    factor = 1.0 / dot(a, cross(b, c))
    return scale(cross(b, c), factor), scale(cross(c, a), factor), scale(cross(a, b), factor)


@compiled
def _yield_to(compliance: Matrix, pull: Vector) -> Vector:
    """Return -compliance pull, the step that balances a gradient."""
    return -dot(compliance[0], pull), -dot(compliance[1], pull), -dot(compliance[2], pull)


@compiled
def _gather_goals(joints: Records, goals: Records) -> None:
    """Start each bone's H and g as Σ RᵀR and Σ Rᵀr over its own goals. H is symmetric, so only half is summed."""
    for index in range(len(joints)):
        joint = joints[index]
        for i in range(TWIST_SIZE):
            joint.gradient[i] = 0.0
            for k in range(TWIST_SIZE):
                joint.hessian[i, k] = 0.0
    for index in range(len(goals)):
        goal = goals[index]
        joint = joints[goal.joint]
        for row in range(goal.rows):
            by_twist = goal.residual_per_twist[row]
            slopes = (by_twist[0], by_twist[1], by_twist[2], by_twist[3], by_twist[4], by_twist[5])  # in registers
            residual = goal.residual[row]
            for i in range(TWIST_SIZE):
                joint.gradient[i] += slopes[i] * residual
                for k in range(TWIST_SIZE):
                    if k <= i:  # loops of a fixed length are unrolled
                        joint.hessian[i, k] += slopes[i] * slopes[k]
    for index in range(len(joints)):
        joint = joints[index]
        for i in range(TWIST_SIZE):
            joint.rigid_gradient[i] = joint.gradient[i]
            for k in range(i):
                joint.hessian[k, i] = joint.hessian[i, k]


@compiled
def _diagonal(joint: Record, axis: int, slope: float, damping: float) -> float:
    """Return K + λ for one angle, or a lock if the cost's slope presses the angle against its limit."""
    angle = joint.angles[axis]
    pressed = (angle <= joint.lower[axis] and slope > 0.0) or (angle >= joint.upper[axis] and slope < 0.0)
    return _LOCKED if pressed else joint.stiffness[axis] + damping


@compiled
def _eliminate(joint: Record, damping: float) -> None:
    """Find a joint's best step δ₀ + G ξ for any twist ξ of its parent, and turn its H and g into those by ξ."""
    preference = (  # p
        joint.stiffness[0] * (joint.angles[0] - joint.preferred[0]),
        joint.stiffness[1] * (joint.angles[1] - joint.preferred[1]),
        joint.stiffness[2] * (joint.angles[2] - joint.preferred[2]),
    )
    slope = add(along_angles(joint, joint.rigid_gradient), preference)  # of the cost, with every other angle held
    coupling = (  # the columns of C = SᵀH
        along_angles(joint, joint.hessian[0]),
        along_angles(joint, joint.hessian[1]),
        along_angles(joint, joint.hessian[2]),
        along_angles(joint, joint.hessian[3]),
        along_angles(joint, joint.hessian[4]),
        along_angles(joint, joint.hessian[5]),
    )

    # M = (K + λ + C S)⁻¹
    row_x = (_diagonal(joint, 0, slope[0], damping), 0.0, 0.0)
    row_y = (0.0, _diagonal(joint, 1, slope[1], damping), 0.0)
    row_z = (0.0, 0.0, _diagonal(joint, 2, slope[2], damping))
    for k in range(TWIST_SIZE):
        row_x = add(row_x, scale(coupling[k], joint.twist_per_angle[0, k]))
        row_y = add(row_y, scale(coupling[k], joint.twist_per_angle[1, k]))
        row_z = add(row_z, scale(coupling[k], joint.twist_per_angle[2, k]))
    compliance = _invert_symmetric(row_x, row_y, row_z)

    # δ₀ = -M (Sᵀg + p)
    own_step = _yield_to(compliance, add(along_angles(joint, joint.gradient), preference))
    store(joint.own_step, own_step)

    # G = -M C, g += Cᵀδ₀ and H += GᵀC, for one component of the twist at a time
    for i in range(TWIST_SIZE):
        gain = _yield_to(compliance, coupling[i])
        joint.gain[0, i], joint.gain[1, i], joint.gain[2, i] = gain
        joint.gradient[i] += dot(coupling[i], own_step)
        for k in range(TWIST_SIZE):
            joint.hessian[i, k] += dot(gain, coupling[k])


@compiled
def _hand_to_parent(joint: Record, parent: Record) -> None:
    """Add the cost of an eliminated joint's subtree to its parent's."""
    for i in range(TWIST_SIZE):
        parent.gradient[i] += joint.gradient[i]
        parent.rigid_gradient[i] += joint.rigid_gradient[i]
        for k in range(TWIST_SIZE):
            parent.hessian[i, k] += joint.hessian[i, k]


@compiled
def _respond(joint: Record, axis: int) -> float:
    """Return one angle's step, δ₀ + G ξ, while `joint.twist` holds the parent's twist ξ."""
    step = joint.own_step[axis]
    for k in range(TWIST_SIZE):
        step += joint.gain[axis, k] * joint.twist[k]
    return step


@compiled
def _move_root(root: Record, damping: float) -> None:
    """Shift the root by the v that solves (Hvv + damping) v = -gv, and turn it as that shift requires."""
    hessian = root.hessian
    shift_damping = damping * _SHIFT_DAMPING_PER_M2
    compliance = _invert_symmetric(
        (hessian[3, 3] + shift_damping, hessian[3, 4], hessian[3, 5]),
        (hessian[4, 3], hessian[4, 4] + shift_damping, hessian[4, 5]),
        (hessian[5, 3], hessian[5, 4], hessian[5, 5] + shift_damping),
    )
    shift = _yield_to(compliance, (root.gradient[3], root.gradient[4], root.gradient[5]))
    store(root.twist, (0.0, 0.0, 0.0, *shift))  # the shift takes the place of a parent's twist
    turn = (_respond(root, 0), _respond(root, 1), _respond(root, 2))
    store(root.twist, (*turn, *shift))
    store(root.translation, add(vector(root.translation), shift))
    store(root.local_rotation, normalized(turned(quaternion(root.local_rotation), turn)))


@compiled
def _move_joint(joint: Record, parent: Record) -> None:
    """Step a joint's angles, within their limits, in answer to its parent's twist, and work out its own twist."""
    for k in range(TWIST_SIZE):
        joint.twist[k] = parent.twist[k]
    wanted = (_respond(joint, 0), _respond(joint, 1), _respond(joint, 2))
    for axis in range(3):
        angle = min(max(joint.angles[axis] + wanted[axis], joint.lower[axis]), joint.upper[axis])
        taken = angle - joint.angles[axis]  # the children see the step as limited, and make up for what was cut
        for k in range(TWIST_SIZE):
            joint.twist[k] += joint.twist_per_angle[axis, k] * taken
        joint.angles[axis] = angle
    is_unlimited = math.isinf(joint.upper[0] + joint.upper[1] + joint.upper[2])
    if is_unlimited and length(vector(joint.twist_axis)) == 0.0:
        _unwind(joint)


@compiled
def _unwind(joint: Record) -> None:
    """Give a free ball joint that has turned most of the way round the same rotation, from the other way round."""
    turn_rad = length(vector(joint.angles))
    if turn_rad > _MOST_FREE_TURN_RAD:
        store(joint.angles, scale(vector(joint.angles), 1.0 - math.tau / turn_rad))


@compiled
def take_step(joints: Records, goals: Records, damping: float) -> None:
    """Move the pose by one damped least-squares step. The residuals and the Jacobian must be up to date."""
    _gather_goals(joints, goals)
    for index in range(len(joints) - 1, -1, -1):
        joint = joints[index]
        _eliminate(joint, damping)
        if index > 0:
            _hand_to_parent(joint, joints[joint.parent])
    _move_root(joints[0], damping)
    for index in range(1, len(joints)):
        joint = joints[index]
        _move_joint(joint, joints[joint.parent])
    apply_angles(joints)
