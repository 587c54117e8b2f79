"""The pose in which a skeleton rests. A model's own transform is often just the frame that was shown at export."""

import numpy as np
import ufbx

from livetrack.arrays import Floats
from livetrack.formats.fbx.reading.loading import matrix_of
from livetrack.formats.fbx.reading.models import (
    PARTS,
    default_transform,
    index_of,
    matrix_from,
    models_of,
    parent_of,
    transform_in,
)

_SAME_ROTATION = 1e-4  # in a quaternion's numbers
_SAME_PLACE_M = 2e-5
_SAME_SCALE = 0.01  # as a share


def bound_matrices(scene: ufbx.Scene) -> dict[int, Floats]:
    """Return the world matrix that each model had when a skin was bound. The skin with most bones has the last word."""
    posed = [
        (each.bone_node, each.bone_to_world) for pose in scene.poses if pose.is_bind_pose for each in pose.bone_poses
    ]
    skins = sorted(scene.skin_deformers, key=lambda skin: len(skin.clusters))
    linked = [(cluster.bone_node, cluster.bind_to_world) for skin in skins for cluster in skin.clusters]
    matrices = {index_of(model): matrix_of(matrix) for model, matrix in posed + linked if model and not model.is_root}
    return {index: matrix for index, matrix in matrices.items() if 0.0 < abs(np.linalg.det(matrix)) < np.inf}


def is_same_rotation(one: Floats, other: Floats) -> bool:
    """Return whether two transforms (10,) turn alike, but for rounding."""
    a, b = one[PARTS["rotation"]], other[PARTS["rotation"]]
    return bool(min(abs(a - b).max(), abs(a + b).max()) < _SAME_ROTATION)


def _moved_to(default: Floats, bound: Floats, metres_per_unit: float) -> Floats:
    """Return a transform with another's place and rotation, keeping its own numbers where only rounding differs."""
    moved = default.copy()
    place = PARTS["translation"]
    if np.linalg.norm(bound[place] - default[place]) * metres_per_unit > _SAME_PLACE_M:
        moved[place] = bound[place]
    if not is_same_rotation(default, bound):
        moved[PARTS["rotation"]] = bound[PARTS["rotation"]]
    return moved


def resting_transforms(scene: ufbx.Scene) -> list[Floats]:
    """Return each model's transform (10,) in its parent: as it was bound if it is a bone, and otherwise its default.

    Scales stay as they are. A bone whose scale has changed since it was bound keeps its default transform.
    """
    bound = bound_matrices(scene)
    deforming = {index_of(cluster.bone_node) for cluster in scene.skin_clusters if cluster.bone_node}
    world = {-1: np.eye(4)}
    transforms = []
    for index, model in enumerate(models_of(scene)):
        own = default_transform(model)
        parent = index_of(model.parent) if parent_of(model) else -1
        above = bound.get(parent, world[parent])
        if index in bound and (model.bone or index in deforming) and np.linalg.det(above):
            as_bound = transform_in(np.linalg.solve(above, bound[index]))
            if np.allclose(as_bound[PARTS["scale"]], own[PARTS["scale"]], rtol=_SAME_SCALE, atol=0.0):
                own = _moved_to(own, as_bound, np.linalg.norm(above[:3, 0]) * scene.settings.unit_meters)
        transforms.append(own)
        world[index] = world[parent] @ matrix_from(own)
    return transforms
