"""Opening any BVH, or a recording, for review."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from livetrack.body.guessing import floor_under
from livetrack.body.motion import Motion, Pose
from livetrack.body.rigs.rig import Hints, Rig, find_rig
from livetrack.body.rigs.tree import with_tips
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.humanoid_clip import humanoid_clip
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.bvh.writer import CM_PER_M, write_bvh
from livetrack.formats.kinds import require_kind
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.recordings import Recording
from livetrack.geometry.quaternions import IDENTITY
from livetrack.offline.route import Route
from livetrack.offline.solve import SolveOptions
from livetrack.progress import Progress, in_passes, part_of_work

_TAKE_FPS = 60.0
_OWN_HINTS = Hints(1.0 / CM_PER_M, "y")


@dataclass(frozen=True, eq=False)
class Opened:
    clip: BvhClip
    hints: Hints  # with the unit and the up axis that were guessed
    warnings: list[str]

    @cached_property
    def rest(self) -> Pose:
        skeleton = self.clip.motion.skeleton
        return Pose(skeleton, skeleton.offsets, np.tile(IDENTITY, (len(skeleton.names), 1)))

    @cached_property
    def floor_y(self) -> float:
        return floor_under(self.clip.motion)

    def as_humanoid(self, pose: Pose) -> Pose | None:
        """Return a pose of this file on livetrack's humanoid, or None if its skeleton is no person's."""
        return self._rig.convert(self.clip.as_in_file(Motion.still(pose))).pose(0) if self._rig else None

    @cached_property
    def _rig(self) -> Rig | None:
        try:
            return find_rig(with_tips(self.clip.bvh.motion, self.clip.bvh.tips), self.hints)
        except LivetrackError:
            return None


def _told(clip: BvhClip, hints: Hints) -> list[str]:
    """Return what was guessed about a BVH and what is in doubt, whether or not it is of a person."""
    try:
        return humanoid_clip(clip.bvh, clip.path, hints).notices
    except LivetrackError as error:
        guesses = (
            f"{clip.path} is not seen as a person. Taking one unit as {clip.metres_per_unit:.4g} m and {clip.up_axis} "
            "as up; unit_m and up in a mapping file, for --mapping, overrule them."
        )
        return [guesses, *clip.bvh.warnings, *([str(error)] if hints.joints else [])]


def open_motion(path: Path, hints: Hints, log: LogOptions, progress: Progress) -> Opened:
    """Open a BVH as it is, or a recording as the BVH that `livetrack solve` makes of it."""
    if require_kind(path, "bvh", "take", "tracker-csv") == "bvh":
        bvh = read_bvh(path, progress)
        clip = BvhClip.of(bvh, path, hints)
        return Opened(
            clip, replace(hints, metres_per_unit=clip.metres_per_unit, up_axis=clip.up_axis), _told(clip, hints)
        )
    warnings: list[str] = []
    recording = Recording(path, {}, in_passes(part_of_work(progress, 0.0, 0.8), 2), log)
    solved = Route(SolveOptions(_TAKE_FPS), warnings.append).performance(recording)
    with TemporaryDirectory() as folder:  # edits are saved in the hierarchy and channels of a file
        write_bvh(Path(folder, "take.bvh"), solved)
        clip = BvhClip.of(read_bvh(Path(folder, "take.bvh"), part_of_work(progress, 0.9, 1.0)), path, _OWN_HINTS)
    whole = replace(solved, actors=clip.performance.actors)
    return Opened(clip.edited(whole.trimmed(0, len(whole) - 1)), _OWN_HINTS, warnings)  # no marker is past the end
