"""The tilt and the height of the floor, as given and as the feet show them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livetrack.animation.filters.settings import Floor, Tilt
from livetrack.arrays import Bools, Floats, Ints
from livetrack.body.humanoid import both_sides
from livetrack.body.skeleton import Skeleton
from livetrack.geometry import quaternions
from livetrack.geometry.quaternions import IDENTITY, Quaternion
from livetrack.geometry.rotations import inverse, multiply, rotate
from livetrack.tracking.frame import Frame
from livetrack.tracking.mount import Mount

_LOOK_INTERVAL_S, _STILL_M_S = 0.1, 0.12
_EASING_S = 0.4
_UPRIGHT = 0.7  # of a device's standing height above the feet; lower, and they may be resting on something
_LEAST_SPREAD_M2 = 0.3  # summed over footfalls; until they spread wider, the tilt is taken to be small
_STEEPEST = 0.1


@dataclass(frozen=True)
class Space:
    """From the devices' space to the body's: down by `pivot_y`, levelled about the origin, then down by `drop_m`."""

    pivot_y: float = 0.0
    levelling: Quaternion = IDENTITY
    drop_m: float = 0.0

    @property
    def is_neutral(self) -> bool:
        return self.levelling == IDENTITY and not (self.pivot_y or self.drop_m)

    def poses_of(self, frame: Frame) -> Floats:
        poses = frame.poses.astype(float)
        poses[:, 1] -= self.pivot_y
        if self.levelling != IDENTITY:
            levelling = np.array(self.levelling)
            poses[:, :3], poses[:, 3:] = rotate(levelling, poses[:, :3]), multiply(levelling, poses[:, 3:])
        poses[:, 1] -= self.drop_m
        return poses


class _Footfalls:
    """Where the lower foot is, whenever it stands still under an upright body."""

    def __init__(self, body: Skeleton, mounts: Sequence[Mount]) -> None:
        bones = [mount.bone for mount in mounts]
        rest, points = body.rest_positions, []
        for foot in both_sides("Foot"):
            bone = foot if foot in bones else foot - 1
            for joint in (foot, foot + 1)[: 2 if bone == foot else 1] if bone in bones else ():
                mount = mounts[bones.index(bone)]
                in_device = rotate(inverse(mount.rotation), rest[joint] - rest[bone] - mount.position)
                points.append((bones.index(bone), *in_device, rest[joint, 1]))
        table = np.reshape(points, (-1, 5))
        self._mounts, self._in_device, self._rest_heights = table[:, 0].astype(int), table[:, 1:4], table[:, 4]
        heights = [rest[bone, 1] + mount.position[1] for bone, mount in zip(bones, mounts, strict=True)]
        self._top, self._top_height = int(np.argmax(heights)), max(heights)
        self._last: Floats | None = None

    def look(self, frame: Frame, slots: Ints, trusted: Bools, elapsed_s: float) -> Floats | None:
        last, self._last, own = self._last, None, slots[self._mounts]
        if not len(own) or min(own.min(), slots[self._top]) < 0 or not trusted[[*own, slots[self._top]]].all():
            return None
        self._last = soles = frame.positions[own] + rotate(frame.rotations[own], self._in_device)
        soles[:, 1] -= self._rest_heights
        lowest = int(soles[:, 1].argmin())
        is_still = last is not None and np.linalg.norm(soles[lowest] - last[lowest]) < _STILL_M_S * elapsed_s
        is_upright = frame.positions[slots[self._top], 1] - soles[lowest, 1] > _UPRIGHT * self._top_height
        return soles[lowest] if is_still and is_upright else None


class Ground:
    def __init__(self, body: Skeleton, mounts: Sequence[Mount], floor_y: float) -> None:
        self._footfalls, self._pivot_y = _Footfalls(body, mounts), floor_y
        self._time = self._looked_at = -math.inf
        self._moments, self._nearby = np.zeros((4, 4)), np.zeros(4)  # weighted sums over footfalls (x, y, z, 1)
        self._wanted: Floats = np.zeros(3)
        self._eased = np.zeros(3)  # the slopes along x and z, and the height

    def follow(self, frame: Frame, slots: Ints, trusted: Bools, tilt: Tilt | None, floor: Floor | None) -> Space:
        """`slots` are the mounts' devices in the frame."""
        if not 0.0 <= (since_s := frame.time - self._looked_at) < _LOOK_INTERVAL_S:
            self._looked_at = frame.time
            if (sole := self._footfalls.look(frame, slots, trusted, since_s)) is not None:
                point = np.array([sole[0], sole[1] - self._pivot_y, sole[2], 1.0])
                self._moments *= math.exp(-_LOOK_INTERVAL_S / (tilt or Tilt()).time_s)
                self._nearby *= math.exp(-_LOOK_INTERVAL_S / (floor or Floor()).time_s)
                self._moments += np.outer(point, point)
                self._nearby += point
            self._wanted = self._plane(tilt, floor)
        elapsed_s, self._time = max(frame.time - self._time, 0.0), frame.time
        self._eased += (self._wanted - self._eased) * (1.0 - math.exp(-elapsed_s / _EASING_S))
        along_x, along_z, height_m = self._eased.tolist()
        return Space(self._pivot_y, _levelling(along_x, along_z), height_m)

    def is_at_rest(self) -> bool:
        return bool(abs(self._eased).max() < 1e-6)

    def _plane(self, tilt: Tilt | None, floor: Floor | None) -> Floats:
        slopes, height_m = np.zeros(2), floor.height_m - self._pivot_y if floor and floor.height_m else 0.0
        if tilt:
            towards = math.radians(tilt.towards_degrees)
            slopes = -math.tan(math.radians(tilt.degrees)) * np.array([math.sin(towards), math.cos(towards)])
        if tilt and tilt.learn and (count := self._moments[3, 3]):
            spread = self._moments[:3, :3] - np.outer(self._moments[3, :3], self._moments[3, :3]) / count
            level = spread[::2, ::2]
            learned = np.linalg.solve(level + _LEAST_SPREAD_M2 * np.eye(2), spread[::2, 1] - level @ slopes)
            slopes += np.clip(learned, -_STEEPEST, _STEEPEST)
        if floor and floor.learn and self._nearby[3]:
            x, y, z = (self._nearby[:3] / self._nearby[3]).tolist()
            height_m = quaternions.rotate(_levelling(*slopes.tolist()), (x, y, z))[1]
        return np.array([*slopes, height_m])


def _levelling(along_x: float, along_z: float) -> Quaternion:
    """The turn that makes a plane with these slopes level."""
    slope = math.hypot(along_x, along_z)
    angle_per_slope = math.atan(slope) / slope if slope else 0.0
    return quaternions.from_rotation_vector((along_z * angle_per_slope, 0.0, -along_x * angle_per_slope))
