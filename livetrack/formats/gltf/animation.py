"""Animation as binary glTF: on an avatar's own mesh, or on a mannequin."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.avatar import Avatar
from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.formats.gltf.avatar import GltfAvatar, rotations_in
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.mannequin import mannequin
from livetrack.formats.joint_names import distinct
from livetrack.geometry.rotations import continuous, inverse, multiply, rotate, unit_length


class _Animation:
    def __init__(self, glb: Glb, name: str, count: int, frame_time_s: float) -> None:
        self._glb = glb
        self._times = glb.add_array(np.arange(count) * frame_time_s)
        self._animation: dict[str, Any] = {"name": name, "samplers": [], "channels": []}
        glb.document["animations"] = [self._animation]

    def add(self, node: int, values: Floats) -> None:
        """Animate a node with translations or rotations, one for each frame."""
        path = "translation" if values.shape[1] == 3 else "rotation"
        if path == "rotation":
            values = continuous(unit_length(values))
        samplers = self._animation["samplers"]
        self._animation["channels"].append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append({"input": self._times, "output": self._glb.add_array(values)})

    def add_props(self, props: Mapping[str, Floats]) -> None:
        document = self._glb.document
        names = distinct(list(props), "_", taken=[str(node.get("name")) for node in document["nodes"]])
        for name, poses in zip(names, props.values(), strict=True):
            node = self._glb.append("nodes", {"name": name})
            if document.get("scenes"):
                document["scenes"][document.get("scene", 0)].setdefault("nodes", []).append(node)
            self.add(node, poses[:, :3])
            self.add(node, poses[:, 3:])


def _in_parts(node: dict[str, Any], matrix: Floats) -> None:
    """Replace a node's matrix by its parts, since glTF forbids an animated node to have one."""
    if node.pop("matrix", None):
        scale = np.linalg.norm(matrix[:3, :3], axis=0)
        node |= {
            "translation": matrix[:3, 3].tolist(),
            "rotation": rotations_in(matrix).tolist(),
            "scale": scale.tolist(),
        }


def _normalise(glb: Glb, accessor: int) -> None:
    if (normals := glb.floats_of(accessor)) is not None:
        normals[~normals.any(axis=1)] = (0.0, 1.0, 0.0)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        for bound in ("min", "max"):
            glb.document["accessors"][accessor].pop(bound, None)


def _tidy(glb: Glb) -> None:
    """Mend what VRM exporters often get wrong and the standard forbids."""
    document = glb.document
    for key in [key for key, value in document.items() if value == []]:
        del document[key]
    for node in document["nodes"]:
        if node.get("children") == []:
            del node["children"]
    for view in document.get("bufferViews", ()):
        if view.get("byteStride") == 0:
            del view["byteStride"]
    primitives = [primitive for mesh in document.get("meshes", ()) for primitive in mesh["primitives"]]
    for primitive in primitives:
        if primitive.get("targets") == []:
            del primitive["targets"]
    for accessor in {each["attributes"]["NORMAL"] for each in primitives if "NORMAL" in each["attributes"]}:
        _normalise(glb, accessor)


def _in_file(poses: Floats, avatar: Avatar) -> Floats:
    """Return world poses (frames, 7) in the unit and axes of an avatar's own file."""
    file_from_ours = inverse(avatar.upright)
    positions = rotate(file_from_ours, poses[:, :3]) / avatar.metres_per_unit
    return np.hstack([positions, multiply(file_from_ours, poses[:, 3:])])


def animated_avatar(own: GltfAvatar, performance: Performance, driven: list[int], name: str) -> Glb:
    """Return a copy of the avatar's file with a performance on its skeleton. Only the `driven` joints move."""
    motion = performance.motion
    glb = copy.deepcopy(own.glb)
    try:
        _tidy(glb)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise LivetrackError(f"The avatar's meshes are broken ({error!r}). Export it again.") from None
    animation = _Animation(glb, name, len(motion), motion.frame_time_s)
    parent_from_world = own.root_parent_from_world
    animation.add(own.nodes[0], motion.translations[:, 0] @ parent_from_world[:3, :3].T + parent_from_world[:3, 3])
    rotations = own.node_rotations(driven, motion.local_rotations[:, driven])
    for column, joint in enumerate(driven):
        _in_parts(glb.document["nodes"][own.nodes[joint]], own.local_matrices[joint])
        animation.add(own.nodes[joint], rotations[:, column])
    animation.add_props({name: _in_file(poses, own.avatar) for name, poses in performance.props.items()})
    return glb


def animated_mannequin(avatar: Avatar, performance: Performance, driven: list[int], name: str) -> Glb:
    """Return a performance on the skeleton of an avatar that has no mesh. Only the `driven` joints move."""
    glb = mannequin(avatar)
    motion = performance.motion
    animation = _Animation(glb, name, len(motion), motion.frame_time_s)
    animation.add(0, rotate(avatar.upright, motion.translations[:, 0]) * avatar.metres_per_unit)
    for joint in driven:
        own = motion.local_rotations[:, joint]
        animation.add(joint, own if joint else multiply(avatar.upright, own))
    animation.add_props(performance.props)
    return glb
