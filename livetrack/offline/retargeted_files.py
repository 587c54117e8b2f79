"""From a take, a log or a clip to the files that `retarget` saves: who is in it, on which avatar, and in which file."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from livetrack.animation.loops.laps import Lap, loop_at_rate
from livetrack.animation.loops.recognition import lap_of
from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.animation.staging import Staging
from livetrack.errors import LivetrackError
from livetrack.formats.avatars import AvatarFile
from livetrack.formats.documents.edits_toml import TakeEdits, kept_segments, load_edits
from livetrack.formats.files import check_output
from livetrack.formats.joint_names import distinct
from livetrack.formats.kinds import kind_of
from livetrack.formats.performances import SUFFIXES_OF_SCENES, files_for
from livetrack.formats.recordings import Recording
from livetrack.formats.saving import Avatars, Saving
from livetrack.formats.time_range import TimeRange
from livetrack.limits import MOST_PERFORMERS
from livetrack.offline.avatar_loops import retargeted_loop
from livetrack.offline.avatars import actor_names, avatars_of, only, retarget_all
from livetrack.offline.damage import check_replacement
from livetrack.offline.gathering import as_scene, at_one_rate, end_to_end
from livetrack.offline.route import Route
from livetrack.tracking.naming import name_key, numbered_names

CLIP_KINDS = ("bvh", "avatar")  # the kinds of file that hold solved motion
File = tuple[Path, Performance, Saving]  # what is to be saved, and how
_SAME_BODY_M = 1e-4  # in any bone, which files round


class Opened(NamedTuple):
    performance: Performance  # of those who are wanted
    names: Sequence[str]  # of all, by which an avatar may be given
    recording: Recording | None = None  # unless it is a clip


def _delayed(performance: Performance, lead_s: float) -> Performance:
    return performance.delayed(round(lead_s / performance.frame_time_s))


def _loop_at_rate(performance: Performance, lap: Lap | None, frame_time_s: float) -> Performance:
    """Return a loop on frames that are this far apart, and anything else as it is."""
    needs_retiming = performance.frame_time_s != frame_time_s
    return loop_at_rate(performance, lap, frame_time_s) if lap and needs_retiming else performance


@dataclass(frozen=True, kw_only=True)
class Retargeting:
    """How the user wants each input put on avatars."""

    route: Route
    open_clip: Callable[[Path], Performance]
    open_recording: Callable[[Path], Recording]
    own_avatars: Mapping[str, AvatarFile]  # by a performer's name or number
    avatars: Sequence[AvatarFile]  # of the others: none, one for all, or one each in order
    staging: Staging
    hands: bool
    saving: Saving  # but for its avatars
    inputs: Sequence[Path]  # which are never replaced

    def of_input(self, index: int, count: int) -> Self:
        """Return the same for one of so many inputs, with its own avatar if there is one for each."""
        return replace(self, avatars=[self.avatars[index]]) if len(self.avatars) == count else self

    def files_from(self, path: Path, output: Path, lead_s: float) -> list[File]:
        """Return what to save of an input whose first pose is held for `lead_s`, once it is sure that it may be."""
        return self.files_of(self.opened(path), output, lead_s)

    def files_of(self, opened: Opened, output: Path, lead_s: float = 0.0) -> list[File]:
        """Do the rest of `files_from`, for an input that has been opened, or for a part of it."""
        performance, names, recording = opened
        avatars = avatars_of(performance, names, self.own_avatars, self.avatars)
        lap = None if recording or lead_s else lap_of(performance)
        files = files_for(output, self._shown(_delayed(performance, lead_s), avatars, output, lap))
        for own, _ in files:
            self._check(own, recording)
        saving = replace(self.saving, avatars=avatars)
        return [(own, part, saving) for own, part in files]

    def scene_from(self, paths: Sequence[Path], output: Path, leads_s: Sequence[float]) -> File:
        """Return one file in which the performers of all the inputs play at once."""
        performances = at_one_rate(self._all_opened(paths, output))
        scene = as_scene([path.stem for path in paths], list(map(_delayed, performances, leads_s)))
        names = actor_names(scene)
        others = self.avatars
        if len(others) == len(paths) and not self.own_avatars:
            others = [avatar for avatar, each in zip(others, performances, strict=True) for _ in each.actors]
        avatars = avatars_of(scene, names, self.own_avatars, others)
        return output, self._shown(scene, avatars, output), replace(self.saving, avatars=avatars)

    def clips_from(self, paths: Sequence[Path], output: Path) -> File:
        """Return one file in which each input, or each kept segment of a take, is an animation of one character.

        Without an avatar, that is the first performer's own body.
        """
        performances = self._all_opened(paths, output)
        frame_time_s = min(each.frame_time_s for each in performances)
        laps = {
            path: lap_of(each) for path, each in zip(paths, performances, strict=True) if kind_of(path) in CLIP_KINDS
        }
        performances = at_one_rate(
            [_loop_at_rate(each, laps.get(path), frame_time_s) for path, each in zip(paths, performances, strict=True)]
        )
        named = [
            (path, *clip)
            for path, whole in zip(paths, performances, strict=True)
            for clip in self._clips_of(path, whole)
        ]
        counts = Counter(name_key(name) for _, name, _ in named)
        names = [
            name if counts[name_key(name)] == 1 or name == path.stem else f"{path.stem}_{name}"
            for path, name, _ in named
        ]
        avatar = self.avatars[0] if self.avatars else None
        body = performances[0].motion.skeleton
        clips = []
        for name, (path, _, clip) in zip(distinct(names, "_", key=name_key), named, strict=True):
            target = avatar
            if not avatar and not np.allclose(clip.motion.skeleton.offsets, body.offsets, atol=_SAME_BODY_M):
                target = AvatarFile(avatar_of_body(body))
            clips.append((name, self._shown(clip, {clip.actor.name: target}, output, laps.get(path))))
        self.saving.say(f"The animations of {output} are {', '.join(name for name, _ in clips)}.")
        return output, end_to_end([clip for _, clip in clips]), replace(self.saving, avatars={"": avatar}, clips=clips)

    def _clips_of(self, path: Path, performance: Performance) -> list[tuple[str, Performance]]:
        if len(performance.actors) > 1:
            raise LivetrackError(
                f"{path} has several performers, and --clips one character. Pick one with --performer."
            )
        if time_range := self.route.time_range:
            return [(f"{path.stem}_{time_range.segment}" if time_range.segment else path.stem, performance)]
        edits = TakeEdits() if kind_of(path) in CLIP_KINDS else load_edits(path)
        if edits.keep is False:
            raise LivetrackError(f'{path} is rejected. Leave it out, or keep it with livetrack take "{path}" --keep.')
        if not edits.segments:  # to name a take is to want it
            return [(path.stem, performance)]
        if not (kept := kept_segments(edits)):
            raise LivetrackError(f"Every segment of {path} is rejected. Leave it out, or keep one with livetrack take.")
        return [(segment.name, TimeRange(segment=segment.name).cut(performance, path)) for segment in kept]

    def _shown(self, performance: Performance, avatars: Avatars, output: Path, lap: Lap | None = None) -> Performance:
        """Return a performance on its avatars. One that has a `lap` is a loop, and is closed again."""
        if len(avatars) > 1 and output.suffix.lower() in SUFFIXES_OF_SCENES and (flag := self.staging.staying_flag):
            raise LivetrackError(f"Leave out {flag}: it puts everyone in one place, unless --performer picks one.")
        if len(self.avatars) > 1:
            self.saving.say("; ".join(f"{name} is on {each.name}" for name, each in avatars.items() if each) + ".")
        is_altered = self.staging.in_place or self.hands or self.staging.mirrors(self.route.options.filters)
        if lap and not is_altered and (target := avatars[performance.actor.name]):
            return retargeted_loop(performance, lap, target, self.staging.treadmill)
        return retarget_all(performance, avatars, self.staging, self.route.options.filters, self.hands)

    def _check(self, output: Path, recording: Recording | None) -> None:
        check_output(output, output.suffix.lower(), self.saving.overwrite, *self.inputs)
        if recording:
            check_replacement(recording, output)

    def _all_opened(self, paths: Sequence[Path], output: Path) -> list[Performance]:
        """Return the performances of inputs that share an output, once it is sure that it may be written."""
        opened = list(map(self.opened, paths))
        for each in opened:
            self._check(output, each.recording)
        return [each.performance for each in opened]

    def opened(self, path: Path) -> Opened:
        """Return an input's performance, which is solved unless it is a clip."""
        wanted = self.route.performer
        if kind_of(path) in CLIP_KINDS:
            clip = self.route.time_range.cut(self.open_clip(path), path)
            return Opened(only(clip, wanted) if wanted else clip, actor_names(clip))
        recording = self.open_recording(path)
        performance = self.route.performance(recording)
        if not wanted:
            return Opened(performance, actor_names(performance), recording)
        names = [member.name for member in recording.provenance.performers]
        if not set(actor_names(performance)) <= set(names):  # they were sorted afresh, and numbered
            names = numbered_names(self.route.performer_count or MOST_PERFORMERS)
        return Opened(performance, names, recording)
