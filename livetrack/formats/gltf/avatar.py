"""The humanoid in a VRM 0.x, VRM 1.0 or plain binary glTF file."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.animation.retargeting.avatar import Avatar, avatar_of_rig
from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints, find_rig
from livetrack.body.rigs.tpose import hinged_limbs, unit
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.formats.gltf.glb import Glb
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, multiply
from livetrack.limits import DEEPEST_NESTING, MOST_JOINTS

_TPOSE_COSINE = 0.95


def local_matrix(node: dict[str, Any]) -> Floats:
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T.astype(float)
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(node.get("rotation", IDENTITY)).as_matrix() * node.get("scale", 1.0)
    matrix[:3, 3] = node.get("translation", 0.0)
    return matrix


def rotations_in(matrices: Floats) -> Floats:
    return Rotation.from_matrix(
        matrices[..., :3, :3] / np.linalg.norm(matrices[..., :3, :3], axis=-2, keepdims=True)
    ).as_quat()


@dataclass(frozen=True, eq=False)
class GltfAvatar:
    """Its avatar's joints have the world's axes and no scale at rest, as a BVH's do. Its nodes have their own."""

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
        """From local rotations (..., joints, 4) of some of the avatar's joints, those of their nodes."""
        local, world = rotations_in(self.local_matrices[joints]), rotations_in(self.world_matrices[joints])
        return multiply(multiply(local, inverse(world)), multiply(rotations, world))


def _human_bones(document: dict[str, Any]) -> tuple[int | None, dict[str, int]]:
    extensions = document.get("extensions", {})
    if "VRMC_vrm" in extensions:
        version, named = (
            1,
            {name: bone["node"] for name, bone in extensions["VRMC_vrm"]["humanoid"]["humanBones"].items()},
        )
    elif "VRM" in extensions:
        version, named = 0, {bone["bone"]: bone["node"] for bone in extensions["VRM"]["humanoid"]["humanBones"]}
    else:
        return None, {}
    return version, {bone: named[key] for bone in BONES if named.get(key := bone[0].lower() + bone[1:], -1) >= 0}


class _Nodes:
    def __init__(self, document: dict[str, Any]) -> None:
        self.all = document["nodes"]
        self.parents = {child: index for index, node in enumerate(self.all) for child in node.get("children", ())}
        names = [str(node.get("name", "")).strip() for node in self.all]
        counts = Counter(names)
        self.names = [name if name and counts[name] == 1 else f"{name}_{index}" for index, name in enumerate(names)]

    def lineage(self, node: int) -> list[int]:
        chain = [node]
        while chain[-1] in self.parents:
            if len(chain) > DEEPEST_NESTING:
                raise ValueError(f"they form a loop, or nest more than {DEEPEST_NESTING} deep")
            chain.append(self.parents[chain[-1]])
        return chain[::-1]

    def below(self, top: int) -> list[int]:
        """Depth first, without the meshes that hang on it."""
        found, waiting = [], [top]
        while waiting:
            found.append(node := waiting.pop())
            if len(found) > MOST_JOINTS:
                raise LivetrackError(f"It has more than {MOST_JOINTS} joints.")
            children = [c for c in self.all[node].get("children", ()) if self.parents[c] == node]
            waiting += [c for c in children[::-1] if "mesh" not in self.all[c] or self.all[c].get("children")]
        return found

    def world_matrices(self, nodes: list[int]) -> Floats:
        local = [local_matrix(node) for node in self.all]
        return np.array([np.linalg.multi_dot([np.eye(4), *(local[n] for n in self.lineage(node))]) for node in nodes])

    def at_rest(self, nodes: list[int]) -> Motion:
        parents = (-1, *(nodes.index(self.parents[node]) for node in nodes[1:]))
        positions = self.world_matrices(nodes)[:, :3, 3]
        offsets = positions - np.vstack([np.zeros(3), positions[list(parents[1:])]])
        skeleton = Skeleton(tuple(self.names[node] for node in nodes), parents, offsets)
        return Motion(skeleton, offsets[None], np.tile(IDENTITY, (1, len(nodes), 1)), 1.0)


def _avatar(rest: Motion, hints: Hints, is_vrm: bool) -> Avatar:
    rig = find_rig(rest, hints)
    at = {bone: rest.skeleton.rest_positions[joint] for bone, joint in rig.joints.items()}
    limbs = [
        unit(rig.axes["Hips"].inv().apply(at[end] - at[upper])) @ along for (upper, _, end), along, _ in hinged_limbs()
    ]
    if (
        is_vrm and min(limbs) > _TPOSE_COSINE
    ):  # its rest pose is its T-pose, by the standard, and receivers rely on that
        rig = replace(rig, axes=dict.fromkeys(rig.joints, rig.axes["Hips"]))
    return avatar_of_rig(rest, rig, floor_y=0.0)


def gltf_avatar(glb: Glb, hints: Hints) -> GltfAvatar:
    try:
        nodes, (version, human) = _Nodes(glb.document), _human_bones(glb.document)
        start = human.get("Hips", next((skin["joints"][0] for skin in glb.document.get("skins", ())), 0))
        named = {bone: nodes.names[human[bone]] if bone in human else "" for bone in BONE_INDEX if human}
        hints = Hints(hints.metres_per_unit or 1.0, hints.up_axis or "y", named | dict(hints.joints))
        whole = nodes.below(nodes.lineage(start)[0])
        own = nodes.below(whole[_avatar(nodes.at_rest(whole), hints, bool(human)).root])
        local, world = np.array([local_matrix(nodes.all[node]) for node in own]), nodes.world_matrices(own)
        if not (np.linalg.det(world) > 0.0).all():
            raise LivetrackError("A bone has a negative or zero scale. Apply its scale, and export it again.")
        return GltfAvatar(glb, _avatar(nodes.at_rest(own), hints, bool(human)), own, local, world, version)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise LivetrackError(f"Its nodes or its list of bones are broken ({error!r}). Export it again.") from None
