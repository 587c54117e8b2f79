"""Cutting polygons into triangles."""

import numpy as np

from livetrack.arrays import Floats, Ints


def _fan(count: int) -> Ints:
    """Return the triangles (count - 2, 3) that spread from a polygon's first corner."""
    seconds = np.arange(1, count - 1)
    return np.column_stack([np.zeros_like(seconds), seconds, seconds + 1])


def _sides(start: Floats, end: Floats, points: Floats, normal: Floats) -> Floats:
    """Return numbers that are positive for points to the left of an edge, seen from where `normal` points."""
    return (points - start) @ np.cross(normal, end - start)


def _is_ear(points: Floats, corners: list[int], others: list[int], normal: Floats) -> bool:
    a, b, c = points[corners]
    if _sides(a, b, c, normal) <= 0.0:
        return False
    inside = [_sides(start, end, points[others], normal) for start, end in ((a, b), (b, c), (c, a))]
    is_a_corner = (points[others, None] == points[corners]).all(axis=2).any(axis=1)
    return not ((np.min(inside, axis=0) >= 0.0) & ~is_a_corner).any()


def _by_ears(points: Floats, normal: Floats) -> Ints:
    """Return the triangles of a concave polygon (corners, 3) by ear clipping. What has no ear becomes a fan."""
    left = list(range(len(points)))
    triangles = []
    misses = 0
    while len(left) > 3 and misses < len(left):
        if _is_ear(points, left[:3], left[3:], normal):
            triangles.append(left[:3])
            del left[1]
            misses = 0
        else:
            misses += 1
        left.append(left.pop(0))
    return np.array([*triangles, *np.array(left)[_fan(len(left))]])


def triangles_of(positions: Floats, starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return the corners (triangles, 3) of polygons, and each triangle's polygon. Points and lines give none.

    A polygon has `counts` of the corners' `positions`, from its place in `starts` on.
    """
    corners = [np.empty((0, 3), int)]
    polygons = [np.empty(0, int)]
    for count in np.unique(counts[counts >= 3]).tolist():
        alike = np.flatnonzero(counts == count)
        points = positions[starts[alike, None] + np.arange(count)]
        spokes = points[:, 1:] - points[:, :1]
        areas = np.cross(spokes[:, :-1], spokes[:, 1:])
        normals = areas.sum(axis=1)
        own = np.tile(_fan(count), (len(alike), 1, 1))
        fan_folds_over = (np.einsum("pti,pi->pt", areas, normals) < 0.0).any(axis=1)
        if count == 4:
            own[fan_folds_over] = (_fan(4) + 1) % 4  # the other diagonal
        else:
            for polygon in np.flatnonzero(fan_folds_over):
                own[polygon] = _by_ears(points[polygon], normals[polygon])
        corners.append((starts[alike, None, None] + own).reshape(-1, 3))
        polygons.append(np.repeat(alike, count - 2))
    return np.concatenate(corners), np.concatenate(polygons)
