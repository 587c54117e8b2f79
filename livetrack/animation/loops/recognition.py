"""Knowing a loop in a file, which does not say that it is one."""

import math

import numpy as np

from livetrack.animation.loops.figure import Figure
from livetrack.animation.loops.laps import Lap, over_the_ground
from livetrack.animation.loops.search import LEAST_FRAMES, SHORTEST_CYCLE_S
from livetrack.animation.loops.steady import belt_velocity, steady_part
from livetrack.animation.performance import Performance
from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import difference

_SEAM_CHANGE = 1.5  # of the step at the seam, over the changes of step beside it
_SEAM_SLACK = 0.1  # of that step
_NO_TRAVEL_M = 0.02
_OFF_CENTRE_M = 0.05
_ASKEW_RAD = math.radians(5.0)


def _moves_through_the_seam(motion: Motion) -> bool:
    """Return whether the joints turn from the last frame to the first as they do before and after it."""
    rotations = motion.local_rotations[np.arange(-LEAST_FRAMES, LEAST_FRAMES)]
    steps = difference(rotations[1:], rotations[:-1]).reshape(len(rotations) - 1, -1)
    changes = np.linalg.norm(np.diff(steps, axis=0), axis=1)
    seam = LEAST_FRAMES - 1  # among the steps
    most = _SEAM_CHANGE * np.delete(changes, [seam - 1, seam]).max() + _SEAM_SLACK * np.linalg.norm(steps[seam])
    return bool(changes[[seam - 1, seam]].max() < most)


def _along_an_axis(travel_m: Floats) -> Floats:
    return np.where(np.arange(3) == (0 if abs(travel_m[0]) > abs(travel_m[2]) else 2), travel_m, 0.0)


def lap_of(performance: Performance) -> Lap | None:
    """Return what makes a performance of the humanoid a loop, if it is closed and placed as `close_cycle` leaves one.

    So closing it again neither turns nor moves it.
    """
    count = len(performance)
    duration_s = count * performance.frame_time_s
    if len(performance.actors) > 1 or count < LEAST_FRAMES or duration_s < SHORTEST_CYCLE_S:
        return None
    motion = performance.motion
    if not _moves_through_the_seam(motion):
        return None
    figure = Figure.of(motion, BONE_INDEX)
    hips = motion.translations[:, 0]
    travel_m = hips[-1] - hips[0] + 0.5 * (hips[1] - hips[0] + hips[-1] - hips[-2])
    if np.linalg.norm(travel_m) < _NO_TRAVEL_M:
        lap = Lap(_along_an_axis(-duration_s * belt_velocity(motion, figure)), in_place=True)
    elif np.linalg.norm(travel_m - _along_an_axis(travel_m)) < _NO_TRAVEL_M:
        lap = Lap(_along_an_axis(travel_m), in_place=False)
    else:
        return None
    steady = steady_part(over_the_ground(performance, lap, count + 1).motion, figure)
    yaw_rad = math.remainder(steady.yaws_rad[0], math.tau)
    is_placed = abs(yaw_rad) < _ASKEW_RAD and np.linalg.norm(steady.shifts_m[0]) < _OFF_CENTRE_M
    travels_as_found = np.linalg.norm(steady.travel_m - lap.travel_m) < _OFF_CENTRE_M
    return lap if is_placed and travels_as_found else None
