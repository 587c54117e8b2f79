"""Opening any BVH, or a recording, for review."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.guessing import floor_under
from livetrack.body.motion import Motion, Pose
from livetrack.body.rigs.rig import Hints, Rig, find_rig
from livetrack.body.rigs.tree import with_tips
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.bvh.writer import CM_PER_M, write_bvh
from livetrack.formats.kinds import require_kind
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.recordings import Recording
from livetrack.geometry.quaternions import IDENTITY
from livetrack.offline.solve import SolveOptions, recording_performance
from livetrack.progress import Progress, in_passes, part_of_work

_TAKE_FPS, _OWN_HINTS = 60.0, Hints(1.0 / CM_PER_M, "y")


@dataclass(frozen=True, eq=False)
class Opened:
    clip: BvhClip
    hints: Hints  # with the unit and the up axis that were guessed
    warnings: list[str]
    props: dict[str, Floats] = field(default_factory=dict)  # poses (rows, 7)
    markers: list[tuple[float, str]] = field(default_factory=list)  # in seconds

    @cached_property
    def rest(self) -> Pose:
        skeleton = self.clip.motion.skeleton
        return Pose(skeleton, skeleton.offsets, np.tile(IDENTITY, (len(skeleton.names), 1)))

    @cached_property
    def floor_y(self) -> float:
        return floor_under(self.clip.motion)

    def as_humanoid(self, pose: Pose) -> Pose | None:
        """None for a skeleton that is no person's."""
        return self._rig.convert(self.clip.as_in_file(Motion.still(pose))).pose(0) if self._rig else None

    @cached_property
    def _rig(self) -> Rig | None:
        try:
            return find_rig(with_tips(self.clip.bvh.motion, self.clip.bvh.tips), self.hints)
        except LivetrackError:
            return None


def open_motion(path: Path, hints: Hints, log: LogOptions, progress: Progress) -> Opened:
    """A recording is solved as `livetrack solve` does it."""
    if require_kind(path, "bvh", "take", "tracker-csv") == "bvh":
        bvh = read_bvh(path, progress)
        clip = BvhClip.of(bvh, path, hints)
        return Opened(clip, Hints(clip.metres_per_unit, clip.up_axis, hints.joints), list(bvh.warnings))
    warnings: list[str] = []
    recording = Recording(path, {}, in_passes(part_of_work(progress, 0.0, 0.8), 2), log)
    performance = recording_performance(recording, None, SolveOptions(_TAKE_FPS), warnings.append)
    with TemporaryDirectory() as folder:
        write_bvh(Path(folder, "take.bvh"), performance.motion)
        bvh = read_bvh(Path(folder, "take.bvh"), part_of_work(progress, 0.9, 1.0))
    return Opened(
        BvhClip.of(bvh, path, _OWN_HINTS), _OWN_HINTS, warnings, performance.props, recording.provenance.markers
    )
