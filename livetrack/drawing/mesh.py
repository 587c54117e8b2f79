"""Coloured triangles: lighting them, joining them, and finding where a ray meets them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats, Ints

AMBIENT_LIGHT = 0.64
DIRECT_LIGHT = 0.42


def cross(a: Floats, b: Floats) -> Floats:
    """Return a × b for each pair of rows. NumPy's own takes longer to start than this takes to finish."""
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Floats  # (points, 3)
    colours: Floats  # (points, 4)
    faces: Ints  # (triangles, 3), anticlockwise from outside
    normals: Floats | None = None  # of the points, if it is to be lit

    def lit(self, towards_light: Floats) -> "Mesh":
        """Return the mesh with each colour scaled by ambient + direct (normal · light): wrapped Lambert shading."""
        assert self.normals is not None
        brightness = AMBIENT_LIGHT + self.normals @ (DIRECT_LIGHT * towards_light)
        colours = self.colours * brightness[:, None]
        colours[:, 3] = self.colours[:, 3]
        return Mesh(self.points, colours, self.faces)

    def distances_along(self, origin: Floats, direction: Floats) -> Floats:
        """Return how far a ray goes to meet the front of each triangle, or infinity where it misses.

        This solves origin + t direction = a + u (b − a) + v (c − a) by Cramer's rule (Möller-Trumbore).
        """
        a, b, c = np.moveaxis(self.points[self.faces], 1, 0)
        normals = cross(b - a, c - a)
        lever = cross(origin - a, direction)
        determinants = -(normals @ direction)
        with np.errstate(divide="ignore", invalid="ignore"):
            u = ((c - a) * lever).sum(axis=1) / determinants
            v = -((b - a) * lever).sum(axis=1) / determinants
            t = ((origin - a) * normals).sum(axis=1) / determinants
            is_inside = (u >= 0) & (v >= 0) & (u + v <= 1)
            return np.where(is_inside & (determinants > 0) & (t > 0), t, np.inf)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """Return several meshes as one, without their normals."""
    starts = np.cumsum([0, *(len(mesh.points) for mesh in meshes)])
    return Mesh(
        points=np.concatenate([mesh.points for mesh in meshes]),
        colours=np.concatenate([mesh.colours for mesh in meshes]),
        faces=np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]),
    )


def repeated_faces(faces: Ints, points_each: int, count: int) -> Ints:
    """Return the faces of several copies of a shape, whose points follow one another."""
    return (faces + points_each * np.arange(count)[:, None, None]).reshape(-1, 3)
