"""From a take, a log or a clip to the file that `loop` saves."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.animation.loops.closing import close_cycle
from livetrack.animation.loops.figure import Figure
from livetrack.animation.loops.making import Choice, account_of, choose_cycle
from livetrack.animation.performance import Actor, Performance
from livetrack.animation.spaces import in_world
from livetrack.animation.staging import Staging
from livetrack.arrays import Bools
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.rigs.rig import Hints, Rig
from livetrack.errors import LivetrackError
from livetrack.formats.avatars import AvatarFile, load_avatar
from livetrack.formats.bvh.channels import channel_axes
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.opening import open_bvh
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.fbx.writing.writer import write_fbx
from livetrack.formats.gltf.node_clip import NodeClip
from livetrack.formats.kinds import kind_of
from livetrack.formats.performances import SUFFIXES_OF_SCENES, WRITERS, files_for
from livetrack.formats.performer_names import find_performer
from livetrack.formats.recordings import Recording
from livetrack.formats.saving import Saving
from livetrack.formats.time_range import WHOLE, TimeRange
from livetrack.geometry.rotations import inverse
from livetrack.offline.avatars import actor_names, retarget_all
from livetrack.offline.clips import clip_performance, open_gltf_clip
from livetrack.offline.damage import check_replacement
from livetrack.offline.route import Route
from livetrack.offline.solve import TRACKED
from livetrack.printable import listed

_RUN_UP_S = 3.0  # that is retargeted before a cycle, for the avatar's feet to settle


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


def faulty_frames(actor: Actor) -> Bools:
    """Return the frames in which a device is not to be trusted. One that mostly is not counts as not worn."""
    tracked = [curve > 0.5 for name, curve in actor.curves.items() if name.startswith(TRACKED) and curve.mean() > 0.5]
    return ~np.reshape(tracked, (-1, len(actor.motion))).all(axis=0).astype(bool)


@dataclass(frozen=True, kw_only=True)
class Looping:
    """How the user wants a loop made."""

    route: Route
    time_range: TimeRange = WHOLE
    avatar: AvatarFile | None = None
    in_place: bool = False
    hints: Hints  # of a clip's rig
    animation: str | None = None  # the name or number of one of a clip's
    fps: float | None = None  # in place of a clip's own
    overwrite: bool = False

    def save_from_recording(self, recording: Recording, output: Path) -> Saved:
        """Solve a take or a log, and save its loop."""
        check_replacement(recording, output)
        performance = self.route.performance(recording)
        if len(performance.actors) > 1:
            raise _whose_loop(recording.path, performance)
        return self._save_humanoid(performance, self.avatar, recording.path, output)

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
        is_an_avatar = len(everyone.actors) == 1 and path.suffix.lower() not in (".vrma", ".gltf")
        avatar = self.avatar
        if not avatar and is_an_avatar:
            avatar = load_avatar(path, self.hints, "--mapping")
        return self._save_humanoid(performance, avatar, path, output)

    def _index_in(self, everyone: Performance, path: Path) -> int:
        """Return which of a clip's actors is wanted."""
        if self.route.performer:
            return find_performer(self.route.performer, actor_names(everyone))
        if len(everyone.actors) > 1:
            raise _whose_loop(path, everyone)
        return 0

    def _choice(self, whole: Performance, figure: Figure, path: Path) -> Choice:
        """Return the best cycle within the range, as frames of the whole."""
        first, last = self.time_range.frames(path, len(whole), whole.frame_time_s)
        part = whole.trimmed(first, last)
        name = f"that part of {path}" if self.time_range else str(path)
        choice = choose_cycle(part, figure, name, faulty_frames(part.actor)).later_by(first)
        for doubt in choice.doubts:
            self.route.say(doubt)
        return choice

    def _looped(self, whole: Performance, figure: Figure, path: Path) -> tuple[Performance, str]:
        choice = self._choice(whole, figure, path)
        loop = close_cycle(choice.frames_of(whole), figure, self.in_place)
        return loop.performance, account_of(choice, loop, self.in_place)

    def _save_bvh(self, path: Path, output: Path) -> Saved:
        clip, rig, notices = open_bvh(read_bvh(path), path, self.hints)
        for notice in notices:
            self.route.say(notice)
        self._index_in(clip.performance, path)
        if self.fps:
            clip = clip.edited(clip.performance.retimed(1.0, 1.0 / self.fps))
        figure = figure_of_bvh(clip, rig)
        choice = self._choice(clip.performance, figure, path)
        cycle = clip.edited(choice.frames_of(clip.performance))
        loop = close_cycle(cycle.performance, figure, self.in_place)
        cycle.rearranged(loop.performance, loop.source_frames).save(output)
        return Saved(account_of(choice, loop, self.in_place), [output])

    def _save_nodes(self, path: Path, output: Path) -> Saved:
        clip, bodies = open_gltf_clip(path, self.hints, self.fps, self.route.say, self.animation)
        body = bodies[self._index_in(clip.performance(bodies), path)]
        own = NodeClip.of(clip, body, bodies)
        figure = Figure.of(own.performance.motion, own.rig.joints, is_mirrored=own.rig.is_mirrored)
        looped, account = self._looped(own.performance, figure, path)
        glb = own.with_animation(looped, output.stem)
        if output.suffix.lower() == ".fbx":
            write_fbx(output, glb, looped.frame_time_s)
        else:
            glb.save(output)
        return Saved(account, [output])

    def _save_humanoid(self, whole: Performance, target: AvatarFile | None, path: Path, output: Path) -> Saved:
        whole = replace(whole, actors=(replace(whole.actor, name=""),))
        figure = Figure.of(whole.motion, BONE_INDEX)
        if target:
            looped, account = self._looped_on(target, whole, self._choice(whole, figure, path))
        else:
            looped, account = self._looped(whole, figure, path)
        ((_, looped),) = files_for(output, looped)
        saving = Saving(avatars={"": target}, overwrite=self.overwrite, say=self.route.say)
        return Saved(account, WRITERS[output.suffix.lower()](output, looped, saving))

    def _looped_on(self, target: AvatarFile, whole: Performance, choice: Choice) -> tuple[Performance, str]:
        """Retarget a cycle and then close it. Retargeting remembers earlier frames, so it would open a closed seam."""
        first = max(choice.cycle.first_frame - round(_RUN_UP_S / whole.frame_time_s), choice.clear_from)
        last = min(choice.cycle.first_frame + choice.cycle.frame_count, len(whole) - 1)
        shown = retarget_all(whole.trimmed(first, last), {"": target}, Staging(), Filters(), False)
        avatar = target.avatar
        motion = in_world(shown.motion, avatar.metres_per_unit, avatar.upright)
        cycle = choice.later_by(-first).frames_of(shown.with_motion(motion))
        loop = close_cycle(cycle, Figure.of(motion, avatar.joints, shiftable=[0]), self.in_place)
        own_motion = in_world(loop.performance.motion, 1.0 / avatar.metres_per_unit, inverse(avatar.upright))
        return loop.performance.with_motion(own_motion), account_of(choice, loop, self.in_place)


def _whose_loop(path: Path, performance: Performance) -> LivetrackError:
    names = listed(actor_names(performance))
    return LivetrackError(f"{path} has the performers {names}, and a loop has one. Choose with --performer.")
