"""Animation as binary glTF: on an avatar's own mesh, or on a mannequin."""

import copy
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.animation.retargeting.avatar import Avatar
from livetrack.arrays import Floats
from livetrack.body.humanoid import part_of
from livetrack.body.motion import Motion
from livetrack.errors import LivetrackError
from livetrack.formats.gltf.avatar import GltfAvatar, rotations_in
from livetrack.formats.gltf.glb import Glb
from livetrack.geometry.rotations import continuous, multiply, rotate, shortest_turn

_VERTICES, _INDICES = 34962, 34963
_CORNERS = np.array(list(product((-1.0, 1.0), (0.0, 1.0), (-1.0, 1.0))))
_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_RADII = {"Hips": 0.07, "Spine": 0.08, "Chest": 0.09, "UpperChest": 0.07, "Head": 0.08, "UpperLeg": 0.055}
_ENDS = {"Head": (0.0, 0.2, 0.0), "Hand": (0.16, 0.0, 0.0), "Foot": (0.0, -0.03, 0.18), "Toes": (0.0, 0.0, 0.07)}


class _Animation:
    def __init__(self, glb: Glb, name: str, count: int, frame_time_s: float) -> None:
        self._glb, self._times = glb, glb.add_array(np.arange(count) * frame_time_s)
        self._animation: dict[str, Any] = {"name": name, "samplers": [], "channels": []}
        glb.document["animations"] = [self._animation]

    def add(self, node: int, values: Floats) -> None:
        """Translations or rotations, one a frame."""
        path = "translation" if values.shape[1] == 3 else "rotation"
        if path == "rotation":
            values = continuous(values / np.linalg.norm(values, axis=1, keepdims=True))
        samplers = self._animation["samplers"]
        self._animation["channels"].append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append({"input": self._times, "output": self._glb.add_array(values)})

    def add_props(self, props: Mapping[str, Floats]) -> None:
        document = self._glb.document
        for name, poses in props.items():
            node = self._glb.append("nodes", {"name": name})
            document["scenes"][document.get("scene", 0)]["nodes"].append(node)
            self.add(node, poses[:, :3])
            self.add(node, poses[:, 3:])


def _in_parts(node: dict[str, Any], matrix: Floats) -> None:
    """An animated node may have no matrix."""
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
    for primitive in (primitive for mesh in document.get("meshes", ()) for primitive in mesh["primitives"]):
        if primitive.get("targets") == []:
            del primitive["targets"]
        if "NORMAL" in primitive["attributes"]:
            _normalise(glb, primitive["attributes"]["NORMAL"])


def animated_avatar(own: GltfAvatar, motion: Motion, driven: list[int], props: Mapping[str, Floats], name: str) -> Glb:
    """`motion` is on the avatar's skeleton, and only the `driven` joints move."""
    glb = copy.deepcopy(own.glb)
    try:
        _tidy(glb)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise LivetrackError(f"The avatar's meshes are broken ({error!r}). Export it again.") from None
    animation = _Animation(glb, name, len(motion), motion.frame_time_s)
    parent_from_world = own.root_parent_from_world
    animation.add(own.nodes[0], motion.translations[:, 0] @ parent_from_world[:3, :3].T + parent_from_world[:3, 3])
    rotations = own.node_rotations(driven, motion.local_rotations[:, driven])
    for column, joint in enumerate(driven):
        _in_parts(glb.document["nodes"][own.nodes[joint]], own.local_matrices[joint])
        animation.add(own.nodes[joint], rotations[:, column])
    animation.add_props(props)
    return glb


def _mannequin(glb: Glb, avatar: Avatar, positions: Floats) -> int:
    """A box for each bone, in the T-pose. Importers make a skeleton only of joints that carry a mesh."""
    size = positions[avatar.joints["LeftUpperLeg"], 1] / 0.9
    boxes, owners = [], []
    for bone, joint in avatar.joints.items():
        spans = [
            positions[other] - positions[joint] for other in avatar.joints.values() if avatar.bone_above(other) == joint
        ]
        end = np.multiply(
            _ENDS.get(part_of(bone), (0.0, 0.1, 0.0)), (-size if bone.startswith("Right") else size, size, size)
        )
        for span in spans or [end]:
            radius = size * _RADII.get(part_of(bone), 0.035)
            corners = _CORNERS * (radius, max(float(np.linalg.norm(span)), 1e-3), radius)
            boxes.append(positions[joint] + rotate(shortest_turn(np.eye(3)[1], span), corners))
            owners += [joint] * 8
    triangles = (_FACES[:, [0, 1, 2, 0, 2, 3]] + 8 * np.arange(len(boxes))[:, None, None]).ravel()
    arrays = {
        "POSITION": np.vstack(boxes),
        "JOINTS_0": np.outer(owners, [1, 0, 0, 0]),
        "WEIGHTS_0": np.tile([1.0, 0.0, 0.0, 0.0], (len(owners), 1)),
    }
    material = glb.append(
        "materials", {"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.6, 0.8, 1], "metallicFactor": 0}}
    )
    attributes = {key: glb.add_array(values, _VERTICES) for key, values in arrays.items()}
    primitive = {"attributes": attributes, "indices": glb.add_array(triangles, _INDICES), "material": material}
    return glb.append("meshes", {"name": "Mannequin", "primitives": [primitive]})


def animated_mannequin(
    avatar: Avatar, motion: Motion, driven: list[int], props: Mapping[str, Floats], name: str
) -> Glb:
    """For an avatar with no mesh. Its own joints, in metres, Y up, and at rest in a T-pose."""
    glb, skeleton, (positions, rotations) = Glb(), avatar.skeleton, avatar.standing
    positions = positions - positions[avatar.root] * (1.0, 0.0, 1.0)
    count = len(skeleton.names)
    for joint in range(count):
        offset = skeleton.offsets[joint] * avatar.metres_per_unit if joint else positions[0]
        node = {"name": skeleton.names[joint], "translation": offset.tolist()}
        node["rotation"] = (avatar.tpose[joint] if joint else rotations[0]).tolist()
        children = [child for child in range(count) if skeleton.parents[child] == joint]
        glb.append("nodes", node | ({"children": children} if children else {}))
    bind = np.tile(np.eye(4), (count, 1, 1))
    bind[:, :3, :3], bind[:, :3, 3] = Rotation.from_quat(rotations).as_matrix(), positions
    inverse_bind = np.linalg.inv(bind)
    inverse_bind[:, 3] = (0.0, 0.0, 0.0, 1.0)
    skin = {"joints": list(range(count)), "inverseBindMatrices": glb.add_array(inverse_bind.transpose(0, 2, 1))}
    body = {"name": "Body", "mesh": _mannequin(glb, avatar, positions), "skin": glb.append("skins", skin)}
    roots = [glb.append("nodes", {"name": "Armature", "children": [0]}), glb.append("nodes", body)]
    glb.document["scene"] = glb.append("scenes", {"nodes": roots})
    animation = _Animation(glb, name, len(motion), motion.frame_time_s)
    animation.add(0, rotate(avatar.upright, motion.translations[:, 0]) * avatar.metres_per_unit)
    for joint in driven:
        own = motion.local_rotations[:, joint]
        animation.add(joint, own if joint else multiply(avatar.upright, own))
    animation.add_props(props)
    return glb
