"""The Levenberg-Marquardt loop."""

from livetrack.arrays import Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import quaternion
from livetrack.geometry.vectors import store, vector
from livetrack.ik.jacobian import evaluate, linearize
from livetrack.ik.model import apply_angles
from livetrack.ik.step import take_step

_LEAST_DAMPING = 0.1
# Far from the goals the linear model is poor, and unreachable ones straighten limbs into a singularity: brake harder.
_DAMPING_PER_COST = 0.02


@compiled
def _save_pose(joints: Records) -> None:
    for index in range(len(joints)):
        joint = joints[index]
        store(joint.saved, (*vector(joint.angles), *vector(joint.translation), *quaternion(joint.local_rotation)))


@compiled
def _restore_pose(joints: Records) -> None:
    for index in range(len(joints)):
        joint, saved = joints[index], joints[index].saved
        store(joint.angles, (saved[0], saved[1], saved[2]))
        store(joint.translation, (saved[3], saved[4], saved[5]))
        store(joint.local_rotation, (saved[6], saved[7], saved[8], saved[9]))
    apply_angles(joints)


@compiled
def solve(joints: Records, goals: Records, max_steps: int, enough_gain: float) -> float:
    """Improve the pose in place, from where it is, and return its cost. The world poses must be up to date.

    It stops early once a step lowers the cost by less than `enough_gain`. A step that raises the cost, or is not
    finite, is taken back, so the pose never gets worse.
    """
    cost, caution = evaluate(joints, goals), 1.0
    linearize(joints, goals)
    for _ in range(max_steps):
        _save_pose(joints)
        take_step(joints, goals, caution * (_LEAST_DAMPING + _DAMPING_PER_COST * cost))
        new_cost = evaluate(joints, goals)
        if new_cost <= cost:
            gain, cost, caution = cost - new_cost, new_cost, max(0.3 * caution, 1e-3)
            if gain < enough_gain:
                break
            linearize(joints, goals)
        else:
            _restore_pose(joints)
            evaluate(joints, goals)
            caution *= 10.0
    return cost
