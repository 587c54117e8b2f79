"""All that is drawn besides the figures: the floor, shadows, boxes for devices, axes and limit cones."""

from itertools import product
from typing import NamedTuple

import numpy as np

from livetrack.animation.filters.cones import cone_table
from livetrack.animation.filters.settings import Cones
from livetrack.arrays import Floats, Ints
from livetrack.body.humanoid import PARENTS
from livetrack.drawing.figure import Figure
from livetrack.drawing.mesh import Mesh, joined, repeated_faces
from livetrack.drawing.theme import BACKGROUND, DOUBTFUL, rgba
from livetrack.geometry.rotations import rotate

_TILE_M = 0.5
_FLOOR_RADIUS_M = 5.0
_FLOOR_FADE_POWER = 0.8
_TILE_COLOURS = np.array([rgba("#3d4453"), rgba("#353b49")])
_SQUARE_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
_SQUARE_FACES = np.array([(0, 1, 2), (0, 2, 3)])

_FAINTEST_SHADOW = 0.1  # the opacity of the shadow of something far above the floor
_NEAR_SHADOW = 0.4  # what is added to that at the floor
_SHADOW_FADE_M = 0.25  # the height over which that falls by a factor of e
_SPOT_HEIGHT_M = 0.2  # a joint that is lower than this has a dark spot under it
_SPOT_RADIUS_M = 0.17
_DARKEST_SPOT = 0.9

_CIRCLE_POINTS = 16
_CIRCLE_ANGLES = np.linspace(0.0, 2.0 * np.pi, _CIRCLE_POINTS, endpoint=False)
_CIRCLE = np.array([(np.cos(angle), 0.0, np.sin(angle)) for angle in _CIRCLE_ANGLES])
_DISC = np.vstack([np.zeros(3), _CIRCLE])  # its centre comes first
_DISC_FACES = np.array([(0, 1 + (at + 1) % _CIRCLE_POINTS, 1 + at) for at in range(_CIRCLE_POINTS)])

_BONE_ALPHA = 0.55
_AXIS_M = 0.08
_AXIS_COLOURS = np.array([rgba("#ff5555"), rgba("#55ee66"), rgba("#6699ff")])
_CONE_SIDE_M = 0.11
_CONE_RIBS = 4  # lines from the apex to the rim
_CONE_OPACITY = 0.6
_ACROSS_ANY_CONE = (0.0, 0.6, 0.8)  # no cone's axis lies along this


class Lines(NamedTuple):
    ends: Floats  # (lines, 2, 3)
    colours: Floats  # (lines, 2, 4)


def floor_around(x: float, y: float, z: float) -> Mesh:
    """Return tiles that stay where they are in the world, and fade into the background away from this place."""
    reach = round(_FLOOR_RADIUS_M / _TILE_M)
    square = np.mgrid[-reach:reach, -reach:reach].reshape(2, -1).T
    disc = square[np.linalg.norm(square + 0.5, axis=1) < reach + 0.5]
    cells = disc + np.rint(np.array([x, z]) / _TILE_M).astype(int)
    corners = _TILE_M * (cells[:, None] + _SQUARE_CORNERS)
    nearness = np.clip(1.0 - np.linalg.norm(corners - (x, z), axis=-1) / _FLOOR_RADIUS_M, 0.0, 1.0)
    strength = nearness[..., None] ** _FLOOR_FADE_POWER
    chequers = _TILE_COLOURS[cells.sum(axis=1) % 2, None]
    colours = strength * chequers + (1.0 - strength) * rgba(BACKGROUND)
    return Mesh(
        points=np.insert(corners, 1, y, axis=-1).reshape(-1, 3),
        colours=colours.reshape(-1, 4),
        faces=repeated_faces(_SQUARE_FACES, len(_SQUARE_CORNERS), len(cells)),
    )


def shadow_of(figure: Figure, floor_y: float) -> Mesh:
    """Return a figure's shadow from straight above, with a soft dark spot where a joint comes near the floor."""
    return joined([_cast_shadow(*figure.limbs(), floor_y), _spots_under(figure.positions, floor_y)])


def _cast_shadow(points: Floats, faces: Ints, floor_y: float) -> Mesh:
    heights_m = abs(points[:, 1] - floor_y)
    colours = np.zeros((len(points), 4))
    colours[:, 3] = _FAINTEST_SHADOW + _NEAR_SHADOW * np.exp(-heights_m / _SHADOW_FADE_M)
    on_floor = points.copy()
    on_floor[:, 1] = floor_y
    return Mesh(on_floor, colours, faces)


def _spots_under(joints: Floats, floor_y: float) -> Mesh:
    low = joints[abs(joints[:, 1] - floor_y) < _SPOT_HEIGHT_M]
    points = low[:, None] + _SPOT_RADIUS_M * _DISC
    points[..., 1] = floor_y
    nearness = 1.0 - abs(low[:, 1] - floor_y) / _SPOT_HEIGHT_M
    crowd = (np.linalg.norm(low[:, None] - low, axis=-1) < _SPOT_RADIUS_M).sum(axis=1)
    colours = np.zeros((*points.shape[:2], 4))
    colours[:, 0, 3] = _DARKEST_SPOT * nearness / crowd  # shared, or ten toes would make it black
    return Mesh(points.reshape(-1, 3), colours.reshape(-1, 4), repeated_faces(_DISC_FACES, len(_DISC), len(low)))


def _cube() -> tuple[Floats, Floats]:
    """Return a cube's corners, four to a side and anticlockwise from outside, and their normals."""
    axes = np.eye(3)
    corners = []
    normals = []
    for axis, sign in product(range(3), (1.0, -1.0)):
        normal = sign * axes[axis]
        across = sign * axes[(axis + 1) % 3]
        up = axes[(axis + 2) % 3]
        corners += [normal - across - up, normal + across - up, normal + across + up, normal - across + up]
        normals += [normal] * 4
    return np.array(corners), np.array(normals)


_CUBE_CORNERS, _CUBE_NORMALS = _cube()
_CUBE_FACES = repeated_faces(_SQUARE_FACES, points_each=4, count=6)


def boxes(poses: Floats, half_sizes_m: Floats, colours: Floats) -> Mesh:
    """Return a box for each pose (boxes, 7), with its half sizes (boxes, 3) and its RGBA."""
    positions = poses[:, None, :3]
    rotations = poses[:, None, 3:]
    points = positions + rotate(rotations, half_sizes_m[:, None] * _CUBE_CORNERS)
    return Mesh(
        points=points.reshape(-1, 3),
        colours=np.repeat(colours, len(_CUBE_CORNERS), axis=0),
        faces=repeated_faces(_CUBE_FACES, len(_CUBE_CORNERS), len(poses)),
        normals=rotate(rotations, _CUBE_NORMALS).reshape(-1, 3),
    )


def _paired(starts: Floats, ends: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(starts, ends), axis=-2).reshape(-1, 2, 3)


def lines_between(starts: Floats, ends: Floats, colour: str, alpha: float = 1.0) -> Lines:
    pairs = _paired(starts, ends)
    return Lines(pairs, np.broadcast_to(rgba(colour, alpha), (len(pairs), 2, 4)))


def bones_of(figure: Figure) -> Lines:
    """Return a line from each joint to its parent."""
    return lines_between(figure.positions[list(figure.parents[1:])], figure.positions[1:], figure.colour, _BONE_ALPHA)


def joint_axes(figure: Figure) -> Lines:
    """Return each joint's axes: X in red, Y in green and Z in blue."""
    origins = figure.positions[:, None]
    tips = origins + rotate(figure.rotations[:, None], _AXIS_M * np.eye(3))
    colours = np.tile(_AXIS_COLOURS, (len(tips), 1))
    return Lines(_paired(origins, tips), np.repeat(colours[:, None], 2, axis=1))


def _cone_rims() -> tuple[Ints, Floats]:
    """Return the bones that have a cone, and the points of each one's rim, from its apex in its parent's frame."""
    table = cone_table(Cones())
    bones = np.flatnonzero(table[:, 6] < np.pi)
    half_angles = table[bones, 6, None, None]
    axes = table[bones, 3:6]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    first = np.cross(axes, _ACROSS_ANY_CONE)
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    second = np.cross(axes, first)
    around = _CIRCLE[:, :1] * first[:, None] + _CIRCLE[:, 2:] * second[:, None]
    return bones, _CONE_SIDE_M * (np.cos(half_angles) * axes[:, None] + np.sin(half_angles) * around)


_CONE_BONES, _CONE_RIMS = _cone_rims()
_CONE_PARENTS = np.array(PARENTS)[_CONE_BONES]


def limit_cones(humanoid: Figure) -> Lines:
    """Return the cones of the `cones` filter, each drawn around where its bone may point."""
    apexes = humanoid.positions[_CONE_BONES, None]
    rims = apexes + rotate(humanoid.rotations[_CONE_PARENTS, None], _CONE_RIMS)
    rib_ends = rims[:, :: _CIRCLE_POINTS // _CONE_RIBS]
    starts = np.concatenate([rims, np.repeat(apexes, _CONE_RIBS, axis=1)], axis=1)
    ends = np.concatenate([np.roll(rims, 1, axis=1), rib_ends], axis=1)
    return lines_between(starts, ends, DOUBTFUL, _CONE_OPACITY)
