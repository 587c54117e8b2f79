"""Several clips of one character in one glTF, each an animation with a name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.formats.gltf.animation import empty_animation
from livetrack.formats.gltf.glb import Glb

Clips = Sequence[tuple[str, Performance]]


def _part_of(glb: Glb, accessor: dict[str, Any], frames: slice, frame_count: int) -> dict[str, Any]:
    """Return an accessor for some frames of a track, which shares the track's bytes."""
    bytes_per_frame = glb.document["bufferViews"][accessor["bufferView"]]["byteLength"] // frame_count
    part = {key: value for key, value in accessor.items() if key not in ("min", "max")}
    part["byteOffset"] = frames.start * bytes_per_frame
    part["count"] = (frames.stop - frames.start) * (accessor["count"] // frame_count)
    return part


def cut_into_clips(glb: Glb, clips: Clips) -> None:
    """Cut an `Animation` that holds these clips end to end into one for each.

    So every clip has every track, and none leaves a joint where the one that was played before it put it.
    """
    (whole,) = glb.document["animations"]
    tracks = [glb.document["accessors"][sampler["output"]] for sampler in whole["samplers"]]
    frame_count = sum(len(clip) for _, clip in clips)
    glb.document["animations"] = []
    start = 0
    for name, clip in clips:
        frames = slice(start, start + len(clip))
        times = glb.add_array(np.arange(len(clip)) * clip.frame_time_s)
        outputs = [glb.append("accessors", _part_of(glb, track, frames, frame_count)) for track in tracks]
        samplers = [{"input": times, "output": output} for output in outputs]
        glb.append("animations", empty_animation(name, clip) | {"samplers": samplers, "channels": whole["channels"]})
        start = frames.stop
