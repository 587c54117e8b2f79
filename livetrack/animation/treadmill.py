"""Live: following a body's steady travel and turn, so that they can be taken out while its sway and bob stay.

A critically damped alpha-beta tracker follows the hips' place on the floor, and another their heading. Such a tracker
has no lag at a constant speed, and is too slow to follow the sway of a stride. It quickens as it falls behind, which
keeps a body that sets off or stops near the origin. While both feet stand, it follows them, so that they stay still.

A point (x, z) of the floor is the complex number z + i x, whose argument is a heading.
"""

import cmath
import math

from livetrack.arrays import Floats
from livetrack.geometry.level_moves import LevelMove, wrapped

_RATE_RAD_S = 1.5  # a stride sways at about 6
_STANDING_RATE_RAD_S = 5.0  # more, when there is no stride
_LEASH_M = 0.1  # behind by so much, a tracker is twice as quick
_LEASH_RAD = 0.3
_PACES_M_S = (0.1, 0.4)  # of the quicker foot, between which standing becomes stepping
_SETTING_OFF_S = 0.1
_STOPPING_S = 0.3  # longer than both feet are down in a walk
_FURTHEST_FEET_M = 0.25  # from under the hips; someone who sits or lies is kept near the origin all the same
_LONGEST_STEP_S = 0.5  # after a longer gap it starts afresh


def _place(pose: list[float]) -> complex:
    return complex(pose[2], pose[0])


def _facing(pose: list[float]) -> complex:
    """Return the way that a bone faces, by its sideways axis, which bowing does not turn. It is short if that tilts."""
    x, y, z, w = pose[3:]
    return complex(1.0 - 2.0 * (y * y + z * z), 2.0 * (w * y - x * z))


def _gains(behind: float, standing: float, elapsed_s: float) -> tuple[float, float]:
    """Return the shares of an error that go to a value and to its rate, when it is so many leashes behind."""
    rate_rad_s = _RATE_RAD_S * (1.0 + behind * behind) + _STANDING_RATE_RAD_S * standing
    kept = math.exp(-rate_rad_s * elapsed_s)
    return 1.0 - kept * kept, (1.0 - kept) ** 2 / elapsed_s


class Treadmill:
    """It sees each frame once, in order, and no later one."""

    def __init__(self, forward_rad: float = 0.0) -> None:
        self._forward_rad = forward_rad
        self._time = -math.inf
        self._feet = [0j, 0j]
        self._pace_m_s = 0.0
        self._place = 0j
        self._velocity = 0j
        self._heading_rad = 0.0
        self._turning_rad_s = 0.0

    def restart(self) -> None:
        """Forget the past, since the body is about to leap."""
        self._time = -math.inf

    def step(self, time: float, hips_and_feet: Floats) -> LevelMove:
        """Return the move that puts a body on the spot, facing forward, given these three world poses (3, 7)."""
        hips, *feet = hips_and_feet.tolist()
        elapsed_s = time - self._time
        if elapsed_s > _LONGEST_STEP_S:
            self._pace_m_s = 0.0
            self._velocity = 0j
            self._turning_rad_s = 0.0
            self._place, facing = self._aim(hips, feet)
            self._heading_rad = cmath.phase(facing)
        elif elapsed_s > 0.0:
            self._note_pace(feet, elapsed_s)
            self._follow(*self._aim(hips, feet), elapsed_s)
        self._time = time
        self._feet = list(map(_place, feet))
        yaw_rad = self._forward_rad - self._heading_rad
        shift = -self._place * cmath.exp(1j * yaw_rad)
        return LevelMove(yaw_rad, (shift.imag, 0.0, shift.real))

    @property
    def _standing(self) -> float:
        """1 while both feet are still, and 0 while they step."""
        slowest, quickest = _PACES_M_S
        return min(max((quickest - self._pace_m_s) / (quickest - slowest), 0.0), 1.0)

    def _note_pace(self, feet: list[list[float]], elapsed_s: float) -> None:
        speed_m_s = max(abs(_place(foot) - was) for foot, was in zip(feet, self._feet, strict=True)) / elapsed_s
        lag_s = _SETTING_OFF_S if speed_m_s > self._pace_m_s else _STOPPING_S
        self._pace_m_s += (1.0 - math.exp(-elapsed_s / lag_s)) * (speed_m_s - self._pace_m_s)

    def _aim(self, hips: list[float], feet: list[list[float]]) -> tuple[complex, complex]:
        """Return the place and the facing to follow: the hips', the feet's, or in between."""
        to_feet = sum(map(_place, feet)) / 2.0 - _place(hips)
        to_feet *= _FURTHEST_FEET_M / max(abs(to_feet), _FURTHEST_FEET_M)
        feet_facing = sum(map(_facing, feet)) / 2.0
        standing = self._standing
        return _place(hips) + standing * to_feet, _facing(hips) + standing * (feet_facing - _facing(hips))

    def _follow(self, place: complex, facing: complex, elapsed_s: float) -> None:
        turn_rad = self._turning_rad_s * elapsed_s
        self._heading_rad += turn_rad
        self._velocity *= cmath.exp(1j * turn_rad)  # so that a steady curve is followed without lag too
        self._place += self._velocity * elapsed_s

        error_rad = abs(facing) * wrapped(cmath.phase(facing) - self._heading_rad)
        to_value, to_rate = _gains(error_rad / _LEASH_RAD, self._standing, elapsed_s)
        self._heading_rad += to_value * error_rad
        self._turning_rad_s += to_rate * error_rad

        error = place - self._place
        to_value, to_rate = _gains(abs(error) / _LEASH_M, self._standing, elapsed_s)
        self._place += to_value * error
        self._velocity += to_rate * error
