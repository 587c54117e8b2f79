"""Optical mocap clips, on the rigs of the reference data, as livetrack's humanoid.

The shipped weights were trained on exactly these numbers, which is why the rotations here are still SciPy's.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS, both_sides, humanoid
from livetrack.body.kinematics import local_rotations_of
from livetrack.body.limbs import ARMS, END_OF_BONE, HEAD, HIPS, LEGS, NECK, Limb
from livetrack.body.motion import Motion
from livetrack.body.rigs.hinges import twists_into_hinge_plane
from livetrack.body.skeleton import Skeleton
from livetrack.formats.bvh.reader import read_bvh
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, multiply, rotate

TOE_HEIGHT_M = 0.025


@dataclass(frozen=True)
class Rig:
    metres_per_unit: float
    trunk: str
    limbs: str
    sides: tuple[str, str] = ("Left", "Right")

    def joints(self) -> list[str]:
        return [*self.trunk.split(), *(side + name for side in self.sides for name in self.limbs.split())]


_LEGS = "UpLeg Leg Foot ToeBase"
_CMU = Rig(0.056444, "Hips LowerBack Spine Spine1 Neck Head", f"Shoulder Arm ForeArm FingerBase {_LEGS}")
_ACCAD = Rig(0.01, "Hips ToSpine Spine Spine1 Neck Head", f"Shoulder Arm ForeArm Hand {_LEGS}")
_SFU = Rig(0.0254, "Hips Spine Spine1 Spine1 Neck Head", f"Shoulder Arm ForeArm Hand {_LEGS}")
_DAZ = Rig(0.01, "hip abdomen chest chest neck head", "Collar Shldr ForeArm Hand Thigh Shin Foot Foot", ("l", "r"))


def _aim(offsets: Floats, rotations: Floats, bones: list[int], direction: Floats) -> None:
    """Redefine the rest pose so that the first of these bones points along `direction`, and carries the others."""
    ends = [END_OF_BONE[bone] for bone in bones if bone in END_OF_BONE]
    turn, _ = Rotation.align_vectors(direction, offsets[ends[0]])
    offsets[ends] = turn.apply(offsets[ends])
    rotations[:, bones] = multiply(rotations[:, bones], turn.inv().as_quat())


def _square_hinge(rotations: Floats, limb: Limb, along: Floats, bending: Floats) -> None:
    """Twist the upper bone so that the lower bends in the hinge's plane, for rigs whose twists are arbitrary."""
    upper = rotations[:, limb.upper]
    pointing = Rotation.from_quat(multiply(inverse(upper), rotations[:, limb.lower])).apply(along)
    twists = Rotation.from_rotvec(twists_into_hinge_plane(pointing, along, bending))
    rotations[:, limb.upper] = multiply(upper, twists.as_quat())


def read_humanoid(path: Path) -> Motion:
    """Read a clip in metres, at about 60 Hz or less, on the floor at y = 0, with a T-pose as its rest pose."""
    motion = read_with_free_head(path)
    return Motion.rigid(motion.skeleton, motion.translations[:, HIPS], motion.local_rotations, motion.frame_time_s)


def read_with_free_head(path: Path) -> Motion:
    """Read a clip as `read_humanoid` does, but let the head shift on the neck, as a second neck joint makes it."""
    clip = read_bvh(path).motion
    names = clip.skeleton.names
    rig = next(rig for rig in (_CMU, _ACCAD, _SFU, _DAZ) if set(rig.joints()) <= set(names))
    joints = [names.index(name) for name in rig.joints()]
    stride = max(1, round(1 / 60 / clip.frame_time_s))
    # Many clips open with an added pose.
    positions, rotations = (poses[2::stride, joints] for poses in clip.world_poses())
    offsets = np.array(humanoid(clip.skeleton.rest_positions[joints] * rig.metres_per_unit).offsets)
    if not offsets[NECK].any():  # Hahne's conversions of CMU leave the thorax out
        offsets[[NECK, *both_sides("Shoulder")]] += offsets[BONE_INDEX["UpperChest"]]
    for arm, leg in zip(ARMS, LEGS, strict=True):
        outward, down, ahead = np.array([[arm.sign, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]])
        if rig is _DAZ:
            _aim(offsets, rotations, [arm.upper], outward)
            _aim(offsets, rotations, [arm.lower], outward)
            _aim(offsets, rotations, [leg.upper], down)
            _aim(offsets, rotations, [leg.lower], down)
            _square_hinge(rotations, arm, outward, ahead)
            _square_hinge(rotations, leg, down, -ahead)
            offsets[leg.toes] = (0.0, -0.045, 0.13)
        else:  # CMU rests with its legs splayed
            _aim(offsets, rotations, list(leg.bones), offsets[leg.lower] * (0.0, 1.0, 1.0))
        if rig is _CMU:  # and its elbows hinge 30 degrees off the vertical
            level = Rotation.from_euler("x", -30, degrees=True).as_quat()
            rotations[:, [arm.upper, arm.lower]] = multiply(rotations[:, [arm.upper, arm.lower]], level)
    rest = np.array(Skeleton(BONES, PARENTS, offsets).rest_positions)
    rest -= (rest[0, 0], rest[both_sides("Toes"), 1].min() - TOE_HEIGHT_M, rest[0, 2])
    hips = positions[:, HIPS] * rig.metres_per_unit
    local = local_rotations_of(PARENTS, rotations)
    if rig is _DAZ:
        if abs(local[:, HEAD, 3]).min() < 0.7:  # in some clips the head spins
            local[:, HEAD] = IDENTITY
        local[:, both_sides("LowerArm")] *= (0.0, 1.0, 0.0, 1.0)  # the twist is an artefact of the bent rest pose
        local[:, both_sides("Hand")] *= (1.0, 0.0, 0.0, 1.0)
        local /= np.linalg.norm(local, axis=-1, keepdims=True)
    toes = Motion.rigid(humanoid(rest), hips, local, 0.0).world_poses()[0][:, both_sides("Toes"), 1]
    hips[:, 1] += TOE_HEIGHT_M - np.percentile(toes.min(axis=1), 10)
    motion = Motion.rigid(humanoid(rest), hips, local, clip.frame_time_s * stride)
    neck = (positions[:, HEAD] - positions[:, NECK]) * rig.metres_per_unit
    motion.translations[:, HEAD] = rotate(inverse(rotations[:, NECK]), neck)
    return motion
