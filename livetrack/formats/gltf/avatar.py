"""The humanoid in a VRM 0.x, VRM 1.0 or plain binary glTF file."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from livetrack.animation.retargeting.avatar import Avatar, avatar_of_rig, carrier_of
from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.body.motion import Motion, Pose
from livetrack.body.rigs.hinges import is_tpose
from livetrack.body.rigs.rig import Hints, Rig, find_rig
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.formats.gltf.glb import Glb
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import from_matrix, inverse, multiply, rotate, to_matrix
from livetrack.limits import DEEPEST_NESTING, MOST_JOINTS


def local_matrix(node: dict[str, Any]) -> Floats:
    """Return the matrix (4, 4) from a node's frame to its parent's, which glTF gives whole or in parts."""
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T.astype(float)  # stored column by column
    matrix = np.eye(4)
    matrix[:3, :3] = to_matrix(node.get("rotation", IDENTITY)) * node.get("scale", 1.0)
    matrix[:3, 3] = node.get("translation", 0.0)
    return matrix


def rotations_in(matrices: Floats) -> Floats:
    """Return the rotations of nodes' matrices (..., 4, 4), without their scale."""
    axes = matrices[..., :3, :3]
    return from_matrix(axes / np.linalg.norm(axes, axis=-2, keepdims=True))


@dataclass(frozen=True, eq=False)
class GltfAvatar:
    """An avatar and the glTF nodes that it stands for.

    At rest, the avatar's joints have the world's axes and no scale, as a BVH's do. The nodes have their own.
    """

    glb: Glb
    avatar: Avatar
    nodes: list[int]  # of the avatar's joints
    local_matrices: Floats  # of those, at rest
    world_matrices: Floats
    vrm_version: int | None

    @property
    def root_parent_from_world(self) -> Floats:
        return self.local_matrices[0] @ np.linalg.inv(self.world_matrices[0])

    def node_rotations(self, joints: list[int], rotations: Floats) -> Floats:
        """Return the nodes' local rotations that match local rotations (..., joints, 4) of these joints.

        With a node's rest rotations L in its parent and W in the world, a joint's rotation R becomes L W⁻¹ R W.
        """
        local = rotations_in(self.local_matrices[joints])
        world = rotations_in(self.world_matrices[joints])
        return multiply(multiply(local, inverse(world)), multiply(rotations, world))


def _human_bones(document: dict[str, Any]) -> tuple[int | None, dict[str, int]]:
    """Return a file's VRM version and the node of each bone that it lists. Plain glTF has neither."""
    extensions = document.get("extensions", {})
    if "VRMC_vrm" in extensions:
        version = 1
        listed = {name: bone["node"] for name, bone in extensions["VRMC_vrm"]["humanoid"]["humanBones"].items()}
    elif "VRM" in extensions:
        version = 0
        listed = {bone["bone"]: bone["node"] for bone in extensions["VRM"]["humanoid"]["humanBones"]}
    else:
        return None, {}
    nodes = {bone: listed.get(bone[0].lower() + bone[1:], -1) for bone in BONES}
    return version, {bone: node for bone, node in nodes.items() if node >= 0}


class _Nodes:
    """A document's nodes as a tree, with a name of its own for each."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.all = document["nodes"]
        self.parents = {child: index for index, node in enumerate(self.all) for child in node.get("children", ())}
        names = [str(node.get("name", "")).strip() for node in self.all]
        counts = Counter(names)
        self.names = [name if name and counts[name] == 1 else f"{name}_{index}" for index, name in enumerate(names)]

    def lineage(self, node: int) -> list[int]:
        """Return the nodes from the top of the tree down to this one."""
        chain = [node]
        while chain[-1] in self.parents:
            if len(chain) > DEEPEST_NESTING:
                raise ValueError(f"they form a loop, or nest more than {DEEPEST_NESTING} deep")
            chain.append(self.parents[chain[-1]])
        return chain[::-1]

    def below(self, top: int) -> list[int]:
        """Return a node and all that it carries, depth first, without the meshes that only hang on it."""
        found = []
        waiting = [top]
        while waiting:
            node = waiting.pop()
            found.append(node)
            if len(found) > MOST_JOINTS:
                raise LivetrackError(f"It has more than {MOST_JOINTS} joints.")
            children = [child for child in self.all[node].get("children", ()) if self.parents[child] == node]
            waiting += [child for child in reversed(children) if not self._is_only_a_mesh(child)]
        return found

    def _is_only_a_mesh(self, node: int) -> bool:
        return "mesh" in self.all[node] and not self.all[node].get("children")

    def world_matrices(self, nodes: list[int]) -> Floats:
        local = [local_matrix(node) for node in self.all]
        world = np.array([np.linalg.multi_dot([np.eye(4), *(local[n] for n in self.lineage(node))]) for node in nodes])
        if not np.isfinite(world).all():
            raise ValueError("a node's transform is not made of numbers")
        return world

    def at_rest(self, nodes: list[int]) -> Motion:
        """Return one frame of a skeleton whose joints are at these nodes, and have the world's axes."""
        parents = (-1, *(nodes.index(self.parents[node]) for node in nodes[1:]))
        positions = self.world_matrices(nodes)[:, :3, 3]
        offsets = positions - np.vstack([np.zeros(3), positions[list(parents[1:])]])
        skeleton = Skeleton(tuple(self.names[node] for node in nodes), parents, offsets)
        return Motion.still(Pose(skeleton, offsets, np.tile(IDENTITY, (len(nodes), 1))))


def _with_what_gltf_says(hints: Hints, nodes: _Nodes, human: dict[str, int]) -> Hints:
    """Return the hints with their blanks filled: glTF is in metres with Y up, and a VRM file lists its bones."""
    listed = {}
    if human:
        listed = {bone: nodes.names[human[bone]] if bone in human else "" for bone in BONES}
    return Hints(hints.metres_per_unit or 1.0, hints.up_axis or "y", listed | dict(hints.joints))


def _with_rest_as_tpose(rig: Rig, skeleton: Skeleton) -> Rig:
    """Return a VRM file's rig with its rest pose as its T-pose, if it is near to being one.

    The standard says that it is one, and receivers rely on that.
    """
    facing = rig.axes["Hips"]
    rest = rotate(inverse(facing), skeleton.rest_positions)
    if not is_tpose({bone: rest[joint] for bone, joint in rig.joints.items()}):
        return rig
    return replace(rig, axes=dict.fromkeys(rig.joints, facing))


def _find_body(nodes: _Nodes, top: int, hints: Hints) -> tuple[list[int], Rig]:
    """Find the rig under a node. Return the least branch that has all of its bones, and the rig of that branch."""
    whole = nodes.below(top)
    rest = nodes.at_rest(whole)
    rig = find_rig(rest, hints)
    body = nodes.below(whole[carrier_of(rest.skeleton, rig.joints.values())])
    return body, replace(rig, joints={bone: body.index(whole[joint]) for bone, joint in rig.joints.items()})


def _gltf_avatar(glb: Glb, hints: Hints) -> GltfAvatar:
    nodes = _Nodes(glb.document)
    version, human = _human_bones(glb.document)
    first_skinned = next((skin["joints"][0] for skin in glb.document.get("skins", ())), 0)
    hints = _with_what_gltf_says(hints, nodes, human)
    top = nodes.lineage(human.get("Hips", first_skinned))[0]
    body, rig = _find_body(nodes, top, hints)
    world_matrices = nodes.world_matrices(body)
    if not (np.linalg.det(world_matrices) > 0.0).all():
        raise LivetrackError("A bone has a negative or zero scale. Apply its scale, and export it again.")
    rest = nodes.at_rest(body)
    if human:
        rig = _with_rest_as_tpose(rig, rest.skeleton)
    return GltfAvatar(
        glb=glb,
        avatar=avatar_of_rig(rest, rig, floor_y=0.0),
        nodes=body,
        local_matrices=np.array([local_matrix(nodes.all[node]) for node in body]),
        world_matrices=world_matrices,
        vrm_version=version,
    )


def gltf_avatar(glb: Glb, hints: Hints) -> GltfAvatar:
    """Find the humanoid in a glTF document, which may hold anything."""
    try:
        return _gltf_avatar(glb, hints)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise LivetrackError(f"Its nodes or its list of bones are broken ({error!r}). Export it again.") from None
