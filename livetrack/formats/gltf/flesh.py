"""How thick a glTF avatar is, by its meshes."""

import numpy as np

from livetrack.animation.retargeting.avatar import Avatar
from livetrack.animation.retargeting.flesh import ROUND_PARTS, Flesh, measured_flesh
from livetrack.errors import LivetrackError
from livetrack.formats.gltf.avatar import GltfAvatar
from livetrack.formats.gltf.meshes import read_meshes, skinned
from livetrack.formats.gltf.nodes import Nodes
from livetrack.geometry.rotations import rotate

_ENOUGH_POINTS = 50_000
_TRUNK_BONES = {*ROUND_PARTS["chest"], *ROUND_PARTS["belly"]}


def _joints_under(avatar: Avatar, bone: str) -> list[int]:
    """Return the joints whose skin is a bone's. Those that hang on the trunk move clothes, wings and tails."""
    own = avatar.joints[bone]
    if bone in _TRUNK_BONES:
        return [own]
    others = set(range(len(avatar.skeleton.names))) - set(avatar.joints.values())
    return [own, *(joint for joint in others if avatar.bone_above(joint) == own)]


def flesh_of(gltf: GltfAvatar) -> Flesh | None:
    """Return an avatar's flesh, or None if it has no mesh that can be read. Each point goes with its heaviest joint."""
    try:
        meshes = read_meshes(gltf.glb)
    except LivetrackError:  # its skeleton is still of use
        return None
    if not meshes.surfaces:
        return None
    nodes = Nodes(gltf.glb.document)
    joint_at = {node: joint for joint, node in enumerate(gltf.nodes)}
    carriers = np.array(  # a mesh with no skin hangs on its parent
        [joint_at.get(node, joint_at.get(nodes.parents.get(node, -1), -1)) for node in meshes.joint_nodes.tolist()]
    )
    skinning = meshes.skinning(meshes.tree.world_matrices(meshes.tree.resting))
    some = slice(None, None, 1 + sum(len(each.positions) for each in meshes.surfaces) // _ENOUGH_POINTS)
    parts = [(each.positions[some], each.joints[some], each.weights[some]) for each in meshes.surfaces]
    points = np.concatenate([skinned(*part, skinning) for part in parts])
    joints = carriers[np.concatenate([own[np.arange(len(own)), weights.argmax(axis=1)] for _, own, weights in parts])]
    joints[~np.isfinite(points).all(axis=1)] = -1
    avatar = gltf.avatar
    positions, rotations = avatar.standing
    from_joints = avatar.metres_per_unit * (points - gltf.world_matrices[joints, :3, 3])
    standing = positions[joints] + rotate(rotations[joints], from_joints)
    skin = {bone: standing[np.isin(joints, _joints_under(avatar, bone))] for bone in avatar.joints}
    if "Head" in skin:  # what is lower is long hair
        skin["Head"] = skin["Head"][skin["Head"][:, 1] > positions[avatar.bone_above(avatar.joints["Head"]), 1]]
    return measured_flesh(avatar.bone_positions, skin)
