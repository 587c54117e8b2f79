"""A character's triangles, laid out for OpenGL, and one pose of them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from livetrack.arrays import Floats, Ints
from livetrack.drawing.mesh import cross
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.materials import Material
from livetrack.formats.gltf.meshes import Meshes, Surface, morph_shifts

Singles = NDArray[np.float32]
Pixels = NDArray[np.uint8]  # (rows, columns, 4), RGBA from the top down
_GAMMA = 2.2  # glTF's colours are linear, and the screen's and the textures' are not
_MORPHS_KEPT = 2048


class Patch(NamedTuple):
    """A run of triangles that is drawn with one material."""

    first_corner: int
    corner_count: int
    material: Material


def _normals(surface: Surface) -> Floats:
    """Return a surface's normals, or else the sum of those of the triangles round each point."""
    if surface.normals is not None:
        return surface.normals
    a, b, c = np.moveaxis(surface.positions[surface.triangles], 1, 0)
    normals = np.zeros_like(surface.positions)
    np.add.at(normals, surface.triangles, cross(b - a, c - a)[:, None])
    return normals


def _looks(surface: Surface) -> Floats:
    """Return each point's normal, UV and RGBA side by side (points, 9)."""
    count = len(surface.positions)
    colours = np.tile(surface.material.colour, (count, 1))
    if surface.colours is not None:
        colours *= np.clip(surface.colours, 0.0, 1.0)
    colours[:, :3] **= 1.0 / _GAMMA
    return np.hstack([_normals(surface), np.zeros((count, 2)) if surface.uvs is None else surface.uvs, colours])


class Skin:
    """All the surfaces of one character as one list of points. There must be some."""

    def __init__(self, glb: Glb, meshes: Meshes, images: Mapping[int, Pixels]) -> None:
        # What lets things show through is drawn last, in the file's order.
        surfaces = sorted(meshes.surfaces, key=lambda each: each.material.alpha_mode == "BLEND")
        self.images = images
        self.positions = np.vstack([each.positions for each in surfaces], dtype=np.float32)
        self.looks = np.vstack([_looks(each) for each in surfaces], dtype=np.float32)
        self._glb = glb
        self._surfaces = surfaces
        self._starts = np.cumsum([0, *(len(each.positions) for each in surfaces)])
        self._weights = self._weight_matrix(len(meshes.joint_nodes))
        self._morph = lru_cache(_MORPHS_KEPT)(self._read_morph)
        mirrors = np.linalg.det(meshes.skinning(meshes.tree.world_matrices(meshes.tree.resting))) < 0.0
        runs = [
            start + (each.triangles[:, ::-1] if mirrors[each.joints[0, each.weights[0].argmax()]] else each.triangles)
            for each, start in zip(surfaces, self._starts, strict=False)
        ]
        self.corners = np.vstack(runs).astype(np.uint32).ravel()
        firsts = np.cumsum([0, *(run.size for run in runs)]).tolist()
        self.patches = [
            Patch(first, run.size, each.material) for first, run, each in zip(firsts, runs, surfaces, strict=False)
        ]

    def blends(self, skinning: Floats) -> Singles:
        """Return each point's matrix (points, 3, 4): Σ wᵢ Mᵢ, for its joints' weights w and these matrices M."""
        blends: Singles = self._weights @ skinning[:, :3].reshape(-1, 12).astype(np.float32)
        return blends.reshape(-1, 3, 4)

    def morphed(self, weights_by_node: Mapping[int, tuple[float, ...]]) -> Singles:
        """Return the positions with each node's morph targets at these weights."""
        positions = self.positions.copy()
        for at, target, weight in self._active_morphs(weights_by_node):
            points, shifts = self._morph(at, target)
            positions[points] += weight * shifts
        return positions

    def _active_morphs(self, weights_by_node: Mapping[int, tuple[float, ...]]) -> Iterator[tuple[int, int, float]]:
        for at, surface in enumerate(self._surfaces):
            weights = weights_by_node.get(surface.node, ())[: len(surface.targets)]
            yield from ((at, target, weight) for target, weight in enumerate(weights) if weight)

    def _read_morph(self, surface: int, target: int) -> tuple[Ints, Singles]:
        """Return the points that a surface's morph target moves, which are mostly few, and how far."""
        shifts = morph_shifts(self._glb, self._surfaces[surface], target)
        moved = np.flatnonzero(shifts.any(axis=1))
        return self._starts[surface] + moved, shifts[moved].astype(np.float32)

    def _weight_matrix(self, joint_count: int) -> csr_array:
        """Return the weight of each joint in each point (points, joints)."""
        points = []
        joints = []
        weights = []
        for surface, start in zip(self._surfaces, self._starts, strict=False):
            rows, columns = np.nonzero(surface.weights)
            points.append(start + rows)
            joints.append(surface.joints[rows, columns])
            weights.append(surface.weights[rows, columns])
        places = (np.concatenate(points), np.concatenate(joints))
        return csr_array((np.concatenate(weights, dtype=np.float32), places), (len(self.positions), joint_count))


class PosedSkin(NamedTuple):
    skin: Skin
    skinning: Floats  # (joints, 4, 4), from the skin's positions to our world
    morph_weights: Mapping[int, tuple[float, ...]]  # by node

    def points(self) -> Floats:
        """Return where its points are in the world, as the vertex shader has them."""
        blends = self.skin.blends(self.skinning)
        return np.einsum("pjk,pk->pj", blends[..., :3], self.skin.morphed(self.morph_weights)) + blends[..., 3]
