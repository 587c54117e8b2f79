"""The elbows and knees, and the plane in which each one bends."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.body.limbs import ARMS, LEGS, Limb
from livetrack.body.skeleton import Skeleton
from livetrack.geometry.rotations import directions

X, Y, Z = np.eye(3)
_TPOSE_COSINE = 0.95  # of the angle between a limb and its way in the T-pose
# Added to the sine of a bend, so that a straight limb keeps its twist. The prior's training data is made with it too.
_STRAIGHT_LIMB_BIAS = 0.05


class HingedLimb(NamedTuple):
    upper: str
    lower: str
    end: str
    toes: str | None  # None for an arm
    along: Floats  # the way that it points in the T-pose
    bending: Floats  # the way that its lower bone goes from there

    @property
    def is_arm(self) -> bool:
        return self.toes is None


def _hinged(limb: Limb, toes: str | None, along: Floats, bending: Floats) -> HingedLimb:
    return HingedLimb(BONES[limb.upper], BONES[limb.lower], BONES[limb.end], toes, along, bending)


HINGED_LIMBS = (
    *(_hinged(arm, toes=None, along=arm.sign * X, bending=Z) for arm in ARMS),
    *(_hinged(leg, toes=BONES[leg.toes], along=-Y, bending=-Z) for leg in LEGS),
)


def is_tpose(at: Mapping[str, Floats]) -> bool:
    """Return whether the limbs point as in the T-pose, given their joints' positions in the humanoid's axes."""
    return all(directions(at[limb.end] - at[limb.upper]) @ limb.along > _TPOSE_COSINE for limb in HINGED_LIMBS)


def rolling_joints(skeleton: Skeleton, bones: Mapping[str, int]) -> dict[str, int]:
    """Return the joint that has each bone's whole rotation, in a rig that rests as a body.

    For an upper arm or a thigh that is the last before the elbow or the knee, which may be a twist joint.
    """
    return {
        **bones,
        **{
            limb.upper: skeleton.parents[bones[limb.lower]]
            for limb in HINGED_LIMBS
            if skeleton.chain_to(bones[limb.lower])[bones[limb.upper]]
        },
    }


def twists_into_hinge_plane(lower_directions: Floats, along: Floats, bending: Floats) -> Floats:
    """Return the twists of a limb's upper bone, as rotation vectors (n, 3), that put its bend in the hinge's plane.

    `lower_directions` (n, 3) are those of the lower bone, in the upper bone's frame.
    """
    ahead = lower_directions @ bending
    aside = lower_directions @ np.cross(along, bending)
    return np.outer(np.arctan2(aside, abs(ahead) + _STRAIGHT_LIMB_BIAS), along)
