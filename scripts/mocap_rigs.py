"""Optical mocap clips, on the rigs of the reference data, as livetrack's humanoid."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS, both_sides, humanoid
from livetrack.body.kinematics import local_rotations_of
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.formats.bvh.reader import read_bvh
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, multiply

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


def _aim(offsets: Floats, rotations: Floats, bone: int, direction: Floats, carried: int = 1) -> None:
    """Redefine the rest pose so that a bone, and `carried` - 1 after it, point along `direction`."""
    turn, _ = Rotation.align_vectors(direction, offsets[bone + 1])
    offsets[bone + 1 : bone + 1 + min(carried, 3)] = turn.apply(offsets[bone + 1 : bone + 1 + min(carried, 3)])
    rotations[:, bone : bone + carried] = multiply(rotations[:, bone : bone + carried], turn.inv().as_quat())


def _square_hinge(rotations: Floats, upper: int, along: Floats, bending_towards: Floats) -> None:
    """Twist the upper bone so that the lower bends in the hinge's plane, for rigs whose twists are arbitrary."""
    lower = Rotation.from_quat(multiply(inverse(rotations[:, upper]), rotations[:, upper + 1])).apply(along)
    ahead, aside = lower @ bending_towards, lower @ np.cross(along, bending_towards)
    twist = np.arctan2(aside, abs(ahead) + 0.05)  # a straight limb keeps its twist
    rotations[:, upper] = multiply(rotations[:, upper], Rotation.from_rotvec(np.outer(twist, along)).as_quat())


def read_humanoid(path: Path) -> Motion:
    """In metres, at about 60 Hz or less, on the floor at y = 0, with a proper T-pose as its rest pose."""
    clip = read_bvh(path).motion
    names = clip.skeleton.names
    rig = next(rig for rig in (_CMU, _ACCAD, _SFU, _DAZ) if set(rig.joints()) <= set(names))
    joints, stride = [names.index(name) for name in rig.joints()], max(1, round(1 / 60 / clip.frame_time_s))
    # Many clips open with an added pose.
    positions, rotations = (poses[2::stride, joints] for poses in clip.world_poses())
    offsets = np.array(humanoid(clip.skeleton.rest_positions[joints] * rig.metres_per_unit).offsets)
    upper_chest, neck = BONE_INDEX["UpperChest"], BONE_INDEX["Neck"]
    if not offsets[neck].any():  # Hahne's conversions of CMU leave the thorax out
        offsets[[neck, *both_sides("Shoulder")]] += offsets[upper_chest]
    for sign, arm, leg in zip((1.0, -1.0), both_sides("UpperArm"), both_sides("UpperLeg"), strict=True):
        outward, down, ahead = np.array([[sign, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]])
        if rig is _DAZ:
            _aim(offsets, rotations, arm, outward)
            _aim(offsets, rotations, arm + 1, outward)
            _aim(offsets, rotations, leg, down)
            _aim(offsets, rotations, leg + 1, down)
            _square_hinge(rotations, arm, outward, ahead)
            _square_hinge(rotations, leg, down, -ahead)
            offsets[leg + 3] = (0.0, -0.045, 0.13)
        else:  # CMU rests with its legs splayed
            _aim(offsets, rotations, leg, offsets[leg + 1] * (0.0, 1.0, 1.0), carried=4)
        if rig is _CMU:  # and its elbows hinge 30 degrees off the vertical
            level = Rotation.from_euler("x", -30, degrees=True).as_quat()
            rotations[:, arm : arm + 2] = multiply(rotations[:, arm : arm + 2], level)
    rest = np.array(Skeleton(BONES, PARENTS, offsets).rest_positions)
    rest -= (rest[0, 0], rest[both_sides("Toes"), 1].min() - TOE_HEIGHT_M, rest[0, 2])
    hips, local = positions[:, 0] * rig.metres_per_unit, local_rotations_of(PARENTS, rotations)
    if rig is _DAZ:
        head, elbows = BONE_INDEX["Head"], both_sides("LowerArm")
        if abs(local[:, head, 3]).min() < 0.7:  # in some clips the head spins
            local[:, head] = IDENTITY
        local[:, elbows] *= (0.0, 1.0, 0.0, 1.0)  # the twist is an artefact of the bent rest pose
        local[:, both_sides("Hand")] *= (1.0, 0.0, 0.0, 1.0)
        local /= np.linalg.norm(local, axis=-1, keepdims=True)
    toes = Motion.rigid(humanoid(rest), hips, local, 0.0).world_poses()[0][:, both_sides("Toes"), 1]
    hips[:, 1] += TOE_HEIGHT_M - np.percentile(toes.min(axis=1), 10)
    return Motion.rigid(humanoid(rest), hips, local, clip.frame_time_s * stride)
