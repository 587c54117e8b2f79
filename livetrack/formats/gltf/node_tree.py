"""All the nodes of a sound glTF document, posed at once."""

from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.gltf.nodes import local_matrix
from livetrack.formats.gltf.soundness import item_at


class NodeTree:
    def __init__(self, document: dict[str, Any]) -> None:
        nodes = document.get("nodes", [])
        self.resting: Floats = np.array([local_matrix(node) for node in nodes]).reshape(-1, 4, 4)  # in their parents
        self._parents = np.full(len(nodes), -1)
        for parent, node in enumerate(nodes):
            self._parents[node.get("children", [])] = parent
        roots = np.flatnonzero(self._parents < 0).tolist()
        self._levels = _levels(nodes, roots)
        if document.get("scenes"):
            wanted = item_at(document, "scenes", document.get("scene", 0)).get("nodes", roots)
            for node in wanted:
                item_at(document, "nodes", node)
            roots = list(dict.fromkeys(wanted))
        self.shown = sorted({node for level in _levels(nodes, roots) for node in level})  # those in the scene

    def world_matrices(self, local_matrices: Floats) -> Floats:
        """Return every node's matrix (nodes, 4, 4) in the file's world, for these matrices in their parents."""
        world = local_matrices.copy()
        with np.errstate(all="ignore"):
            for level in self._levels[1:]:
                world[level] = world[self._parents[level]] @ world[level]
        return world


def _levels(nodes: list[dict[str, Any]], tops: list[int]) -> list[list[int]]:
    """Return these nodes, then their children, then those nodes' children, and so on."""
    levels = [tops]
    while below := list({child for node in levels[-1] for child in nodes[node].get("children", ())}):
        levels.append(below)
    return levels
