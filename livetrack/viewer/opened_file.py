"""Opening any BVH, a glTF or VRM animation, or a recording, for review."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Performance
from livetrack.body.details import DetailMotion
from livetrack.body.face import EYE_BONES
from livetrack.body.guessing import floor_under
from livetrack.body.humanoid import SIDES
from livetrack.body.motion import Motion, Pose
from livetrack.body.rigs.rig import Hints, Rig
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.humanoid_clip import stood_on_floor
from livetrack.formats.bvh.layout import CM_PER_M
from livetrack.formats.bvh.opening import open_bvh
from livetrack.formats.bvh.reader import BvhFile, read_bvh
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.kinds import require_kind
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.recordings import Recording
from livetrack.geometry.quaternions import IDENTITY
from livetrack.offline.bvh_props import with_props_beside
from livetrack.offline.calibrate import SeveralPeople
from livetrack.offline.clips import clip_performance
from livetrack.offline.route import FaultRows, OnFaults, Route
from livetrack.offline.solve import SolveOptions
from livetrack.progress import Progress, Say, in_passes, part_of_work
from livetrack.service.sound.player import SoundFile, sound_beside

_TAKE_FPS = 60.0
_OWN_HINTS = Hints(1.0 / CM_PER_M, "y")


@dataclass(frozen=True, eq=False)
class Opened:
    """One performer, as the file has them."""

    clip: BvhClip  # any fingers are its joints, and its details are only a take's eyes and expressions
    hints: Hints  # with the unit and the up axis that were guessed
    rig: Rig | None  # None if the skeleton is no person's

    @cached_property
    def rest(self) -> Pose:
        skeleton = self.clip.motion.skeleton
        return Pose(skeleton, skeleton.offsets, np.tile(IDENTITY, (len(skeleton.names), 1)))

    @cached_property
    def floor_y(self) -> float:
        return floor_under(self.clip.motion)

    @cached_property
    def lift_m(self) -> float:
        """How far `retarget` raises this motion, to stand it on the floor at y = 0."""
        if not self.rig or self.rig.is_own:
            return 0.0
        body = self.rig.convert(self.clip.as_in_file(self.clip.motion.sampled()))
        return float(stood_on_floor(body).translations[0, 0, 1] - body.translations[0, 0, 1])

    @cached_property
    def hands(self) -> dict[str, list[int]]:
        """By side, the wrist's joint and then all that it carries. Only a hand with fingers is among them."""
        if not self.rig:
            return {}
        parents = self.clip.motion.skeleton.parents
        hands = {}
        for side in SIDES:
            if any(bone.startswith(side) and bone not in EYE_BONES for bone in self.rig.details.joints):
                hand = [self.rig.details.carriers[f"{side}Hand"]]
                for joint, parent in enumerate(parents):
                    if parent in hand:
                        hand.append(joint)
                hands[side] = hand
        return hands

    @cached_property
    def fingers(self) -> frozenset[int]:
        """The joints that the wrists carry."""
        return frozenset(joint for _, *carried in self.hands.values() for joint in carried)

    def as_humanoid(self, pose: Pose) -> Pose | None:
        """Return a pose of this file on livetrack's humanoid, or None if its skeleton is no person's."""
        return self.rig.convert(self.clip.as_in_file(Motion.still(pose))).pose(0) if self.rig else None


class OpenedFile(NamedTuple):
    performers: list[Opened]
    warnings: list[str]
    sound: SoundFile | None
    faults: FaultRows  # of a recording

    @property
    def rigs(self) -> list[Rig | None]:
        return [opened.rig for opened in self.performers]


def _of_bvh(bvh: BvhFile, path: Path, hints: Hints) -> tuple[Opened, list[str]]:
    """Return a BVH's figure, and what was guessed about it or is in doubt, whether or not it is a person."""
    clip, rig, notices = open_bvh(bvh, path, hints)
    return Opened(clip, replace(hints, metres_per_unit=clip.metres_per_unit, up_axis=clip.up_axis), rig), notices


def _of_solved(solved: Performance, path: Path, progress: Progress) -> Opened:
    """Return one solved performer as their BVH, with the face, props, markers and timecode that it cannot hold."""
    with TemporaryDirectory() as folder:  # edits are saved in the hierarchy and channels of a file
        write_bvh(Path(folder, "take.bvh"), solved)
        opened, _ = _of_bvh(read_bvh(Path(folder, "take.bvh"), progress), path, _OWN_HINTS)
    details = solved.actor.details
    eyes = {bone: rotations for bone, rotations in details.rotations.items() if bone in EYE_BONES}
    actor = replace(
        opened.clip.performance.actor, details=DetailMotion(eyes, details.expressions), name=solved.actor.name
    )
    whole = replace(solved, actors=(actor,))
    return replace(opened, clip=opened.clip.edited(whole.trimmed(0, len(whole) - 1)))  # no marker is past the end


def _each_of(performance: Performance, path: Path, progress: Progress) -> list[Opened]:
    parts = performance.apart()
    return [
        _of_solved(part, path, part_of_work(progress, at / len(parts), (at + 1) / len(parts)))
        for at, part in enumerate(parts)
    ]


def _read_gltf(path: Path, hints: Hints, say: Say) -> Performance:
    def say_for_the_viewer(notice: str) -> None:
        say(notice.replace(" --animation ", " livetrack retarget with --animation "))  # view has no such flag

    return clip_performance(path, hints, Filters(), None, say_for_the_viewer)


def _solve(
    path: Path, log: LogOptions, performer_count: int | None, say: Say, on_faults: OnFaults, progress: Progress
) -> Performance:
    recording = Recording(path, {}, in_passes(progress, 2), log)
    try:
        route = Route(SolveOptions(_TAKE_FPS), say, performer_count=performer_count, on_faults=on_faults)
        return route.performance(recording)
    except SeveralPeople as error:  # whoever dropped the file on the window has typed no command
        raise SeveralPeople(f"{error} These are flags of livetrack view, and keywords of Editor.") from None


def open_motion(
    path: Path, hints: Hints, log: LogOptions, performer_count: int | None, progress: Progress
) -> OpenedFile:
    """Open a BVH as it is, and anything else as the BVH that `solve` or `retarget` makes of each performer."""
    kind = require_kind(path, "bvh", "take", "tracker-csv", "avatar")
    faults: FaultRows = []
    if kind == "bvh":
        only, warnings = _of_bvh(read_bvh(path, progress), path, hints)
        performers = [replace(only, clip=with_props_beside(only.clip))]
    else:
        warnings = []
        if kind == "avatar":
            performance = _read_gltf(path, hints, warnings.append)
        else:
            performance = _solve(
                path, log, performer_count, warnings.append, faults.extend, part_of_work(progress, 0.0, 0.8)
            )
        performers = _each_of(performance, path, part_of_work(progress, 0.9, 1.0))
    return OpenedFile(performers, warnings, sound_beside(path, performers[0].clip.performance), faults)
