"""From a take, a log or a clip to the file that `loop` saves."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.animation.loops.closing import Loop, close_cycle
from livetrack.animation.loops.engine_bones import with_engine_bones
from livetrack.animation.loops.figure import Figure
from livetrack.animation.loops.making import Choice, account_of, choose_cycle
from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.spacing import Spacing
from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.rigs.rig import Hints, Rig
from livetrack.errors import LivetrackError
from livetrack.formats.avatars import AvatarFile, load_avatar
from livetrack.formats.bvh.channels import channel_axes
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.opening import open_bvh
from livetrack.formats.bvh.props import prop_paths
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.characters import read_character
from livetrack.formats.fbx.writing.writer import write_fbx
from livetrack.formats.files import check_output
from livetrack.formats.gltf.node_clip import NodeClip
from livetrack.formats.kinds import kind_of
from livetrack.formats.performances import SUFFIXES_OF_SCENES, WRITERS, files_for
from livetrack.formats.performer_names import find_performer
from livetrack.formats.recordings import Recording
from livetrack.formats.saving import Saving
from livetrack.formats.time_range import nearest_frame
from livetrack.offline.avatar_loops import RUN_UP_S, closed_on_avatar
from livetrack.offline.avatars import actor_names
from livetrack.offline.bvh_props import save_props_beside, with_props_beside
from livetrack.offline.clips import clip_performance, open_gltf_clip
from livetrack.offline.damage import check_replacement
from livetrack.offline.route import FaultRows, Route
from livetrack.printable import listed

_LASTING_SHARE = 0.9
_SETTLING_S = 0.25  # on each side of a fault


class Saved(NamedTuple):
    account: str  # of what was chosen
    paths: list[Path]


def figure_of_bvh(clip: BvhClip, rig: Rig | None) -> Figure:
    """Return the figure of a BVH's motion, which keeps to the file's channels. Without a rig, it is no person."""
    shiftable = [joint for joint, own in enumerate(clip.bvh.channels) if len(set(channel_axes(own, "position"))) == 3]
    return Figure.of(
        clip.motion,
        rig.joints if rig else {},
        shiftable=shiftable,
        turnable=clip.turnable,
        is_mirrored=bool(rig and rig.is_mirrored),
    )


class _Part(NamedTuple):
    """What a cycle is sought in."""

    performance: Performance  # of one actor, cut to the range
    path: Path
    faults: FaultRows


def faulty_frames(faults: FaultRows, times_s: Floats) -> Bools:
    """Return at which of a file's times a fault has its effect. One that lasts nearly throughout cannot be avoided."""
    is_faulty = np.zeros(len(times_s), bool)
    for fault in faults:
        end_s = fault["start_s"] if fault["end_s"] is None else fault["end_s"]
        during = (fault["start_s"] - _SETTLING_S < times_s) & (times_s < end_s + _SETTLING_S)
        if during.mean() < _LASTING_SHARE:
            is_faulty |= during
    return is_faulty


@dataclass(frozen=True, kw_only=True)
class Looping:
    """How the user wants a loop made."""

    route: Route
    avatar: AvatarFile | None = None
    in_place: bool = False
    hints: Hints  # of a clip's rig
    animation: str | None = None  # the name or number of one of a clip's
    fps: float | None = None  # in place of a clip's own
    overwrite: bool = False

    def save_from_recording(self, recording: Recording, output: Path) -> Saved:
        """Solve a take or a log, and save its loop."""
        check_replacement(recording, output)
        faults: FaultRows = []
        performance = replace(self.route, on_faults=faults.extend).performance(recording)
        if len(performance.actors) > 1:
            raise _whose_loop(recording.path, performance)
        return self._save_humanoid(_Part(performance, recording.path, faults), self.avatar, output)

    def save_from_clip(self, path: Path, output: Path) -> Saved:
        """Save a clip's loop: on the avatar, or else on the clip's own rig.

        Where the output's format is akin to the clip's, its very channels are looped. Otherwise it is its own avatar.
        """
        is_bvh = kind_of(path) == "bvh"
        is_vrma = path.suffix.lower() == ".vrma"
        akin = (".bvh",) if is_bvh else (".vrma",) if is_vrma else SUFFIXES_OF_SCENES
        if not self.avatar and output.suffix.lower() in akin:
            return self._save_bvh(path, output) if is_bvh else self._save_nodes(path, output)
        everyone = clip_performance(path, self.hints, Filters(), self.fps, self.route.say, self.animation)
        performance = replace(everyone, actors=(everyone.actors[self._index_in(everyone, path)],))
        is_an_avatar = len(everyone.actors) == 1 and not is_vrma
        avatar = self.avatar
        if not avatar and is_an_avatar and not self.hints.is_mirrored:  # an avatar cannot be mirrored
            avatar = load_avatar(path, self.hints, "--mapping").spaced(Spacing(0.0, 0.0))  # its motion has its own
        return self._save_humanoid(self._cut(performance, path), avatar, output)

    def _index_in(self, everyone: Performance, path: Path) -> int:
        """Return which of a clip's actors is wanted."""
        if self.route.performer:
            return find_performer(self.route.performer, actor_names(everyone))
        if len(everyone.actors) > 1:
            raise _whose_loop(path, everyone)
        return 0

    def _cut(self, clip: Performance, path: Path) -> _Part:
        return _Part(self.route.time_range.cut(clip, path), path, [])

    def _choice(self, part: _Part, figure: Figure) -> Choice:
        frame_time_s = part.performance.frame_time_s
        time_range = self.route.time_range
        start_s = frame_time_s * nearest_frame(time_range.asked_s(part.path)[0], frame_time_s)
        name = f"that part of {part.path}" if time_range else str(part.path)
        is_faulty = faulty_frames(part.faults, start_s + frame_time_s * np.arange(len(part.performance)))
        choice = choose_cycle(part.performance, figure, name, start_s, is_faulty)
        for doubt in choice.doubts:
            self.route.say(doubt)
        return choice

    def _looped(self, part: _Part, figure: Figure) -> tuple[Loop, str]:
        choice = self._choice(part, figure)
        loop = close_cycle(choice.frames_of(part.performance), figure, self.in_place)
        return loop, account_of(choice, loop, self.in_place)

    def _save_bvh(self, path: Path, output: Path) -> Saved:
        clip, rig, notices = open_bvh(read_bvh(path), path, self.hints)
        for notice in notices:
            self.route.say(notice)
        self._index_in(clip.performance, path)
        clip = with_props_beside(clip)
        beside = prop_paths(output, clip.performance.props)
        for each in beside.values():
            check_output(each, ".bvh", self.overwrite, path)
        if self.fps:
            clip = clip.edited(clip.performance.retimed(1.0, 1.0 / self.fps))
        figure = figure_of_bvh(clip, rig)
        part = self._cut(clip.performance, path)
        choice = self._choice(part, figure)
        cycle = clip.edited(choice.frames_of(part.performance))
        loop = close_cycle(cycle.performance, figure, self.in_place)
        looped = cycle.rearranged(loop.performance, loop.source_frames)
        looped.save(output)
        save_props_beside(beside, looped)
        return Saved(account_of(choice, loop, self.in_place), [output, *beside.values()])

    def _save_nodes(self, path: Path, output: Path) -> Saved:
        clip, bodies = open_gltf_clip(path, self.hints, self.fps, self.route.say, self.animation)
        body = bodies[self._index_in(clip.performance(bodies), path)]
        own = NodeClip.of(clip, body, bodies)
        figure = Figure.of(own.performance.motion, own.rig.joints, is_mirrored=own.rig.is_mirrored)
        loop, account = self._looped(self._cut(own.performance, path), figure)
        travel_m = np.zeros(3) if self.in_place else loop.travel_m
        motion = with_engine_bones(own.performance.motion, loop.performance.motion, figure, travel_m)
        looped = loop.performance.with_motion(motion)
        character = read_character(path)
        for warning in character.warnings:
            self.route.say(warning)
        glb = own.on_character(character.glb, looped, output.stem)
        if output.suffix.lower() == ".fbx":
            write_fbx(output, glb, 1.0 / looped.frame_time_s)
        else:
            glb.save(output)
        return Saved(account, [output])

    def _save_humanoid(self, part: _Part, target: AvatarFile | None, output: Path) -> Saved:
        figure = Figure.of(part.performance.motion, BONE_INDEX)
        if target:
            choice = self._choice(part, figure)
            run_up = choice.frames_of(part.performance, run_up_s=RUN_UP_S)
            loop = closed_on_avatar(run_up, choice.cycle.frame_count, target, self.in_place)
            account = account_of(choice, loop, self.in_place)
        else:
            loop, account = self._looped(part, figure)
        nameless = replace(loop.performance.actor, name="")
        ((_, looped),) = files_for(output, replace(loop.performance, actors=(nameless,)))
        saving = Saving(avatars={"": target}, overwrite=self.overwrite, say=self.route.say)
        return Saved(account, WRITERS[output.suffix.lower()](output, looped, saving))


def _whose_loop(path: Path, performance: Performance) -> LivetrackError:
    names = listed(actor_names(performance))
    return LivetrackError(f"{path} has the performers {names}, and a loop has one. Choose with --performer.")
