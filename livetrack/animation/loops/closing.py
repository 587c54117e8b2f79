"""From one cycle of a performance to a loop, with its props, fingers, face and markers."""

from dataclasses import dataclass, replace

import numpy as np

from livetrack.animation.loops.figure import Figure, about_up
from livetrack.animation.loops.legs import with_feet_planted
from livetrack.animation.loops.seam import (
    closed_numbers,
    closed_poses,
    closed_rotations,
    closed_weights,
    reclosed_poses,
)
from livetrack.animation.loops.start import calmest_frame
from livetrack.animation.loops.steady import Steady, belt_velocity, steady_part
from livetrack.animation.performance import Marker, Performance
from livetrack.arrays import Floats, Ints
from livetrack.body.details import DetailMotion
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import difference, inverse, multiply, rotate, turned

_PUT_DOWN_M = 0.01  # a prop that strays less lies still
_SAME_M = 1e-5


@dataclass(frozen=True, eq=False)
class Loop:
    performance: Performance  # whose first frame follows its last
    source_frames: Ints  # the frame of the cycle that each was made from
    travel_m: Floats  # (3) in one cycle, whether or not the performance makes it
    way: str  # such as "forwards"; empty if it does not travel
    turn_rad: float  # that was taken out of the cycle
    was_on_the_spot: bool  # the source's ground moved instead of its body

    @property
    def duration_s(self) -> float:
        return len(self.performance) * self.performance.frame_time_s

    @property
    def speed_m_s(self) -> float:
        return float(np.linalg.norm(self.travel_m)) / self.duration_s


def with_next_frame(performance: Performance) -> Performance:
    """Return a performance with one more frame, in which the body and the props go on at their last acceleration.

    A clip that is one cycle, with no frame repeated, lacks the frame in which it comes round.
    """

    def extended(poses: Floats) -> Floats:
        steps = np.diff(poses[-3:, ..., :3], axis=0)
        spins = difference(poses[-2:, ..., 3:], poses[-3:-1, ..., 3:])
        position = poses[-1, ..., :3] + 2.0 * steps[1] - steps[0]
        rotation = turned(poses[-1, ..., 3:], 2.0 * spins[1] - spins[0])
        return np.concatenate([poses, np.concatenate([position, rotation], axis=-1)[None]])

    actor = performance.actor.part(np.minimum(np.arange(len(performance) + 1), len(performance) - 1))
    motion = _of_poses(actor.motion, extended(performance.motion.local_poses()))
    props = {serial: extended(poses) for serial, poses in performance.props.items()}
    return replace(performance, actors=(replace(actor, motion=motion),), props=props)


def _of_poses(like: Motion, local_poses: Floats) -> Motion:
    return replace(like, translations=local_poses[..., :3], local_rotations=local_poses[..., 3:])


def _closed_details(details: DetailMotion, frame_time_s: float) -> DetailMotion:
    return DetailMotion(
        {bone: closed_rotations(rotations, frame_time_s) for bone, rotations in details.rotations.items()},
        {name: closed_weights(weights, frame_time_s) for name, weights in details.expressions.items()},
    )


def _closed_prop(poses: Floats, source: Motion, closed: Motion, steady: Steady) -> tuple[Floats, bool]:
    """Return a prop's poses beside a closed cycle that is on the spot, and whether it goes along with the body.

    It is closed as the joint sees it that it keeps closest to, so it stays in a hand. One that lies still stays so.
    """
    positions, rotations = source.world_poses()
    offsets = rotate(inverse(rotations), poses[:, None, :3] - positions)
    straying_m = np.linalg.norm(offsets.std(axis=0), axis=-1)
    holder = int(np.argmin(straying_m + 1e-3 * np.linalg.norm(offsets[0], axis=-1)))
    if np.linalg.norm(poses[:, :3].std(axis=0)) <= min(_PUT_DOWN_M, straying_m[holder] + _SAME_M):
        turn = about_up(steady.yaws_rad[0])
        pose = np.concatenate([rotate(turn, poses[0, :3]) + steady.shifts_m[0], multiply(turn, poses[0, 3:])])
        return np.tile(pose, (len(closed), 1)), False
    held = np.hstack([offsets[:, holder], multiply(inverse(rotations[:, holder]), poses[:, 3:])])
    held = closed_poses(held, source.frame_time_s)
    position, rotation = (each[:, holder] for each in closed.world_poses())
    return np.hstack([position + rotate(rotation, held[:, :3]), multiply(rotation, held[:, 3:])]), True


def _starting_at(loop: Performance, frames: Ints) -> Performance:
    """Return a closed cycle with its frames in this order, which goes round it once."""
    start_s = frames[0] * loop.frame_time_s
    duration_s = len(loop) * loop.frame_time_s
    return Performance(
        (loop.actor.part(frames),),
        {serial: poses[frames] for serial, poses in loop.props.items()},
        sorted(Marker((time_s - start_s) % duration_s, text) for time_s, text in loop.markers),
        loop.timecodes.from_time(start_s) if loop.timecodes else None,
    )


def close_cycle(cycle: Performance, figure: Figure, in_place: bool, was_a_loop: bool = False) -> Loop:
    """Return the loop of one actor's cycle, whose last frame is where its first comes again and is left out.

    It begins at its calmest frame. But one that `was_a_loop` keeps its start, and only its legs are eased.
    """
    frame_time_s = cycle.frame_time_s
    count = len(cycle) - 1
    belt_m_s = belt_velocity(cycle.motion, figure)
    over_ground = figure.carried(cycle.motion, 0.0, -np.outer(frame_time_s * np.arange(len(cycle)), belt_m_s))
    steady = steady_part(over_ground, figure)
    straight = figure.carried(over_ground, steady.yaws_rad, steady.shifts_m)
    if was_a_loop:
        legs = [joint for leg in figure.legs for joint in (leg.hip, leg.knee, leg.ankle)]
        closed = _of_poses(straight, reclosed_poses(straight.local_poses(), frame_time_s, legs))
    else:
        closed = _of_poses(straight, closed_poses(straight.local_poses(), frame_time_s))
    closed = with_feet_planted(over_ground, closed, figure, steady)
    props = {serial: _closed_prop(poses, cycle.motion, closed, steady) for serial, poses in cycle.props.items()}
    actor = replace(
        cycle.actor,
        motion=closed,
        curves={name: closed_numbers(curve, frame_time_s) for name, curve in cycle.actor.curves.items()},
        details=_closed_details(cycle.actor.details, frame_time_s),
    )
    loop = replace(cycle, actors=(actor,), props={serial: poses for serial, (poses, _) in props.items()})
    frames = np.roll(np.arange(count), 0 if was_a_loop else -calmest_frame(loop, steady.travel_m))
    loop = _starting_at(loop, frames)
    if not in_place:
        path_m = np.outer(np.arange(count) / count, steady.travel_m)
        for serial, (_, goes_along) in props.items():
            loop.props[serial][:, :3] += path_m if goes_along else 0.0
        loop = loop.with_motion(figure.carried(loop.motion, 0.0, path_m))
    return Loop(loop, frames, steady.travel_m, steady.way, steady.turn_rad, bool(belt_m_s.any()))
