"""A skinned figure of boxes, for a skeleton that has no mesh. Importers make bones only of joints that carry one."""

from itertools import product

import numpy as np

from livetrack.animation.retargeting.avatar import Avatar
from livetrack.arrays import Floats
from livetrack.body.humanoid import part_of, side_sign
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.joint_names import distinct
from livetrack.geometry.rotations import rotate, shortest_turn, to_matrix

# glTF's targets of a buffer view.
_VERTICES = 34962
_INDICES = 34963
_CORNERS = np.array(list(product((-1.0, 1.0), (0.0, 1.0), (-1.0, 1.0))))  # of a box that runs along Y
_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_TRIANGLES = _FACES[:, [0, 1, 2, 0, 2, 3]]
# The sizes below are in metres, for a figure whose hip joints are this high.
_USUAL_HIP_HEIGHT_M = 0.9
_RADII = {"Hips": 0.07, "Spine": 0.08, "Chest": 0.09, "UpperChest": 0.07, "Head": 0.08, "UpperLeg": 0.055}
_USUAL_RADIUS = 0.035
_ENDS = {"Head": (0.0, 0.2, 0.0), "Hand": (0.16, 0.0, 0.0), "Foot": (0.0, -0.03, 0.18), "Toes": (0.0, 0.0, 0.07)}
_USUAL_END = (0.0, 0.1, 0.0)


def _boxes(avatar: Avatar, positions: Floats) -> tuple[Floats, list[int]]:
    """Return the corners of a box from each bone's joint to each of the next, and the joint that moves each corner."""
    size = positions[avatar.joints["LeftUpperLeg"], 1] / _USUAL_HIP_HEIGHT_M
    boxes = []
    owners = []
    for bone, joint in avatar.joints.items():
        children = [other for other in avatar.joints.values() if avatar.bone_above(other) == joint]
        spans = [positions[child] - positions[joint] for child in children]
        tip = np.multiply(_ENDS.get(part_of(bone), _USUAL_END), (side_sign(bone) * size, size, size))
        radius = size * _RADII.get(part_of(bone), _USUAL_RADIUS)
        for span in spans or [tip]:
            corners = _CORNERS * (radius, max(float(np.linalg.norm(span)), 1e-3), radius)
            boxes.append(positions[joint] + rotate(shortest_turn(np.eye(3)[1], span), corners))
            owners += [joint] * len(_CORNERS)
    return np.vstack(boxes), owners


def _add_mesh(glb: Glb, avatar: Avatar, positions: Floats) -> int:
    corners, owners = _boxes(avatar, positions)
    triangles = (_TRIANGLES + np.arange(0, len(corners), len(_CORNERS))[:, None, None]).ravel()
    arrays = {
        "POSITION": corners,
        "JOINTS_0": np.outer(owners, [1, 0, 0, 0]),
        "WEIGHTS_0": np.tile([1.0, 0.0, 0.0, 0.0], (len(owners), 1)),
    }
    surface = {"baseColorFactor": [0.5, 0.6, 0.8, 1], "metallicFactor": 0}
    material = glb.append("materials", {"pbrMetallicRoughness": surface})
    attributes = {key: glb.add_array(values, _VERTICES) for key, values in arrays.items()}
    primitive = {"attributes": attributes, "indices": glb.add_array(triangles, _INDICES), "material": material}
    return glb.append("meshes", {"name": "Mannequin", "primitives": [primitive]})


def _inverse_bind_matrices(positions: Floats, rotations: Floats) -> Floats:
    """Return each joint's joint-from-world matrix, column by column as glTF stores it."""
    world_from_joint = np.tile(np.eye(4), (len(positions), 1, 1))
    world_from_joint[:, :3, :3] = to_matrix(rotations)
    world_from_joint[:, :3, 3] = positions
    joint_from_world = np.linalg.inv(world_from_joint)
    joint_from_world[:, 3] = (0.0, 0.0, 0.0, 1.0)  # the validator wants this exactly
    return joint_from_world.transpose(0, 2, 1)


def mannequin(avatar: Avatar) -> Glb:
    """Return the avatar's joints as nodes of the same numbers: in metres, with Y up, and at rest in a T-pose."""
    glb = Glb()
    skeleton = avatar.skeleton
    joints = list(range(len(skeleton.names)))
    positions, rotations = avatar.standing
    positions = positions - positions[avatar.root] * (1.0, 0.0, 1.0)
    for joint in joints:
        offset = skeleton.offsets[joint] * avatar.metres_per_unit if joint else positions[0]
        rotation = avatar.tpose[joint] if joint else rotations[0]
        node = {"name": skeleton.names[joint], "translation": offset.tolist(), "rotation": rotation.tolist()}
        if children := [child for child in joints if skeleton.parents[child] == joint]:
            node["children"] = children
        glb.append("nodes", node)
    skin = {"joints": joints, "inverseBindMatrices": glb.add_array(_inverse_bind_matrices(positions, rotations))}
    body_name, armature_name = distinct(["Body", "Armature"], "_", taken=skeleton.names)
    body = {"name": body_name, "mesh": _add_mesh(glb, avatar, positions), "skin": glb.append("skins", skin)}
    roots = [glb.append("nodes", {"name": armature_name, "children": [0]}), glb.append("nodes", body)]
    glb.document["scene"] = glb.append("scenes", {"nodes": roots})
    return glb
