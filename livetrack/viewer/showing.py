"""What the characters of an open file do in each frame. Retargeting a long take takes seconds, so a thread does it."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Actor, Performance
from livetrack.animation.retargeting.retargeter import size_against
from livetrack.animation.staging import Staging
from livetrack.arrays import Floats
from livetrack.body.details import DetailMotion
from livetrack.body.motion import Motion, Pose
from livetrack.formats.avatars import AvatarFile
from livetrack.offline.retarget import retarget
from livetrack.simulation.demo import perform
from livetrack.viewer.avatars import Part, retargeted, retargeted_moment

_WARM_UP_HZ = 1.0


class Moment(NamedTuple):
    """One frame of everyone, each on their avatar's own skeleton."""

    poses: list[Pose]
    faces: list[DetailMotion]  # of one frame each
    props: list[Floats]  # their poses (7,)


class _Packed:
    """An actor in a tenth of the memory: of a character's hundreds of joints, most do not move against their parent."""

    def __init__(self, actor: Actor) -> None:
        motion = actor.motion
        self.details = actor.details
        self._first = motion.pose(0)
        self._shifting = np.ptp(motion.translations, axis=0).any(axis=1)
        self._turning = np.ptp(motion.local_rotations, axis=0).any(axis=1)
        self._translations = motion.translations[:, self._shifting].astype(np.float32)
        self._rotations = motion.local_rotations[:, self._turning].astype(np.float32)

    def pose(self, frame: int) -> Pose:
        translations = self._first.translations.copy()
        translations[self._shifting] = self._translations[frame]
        rotations = self._first.local_rotations.copy()
        rotations[self._turning] = self._rotations[frame]
        return Pose(self._first.skeleton, translations, rotations)


class _Whole:
    """Every frame, as `retarget` would save it."""

    def __init__(self, performance: Performance) -> None:
        self._actors = [_Packed(actor) for actor in performance.actors]
        self._props = list(performance.props.values())

    def at(self, frame: int) -> Moment:
        return Moment(
            poses=[actor.pose(frame) for actor in self._actors],
            faces=[actor.details.part(slice(frame, frame + 1)) for actor in self._actors],
            props=[poses[frame] for poses in self._props],
        )


def moment_alone(parts: Sequence[Part], frame: int, poses: Sequence[Pose | None]) -> Moment:
    """Return a frame that is retargeted by itself. A performer who has one of the `poses` is in that."""
    moments = []
    for part, pose in zip(parts, poses, strict=True):
        moment = part.clip.performance.trimmed(frame, frame)
        if pose:
            moment = moment.with_motion(replace(Motion.still(pose), frame_time_s=moment.frame_time_s))
        moments.append(moment)
    return _Whole(retargeted_moment(parts, moments)).at(0)


def warm_up(file: AvatarFile) -> None:
    """Load or compile what retargeting runs, so that the window's thread does not wait for it."""
    retarget(Performance.of(perform(_WARM_UP_HZ).part(slice(1))), file, Staging(), Filters())


def _size_of(part: Part) -> float:
    """Return the size of a performer's avatar against their own."""
    rig = part.opened.rig
    return size_against(rig.body, part.avatar.file.avatar) if rig and part.avatar else 1.0


class Showing:
    """One state of some performers, who must be people. An edit, an undo or another avatar makes another.

    Until the whole is ready, and while a joint is dragged, each frame is retargeted by itself.
    """

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = list(parts)
        self.size = float(np.mean([_size_of(part) for part in parts]))  # by which `retarget` scales everyone's travel
        self._whole: Future[_Whole] | None = None

    def is_of(self, parts: Sequence[Part]) -> bool:
        return len(parts) == len(self.parts) and all(
            ours.clip is theirs.clip and ours.avatar is theirs.avatar
            for ours, theirs in zip(self.parts, parts, strict=True)
        )

    @property
    def is_working(self) -> bool:
        return bool(self._whole and not self._whole.done())

    @property
    def is_ready(self) -> bool:
        return bool(self._whole and self._whole.done())

    def start(self) -> None:
        """Begin on the whole, unless that has begun."""
        if not self._whole:
            self._whole = Future()
            threading.Thread(target=self._work, args=[self._whole], name="Retargeting", daemon=True).start()

    def at(self, frame: int, poses: Sequence[Pose | None]) -> Moment:
        """Return a frame, in which a performer who has one of the `poses` is in that."""
        if self._whole and self._whole.done() and not any(poses):
            return self._whole.result().at(frame)
        return moment_alone(self.parts, frame, poses)

    def _work(self, whole: Future[_Whole]) -> None:
        try:
            whole.set_result(_Whole(retargeted(self.parts, self.parts[0].clip.performance)))
        except Exception as error:  # it is raised on the window's thread
            whole.set_exception(error)
