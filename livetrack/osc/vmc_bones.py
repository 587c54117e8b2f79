"""A solution as the local poses of the bones that a VMC receiver's avatar has."""

import numpy as np

from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.animation.retargeting.puppet import make_puppet
from livetrack.animation.retargeting.retargeter import Retargeter
from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS
from livetrack.body.skeleton import Skeleton
from livetrack.formats.avatars import AvatarFile
from livetrack.geometry.batches import compose, turn
from livetrack.pipeline.solution import Solution


class AvatarBones:
    def __init__(
        self, body: Skeleton, target: AvatarFile | None, lacking: list[str], hands: bool, normalised: bool
    ) -> None:
        """Unless `normalised`, a VRM 1.0 avatar's bones keep their own axes, as the protocol asks."""
        avatar = (target.avatar if target else avatar_of_body(body)).lacking(lacking)
        puppet = make_puppet(avatar, rigid=range(len(avatar.skeleton.names)))  # receivers turn no other joints
        self.retargeter, self.names = Retargeter(body, puppet, hands), [bone for bone in BONES if bone in puppet.joints]
        self._joints, rest = [puppet.joints[bone] for bone in self.names], puppet.skeleton.rest_positions
        self._offsets = rest[self._joints] - rest[[0, *(puppet.joints[self._parent(b)] for b in self.names[1:])]]
        # A change of axes is linear in a quaternion, so four of them show it all.
        turned: Floats = np.tile(np.eye(4)[:, None], (1, len(puppet.leads), 1))
        if target and target.gltf and target.gltf.vrm_version == 1 and not normalised:
            turned = target.gltf.node_rotations(puppet.own_joints, puppet.own_rotations(turned))
            self._offsets[1:] = target.gltf.local_matrices[[avatar.joints[bone] for bone in self.names[1:]], :3, 3]
        self._to_own_axes = turned[:, self._joints]

    def _parent(self, bone: str) -> str:
        parent = BONES[PARENTS[BONE_INDEX[bone]]]
        return parent if parent in self.names else self._parent(parent)

    def poses(self, solution: Solution) -> Floats:
        local = self.retargeter.step(solution.time, solution.world_poses)
        rotations, positions = local[self._joints, 3:], self._offsets.copy()
        positions[0] = local[0, :3]
        if self._joints[0]:  # the hips hang from a joint that is no bone
            positions[0] += turn(local[0, 3:], self._offsets[0])
            rotations[0] = compose(local[0, 3:], rotations[0])
        return np.concatenate([positions, np.einsum("bi,ibj->bj", rotations, self._to_own_axes)], axis=1)
