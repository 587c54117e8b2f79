"""The tilt and the height of the floor, as given and as the feet show them.

The floor is a plane y = g · (x, z) + c, fitted to footfalls whose weights fade exponentially with their age. With S the
weighted scatter matrix of the footfalls about their mean, h standing for x and z, and g₀ the slopes that the user gave,

    g = g₀ + (S_hh + λ I)⁻¹ (S_hy - S_hh g₀)

which is ridge regression: until the footfalls have spread wider than λ, the slopes stay near g₀. The height is that of
the mean footfall once the plane is level. It has a memory of its own, so that it can follow a drift or a stage.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livetrack.animation.filters.settings import Floor, Tilt
from livetrack.arrays import Bools, Floats, Ints
from livetrack.body.limbs import LEGS
from livetrack.body.skeleton import Skeleton
from livetrack.geometry import quaternions
from livetrack.geometry.quaternions import IDENTITY, Quaternion
from livetrack.geometry.rotations import inverse, multiply, rotate
from livetrack.tracking.frame import Frame
from livetrack.tracking.mount import Mount

_LOOK_INTERVAL_S = 0.1
_STILL_M_S = 0.12  # a foot that is slower stands
_UPRIGHT = 0.7  # of a device's standing height above the feet; lower, and they may be resting on something
_LEAST_SPREAD_M2 = 0.3  # λ, which is summed over footfalls
_STEEPEST = 0.1  # the most slope that is learned
_EASING_S = 0.4  # the time constant with which a correction comes and goes
_NEGLIGIBLE = 1e-6  # as a slope, or in metres

_LEVEL_AXES = slice(0, 3, 2)  # x and z


@dataclass(frozen=True)
class Space:
    """The way from the devices' space to the body's: down by `pivot_y`, levelled about the origin, down by `drop_m`."""

    pivot_y: float = 0.0
    levelling: Quaternion = IDENTITY
    drop_m: float = 0.0

    @property
    def is_neutral(self) -> bool:
        return self.levelling == IDENTITY and not (self.pivot_y or self.drop_m)

    def poses_of(self, frame: Frame) -> Floats:
        """Return the poses (devices, 7) of a frame's devices in the body's space."""
        poses = frame.poses.astype(float)
        poses[:, 1] -= self.pivot_y
        if self.levelling != IDENTITY:
            poses[:, :3] = rotate(self.levelling, poses[:, :3])
            poses[:, 3:] = multiply(self.levelling, poses[:, 3:])
        poses[:, 1] -= self.drop_m
        return poses


def _sole_joints(mounts: Sequence[Mount]) -> list[tuple[int, int]]:
    """Return each ankle and toe that a device carries rigidly, as the index of that mount and of the joint."""
    bones = [mount.bone for mount in mounts]
    carried = []
    for leg in LEGS:
        if leg.end in bones:
            carried += [(bones.index(leg.end), leg.end), (bones.index(leg.end), leg.toes)]
        elif leg.lower in bones:
            carried.append((bones.index(leg.lower), leg.end))
    return carried


class _Footfalls:
    """Finds where the lower foot is, whenever it stands still under an upright body."""

    def __init__(self, body: Skeleton, mounts: Sequence[Mount]) -> None:
        rest = body.rest_positions
        soles = _sole_joints(mounts)
        self._sole_mounts = np.array([index for index, _ in soles], int)
        self._rest_heights_m = np.array([rest[joint, 1] for _, joint in soles])
        self._in_device = np.zeros((len(soles), 3))
        for row, (index, joint) in enumerate(soles):
            mount = mounts[index]
            self._in_device[row] = rotate(inverse(mount.rotation), rest[joint] - rest[mount.bone] - mount.position)

        heights_m = [rest[mount.bone, 1] + mount.position[1] for mount in mounts]
        self._top_mount = int(np.argmax(heights_m))
        self._top_height_m = max(heights_m)
        self._last_soles: Floats | None = None

    def look(self, frame: Frame, slots: Ints, trusted: Bools, elapsed_s: float) -> Floats | None:
        """Return the point of the floor under the lower foot, or None if this frame shows no footfall."""
        last_soles = self._last_soles
        self._last_soles = None
        sole_slots = slots[self._sole_mounts]
        top_slot = slots[self._top_mount]
        needed = [*sole_slots, top_slot]
        if not len(sole_slots) or min(needed) < 0 or not trusted[needed].all():
            return None

        soles = frame.positions[sole_slots] + rotate(frame.rotations[sole_slots], self._in_device)
        soles[:, 1] -= self._rest_heights_m
        self._last_soles = soles
        if last_soles is None:
            return None
        lowest = int(soles[:, 1].argmin())
        is_still = np.linalg.norm(soles[lowest] - last_soles[lowest]) < _STILL_M_S * elapsed_s
        is_upright = frame.positions[top_slot, 1] - soles[lowest, 1] > _UPRIGHT * self._top_height_m
        return soles[lowest] if is_still and is_upright else None


class _FadingSums:
    """The weighted sums over footfalls from which their mean and scatter follow."""

    def __init__(self) -> None:
        self.weight = 0.0
        self._points = np.zeros(3)
        self._products = np.zeros((3, 3))

    def add(self, point: Floats, memory_s: float) -> None:
        """Fade the older footfalls by one look's time, and add this one with a weight of 1."""
        kept = math.exp(-_LOOK_INTERVAL_S / memory_s)
        self.weight = kept * self.weight + 1.0
        self._points = kept * self._points + point
        self._products = kept * self._products + np.outer(point, point)

    def mean(self) -> Floats:
        return self._points / self.weight

    def scatter(self) -> Floats:
        """Return Σ w (p - mean) (p - mean)ᵀ."""
        return self._products - np.outer(self._points, self._points) / self.weight


class Ground:
    """Follows the floor, and eases the space towards the one in which that floor is level and at y = 0."""

    def __init__(self, body: Skeleton, mounts: Sequence[Mount], floor_y: float) -> None:
        self._pivot_y = floor_y
        self._footfalls = _Footfalls(body, mounts)
        self._for_tilt = _FadingSums()
        self._for_height = _FadingSums()
        self._time = -math.inf
        self._looked_at = -math.inf
        # Each plane is its slopes along x and z, and then its height.
        self._wanted_plane: Floats = np.zeros(3)
        self._eased_plane = np.zeros(3)

    def follow(self, frame: Frame, slots: Ints, trusted: Bools, tilt: Tilt | None, floor: Floor | None) -> Space:
        """Learn from a frame and return its space. `slots` are the mounts' devices in it. A filter may be None."""
        since_s = frame.time - self._looked_at
        if not 0.0 <= since_s < _LOOK_INTERVAL_S:
            self._looked_at = frame.time
            footfall = self._footfalls.look(frame, slots, trusted, since_s)
            if footfall is not None:
                point = footfall - (0.0, self._pivot_y, 0.0)
                self._for_tilt.add(point, (tilt or Tilt()).time_s)
                self._for_height.add(point, (floor or Floor()).time_s)
            slopes = self._slopes(tilt) if tilt else np.zeros(2)
            height_m = self._height_m(floor, slopes) if floor else 0.0
            self._wanted_plane = np.array([*slopes, height_m])

        elapsed_s = max(frame.time - self._time, 0.0)
        self._time = frame.time
        self._eased_plane += (self._wanted_plane - self._eased_plane) * (1.0 - math.exp(-elapsed_s / _EASING_S))
        along_x, along_z, drop_m = self._eased_plane.tolist()
        return Space(self._pivot_y, _levelling(along_x, along_z), drop_m)

    def is_at_rest(self) -> bool:
        """Return whether no correction is left."""
        return bool(abs(self._eased_plane).max() < _NEGLIGIBLE)

    def _slopes(self, tilt: Tilt) -> Floats:
        """Return the floor's slopes along x and z, by the ridge regression at the top of this module."""
        towards_rad = math.radians(tilt.towards_degrees)
        given = -math.tan(math.radians(tilt.degrees)) * np.array([math.sin(towards_rad), math.cos(towards_rad)])
        if not (tilt.learn and self._for_tilt.weight):
            return given
        scatter = self._for_tilt.scatter()
        level_scatter = scatter[_LEVEL_AXES, _LEVEL_AXES]
        unexplained = scatter[_LEVEL_AXES, 1] - level_scatter @ given
        learned = np.linalg.solve(level_scatter + _LEAST_SPREAD_M2 * np.eye(2), unexplained)
        return given + np.clip(learned, -_STEEPEST, _STEEPEST)

    def _height_m(self, floor: Floor, slopes: Floats) -> float:
        """Return how far above the pivot a floor with these slopes is, once it is level."""
        if floor.learn and self._for_height.weight:
            x, y, z = self._for_height.mean().tolist()
            return quaternions.rotate(_levelling(*slopes.tolist()), (x, y, z))[1]
        return floor.height_m - self._pivot_y if floor.height_m else 0.0


def _levelling(along_x: float, along_z: float) -> Quaternion:
    """Return the turn that makes a plane with these slopes level."""
    slope = math.hypot(along_x, along_z)
    angle_per_slope = math.atan(slope) / slope if slope else 0.0
    return quaternions.from_rotation_vector((along_z * angle_per_slope, 0.0, -along_x * angle_per_slope))
