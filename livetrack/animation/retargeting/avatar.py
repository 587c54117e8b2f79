"""A character to drive: its own joints, and how they stand in a T-pose."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, SIDES
from livetrack.body.kinematics import world_poses
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Rig
from livetrack.body.skeleton import Skeleton
from livetrack.geometry.axes import y_up_rotation
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, multiply

_TOE_HEIGHT, _ANKLE_HEIGHT = 0.03, 0.085  # in leg lengths


@dataclass(frozen=True, eq=False)
class Avatar:
    skeleton: Skeleton  # in its own unit and axes
    metres_per_unit: float
    upright: Floats  # the rotation from its world to ours
    joints: Mapping[str, int]  # of the bones that it has
    tpose: Floats  # (joints, 4): the local rotations in which it faces our +Z
    floor_y: float | None = None  # in our axes with its root at its rest position, if its file says

    @cached_property
    def root(self) -> int:
        """The last joint that carries every bone."""
        shared = reduce(np.logical_and, map(self.skeleton.chain_to, self.joints.values()))
        return int(np.flatnonzero(shared).max(initial=0))

    @cached_property
    def standing(self) -> tuple[Floats, Floats]:
        """Its joints' world positions and rotations in the T-pose: in metres, Y up, on the floor at y = 0."""
        offsets = self.skeleton.offsets * self.metres_per_unit
        positions, rotations = (
            poses[0] for poses in world_poses(self.skeleton.parents, offsets[None], self.tpose[None])
        )
        positions = Rotation.from_quat(self.upright).apply(positions)
        at = {bone: positions[joint, 1] for bone, joint in self.joints.items()}
        leg_m = at["LeftUpperLeg"] - at["LeftFoot"]
        soles = [at[f"{side}Foot"] - _ANKLE_HEIGHT * leg_m for side in SIDES if f"{side}Toes" not in at]
        soles += [at[f"{side}Toes"] - _TOE_HEIGHT * leg_m for side in SIDES if f"{side}Toes" in at]
        is_plausible = self.floor_y is not None and -0.1 * leg_m < min(soles) - self.floor_y < 0.4 * leg_m
        positions[:, 1] -= self.floor_y if is_plausible and self.floor_y is not None else min(soles)
        return positions, multiply(self.upright, rotations)

    def bone_above(self, joint: int) -> int:
        """The nearest joint that carries this one and is a bone, or -1."""
        parent = self.skeleton.parents[joint]
        return parent if parent < 0 or parent in self.joints.values() else self.bone_above(parent)

    def lacking(self, bones: Iterable[str]) -> "Avatar":
        return replace(self, joints={bone: joint for bone, joint in self.joints.items() if bone not in set(bones)})


def avatar_of_body(body: Skeleton) -> Avatar:
    return Avatar(body, 1.0, np.array(IDENTITY), BONE_INDEX, np.tile(IDENTITY, (len(BONES), 1)), 0.0)


def avatar_of_rig(motion: Motion, rig: Rig, floor_y: float | None = None) -> Avatar:
    """Joints that are no bone keep their rest rotation, or, where the rest pose is no pose, that of the first frame."""
    old, upright = motion.skeleton, y_up_rotation(rig.up_axis)
    skeleton = Skeleton(
        old.names, old.parents, np.vstack([old.offsets[:1], np.median(motion.translations[:, 1:], axis=0)])
    )
    local = np.tile(IDENTITY, (len(old.names), 1)) if rig.rests_as_a_body else motion.local_rotations[0].copy()
    avatar = Avatar(skeleton, rig.metres_per_unit, upright, rig.joints, local, floor_y)
    wanted = {joint: multiply(inverse(upright), rig.axes[bone].inv().as_quat()) for bone, joint in rig.joints.items()}

    def turn_to(joint: int, world: Floats) -> None:
        parent = world_poses(old.parents, skeleton.offsets[None], local[None])[1][0, old.parents[joint]]
        local[joint] = multiply(inverse(parent), world) if joint else world

    hips, before = rig.joints["Hips"], world_poses(old.parents, skeleton.offsets[None], local[None])[1][0]
    turn_to(avatar.root, multiply(multiply(wanted[hips], inverse(before[hips])), before[avatar.root]))
    for joint in sorted(wanted):
        turn_to(joint, wanted[joint])
    return avatar
