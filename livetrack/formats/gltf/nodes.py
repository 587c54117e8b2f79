"""The nodes of a glTF document: their trees, names and transforms."""

from collections import Counter
from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.motion import Motion, Pose
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.formats.joint_names import LONGEST_NAME, distinct
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import to_matrix

_FARTHEST = 1e30


def local_matrix(node: dict[str, Any]) -> Floats:
    """Return the matrix (4, 4) from a node's frame to its parent's, which glTF gives whole or in parts."""
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T.astype(float)  # stored column by column
    matrix = np.eye(4)
    matrix[:3, :3] = to_matrix(node.get("rotation", IDENTITY)) * node.get("scale", 1.0)
    matrix[:3, 3] = node.get("translation", 0.0)
    return matrix


class Nodes:
    """The nodes of a sound document as trees, with a name of its own for each."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.all = document.get("nodes", [])
        self.parents = {child: index for index, node in enumerate(self.all) for child in node.get("children", ())}
        self.given_names = [str(node.get("name") or "").strip()[:LONGEST_NAME] for node in self.all]
        counts = Counter(self.given_names)
        # Users' mapping files know such nodes by their index. The result may be another node's own name.
        numbered = [name if name and counts[name] == 1 else f"{name}_{at}" for at, name in enumerate(self.given_names)]
        self.names = distinct(numbered, "_")

    def lineage(self, node: int) -> list[int]:
        """Return the nodes from the top of the tree down to this one."""
        chain = [node]
        while chain[-1] in self.parents:
            chain.append(self.parents[chain[-1]])
        return chain[::-1]

    def below(self, top: int) -> list[int]:
        """Return a node and all that it carries, depth first, without the meshes that only hang on it."""
        found = []
        waiting = [top]
        while waiting:
            node = waiting.pop()
            found.append(node)
            children = self.all[node].get("children", ())
            waiting += [child for child in reversed(children) if not self._is_only_a_mesh(child)]
        return found

    def _is_only_a_mesh(self, node: int) -> bool:
        return "mesh" in self.all[node] and not self.all[node].get("children")

    def world_matrices(self, nodes: list[int]) -> Floats:
        """Return the matrices of a branch that `below` gave."""
        world: dict[int | None, Floats] = {None: np.eye(4)}
        with np.errstate(all="ignore"):
            for node in (*self.lineage(nodes[0])[:-1], *nodes):
                world[node] = world[self.parents.get(node)] @ local_matrix(self.all[node])
        matrices = np.array([world[node] for node in nodes])
        if not (abs(matrices) < _FARTHEST).all():
            raise LivetrackError(
                "Its nodes' transforms multiply up to no finite size. Apply their scale, and export it."
            )
        return matrices

    def at_rest(self, nodes: list[int]) -> Motion:
        """Return one frame of a skeleton whose joints are at these nodes, and have the world's axes."""
        parents = (-1, *(nodes.index(self.parents[node]) for node in nodes[1:]))
        positions = self.world_matrices(nodes)[:, :3, 3]
        offsets = positions - np.vstack([np.zeros(3), positions[list(parents[1:])]])
        skeleton = Skeleton(tuple(self.names[node] for node in nodes), parents, offsets)
        return Motion.still(Pose(skeleton, offsets, np.tile(IDENTITY, (len(nodes), 1))))
