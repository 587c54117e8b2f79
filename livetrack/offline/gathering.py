"""Several performances as one, for one file: at once, as a scene, or in turn, as clips of one character."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livetrack.animation.performance import Performance, joined
from livetrack.arrays import Floats
from livetrack.formats.joint_names import distinct
from livetrack.geometry.quaternions import IDENTITY
from livetrack.tracking.naming import name_key

_AT_THE_ORIGIN = (0.0, 0.0, 0.0, *IDENTITY)


def at_one_rate(performances: Sequence[Performance]) -> list[Performance]:
    """Return the performances at the highest of their frame rates."""
    frame_time_s = min(each.frame_time_s for each in performances)
    return [each if each.frame_time_s == frame_time_s else each.retimed(1.0, frame_time_s) for each in performances]


def _names_in_scene(title: str, performance: Performance) -> list[str]:
    """Return the names of an input's actors among others. Those who have none but a number get the input's."""
    if len(performance.actors) == 1:
        return [title]
    return [f"{title}_{actor.name}" if actor.name.isdecimal() else actor.name for actor in performance.actors]


def as_scene(titles: Sequence[str], performances: Sequence[Performance]) -> Performance:
    """Return performances of one frame rate as one. They begin together, and whoever ends sooner holds still.

    All props and markers are kept. A tracker that is a prop in two of them becomes two props.
    """
    names = [name for pair in zip(titles, performances, strict=True) for name in _names_in_scene(*pair)]
    serials = iter(distinct([serial for each in performances for serial in each.props], "_"))
    renamed = [replace(each, props={next(serials): poses for poses in each.props.values()}) for each in performances]
    parts = [part for each in renamed for part in each.apart()]
    scene = Performance.together(dict(zip(distinct(names, "_", key=name_key), parts, strict=True)))
    markers = sorted(dict.fromkeys(marker for each in performances for marker in each.markers))
    timecodes = next((each.timecodes for each in performances if each.timecodes), None)
    return replace(scene, markers=markers, timecodes=timecodes)


def _path_of(serial: str, clip: Performance) -> Floats:
    return clip.props.get(serial, np.tile(_AT_THE_ORIGIN, (len(clip), 1)))


def end_to_end(clips: Sequence[Performance]) -> Performance:
    """Return clips of one skeleton and one frame rate, one after another. A prop that one lacks waits at the origin."""
    actor = joined([replace(clip.actor, curves={}, name="") for clip in clips])
    serials = dict.fromkeys(serial for clip in clips for serial in clip.props)
    props = {serial: np.concatenate([_path_of(serial, clip) for clip in clips]) for serial in serials}
    return Performance((actor,), props, timecodes=clips[0].timecodes)
