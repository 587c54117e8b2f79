"""All that is drawn besides the figures: the floor, shadows, boxes for devices, axes and limit cones."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from livetrack.animation.filters.cones import cone_table
from livetrack.animation.filters.settings import Cones
from livetrack.arrays import Floats, Ints
from livetrack.body.humanoid import PARENTS
from livetrack.drawing.figure import Figure, Mesh
from livetrack.drawing.theme import BACKGROUND, DOUBTFUL, rgba
from livetrack.geometry.rotations import rotate

Lines = tuple[Floats, Floats]  # ends (lines, 2, 3) and their colours (lines, 2, 4)

TILE_M, _FLOOR_RADIUS_M = 0.5, 5.0
_TILE_COLOURS = np.array([rgba("#3d4453"), rgba("#353b49")])
_CONTACT_M, _BLOB_M = 0.2, 0.17
_CIRCLE = np.array([(np.cos(a), 0.0, np.sin(a)) for a in np.linspace(0.0, 2.0 * np.pi, 16, endpoint=False)])
_FAN = np.array([(0, 1 + (k + 1) % 16, 1 + k) for k in range(16)])
_AXIS_M, _CONE_M = 0.08, 0.11
_AXIS_COLOURS = np.array([rgba("#ff5555"), rgba("#55ee66"), rgba("#6699ff")])
_CONES = cone_table(Cones())


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.points) for mesh in meshes)])
    faces = np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)])
    return Mesh(np.concatenate([m.points for m in meshes]), np.concatenate([m.colours for m in meshes]), faces)


def _repeated(faces: Ints, points_each: int, count: int) -> Ints:
    return (faces + points_each * np.arange(count)[:, None, None]).reshape(-1, 3)


def floor_around(x: float, y: float, z: float) -> Mesh:
    """Tiles that stay where they are in the world, and fade into the background away from this place."""
    reach = round(_FLOOR_RADIUS_M / TILE_M)
    cells = np.mgrid[-reach:reach, -reach:reach].reshape(2, -1).T
    cells = cells[np.linalg.norm(cells + 0.5, axis=1) < reach + 0.5] + np.rint(np.array([x, z]) / TILE_M).astype(int)
    corners = TILE_M * (cells[:, None] + np.array([(0, 0), (0, 1), (1, 1), (1, 0)]))
    fade = np.clip(1.0 - np.linalg.norm(corners - (x, z), axis=-1) / _FLOOR_RADIUS_M, 0.0, 1.0)[..., None] ** 0.8
    colours = fade * _TILE_COLOURS[cells.sum(axis=1) % 2, None] + (1.0 - fade) * rgba(BACKGROUND)
    points = np.insert(corners, 1, y, axis=-1).reshape(-1, 3)
    return Mesh(points, colours.reshape(-1, 4), _repeated(np.array([(0, 1, 2), (0, 2, 3)]), 4, len(cells)))


def shadow_of(figure: Figure, floor_y: float) -> Mesh:
    """Cast from above and fading with height, with a soft dark spot where a joint comes near the floor."""
    points, cast = figure.mesh.points.copy(), np.zeros_like(figure.mesh.colours)
    cast[:, 3], points[:, 1] = 0.1 + 0.4 * np.exp(-abs(points[:, 1] - floor_y) / 0.25), floor_y
    near = figure.positions[abs(figure.positions[:, 1] - floor_y) < _CONTACT_M]
    spots = near[:, None] + _BLOB_M * np.vstack([np.zeros(3), _CIRCLE])
    darkness = np.zeros((*spots.shape[:2], 4))
    crowd = (np.linalg.norm(near[:, None] - near, axis=-1) < _BLOB_M).sum(axis=1)  # or ten toes would make it black
    darkness[:, 0, 3], spots[..., 1] = 0.9 * (1.0 - abs(near[:, 1] - floor_y) / _CONTACT_M) / crowd, floor_y
    blobs = Mesh(spots.reshape(-1, 3), darkness.reshape(-1, 4), _repeated(_FAN, 17, len(near)))
    return joined([Mesh(points, cast, figure.mesh.faces), blobs])


def _box() -> tuple[Floats, Floats]:
    """Four corners a side, anticlockwise from outside, and their normals."""
    corners, normals = [], []
    for axis, sign in product(range(3), (1.0, -1.0)):
        normal, u, v = sign * np.eye(3)[axis], sign * np.eye(3)[(axis + 1) % 3], np.eye(3)[(axis + 2) % 3]
        corners += [normal - u - v, normal + u - v, normal + u + v, normal - u + v]
        normals += [normal] * 4
    return np.array(corners), np.array(normals)


_BOX_CORNERS, _BOX_NORMALS = _box()
_BOX_FACES = _repeated(np.array([(0, 1, 2), (0, 2, 3)]), 4, 6)


def boxes(poses: Floats, half_sizes_m: Floats, colours: Floats) -> Mesh:
    points = poses[:, None, :3] + rotate(poses[:, None, 3:], half_sizes_m[:, None] * _BOX_CORNERS)
    normals, faces = rotate(poses[:, None, 3:], _BOX_NORMALS), _repeated(_BOX_FACES, len(_BOX_CORNERS), len(poses))
    return Mesh(points.reshape(-1, 3), np.repeat(colours, len(_BOX_CORNERS), axis=0), faces, normals.reshape(-1, 3))


def lines_between(starts: Floats, ends: Floats, colour: str, alpha: float = 1.0) -> Lines:
    points = np.stack(np.broadcast_arrays(starts, ends), axis=-2).reshape(-1, 2, 3)
    return points, np.broadcast_to(rgba(colour, alpha), (len(points), 2, 4))


def joint_axes(figure: Figure) -> Lines:
    """X is red, Y green and Z blue."""
    ends = figure.positions[:, None] + rotate(figure.rotations[:, None], _AXIS_M * np.eye(3))
    points = lines_between(figure.positions[:, None], ends, BACKGROUND)[0]
    return points, np.repeat(np.tile(_AXIS_COLOURS, (len(ends), 1))[:, None], 2, axis=1)


def limit_cones(humanoid: Figure) -> Lines:
    """Those of the `cones` filter, each drawn around where its bone may point."""
    bones = np.flatnonzero(_CONES[:, 6] < np.pi)
    axes, angles = (
        _CONES[bones, 3:6] / np.linalg.norm(_CONES[bones, 3:6], axis=1)[:, None],
        _CONES[bones, 6, None, None],
    )
    first = np.cross(axes, (0.0, 0.6, 0.8))
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    around = _CIRCLE[:, :1] * first[:, None] + _CIRCLE[:, 2:] * np.cross(axes, first)[:, None]
    rims = _CONE_M * (np.cos(angles) * axes[:, None] + np.sin(angles) * around)
    apexes = humanoid.positions[bones, None]
    rims = apexes + rotate(humanoid.rotations[np.array(PARENTS)[bones], None], rims)
    starts = np.concatenate([rims, np.repeat(apexes, 4, axis=1)], axis=1)
    return lines_between(starts, np.concatenate([np.roll(rims, 1, axis=1), rims[:, ::4]], axis=1), DOUBTFUL, 0.6)
