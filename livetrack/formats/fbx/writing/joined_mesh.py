"""The surfaces of a glTF node as one list of vertices and one of triangles, which is how FBX has a mesh."""

from collections.abc import Iterable, Sequence

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.gltf.accessors import numbers_in
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.meshes import Meshes, Surface, morph_shifts, read_meshes


def _uvs(glb: Glb, surface: Surface) -> Floats | None:
    """Return a surface's UVs even if it has no texture, since the engine may give it one."""
    accessor = surface.primitive["attributes"].get("TEXCOORD_0")
    if surface.uvs is None and accessor is not None:
        return numbers_in(glb, accessor)[surface.rows]
    return surface.uvs


class JoinedMesh:
    def __init__(self, glb: Glb, meshes: Meshes, surfaces: Sequence[Surface]) -> None:
        self._glb = glb
        self._surfaces = surfaces
        starts = np.cumsum([0, *(len(each.positions) for each in surfaces)])
        self.triangles = np.vstack([each.triangles + start for each, start in zip(surfaces, starts, strict=False)])
        self.positions = np.vstack([each.positions for each in surfaces])
        self.normals = self._joined((each.normals for each in surfaces), default=(0, 1, 0))
        self.uvs = self._joined((_uvs(glb, each) for each in surfaces), default=(0, 0))
        self.colours = self._joined((each.colours for each in surfaces), default=(1, 1, 1, 1))
        own_materials = [each.primitive.get("material") for each in surfaces]
        self.materials: list[int | None] = list(dict.fromkeys(own_materials))
        slots = [self.materials.index(each) for each in own_materials]
        self.slots = np.repeat(slots, [len(each.triangles) for each in surfaces])  # each triangle's, in `materials`
        width = max(each.joints.shape[1] for each in surfaces)
        paddings = [((0, 0), (0, width - each.joints.shape[1])) for each in surfaces]
        joints = np.vstack(list(map(np.pad, (each.joints for each in surfaces), paddings)))
        self.joint_nodes = meshes.joint_nodes[joints]  # (vertices, influences)
        self.weights = np.vstack(list(map(np.pad, (each.weights for each in surfaces), paddings)))

    def shifts(self, target: int) -> Floats:
        """Return how far a morph target moves each vertex."""
        return np.vstack([morph_shifts(self._glb, each, target) for each in self._surfaces])

    def _joined(self, arrays: Iterable[Floats | None], default: Sequence[float]) -> Floats | None:
        """Return one array for all surfaces, with a default for those that have none, unless none has one."""
        pairs = list(zip(arrays, self._surfaces, strict=True))
        if all(own is None for own, _ in pairs):
            return None
        blocks = [np.tile(default, (len(each.positions), 1)) if own is None else own for own, each in pairs]
        return np.vstack(blocks)


def joined_meshes(glb: Glb) -> dict[int, JoinedMesh]:
    """Return the mesh of each node that shows any triangles."""
    meshes = read_meshes(glb)
    by_node: dict[int, list[Surface]] = {}
    for surface in meshes.surfaces:
        by_node.setdefault(surface.node, []).append(surface)
    return {node: JoinedMesh(glb, meshes, surfaces) for node, surfaces in by_node.items()}
