"""The triangles that draw any posed skeleton."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from livetrack.arrays import Bools, Floats, Ints
from livetrack.body.hands import FINGER_BONES, rest_direction
from livetrack.body.rigs.names import side_of
from livetrack.drawing.mesh import Mesh, cross, repeated_faces
from livetrack.drawing.theme import LEFT, MIDDLE, RIGHT, rgba
from livetrack.geometry.rotations import rotate

# The humanoid's bones without a child end this far from their joint, in metres, in their own frame.
_TIPS = {
    "Head": (0.0, 0.2, 0.02),
    "LeftHand": (0.15, 0.0, 0.0),
    "RightHand": (-0.15, 0.0, 0.0),
    "LeftToes": (0.0, 0.0, 0.06),
    "RightToes": (0.0, 0.0, 0.06),
    **{bone: tuple(0.022 * rest_direction(bone)) for bone in FINGER_BONES if bone.endswith("Distal")},
}
_LONE_JOINT_TIP = (0.0, 0.1, 0.0)  # so that a skeleton of one joint shows
_COLOUR_OF_SIDE = {1.0: LEFT, -1.0: RIGHT}

# A bone is a tube through rings, each at a share of its length and with a share of its radius.
_LIMB_RINGS = ((0.0, 0.0), (0.03, 0.6), (0.22, 1.0), (0.96, 0.5), (1.0, 0.0))
_SKULL_RINGS = ((0.0, 0.0), (0.14, 0.66), (0.56, 1.0), (0.9, 0.66), (1.0, 0.0))
_POINTS_A_RING = 7
_POINTS_A_BONE = len(_LIMB_RINGS) * _POINTS_A_RING
_RING_ANGLES = np.linspace(0.0, 2.0 * np.pi, _POINTS_A_RING, endpoint=False)
_ODD_DIRECTION = np.array([0.53, 0.31, -0.79])  # along no usual bone, so that a cross product with it is not zero
_BULGE_SHARE = 0.4  # rings before this share of the length are lit as facing backwards, and the others forwards
_END_LEAN = 0.6  # how much they do so

# A bone's radius is a share of its length, within limits.
_GIRTH = 0.135
_THINNEST_M = 0.03
_THICKEST_M = 0.07
_MOST_GIRTH = 0.3  # for bones so short that even the thinnest would be a disc
_SKULL_GIRTH = 0.4
_THICKEST_SKULL_M = 0.1
_THICKEST_FINGER_M = 0.011
_FINGER = re.compile("thumb|index|middle|(?<!sp)ring|little|pinky|finger", re.IGNORECASE)  # in any rig's names


def _tube_faces() -> Ints:
    """Return the triangles of one bone. Its first and last rings are single points, so they need half as many."""
    corners = np.arange(_POINTS_A_BONE).reshape(-1, _POINTS_A_RING)
    near = corners[:-1]
    far = corners[1:]
    near_next = np.roll(near, -1, axis=1)
    far_next = np.roll(far, -1, axis=1)
    on_near_rings = np.stack([near, near_next, far_next], axis=-1)[1:]
    on_far_rings = np.stack([near, far_next, far], axis=-1)[:-1]
    return np.concatenate([on_near_rings, on_far_rings]).reshape(-1, 3)


_TUBE_FACES = _tube_faces()


@dataclass(frozen=True, eq=False)
class _Bones:
    """All about a skeleton's tubes that is the same in every pose."""

    owners: Ints  # the joint that turns each
    ends: Ints  # the joint at its far end, or its owner again
    tips: Floats  # (bones, 3); zero where there is a joint at that end
    is_skull: Bools
    is_finger: Bools  # or the palm that leads to one
    points: Floats  # (bones, points, 3), as `_tube` gives them
    normals: Floats
    faces: Ints

    def radii_m(self, lengths_m: Floats) -> Floats:
        of_limbs = np.minimum(np.clip(_GIRTH * lengths_m, _THINNEST_M, _THICKEST_M), _MOST_GIRTH * lengths_m)
        of_skulls = np.minimum(_SKULL_GIRTH * lengths_m, _THICKEST_SKULL_M)
        of_fingers = np.minimum(of_limbs, _THICKEST_FINGER_M)
        return np.where(self.is_skull, of_skulls, np.where(self.is_finger, of_fingers, of_limbs))


def _tube(rings: tuple[tuple[float, float], ...]) -> tuple[Floats, Floats]:
    """Return the points and the normals (points, 3) of a tube that is 1 long, along X, and 1 in radius."""
    along, radii = np.repeat(rings, _POINTS_A_RING, axis=0).T
    angles = np.tile(_RING_ANGLES, len(rings))
    across = (radii * np.cos(angles), radii * np.sin(angles))
    lean = np.sign(along - _BULGE_SHARE) * np.sqrt(1.0 - radii**2) * _END_LEAN
    return np.column_stack([along, *across]), np.column_stack([lean, *across])


@lru_cache(maxsize=32)
def _bones_of(names: tuple[str, ...], parents: tuple[int, ...]) -> _Bones:
    leaves = set(range(len(names))) - set(parents)
    spans = [(parent, joint) for joint, parent in enumerate(parents) if parent >= 0]
    spans += [(joint, joint) for joint in sorted(leaves) if names[joint] in _TIPS or len(names) == 1]

    def tip_of(owner: int, end: int) -> tuple[float, ...]:
        return _TIPS.get(names[owner], _LONE_JOINT_TIP) if owner == end else (0.0, 0.0, 0.0)

    def is_a_skull(owner: int, end: int) -> bool:
        return names[owner].lower().endswith("head") and end in leaves and parents.count(owner) < 2

    owners, ends = np.array(spans, int).reshape(-1, 2).T
    is_skull = np.array([is_a_skull(*span) for span in spans])
    points, normals = np.where(is_skull[:, None, None, None], _tube(_SKULL_RINGS), _tube(_LIMB_RINGS)).swapaxes(0, 1)
    return _Bones(
        owners=owners,
        ends=ends,
        tips=np.array([tip_of(*span) for span in spans]).reshape(-1, 3),
        is_skull=is_skull,
        is_finger=np.array([bool(_FINGER.search(names[end])) for end in ends], bool),
        points=points.copy(),
        normals=normals.copy(),
        faces=repeated_faces(_TUBE_FACES, _POINTS_A_BONE, len(spans)),
    )


@lru_cache(maxsize=32)
def _side_colours(names: tuple[str, ...], parents: tuple[int, ...], middle: str) -> Floats:
    """Return RGBA for each point of a skeleton's tubes, by the side of the joint at its tube's far end."""
    sides = [side_of(name) for name in names]
    for joint, parent in enumerate(parents):
        if not sides[joint] and parent > 0:  # one whose name tells no side takes its parent's, unless that is the root
            sides[joint] = sides[parent]
    colours = np.array([rgba(_COLOUR_OF_SIDE.get(side, middle)) for side in sides])
    return colours[_bones_of(names, parents).ends].repeat(_POINTS_A_BONE, axis=0)


@dataclass(frozen=True, eq=False)
class Figure:
    names: tuple[str, ...]
    parents: tuple[int, ...]
    positions: Floats  # in the world
    rotations: Floats
    tints: Floats | None = None  # RGB of each joint, in place of its side's
    is_ghost: bool = False
    is_covered: bool = False  # by a character, over which it is drawn as lines
    label: str = ""  # a performer's name, which is written over the figure
    colour: str = MIDDLE  # of the label, and of the joints that are on neither side

    @cached_property
    def mesh(self) -> Mesh:
        """A tube for each bone, in the world."""
        bones = _bones_of(self.names, self.parents)
        starts = self.positions[bones.owners]
        rotations = self.rotations[bones.owners]
        along = self.positions[bones.ends] - starts + rotate(rotations, bones.tips)
        lengths_m = np.linalg.norm(along, axis=1) + 1e-9
        forward = along / lengths_m[:, None]
        sideways = cross(along, rotate(rotations, _ODD_DIRECTION))  # it turns with the bone, so that a twist shows
        sideways /= np.linalg.norm(sideways, axis=1, keepdims=True) + 1e-12
        axes = np.stack([forward, sideways, cross(forward, sideways)], axis=1)  # each tube's, as rows
        radii_m = bones.radii_m(lengths_m)
        sizes_m = np.column_stack([lengths_m, radii_m, radii_m])
        points = starts[:, None] + bones.points @ (sizes_m[..., None] * axes)
        normals = bones.normals @ axes
        return Mesh(points.reshape(-1, 3), self._colours(bones), bones.faces, normals.reshape(-1, 3))

    def limbs(self) -> tuple[Floats, Ints]:
        """Return the points and the faces of the mesh without its fingers, which are over half of it."""
        bones = _bones_of(self.names, self.parents)
        points = self.mesh.points.reshape(-1, _POINTS_A_BONE, 3)[~bones.is_finger]
        return points.reshape(-1, 3), bones.faces[: len(points) * len(_TUBE_FACES)]

    def leftwards(self) -> Floats:
        """Return a vector towards the figure's left, or zero if its joints' names do not tell."""
        sides = np.array([side_of(name) for name in self.names])
        return sides @ (self.positions - self.positions[0])

    def hit(self, origin: Floats, direction: Floats) -> tuple[int, Floats] | None:
        """Return the joint whose bone a ray meets first, and where in the world, or None if it misses the figure."""
        distances = self.mesh.distances_along(origin, direction)
        if not np.isfinite(distances).any():
            return None
        owners = _bones_of(self.names, self.parents).owners
        return int(owners[distances.argmin() // len(_TUBE_FACES)]), origin + distances.min() * direction

    def _colours(self, bones: _Bones) -> Floats:
        """Return RGBA for each point: its side's, or a blend of the tints of the joints at its bone's two ends."""
        if self.tints is None:
            return _side_colours(self.names, self.parents, self.colour)
        along = bones.points[..., :1]
        blends = (1.0 - along) * self.tints[bones.owners, None] + along * self.tints[bones.ends, None]
        return np.insert(blends.reshape(-1, 3), 3, 1.0, axis=1)
