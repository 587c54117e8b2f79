"""A glTF skin as FBX's clusters, one for each joint, and the bind pose.

glTF moves a vertex v to Σ w J B v, with each joint's world matrix J and inverse bind matrix B, wherever the mesh's node
is. FBX keeps vertices in the mesh's own frame. A cluster has the joint's world matrix at binding, `TransformLink`, and
the mesh's frame as the joint then saw it, `Transform`, which takes the place of B.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.fbx.writing.clips import TRANSLATION, Clip
from livetrack.formats.fbx.writing.document import Document, Id
from livetrack.formats.fbx.writing.joined_mesh import JoinedMesh
from livetrack.formats.fbx.writing.placement import Place, Placement, scaling
from livetrack.formats.fbx.writing.records import Record, full_name
from livetrack.formats.gltf.accessors import numbers_in
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.soundness import item_at

_SAME_MATRIX = 1e-3  # how far the elements of two matrices may differ
_NUDGE_M = 1e-5
_ON_AXIS = 1e-5  # radians


@dataclass(frozen=True, eq=False)
class Binding:
    """How a mesh was bound to its joints, in the file's unit and axes."""

    mesh: Place
    joints: Sequence[Place]
    mesh_from_vertex: Floats  # (4, 4), from the frame that glTF's vertices are in
    world_from_joint: Floats  # (joints, 4, 4)

    @property
    def joint_from_mesh(self) -> Floats:
        return np.linalg.inv(self.world_from_joint) @ self.mesh.world


def nudges_of(placement: Placement, clips: Sequence[Clip]) -> dict[int, Floats]:
    """Return a matrix (4, 4) that moves the place of binding by a hair, for each node that needs it.

    Blender welds a joint that is exactly on its parent's Y axis to that parent, and then ignores its translation. Hips
    that stand straight above a root bone would never bob.
    """
    nudge = np.eye(4)
    nudge[:3, 3] = _NUDGE_M / placement.space.metres_per_unit
    nudges: dict[int, Floats] = {}
    for node, place in placement.places.items():
        x, y, z = place.local[:3, 3]
        travels = any(len(clip.transforms.get((node, TRANSLATION), ())) > 1 for clip in clips)
        if travels and place.parent is not None and np.hypot(x, z) < _ON_AXIS * y:
            nudges[node] = nudge
    return nudges


def binding_of(glb: Glb, placement: Placement, mesh: Place, nudges: Mapping[int, Floats]) -> Binding:
    """Return the binding of a node that has a skin.

    glTF does not say where in the world that took place. It is put where most joints rest, if they rest as bound.
    """
    skin = item_at(glb.document, "skins", glb.document["nodes"][mesh.node]["skin"])
    joints = [placement.places[node] for node in skin["joints"]]
    inverse_binds: Floats = np.tile(np.eye(4), (len(joints), 1, 1))
    if "inverseBindMatrices" in skin:
        inverse_binds = numbers_in(glb, skin["inverseBindMatrices"])[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)
    joint_from_vertex = np.array([scaling(joint.factor) for joint in joints]) @ inverse_binds
    at_rest = np.array([joint.world for joint in joints]) @ joint_from_vertex
    usual = np.median(at_rest, axis=0)
    agreeing = abs(at_rest - usual).max(axis=(1, 2)) < _SAME_MATRIX * abs(usual).max()
    if mesh.facts:
        world_from_vertex = mesh.world
    elif agreeing.mean() > 0.5:
        world_from_vertex = usual
    else:
        world_from_vertex = placement.file_from_gltf
    shifts = np.array([nudges.get(joint.node, np.eye(4)) for joint in joints])
    world_from_joint = shifts @ world_from_vertex @ np.linalg.inv(joint_from_vertex)
    return Binding(mesh, joints, np.linalg.solve(mesh.world, world_from_vertex), world_from_joint)


def _matrix(name: str, matrix: Floats) -> Record:
    return Record(name, matrix.T.ravel())  # column by column


def add_skin(document: Document, geometry: Id, mesh: JoinedMesh, binding: Binding, models: Mapping[int, Id]) -> None:
    """Make a geometry follow its joints, whose `models` are by node."""
    settings = [Record("Version", 101), Record("Link_DeformAcuracy", 50.0)]  # so spelt
    skin = document.add("Deformer", full_name(binding.mesh.name, "Deformer"), "Skin", settings)
    document.connect(skin, geometry)
    for joint, link, seen in zip(binding.joints, binding.world_from_joint, binding.joint_from_mesh, strict=True):
        shares = (mesh.weights * (mesh.joint_nodes == joint.node)).sum(axis=1)
        vertices = np.flatnonzero(shares > 0.0)
        children = [Record("Version", 100), Record("UserData", "", "")]
        if len(vertices):
            children.append(Record("Indexes", vertices.astype(np.int32)))
            children.append(Record("Weights", shares[vertices]))
        children += [_matrix("Transform", seen), _matrix("TransformLink", link)]
        cluster = document.add("Deformer", full_name(joint.name, "SubDeformer"), "Cluster", children)
        document.connect(cluster, skin)
        document.connect(models[joint.node], cluster)


def _bind_pose(placement: Placement, bindings: Sequence[Binding], nudges: Mapping[int, Floats]) -> dict[int, Floats]:
    """Return the world matrices at binding of the skinned meshes, their joints, and all nodes above those.

    Any other node is in it if its parent rests as it was bound. Otherwise readers disagree on where it would rest.
    """
    bound = {}
    for binding in reversed(bindings):
        bound[binding.mesh.node] = binding.mesh.world
        bound |= {joint.node: link for joint, link in zip(binding.joints, binding.world_from_joint, strict=True)}
    needed: set[int | None] = {*bound, *nudges}
    for node, place in reversed(placement.places.items()):
        if node in needed:
            needed.add(place.parent)
    pose = {}
    for node, place in placement.places.items():
        if node not in bound:
            above = np.eye(4) if place.parent is None else bound[place.parent]
            bound[node] = nudges.get(node, np.eye(4)) @ above @ place.local
        if node in needed or np.allclose(bound[node], place.world, atol=_SAME_MATRIX):
            pose[node] = bound[node]
    return pose


def add_bind_pose(
    document: Document,
    placement: Placement,
    bindings: Sequence[Binding],
    nudges: Mapping[int, Floats],
    models: Mapping[int, Id],
) -> None:
    """Add the one pose in which all skins were bound."""
    pose = _bind_pose(placement, bindings, nudges)
    children = [Record("Type", "BindPose"), Record("Version", 100), Record("NbPoseNodes", len(pose))]
    for node, matrix in pose.items():
        children.append(Record("PoseNode", children=[Record("Node", models[node]), _matrix("Matrix", matrix)]))
    document.add("Pose", full_name("BindPose", "Pose"), "BindPose", children)
