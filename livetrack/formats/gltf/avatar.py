"""The humanoid in a VRM 0.x, VRM 1.0 or plain binary glTF file."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from livetrack.animation.retargeting.avatar import Avatar, avatar_of_rig, carrier_of
from livetrack.arrays import Floats
from livetrack.body.face import mirrored_name
from livetrack.body.humanoid import BONES
from livetrack.body.rigs.hinges import is_tpose
from livetrack.body.rigs.rig import Hints, Rig, find_rig
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.formats.gltf.eye_range import eye_range_of
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.morphs import Expression, read_expressions
from livetrack.formats.gltf.nodes import Nodes, local_matrix
from livetrack.formats.gltf.vrm_bones import human_bones
from livetrack.formats.joint_names import as_the_rig_spells, renaming_warnings
from livetrack.geometry.rotations import from_matrix, inverse, multiply, rotate
from livetrack.limits import MOST_JOINTS

UNIT_M = 1.0  # as the standard says
_CONSTRAINT = "VRMC_node_constraint"
_NODES_TO_A_FOOT = 4  # the hips, a thigh, a shin and the foot
_MOST_TREES = 4  # that are searched for a body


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
    rig: Rig
    hints: Hints  # the user's, with what the file says where they are silent
    expressions: dict[str, Expression]
    warnings: list[str]

    @property
    def root_parent_from_world(self) -> Floats:
        return self.local_matrices[0] @ np.linalg.inv(self.world_matrices[0])

    @property
    def morphing_expressions(self) -> tuple[str, ...]:
        """The expressions that glTF can animate. Those that change only a material are not among them."""
        return tuple(name for name, expression in self.expressions.items() if expression.binds)

    @property
    def constrained_joints(self) -> list[int]:
        """The joints that a VRM's player turns by itself."""
        extensions = (self.glb.document["nodes"][node].get("extensions") for node in self.nodes)
        return [joint for joint, own in enumerate(extensions) if isinstance(own, dict) and _CONSTRAINT in own]

    def node_rotations(self, joints: list[int], rotations: Floats) -> Floats:
        """Return the nodes' local rotations that match local rotations (..., joints, 4) of these joints.

        With a node's rest rotations L in its parent and W in the world, a joint's rotation R becomes L W⁻¹ R W.
        """
        local = rotations_in(self.local_matrices[joints])
        world = rotations_in(self.world_matrices[joints])
        return multiply(multiply(local, inverse(world)), multiply(rotations, world))


def with_what_gltf_says(hints: Hints, nodes: Nodes, human: dict[str, int]) -> Hints:
    """Return the hints with their blanks filled: glTF has Y up, and a VRM file lists its bones.

    Fingers and eyes that it does not list are left to be found, since exporters miss some.
    """
    listed = {}
    if human:
        listed = dict.fromkeys(BONES, "") | {bone: nodes.names[node] for bone, node in human.items()}
    opposite = {mirrored_name(bone): name for bone, name in listed.items()}
    if any(name and name == opposite.get(bone) != listed[bone] for bone, name in hints.of_bones(BONES).joints.items()):
        listed = opposite  # the user takes one of its right joints for a left one, and the others follow
    taken = set(hints.joints.values()) - {""}
    listed = {bone: name for bone, name in listed.items() if name not in taken}
    return replace(hints, up_axis=hints.up_axis or "y", joints=listed | dict(hints.joints))


def with_rest_as_tpose(rig: Rig, skeleton: Skeleton) -> Rig:
    """Return a VRM file's rig with its rest pose as its T-pose, if it is near to being one.

    The standard says that it is one, and receivers rely on that.
    """
    facing = rig.axes["Hips"]
    rest = rotate(inverse(facing), skeleton.rest_positions)
    if not is_tpose({bone: rest[joint] for bone, joint in rig.joints.items()}):
        return rig
    return replace(rig, axes=dict.fromkeys(rig.joints, facing), details=rig.details.trusting_rest(facing))


def _check_joint_count(tree: list[int]) -> None:
    if len(tree) > MOST_JOINTS:
        raise LivetrackError(f"It has more than {MOST_JOINTS} joints. Export it with its deforming bones alone.")


def _find_body(nodes: Nodes, top: int, hints: Hints) -> tuple[list[int], Rig]:
    """Find the rig under a node. Return the least branch that has all of its bones, and the rig of that branch."""
    whole = nodes.below(top)
    _check_joint_count(whole)
    rest = nodes.at_rest(whole)
    rig = find_rig(rest, hints, UNIT_M)
    body = nodes.below(whole[carrier_of(rest.skeleton, rig.joints.values())])
    in_body = {whole.index(node): joint for joint, node in enumerate(body)}
    joints = {bone: in_body[joint] for bone, joint in rig.joints.items()}
    return body, replace(rig, joints=joints, details=rig.details.renumbered(in_body))


def _tops(document: dict[str, Any], nodes: Nodes, human: dict[str, int]) -> list[int]:
    """Return the tops of the trees that may hold the body: those of a VRM's bones or of skins, the largest first."""
    skinned = [skin["joints"][0] for skin in document.get("skins", ())]
    starts = list(human.values()) or skinned or [node for node in range(len(nodes.all)) if node not in nodes.parents]
    if unknown := [node for node in starts if not 0 <= node < len(nodes.all)]:
        raise LivetrackError(f"Its list of bones is broken: it has no node {unknown[0]}. Export it again.")
    if not starts:
        raise LivetrackError("It has no nodes, and so no skeleton. Export it with its armature.")
    tops = dict.fromkeys(nodes.lineage(node)[0] for node in set(starts))
    return sorted(tops, key=lambda top: -len(nodes.below(top)))[:_MOST_TREES]


def _is_rigged(document: dict[str, Any], nodes: Nodes, tops: list[int]) -> bool:
    """Return whether there is a skin, or else a chain of nodes that could be a leg, as a figure of rigid parts has."""
    depths = (len(nodes.lineage(node)) for top in tops for node in nodes.below(top))
    return bool(document.get("skins")) or any(depth >= _NODES_TO_A_FOOT for depth in depths)


def _first_body(nodes: Nodes, tops: list[int], hints: Hints) -> tuple[list[int], Rig]:
    """Return the body in the first tree that has one, or raise the error of the first tree."""
    try:
        return _find_body(nodes, tops[0], hints)
    except LivetrackError:
        for top in tops[1:]:
            with suppress(LivetrackError):
                return _find_body(nodes, top, hints)
        raise


def _expressions(glb: Glb, path: Path, version: int | None) -> tuple[dict[str, Expression], list[str]]:
    """Return an avatar's expressions, or none and a warning if they are broken, since its body is still of use."""
    try:
        return read_expressions(glb.document, version), []
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        return {}, [f"The expressions of {path} are broken ({error!r}), so its face stays still. Export it again."]


def _gltf_avatar(glb: Glb, path: Path, hints: Hints) -> GltfAvatar:
    nodes = Nodes(glb.document)
    version, human = human_bones(glb.document)
    tops = _tops(glb.document, nodes, human)
    if len(tops) == 1:  # otherwise another tree may hold the body
        _check_joint_count(nodes.below(tops[0]))
    if len(nodes.below(tops[0])) == 1 or not (human or _is_rigged(glb.document, nodes, tops)):
        raise LivetrackError("It has no skeleton. Rig it, and export it with its armature.")
    hints = with_what_gltf_says(as_the_rig_spells(hints, nodes.names), nodes, human)
    body, rig = _first_body(nodes, tops, hints)
    world_matrices = nodes.world_matrices(body)
    carrying = {node for joint in rig.joints.values() for node in nodes.lineage(body[joint])}
    for node, determinant in zip(body, np.linalg.det(world_matrices), strict=True):
        if node in carrying and not determinant > 0.0:
            raise LivetrackError(
                f"The bone {nodes.names[node]!r} has a negative or zero scale, of its own or from above. "
                "Apply the scale, and export it again."
            )
    rest = nodes.at_rest(body)
    if human:
        rig = with_rest_as_tpose(rig, rest.skeleton)
    rig = replace(rig, details=replace(rig.details, eye_range=eye_range_of(glb.document, version)))
    expressions, warnings = _expressions(glb, path, version)
    warnings += renaming_warnings(path, [nodes.given_names[node] for node in body], rest.skeleton.names)
    return GltfAvatar(
        glb=glb,
        avatar=avatar_of_rig(rest, rig, floor_y=0.0),
        nodes=body,
        local_matrices=np.array([local_matrix(nodes.all[node]) for node in body]),
        world_matrices=world_matrices,
        vrm_version=version,
        rig=rig,
        hints=hints,
        expressions=expressions,
        warnings=warnings,
    )


def gltf_avatar(glb: Glb, path: Path, hints: Hints) -> GltfAvatar:
    """Find the humanoid in a file that `read_glb` gave, whose skins and extensions may hold anything."""
    try:
        return _gltf_avatar(glb, path, hints)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise LivetrackError(f"Its skins or its list of bones are broken ({error!r}). Export it again.") from None
