"""A person's joint limits on any rig, for dragging.

A rig's joint with the world rotation W shows the humanoid's bone as W A, where A are its `axes`. Against the nearest
bone p above it, the bone's local rotation is H = (Wp Ap)⁻¹ W A = Ap⁻¹ M L A, with L the joint's own local rotation and
M that of the joints between. H's angles are clipped as the solver's are, and L follows from them.
"""

from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.limbs import HIPS
from livetrack.body.motion import Pose
from livetrack.body.rigs.rig import Rig
from livetrack.geometry.quaternions import IDENTITY, Quaternion, inverse, multiply, quaternion
from livetrack.geometry.swing_twist import from_swing_twist, to_swing_twist
from livetrack.geometry.vectors import Vector, scale, vector
from livetrack.prior.anatomy import human_joints

_SLACK_RAD = (0.1, 0.1, 0.1)  # for a joint between two bones, such as a twist joint
_NO_AXIS = (0.0, 0.0, 0.0)


def _lowest(a: Vector, b: Vector) -> Vector:
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])


def _highest(a: Vector, b: Vector) -> Vector:
    return max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])


class _Range(NamedTuple):
    """The angles that the rotation `before` · M L · `after` may have."""

    joint: int
    between: list[int]  # the joints of M, from the top
    before: Quaternion
    after: Quaternion
    twist_axis: Vector
    lower: Vector
    upper: Vector

    def leading(self, local_rotations: Floats) -> Quaternion:
        """Return `before` · M."""
        rotation = self.before
        for joint in self.between:
            rotation = multiply(rotation, quaternion(local_rotations[joint]))
        return rotation

    def angles(self, local_rotations: Floats) -> Vector:
        own = multiply(quaternion(local_rotations[self.joint]), self.after)
        return to_swing_twist(multiply(self.leading(local_rotations), own), self.twist_axis)

    def local_rotation(self, local_rotations: Floats, angles: Vector) -> Quaternion:
        """Return the L that gives these angles."""
        wanted = from_swing_twist(angles, self.twist_axis)
        return multiply(inverse(self.leading(local_rotations)), multiply(wanted, inverse(self.after)))


def _ranges(rig: Rig, pose: Pose) -> dict[int, _Range]:
    """Return the range of each bone that hangs from another, and of each joint between those."""
    human = human_joints(rig.body)
    bone_at = {joint: bone for bone, joint in rig.joints.items()}
    ranges = {}
    for joint, bone in bone_at.items():
        above = [0, *np.flatnonzero(pose.skeleton.chain_to(joint)).tolist()][:-1]
        # A rig may hang a thigh from the spine, but its limits are against the hips.
        carrying = {HIPS, *np.flatnonzero(rig.body.chain_to(BONE_INDEX[bone])).tolist()}
        parent = max(
            (each for each in above if each in bone_at and BONE_INDEX[bone_at[each]] in carrying), default=None
        )
        if parent is None:
            continue
        between = [each for each in above if each > parent]
        limits = human[BONE_INDEX[bone]]
        before = inverse(quaternion(rig.axes[bone_at[parent]]))
        after = quaternion(rig.axes[bone])
        twist_axis, lower, upper = (vector(limits[field]) for field in ("twist_axis", "lower", "upper"))
        ranges[joint] = _Range(joint, between, before, after, twist_axis, lower, upper)
        for each in set(between) - bone_at.keys():
            captured = quaternion(pose.local_rotations[each])
            ranges[each] = _Range(each, [], inverse(captured), IDENTITY, _NO_AXIS, scale(_SLACK_RAD, -1.0), _SLACK_RAD)
    return ranges


class JointLimits:
    """The limits around one captured pose. Where that is past a limit, the limit gives way, so nothing snaps."""

    def __init__(self, rig: Rig, pose: Pose, turnable: set[int]) -> None:
        self._ranges = []
        for joint, own in sorted(_ranges(rig, pose).items()):
            if joint in turnable:
                angles = own.angles(pose.local_rotations)
                widened = own._replace(lower=_lowest(own.lower, angles), upper=_highest(own.upper, angles))
                self._ranges.append(widened)

    def __call__(self, local_rotations: Floats) -> Floats:
        """Return these local rotations (joints, 4), with each that is past a limit turned back to it."""
        confined = local_rotations.copy()
        for own in self._ranges:
            angles = own.angles(confined)
            clipped = _highest(own.lower, _lowest(angles, own.upper))
            if clipped != angles:
                confined[own.joint] = own.local_rotation(confined, clipped)
        return confined
