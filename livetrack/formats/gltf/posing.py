"""A branch of glTF nodes as an animation moves it: a motion whose joints have the world's axes at rest, as a BVH's."""

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.kinematics import local_rotations_of
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.formats.gltf.accessors import numbers_in
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.keys import Tracks
from livetrack.formats.gltf.nodes import Nodes, local_matrix
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import from_matrix, inverse, multiply, rotate, to_matrix, unit_length

_JOINT_FRAMES_AT_ONCE = 1_000_000
_FARTHEST = 1e12
_AT_REST = {"translation": (0.0, 0.0, 0.0), "rotation": IDENTITY, "scale": (1.0, 1.0, 1.0)}


def _rotation_in(matrix: Floats) -> Floats | None:
    """Return the rotation in a matrix (4, 4), or None if it is flat or mirrors."""
    axes = matrix[:3, :3]
    return from_matrix(axes / np.linalg.norm(axes, axis=0)) if np.linalg.det(axes) > 0.0 else None


def resting_parts(nodes: Nodes, node: int) -> dict[str, Floats]:
    """Return a node's translation, rotation and scale where nothing animates them."""
    own = nodes.all[node]
    parts = {path: np.array(own.get(path, default), float) for path, default in _AT_REST.items()}
    if "matrix" in own:
        matrix = local_matrix(own)
        rotation = _rotation_in(matrix)
        parts["translation"] = matrix[:3, 3]
        parts["rotation"] = np.array(IDENTITY) if rotation is None else rotation
        parts["scale"] = np.linalg.norm(matrix[:3, :3], axis=0)
    return parts | {"rotation": unit_length(parts["rotation"])}


def bound_rotations(glb: Glb, tree: list[int]) -> dict[int, Floats]:
    """Return the world rotations in which the skin that has most of a tree's nodes was bound to them.

    That is the rest pose, whereas the nodes' own transforms are often some frame of an animation.
    """
    skins = [skin for skin in glb.document.get("skins", ()) if "inverseBindMatrices" in skin]
    if not skins:
        return {}
    skin = max(skins, key=lambda each: len(set(each["joints"]).intersection(tree)))
    matrices = numbers_in(glb, skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
    wanted = set(tree)
    joint_from_world = {
        node: _rotation_in(own) for node, own in zip(skin["joints"], matrices, strict=False) if node in wanted
    }
    return {node: inverse(rotation) for node, rotation in joint_from_world.items() if rotation is not None}


def _world_poses(
    tree: list[int], parents: tuple[int, ...], resting: list[dict[str, Floats]], tracks: Tracks, times: Floats
) -> tuple[Floats, Floats]:
    """Return the world positions (times, nodes, 3) and rotations. Scales move the nodes below, and turn nothing."""
    positions = np.zeros((len(times), len(tree) + 1, 3))  # the last of each is the world's, the parent of the top
    rotations = np.tile(IDENTITY, (len(times), len(tree) + 1, 1))
    axes = np.tile(np.eye(3), (len(times), len(tree) + 1, 1, 1))
    for joint, (node, parent) in enumerate(zip(tree, parents, strict=True)):
        own = {
            path: tracks[node, path].at(times) if (node, path) in tracks else resting[joint][path] for path in _AT_REST
        }
        positions[:, joint] = positions[:, parent] + (axes[:, parent] @ own["translation"][..., None])[..., 0]
        rotations[:, joint] = multiply(rotations[:, parent], own["rotation"])
        axes[:, joint] = axes[:, parent] @ (to_matrix(own["rotation"]) * own["scale"][..., None, :])
    if not (abs(positions) < _FARTHEST).all():
        raise ValueError("its nodes' transforms multiply up to no finite size")
    return positions[:, :-1], rotations[:, :-1]


def tree_motion(
    nodes: Nodes, tree: list[int], tracks: Tracks, bound: dict[int, Floats], frame_count: int, rate_hz: float
) -> Motion:
    """Return the motion of a whole tree that `Nodes.below` gave. A joint's world rotation is its node's, W(t) W₀⁻¹.

    W₀ is the node's world rotation in `bound`, or else as it rests in its parent.
    """
    parents = (-1, *(tree.index(nodes.parents[node]) for node in tree[1:]))
    above = list(parents[1:])
    resting = [resting_parts(nodes, node) for node in tree]
    at_rest = np.tile(IDENTITY, (len(tree) + 1, 1))
    for joint, (node, parent) in enumerate(zip(tree, parents, strict=True)):
        at_rest[joint] = bound.get(node, multiply(at_rest[parent], resting[joint]["rotation"]))
    translations = np.empty((frame_count, len(tree), 3))
    local_rotations = np.empty((frame_count, len(tree), 4))
    step = _JOINT_FRAMES_AT_ONCE // len(tree)
    for start in range(0, frame_count, step):
        frames = np.arange(start, min(start + step, frame_count))
        with np.errstate(all="ignore"):
            positions, rotations = _world_poses(tree, parents, resting, tracks, frames / rate_hz)
        rotations = multiply(rotations, inverse(at_rest[:-1]))
        translations[frames, 0] = positions[:, 0]
        translations[frames, 1:] = rotate(inverse(rotations[:, above]), positions[:, 1:] - positions[:, above])
        local_rotations[frames] = local_rotations_of(parents, rotations)
    skeleton = Skeleton(tuple(nodes.names[node] for node in tree), parents, translations[0].copy())
    return Motion(skeleton, translations, local_rotations, 1.0 / rate_hz)
