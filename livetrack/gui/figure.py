"""The triangles that draw a posed skeleton."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats

LEFT, RIGHT, MIDDLE = (0.35, 0.62, 1.0), (1.0, 0.62, 0.30), (0.86, 0.87, 0.90)
# Bones without a child end this far from their joint, in metres, in their own frame.
_TIPS = {
    "Head": (0.0, 0.2, 0.02),
    "LeftHand": (0.15, 0.0, 0.0),
    "RightHand": (-0.15, 0.0, 0.0),
    "LeftToes": (0.0, 0.0, 0.06),
    "RightToes": (0.0, 0.0, 0.06),
}
# A spindle: its start, its end, and a ring of six points.
_RING = np.linspace(0.0, 2.0 * np.pi, 6, endpoint=False)
_FACES = np.array([face for k in range(6) for face in ((0, 2 + (k + 1) % 6, 2 + k), (1, 2 + k, 2 + (k + 1) % 6))])
_TOWARDS_LIGHT = np.array([0.35, 0.8, 0.5])


def figure_triangles(bones: Sequence[str], parents: Sequence[int], poses: Floats) -> tuple[Floats, Floats]:
    """Corners (triangles, 3, 3) and their shaded RGBA colours (triangles, 3, 4), from world poses (bones, 7)."""
    positions, axes = poses[:, :3], Rotation.from_quat(poses[:, 3:]).as_matrix()
    spans = [(parent, positions[bone], bones[bone], 0.15) for bone, parent in enumerate(parents) if parent >= 0]
    spans += [
        (bone, positions[bone] + axes[bone] @ _TIPS[name], name, 0.42 if name == "Head" else 0.22)
        for bone, name in enumerate(bones)
        if name in _TIPS
    ]
    owners, ends, names, girths = zip(*spans, strict=True)
    start, along = positions[list(owners)], np.array(ends) - positions[list(owners)]
    length = np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
    # The ring turns with the bone, so that its twist shows.
    frames = axes[list(owners)]
    most_across = abs(np.einsum("bij,bi->bj", frames, along)).argmin(axis=1)
    first = np.cross(along, frames[np.arange(len(frames)), :, most_across])
    first /= np.linalg.norm(first, axis=1, keepdims=True) + 1e-9
    ring = np.cos(_RING)[:, None] * first[:, None] + np.sin(_RING)[:, None] * np.cross(along / length, first)[:, None]
    girth = np.array(girths)[:, None]
    ring = (start + (0.1 + girth) * along)[:, None] + np.maximum(girth * length, 0.022)[:, None] * ring
    corners = np.concatenate([start[:, None], (start + along)[:, None], ring], axis=1)[:, _FACES]
    normals = np.cross(corners[:, :, 1] - corners[:, :, 0], corners[:, :, 2] - corners[:, :, 0])
    light = 0.68 + 0.32 * (normals @ _TOWARDS_LIGHT) / (np.linalg.norm(normals, axis=-1) + 1e-12)
    tints = np.array(
        [LEFT if name.startswith("Left") else RIGHT if name.startswith("Right") else MIDDLE for name in names]
    )
    colours = np.ones((*corners.shape[:3], 4))
    colours[..., :3] = (light[..., None] * tints[:, None])[:, :, None]
    return corners.reshape(-1, 3, 3), colours.reshape(-1, 3, 4)
