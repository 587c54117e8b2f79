"""Performances that were solved apart, as one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.arrays import Floats


def ensemble_of(performances: Mapping[str, Performance]) -> Performance:
    """Return one performance with an actor of each name. They begin together, and whoever ends sooner holds still.

    The markers and the timecode are the first's.
    """
    frame_count = max(map(len, performances.values()))
    actors = []
    props: dict[str, Floats] = {}
    for name, own in performances.items():
        frames = np.minimum(np.arange(frame_count), len(own) - 1)
        actors.append(replace(own.actor.part(frames), name=name))
        props |= {serial: poses[frames] for serial, poses in own.props.items()}
    return replace(next(iter(performances.values())), actors=tuple(actors), props=props)
