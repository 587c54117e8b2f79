"""The avatars that an editor's performers are on, and their edited motion as `retarget` takes it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.animation.loops.laps import Lap
from livetrack.animation.performance import Actor, Performance
from livetrack.animation.staging import Staging
from livetrack.arrays import Floats
from livetrack.body.details import DetailMotion
from livetrack.body.motion import Motion
from livetrack.body.rigs.tree import without_tips
from livetrack.errors import LivetrackError
from livetrack.formats.avatars import AvatarFile, load_avatar
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.humanoid_clip import HumanoidClip, humanoid_clip
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.formats.saving import Avatars
from livetrack.offline.avatar_loops import retargeted_loop
from livetrack.offline.avatars import retarget_all
from livetrack.viewer.opened_file import Opened


class ChosenAvatar(NamedTuple):
    path: Path  # which no save may replace
    file: AvatarFile


class Part(NamedTuple):
    """One performer, as edits have left them."""

    opened: Opened
    clip: BvhClip
    avatar: ChosenAvatar | None
    lap: Lap | None  # if the clip is a loop

    @property
    def name(self) -> str:
        return self.clip.performance.actor.name


def choose_avatar(path: Path, mapping: Path | None, root_motion: bool | None = None) -> ChosenAvatar:
    return ChosenAvatar(path, load_avatar(path, load_mapping(mapping), root_motion=root_motion))


def avatars_in(parts: Sequence[Part]) -> Avatars:
    return {part.name: part.avatar.file if part.avatar else None for part in parts}


def person_in(clip: BvhClip, opened: Opened) -> HumanoidClip:
    """Return an edited clip as a person's motion, or say why it is none."""
    bvh = replace(clip.bvh, motion=without_tips(clip.as_in_file(clip.motion)))
    return humanoid_clip(bvh, clip.path, opened.hints)


def require_people(parts: Sequence[Part]) -> None:
    """Say why a skeleton is no person's, if one of these is not."""
    for part in parts:
        if not part.opened.rig:
            person_in(part.clip, part.opened)
            raise LivetrackError(f"{part.clip.path} was not seen as a person. Open it again, with --mapping.")


def _with_face(body: Actor, own: Actor) -> Actor:
    """Return the humanoid's body and fingers with the name and the face of the actor whom it was made from."""
    details = DetailMotion({**body.details.rotations, **own.details.rotations}, own.details.expressions)
    return replace(body, details=details, name=own.name)


def _lifted_props(timeline: Performance, opened: Opened) -> dict[str, Floats]:
    """Return a file's props, raised as its body is to stand on the floor."""
    return {name: poses + opened.lift_m * np.eye(7)[1] for name, poses in timeline.props.items()}


def _on_avatars(parts: Sequence[Part], performance: Performance) -> Performance:
    return retarget_all(performance, avatars_in(parts), Staging(), Filters(), hands=False)


def retargeted(parts: Sequence[Part], timeline: Performance) -> Performance:
    """Return what `retarget` would save of these performers, with the props, markers and timecode of `timeline`."""
    actors = [_with_face(person_in(part.clip, part.opened).actor(), part.clip.performance.actor) for part in parts]
    performance = replace(timeline, actors=tuple(actors), props=_lifted_props(timeline, parts[0].opened))
    first = parts[0]
    if first.lap and first.avatar:  # a loop has one performer
        return retargeted_loop(performance, first.lap, first.avatar.file)
    return _on_avatars(parts, performance)


def retargeted_moment(parts: Sequence[Part], moments: Sequence[Performance]) -> Performance:
    """Return one frame of each performer on their avatar. With no past to go by, a foot may be a little out of place.

    The first of the `moments` has the props.
    """
    actors = []
    for part, moment in zip(parts, moments, strict=True):
        rig = part.opened.rig
        assert rig
        source = part.clip.as_in_file(moment.motion)
        body = rig.convert(source)
        hips = body.translations[:, 0] + (0.0, part.opened.lift_m, 0.0)
        on_floor = Motion.rigid(body.skeleton, hips, body.local_rotations, body.frame_time_s)
        actors.append(_with_face(Actor(on_floor, details=rig.details.convert(source)), moment.actor))
    props = _lifted_props(moments[0], parts[0].opened)
    return _on_avatars(parts, replace(moments[0], actors=tuple(actors), props=props))
