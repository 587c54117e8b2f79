"""From a take, a log or a clip to the files that `retarget` saves: who is in it, on which avatar, and in which file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from livetrack.animation.performance import Performance
from livetrack.animation.staging import Staging
from livetrack.errors import LivetrackError
from livetrack.formats.avatars import AvatarFile
from livetrack.formats.files import check_output
from livetrack.formats.kinds import kind_of
from livetrack.formats.performances import SUFFIXES_OF_SCENES, files_for
from livetrack.formats.recordings import Recording
from livetrack.formats.saving import Saving
from livetrack.limits import MOST_PERFORMERS
from livetrack.offline.avatars import actor_names, avatars_of, only, retarget_all
from livetrack.offline.damage import check_replacement
from livetrack.offline.route import Route
from livetrack.tracking.naming import numbered_names

CLIP_KINDS = ("bvh", "avatar")  # the kinds of file that hold solved motion


class _Opened(NamedTuple):
    performance: Performance  # of those who are wanted
    names: Sequence[str]  # of all, by which an avatar may be given
    recording: Recording | None = None  # unless it is a clip


@dataclass(frozen=True, kw_only=True)
class Retargeting:
    """How the user wants each input put on avatars."""

    route: Route
    open_clip: Callable[[Path], Performance]
    open_recording: Callable[[Path], Recording]
    own_avatars: Mapping[str, AvatarFile]  # by a performer's name or number
    common_avatar: AvatarFile | None  # for all the others
    staging: Staging
    hands: bool
    saving: Saving  # but for its avatars
    inputs: Sequence[Path]  # which are never replaced

    def files_from(self, path: Path, output: Path, lead_s: float) -> list[tuple[Path, Performance, Saving]]:
        """Return what to save of an input whose first pose is held for `lead_s`, once it is sure that it may be."""
        performance, names, recording = self._opened(path)
        avatars = avatars_of(performance, names, self.own_avatars, self.common_avatar)
        suffix = output.suffix.lower()
        if len(avatars) > 1 and suffix in SUFFIXES_OF_SCENES and self.staging.in_place:
            raise LivetrackError("Leave out --in-place: it puts everyone in one place, unless --performer picks one.")
        performance = performance.delayed(round(lead_s / performance.frame_time_s))
        shown = retarget_all(performance, avatars, self.staging, self.route.options.filters, self.hands)
        files = files_for(output, shown)
        for own, _ in files:
            check_output(own, suffix, self.saving.overwrite, *self.inputs)
            if recording:
                check_replacement(recording, own)
        saving = replace(self.saving, avatars=avatars)
        return [(own, part, saving) for own, part in files]

    def _opened(self, path: Path) -> _Opened:
        wanted = self.route.performer
        if kind_of(path) in CLIP_KINDS:
            clip = self.open_clip(path)
            return _Opened(only(clip, wanted) if wanted else clip, actor_names(clip))
        recording = self.open_recording(path)
        performance = self.route.performance(recording)
        if not wanted:
            return _Opened(performance, actor_names(performance), recording)
        names = [member.name for member in recording.provenance.performers]
        if not set(actor_names(performance)) <= set(names):  # they were sorted afresh, and numbered
            names = numbered_names(self.route.performer_count or MOST_PERFORMERS)
        return _Opened(performance, names, recording)
