"""Where the nodes of a glTF document lie in an FBX file, and the Lcl values that put them there.

The file has the unit and axes of the FBX character that the document was read from, or else centimetres and Y up.
Lengths in each node's frame are multiplied by that node's `factor` f, so that no model needs a scale for the sake of
the unit. With p for its parent, a node's local matrix L becomes S(f_p) L S(1/f), and is turned into the file's axes if
it has no parent. An FBX character's nodes are in their own unit already, and their factor is 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.fbx.facts import ROTATION_ORDERS, FileFacts, NodeFacts, file_facts, node_facts
from livetrack.formats.gltf.nodes import Nodes, local_matrix
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import from_euler, from_matrix, inverse, multiply, rotate, unit_length

JOINT_KINDS = ("LimbNode", "Root")
_PLAIN = NodeFacts()


def scaling(factor: float) -> Floats:
    """Return the matrix (4, 4) that multiplies lengths by a factor."""
    return np.diag([factor, factor, factor, 1.0])


def _parts(node: dict[str, Any]) -> dict[str, Floats]:
    """Return a node's translation, rotation and scale. A matrix that mirrors has a negative scale."""
    if "matrix" not in node:
        return {
            "translation": np.array(node.get("translation", (0, 0, 0)), float),
            "rotation": unit_length(np.array(node.get("rotation", IDENTITY), float)),
            "scale": np.array(node.get("scale", (1, 1, 1)), float),
        }
    matrix = local_matrix(node)
    handedness = np.sign(np.linalg.det(matrix[:3, :3]))
    scale = handedness * np.linalg.norm(matrix[:3, :3], axis=0)
    rotation = from_matrix(matrix[:3, :3] / scale) if handedness else np.array(IDENTITY)
    return {"translation": matrix[:3, 3], "rotation": rotation, "scale": scale}


@dataclass(frozen=True, eq=False)
class Place:
    """One node as a model. Its methods take the node's glTF values, one or many, and return the model's."""

    node: int
    name: str
    parent: int | None
    facts: NodeFacts | None
    rest: dict[str, Floats]  # its glTF values, by the path that an animation gives each
    factor: float
    parent_factor: float  # negative, for a topmost node in a file whose axes are left-handed
    turn: Floats  # from its parent's axes in glTF to those in the file
    local: Floats  # its matrix in the file, at rest
    world: Floats

    @property
    def settings(self) -> NodeFacts:
        return self.facts or _PLAIN

    @property
    def euler_axes(self) -> list[int]:
        """The axes of Lcl Rotation, outermost first."""
        return ["XYZ".index(axis) for axis in reversed(ROTATION_ORDERS[self.settings.rotation_order])]

    @property
    def pivot_arm(self) -> Floats:
        """The node's origin, seen from the point about which the model turns. For most it is zero."""
        own = self.settings
        scaled_pivot = np.multiply(own.scaling, own.scaling_pivot)
        return np.add(own.scaling_offset, own.scaling_pivot) - scaled_pivot - own.rotation_pivot

    def lcl_translation(self, translations: Floats, rotations: Floats) -> Floats:
        """Return T_lcl = T - r_offset - r_pivot - R a, where a is the pivot's arm."""
        own = self.settings
        origins = self.parent_factor * rotate(self.turn, translations)
        return origins - own.rotation_offset - own.rotation_pivot - rotate(rotations, self.pivot_arm)

    def lcl_rotation(self, rotations: Floats) -> Floats:
        """Return R_lcl = R_pre⁻¹ R R_post, as quaternions."""
        before = from_euler("xyz", np.radians(self.settings.pre_rotation_deg))
        after = from_euler("xyz", np.radians(self.settings.post_rotation_deg))
        return multiply(multiply(inverse(before), self.turn), multiply(rotations, after))

    def lcl_scaling(self, scales: Floats) -> Floats:
        if self.facts is None:
            return scales * (self.parent_factor / self.factor)
        # The node's own scale may also undo its parent's, which the model does by its way of inheriting.
        at_rest = self.rest["scale"]
        return np.divide(scales, at_rest, out=np.ones_like(scales), where=at_rest != 0.0) * self.facts.scaling


class Placement:
    """The places of all of a document's nodes, parents first, but for the one that was added above an FBX character."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._nodes = Nodes(document)
        roots = [node for node in range(len(self._nodes.all)) if node not in self._nodes.parents]
        tops = {node: facts for node in roots if (facts := file_facts(self._nodes.all[node]))}
        top, self.space = next(iter(tops.items()), (None, FileFacts()))
        self.places: dict[int, Place] = {}
        waiting: list[tuple[int, Place | None]] = [(node, None) for node in reversed(roots)]
        while waiting:
            node, parent = waiting.pop()
            if node != top:
                parent = self.places[node] = self._place(node, parent)
            waiting += [(child, parent) for child in reversed(self._nodes.all[node].get("children", ()))]

    @property
    def file_from_gltf(self) -> Floats:
        """The matrix (4, 4) from glTF's world to the file's."""
        matrix = np.eye(4)
        matrix[:3, :3] = self.space.gltf_from_file.T / self.space.metres_per_unit
        return matrix

    def _place(self, node: int, parent: Place | None) -> Place:
        own = self._nodes.all[node]
        facts = node_facts(own)
        if parent:
            above = scaling(parent.factor)
        elif node in self._nodes.parents:  # the added node is its parent
            above = np.eye(4)
        else:
            above = self.file_from_gltf
        parent_factor = float(np.linalg.norm(above[:3, 0]) * np.sign(np.linalg.det(above)))
        factor = 1.0 if file_facts(own) else abs(parent_factor)
        local = above @ local_matrix(own) @ scaling(1.0 / factor)
        return Place(
            node=node,
            name=own.get("name", "") if facts else self._nodes.names[node],
            parent=parent.node if parent else None,
            facts=facts,
            rest=_parts(own),
            factor=factor,
            parent_factor=parent_factor,
            turn=from_matrix(above[:3, :3] / parent_factor),
            local=local,
            world=parent.world @ local if parent else local,
        )
