"""What the solver works on: one record a joint and one a goal.

The solver minimises, within the joint limits,

    sum over goals of |position_weight * position error|^2 + |rotation_weight * rotation error|^2
    + sum over joint angles of stiffness * (angle - preferred)^2

so a weight is one over the error that is tolerable, in metres or radians, and a stiffness is one over its square.
"""

import numpy as np

from livetrack.arrays import Records
from livetrack.body.kinematics import PLACEMENT_FIELDS, place_joints
from livetrack.body.skeleton import Skeleton
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.swing_twist import from_swing_twist
from livetrack.geometry.vectors import store, vector

# A twist is a small rigid motion in world axes: a turn about the root's position, then a shift.
JOINT = np.dtype(
    [
        *PLACEMENT_FIELDS,
        ("angles", "f8", 3),  # see geometry.swing_twist; the root turns freely and has none
        ("twist_axis", "f8", 3),
        ("lower", "f8", 3),
        ("upper", "f8", 3),
        ("preferred", "f8", 3),
        ("stiffness", "f8", 3),
        # The rest is the solver's scratch space.
        ("twist_per_angle", "f8", (3, 6)),
        ("hessian", "f8", (6, 6)),  # of the subtree's cost, by this bone's twist
        ("gradient", "f8", 6),
        ("rigid_gradient", "f8", 6),  # the same if the subtree could not adapt
        ("gain", "f8", (3, 7)),  # angle steps from the parent's twist; the last column is constant
        ("twist", "f8", 6),
        ("saved", "f8", 10),
    ]
)

GOAL = np.dtype(
    [
        ("joint", "i8"),
        ("offset", "f8", 3),  # the point on the bone that should reach `position`
        ("position", "f8", 3),
        ("position_weight", "f8", 3),  # along each world axis
        ("rotation", "f8", 4),  # the bone's wanted world rotation
        ("rotation_weight", "f8"),
        # If not zero, the point need only stay on this side of the plane through `position`. The length is the weight.
        ("barrier_normal", "f8", 3),
        # Filled in by the solver.
        ("rows", "i8"),  # how many of the six residuals are in use
        ("residual", "f8", 6),
        ("residual_per_twist", "f8", (6, 6)),
    ]
)


def make_joints(skeleton: Skeleton) -> Records:
    """Free ball joints in the rest pose, with no limits and no preference."""
    joints: Records = np.zeros(len(skeleton.names), JOINT)
    joints["parent"], joints["translation"] = skeleton.parents, skeleton.offsets
    joints["local_rotation"] = joints["rotation"] = IDENTITY
    joints["position"] = skeleton.rest_positions
    joints["lower"], joints["upper"] = -np.inf, np.inf
    return joints


def make_goals(*shape: int) -> Records:
    """Goals that pull on nothing until they are given a weight."""
    goals: Records = np.zeros(shape, GOAL)
    goals["rotation"] = IDENTITY
    return goals


@compiled
def apply_angles(joints: Records) -> None:
    """Bring the local and world poses up to date with the angles."""
    for index in range(1, len(joints)):
        joint = joints[index]
        store(joint.local_rotation, from_swing_twist(vector(joint.angles), vector(joint.twist_axis)))
    place_joints(joints)
