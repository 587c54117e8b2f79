"""A clip that is solved already, in BVH, glTF, VRMA or FBX, as a Performance."""

from pathlib import Path

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Performance
from livetrack.body.rigs.rig import Hints
from livetrack.body.rigs.telling import how_its_fingers_were_read
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.characters import read_clip
from livetrack.formats.gltf.clip import ClipBody, GltfClip
from livetrack.formats.kinds import kind_of
from livetrack.offline.bvh_props import props_beside
from livetrack.printable import listed
from livetrack.progress import Say

_FOR_CLIPS_TOO = {"torso", "mirror"}  # the other filters need devices


def _from_bvh(path: Path, hints: Hints, fps: float | None, say: Say) -> Performance:
    clip = read_humanoid_clip(path, hints)
    actor = clip.actor()
    for notice in (*clip.notices, *how_its_fingers_were_read(path, clip.rig, actor.details)):
        say(notice)
    props = {}
    for name, motion in props_beside(path, len(actor.motion)).items():
        positions, rotations = clip.rig.world_poses(motion)
        lift_m = actor.motion.translations[0, 0] - clip.motion().translations[0, 0]  # onto the floor
        props[name] = np.hstack([positions[:, 0] + lift_m, rotations[:, 0]])
    performance = Performance((actor,), props)
    return performance.retimed(1.0, 1.0 / fps) if fps else performance


def open_gltf_clip(
    path: Path, hints: Hints, fps: float | None, say: Say, animation: str | None
) -> tuple[GltfClip, list[ClipBody]]:
    """Return one animation of a file and the people that it moves, and say what was guessed about them."""
    clip = read_clip(path, animation, fps)
    bodies = clip.bodies(hints)
    for notice in dict.fromkeys([*clip.notices, *(notice for body in bodies for notice in body.clip.notices)]):
        say(notice)
    return clip, bodies


def _from_gltf(path: Path, hints: Hints, fps: float | None, say: Say, animation: str | None) -> Performance:
    clip, bodies = open_gltf_clip(path, hints, fps, say, animation)
    if strays := clip.strays(bodies):
        say(f"{path}: the motion of {listed(strays)} is not used, since only people are read.")
    return clip.performance(bodies)


def clip_performance(
    path: Path, hints: Hints, filters: Filters, fps: float | None, say: Say, animation: str | None = None
) -> Performance:
    """Return a clip as a performance of livetrack's humanoid, at `fps` or else at its own rate.

    `animation` is the name or the number of one of a glTF's or an FBX's.
    """
    if needs_devices := sorted(filters.on - _FOR_CLIPS_TOO):
        raise LivetrackError(
            f"{path} is solved already, so {', '.join(needs_devices)} cannot act on it. Give its take."
        )
    if kind_of(path) == "bvh":
        return _from_bvh(path, hints, fps, say)
    return _from_gltf(path, hints, fps, say, animation)
