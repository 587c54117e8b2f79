"""A loop that is played several times over."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from livetrack.animation.performance import Marker, Performance
from livetrack.arrays import Floats


class Lap(NamedTuple):
    """What makes a performance a loop."""

    travel_m: Floats  # (3) over the ground, in one round
    in_place: bool  # its frames leave that travel out


def over_the_ground(loop: Performance, lap: Lap, frame_count: int) -> Performance:
    """Return so many frames of a loop of the humanoid, round after round. The markers are in the last whole round."""
    rounds, frames = np.divmod(np.arange(frame_count), len(loop))
    path_m = np.outer(rounds + frames / len(loop) if lap.in_place else rounds, lap.travel_m)
    actor = loop.actor.part(frames)
    actor.motion.translations[:, 0] += path_m
    props = {serial: poses[frames] for serial, poses in loop.props.items()}
    for poses in props.values():
        if np.ptp(poses, axis=0).any():  # or it was put down
            poses[:, :3] += path_m
    before_s = (frame_count // len(loop) - 1) * len(loop) * loop.frame_time_s
    return replace(
        loop,
        actors=(actor,),
        props=props,
        markers=[Marker(before_s + time_s, text) for time_s, text in loop.markers],
        timecodes=loop.timecodes.from_time(-before_s) if loop.timecodes else None,
    )


def loop_at_rate(loop: Performance, lap: Lap, frame_time_s: float) -> Performance:
    """Return a loop of the humanoid on frames that are this far apart. It is timed to fill a whole number."""
    duration_s = len(loop) * loop.frame_time_s
    count = round(duration_s / frame_time_s)
    one_round = over_the_ground(loop, Lap(np.zeros(3), False) if lap.in_place else lap, len(loop) + 1)
    return one_round.retimed(duration_s / (count * frame_time_s), frame_time_s).trimmed(0, count - 1)
