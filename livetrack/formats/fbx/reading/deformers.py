"""A mesh's skin and blend shapes."""

from typing import Any, NamedTuple

import numpy as np
import ufbx

from livetrack.arrays import Floats, Ints
from livetrack.formats.fbx.reading.loading import finite, integers_of, matrix_of, vectors_of
from livetrack.formats.fbx.reading.models import index_of
from livetrack.formats.gltf.glb import Glb

_MOST_WEIGHTS = 4  # of a vertex, as in one of glTF's sets


class Weights(NamedTuple):
    joints: Ints  # (vertices, 4), as places in the skin's list
    shares: Floats  # (vertices, 4), which add up to 1


class Shape(NamedTuple):
    """What a blend shape does at its full weight."""

    vertices: Ints
    offsets: Floats  # (vertices, 3)


def clusters_of(mesh: ufbx.Mesh) -> list[ufbx.SkinCluster]:
    """Return a cluster for each bone of a mesh's first skin, those nearest to the root first."""
    clusters = mesh.skin_deformers[0].clusters if mesh.skin_deformers else ()
    by_bone = {index_of(each.bone_node): each for each in clusters if each.bone_node and not each.bone_node.is_root}
    return [by_bone[bone] for bone in sorted(by_bone)]


def channels_of(mesh: ufbx.Mesh) -> list[ufbx.BlendChannel]:
    return [channel for deformer in mesh.blend_deformers for channel in deformer.channels if channel.target_shape]


def add_skin(glb: Glb, clusters: list[ufbx.SkinCluster]) -> int:
    bone_from_mesh = finite(np.array([matrix_of(cluster.mesh_node_to_bone).T for cluster in clusters]), "a skin")
    skin = {
        "joints": [index_of(each.bone_node) for each in clusters],
        "inverseBindMatrices": glb.add_array(bone_from_mesh),
    }
    return glb.append("skins", skin)


def strongest_weights(clusters: list[ufbx.SkinCluster], vertex_count: int) -> Weights:
    """Return each vertex's four strongest bones. A vertex that has none follows the first."""
    joints = np.zeros((vertex_count, _MOST_WEIGHTS), int)
    shares = np.zeros((vertex_count, _MOST_WEIGHTS))
    for joint, cluster in enumerate(clusters):
        vertices = integers_of(cluster.vertices)
        weights = finite(np.fromiter(cluster.weights, float, len(vertices)), "a skin")
        exists = vertices < vertex_count
        vertices, weights = vertices[exists], weights[exists]
        weakest = shares[vertices].argmin(axis=1)
        wins = weights > shares[vertices, weakest]
        joints[vertices[wins], weakest[wins]] = joint
        shares[vertices[wins], weakest[wins]] = weights[wins]
    shares[~shares.any(axis=1), 0] = 1.0
    return Weights(joints, shares / shares.sum(axis=1, keepdims=True))


def shape_of(channel: ufbx.BlendChannel, vertex_count: int, node_from_geometry: Floats) -> Shape:
    """Return a channel's last shape. glTF has no place for those in between."""
    vertices = integers_of(channel.target_shape.offset_vertices)
    offsets = vectors_of(channel.target_shape.position_offsets, 3)[: len(vertices)] @ node_from_geometry[:3, :3].T
    exists = vertices < vertex_count
    return Shape(vertices[exists], finite(offsets[exists], f"the blend shape {channel.name!r}"))


def add_target(glb: Glb, shape: Shape, vertices: Ints, vertex_count: int) -> dict[str, Any]:
    """Store a shape for a primitive that has these of a mesh's vertices. It is sparse, since a face is a small part."""
    offsets = np.zeros((vertex_count, 3))
    offsets[shape.vertices] = shape.offsets
    return {"POSITION": glb.add_sparse_vectors(offsets[vertices])}
