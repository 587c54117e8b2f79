"""The triangles that draw any posed skeleton."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.rigs.names import side_of
from livetrack.drawing.theme import LEFT, MIDDLE, RIGHT, rgba
from livetrack.geometry.rotations import rotate

# The humanoid's bones without a child end this far from their joint, in metres, in their own frame.
_TIPS = {
    "Head": (0.0, 0.2, 0.02),
    "LeftHand": (0.15, 0.0, 0.0),
    "RightHand": (-0.15, 0.0, 0.0),
    "LeftToes": (0.0, 0.0, 0.06),
    "RightToes": (0.0, 0.0, 0.06),
}
# A bone is a tube through rings, each at a share of its length and with a share of its radius.
_SIDES = 7
_LIMB = ((0.0, 0.0), (0.03, 0.6), (0.22, 1.0), (0.96, 0.5), (1.0, 0.0))
_SKULL = ((0.0, 0.0), (0.14, 0.66), (0.56, 1.0), (0.9, 0.66), (1.0, 0.0))
_AROUND = np.linspace(0.0, 2.0 * np.pi, _SIDES, endpoint=False)
_GIRTH, _SKULL_GIRTH, _THINNEST_M, _THICKEST_M = 0.135, 0.4, 0.03, 0.07


def _faces() -> Ints:
    """Anticlockwise from outside."""
    corners = np.arange(len(_LIMB) * _SIDES).reshape(-1, _SIDES)
    a, b, c, d = corners[:-1], np.roll(corners[:-1], -1, 1), np.roll(corners[1:], -1, 1), corners[1:]
    return np.concatenate([np.stack([a, b, c], -1)[1:], np.stack([a, c, d], -1)[:-1]]).reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class _Bones:
    owners: Ints  # the joint that turns each
    ends: Ints  # the joint at its far end, or its owner again
    tips: Floats  # (bones, 3); zero where there is a joint at that end
    is_skull: Floats
    profiles: Floats  # (bones, rings, 2)
    tints: Floats  # of each joint
    faces: Ints


@lru_cache(maxsize=32)
def _bones(names: tuple[str, ...], parents: tuple[int, ...]) -> _Bones:
    leaves = set(range(len(names))) - set(parents)
    spans = [(parent, joint) for joint, parent in enumerate(parents) if parent >= 0]
    spans += [(joint, joint) for joint in sorted(leaves) if names[joint] in _TIPS or len(names) == 1]
    owners, ends = np.array(spans, int).reshape(-1, 2).T
    tips = np.array([_TIPS.get(names[a], (0.0, 0.1, 0.0)) if a == b else (0.0, 0.0, 0.0) for a, b in spans])
    is_skull = np.array([names[a].lower().endswith("head") and b in leaves and parents.count(a) < 2 for a, b in spans])
    sides = [side_of(name) for name in names]
    for joint, parent in enumerate(parents):
        sides[joint] = sides[joint] or (sides[parent] if parent > 0 else 0.0)
    tints = np.array([rgba({1.0: LEFT, -1.0: RIGHT}.get(side, MIDDLE))[:3] for side in sides])
    faces = (_faces() + len(_LIMB) * _SIDES * np.arange(len(spans))[:, None, None]).reshape(-1, 3)
    profiles = np.where(is_skull[:, None, None], _SKULL, _LIMB)
    return _Bones(owners, ends, tips.reshape(-1, 3), is_skull, profiles, tints, faces)


def _cross(a: Floats, b: Floats) -> Floats:
    """NumPy's own takes longer to start than this takes to finish."""
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Floats  # (points, 3)
    colours: Floats  # (points, 4)
    faces: Ints  # (triangles, 3)
    normals: Floats | None = None  # of the points, if it is to be lit

    def lit(self, towards_light: Floats) -> "Mesh":
        assert self.normals is not None
        colours = self.colours.copy()
        colours[:, :3] *= (0.64 + 0.42 * self.normals @ towards_light)[:, None]
        return Mesh(self.points, colours, self.faces)


@dataclass(frozen=True, eq=False)
class Figure:
    names: tuple[str, ...]
    parents: tuple[int, ...]
    positions: Floats  # in the world
    rotations: Floats
    tints: Floats | None = None  # RGB of each joint, in place of its side's
    is_ghost: bool = False

    @cached_property
    def mesh(self) -> Mesh:
        bones = _bones(self.names, self.parents)
        starts, turns = self.positions[bones.owners], self.rotations[bones.owners]
        along = self.positions[bones.ends] - starts + rotate(turns, bones.tips)
        lengths = np.linalg.norm(along, axis=1) + 1e-9
        radii = np.minimum(np.clip(_GIRTH * lengths, _THINNEST_M, _THICKEST_M), 0.3 * lengths)
        radii = np.where(bones.is_skull, np.minimum(_SKULL_GIRTH * lengths, 0.1), radii)
        # The rings turn with the bone, so that its twist shows. The odd direction lies along no usual bone.
        first = _cross(along, rotate(turns, np.array([0.53, 0.31, -0.79])))
        first /= np.linalg.norm(first, axis=1, keepdims=True) + 1e-12
        forward = along / lengths[:, None]
        out = np.cos(_AROUND)[:, None] * first[:, None] + np.sin(_AROUND)[:, None] * _cross(forward, first)[:, None]
        shares, widths = bones.profiles[..., 0, None, None], bones.profiles[..., 1, None, None]
        points = starts[:, None, None] + shares * along[:, None, None] + widths * (radii[:, None, None] * out)[:, None]
        facing = widths * out[:, None] + np.sign(shares - 0.4) * np.sqrt(1.0 - widths**2) * 0.6 * forward[:, None, None]
        colours = np.ones((*points.shape[:3], 4))
        if self.tints is None:
            tints = bones.tints[bones.ends][:, None, None]
        else:
            tints = (1.0 - shares) * self.tints[bones.owners, None, None] + shares * self.tints[bones.ends, None, None]
        colours[..., :3] = tints
        return Mesh(points.reshape(-1, 3), colours.reshape(-1, 4), bones.faces, facing.reshape(-1, 3))

    def leftwards(self) -> Floats:
        """Zero if its joints' names do not tell."""
        return np.array([side_of(name) for name in self.names]) @ (self.positions - self.positions[0])

    def hit(self, origin: Floats, direction: Floats) -> tuple[int, Floats] | None:
        """The joint whose bone a ray meets first, and where."""
        a, b, c = np.moveaxis(self.mesh.points[self.mesh.faces], 1, 0)
        normals, lever = _cross(b - a, c - a), _cross(origin - a, direction)
        facing = -(normals @ direction)
        with np.errstate(divide="ignore", invalid="ignore"):
            u, v = ((c - a) * lever).sum(axis=1) / facing, -((b - a) * lever).sum(axis=1) / facing
            distances = ((origin - a) * normals).sum(axis=1) / facing
            distances[~((facing > 0) & (u >= 0) & (v >= 0) & (u + v <= 1) & (distances > 0))] = np.inf
        if not np.isfinite(distances).any():
            return None
        owners = _bones(self.names, self.parents).owners
        return int(owners[distances.argmin() * len(owners) // len(a)]), origin + distances.min() * direction
