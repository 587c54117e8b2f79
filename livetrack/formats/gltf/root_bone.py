"""The bone on the floor, above a glTF avatar's hips, that can carry its root motion."""

import re
from dataclasses import replace

import numpy as np

from livetrack.animation.retargeting.avatar import avatar_of_rig
from livetrack.formats.fbx.facts import file_facts, node_facts
from livetrack.formats.gltf.avatar import GltfAvatar
from livetrack.formats.gltf.nodes import Nodes, local_matrix
from livetrack.geometry.rotations import rotate

_ROOT = re.compile(r"(.*[:|])?root", re.IGNORECASE)  # as an armature is named for Unreal, which takes it for a bone
_FBX_BONES = ("LimbNode", "Root")
_HIGHEST = 0.5  # of a root bone, in heights of the hips


def is_from_fbx(own: GltfAvatar) -> bool:
    """Return whether an avatar is an FBX character or a preset, which are made for engines."""
    return any(map(file_facts, own.glb.document["nodes"]))


def _root_node(own: GltfAvatar, nodes: Nodes) -> int | None:
    """Return the topmost bone that carries the body and rests near the floor, or else such a node named root."""
    avatar = own.avatar
    hips = avatar.joints["Hips"]
    above = [node for node in nodes.lineage(own.nodes[0])[:-1] if not file_facts(nodes.all[node])]
    if not above:
        return None
    drops = own.world_matrices[hips, :3, 3] - nodes.world_matrices(above)[:, :3, 3]
    positions, rotations = avatar.standing
    drops_m = avatar.metres_per_unit * rotate(rotations[hips], drops)[:, 1]
    low = np.compress(drops_m > (1.0 - _HIGHEST) * positions[hips, 1], above).tolist()
    skinned = {joint for skin in own.glb.document.get("skins", ()) for joint in skin["joints"]}
    bones = [node for node in low if node in skinned or getattr(node_facts(nodes.all[node]), "kind", "") in _FBX_BONES]
    return next(iter(bones or [node for node in low if _ROOT.fullmatch(nodes.given_names[node])]), None)


def from_root_bone(own: GltfAvatar) -> GltfAvatar | None:
    """Return an avatar whose joints begin at its root bone, which takes the travel, or None if it has none."""
    nodes = Nodes(own.glb.document)
    if (root := _root_node(own, nodes)) is None:
        return None
    branch = nodes.below(root)
    in_branch = {joint: branch.index(node) for joint, node in enumerate(own.nodes)}
    joints = {bone: in_branch[joint] for bone, joint in own.rig.joints.items()}
    rig = replace(own.rig, joints=joints, details=own.rig.details.renumbered(in_branch))
    return replace(
        own,
        avatar=replace(avatar_of_rig(nodes.at_rest(branch), rig, floor_y=0.0), has_root_motion=True),
        nodes=branch,
        local_matrices=np.array([local_matrix(nodes.all[node]) for node in branch]),
        world_matrices=nodes.world_matrices(branch),
        rig=rig,
    )
