"""Dragging a joint while others are pinned, and fading that over the neighbouring frames."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from livetrack import ik
from livetrack.arrays import Floats, smoothstep
from livetrack.body.motion import Motion, Pose
from livetrack.body.rigs.rig import Rig
from livetrack.formats.bvh.clip import BvhClip
from livetrack.geometry.rotations import difference, turned
from livetrack.ik.methods import Method
from livetrack.ik.posing import solve_within
from livetrack.progress import Progress, counted
from livetrack.viewer.history import Patch
from livetrack.viewer.joint_limits import JointLimits

_PIN_WEIGHT = 3.0
_TRAVEL = 0.02
_LEAST_WEIGHT = 0.02


class Pin(NamedTuple):
    position: bool
    orientation: bool


def usual_control(clip: BvhClip) -> ik.Control:
    """A joint turns the less readily the more of the body it carries, so that a hand moves its arm first."""
    skeleton = clip.motion.skeleton
    lengths = np.linalg.norm(clip.motion.translations[0], axis=1)
    carried = np.zeros(len(lengths))
    for joint in range(len(lengths) - 1, 0, -1):
        carried[skeleton.parents[joint]] += carried[joint] + lengths[joint]
    weights = np.maximum((1.0 - carried / max(carried[0], 1e-9)) ** 4, _LEAST_WEIGHT).round(2)
    return ik.Control({skeleton.names[joint]: float(weights[joint]) for joint in clip.turnable}, travel=_TRAVEL)


@dataclass(frozen=True, eq=False)
class Posing:
    clip: BvhClip
    pins: Mapping[str, Pin]
    method: Method
    control: ik.Control
    fingers: Collection[int] = ()  # joints that keep their captured pose unless they carry a goal
    rig: Rig | None = None  # by which a person's joint limits are kept

    def dragged(self, frame: int, joint: str, position: Floats) -> Pose:
        pose = self.clip.motion.pose(frame)
        pinned = self._pinned(pose, joint)
        reaching = self._solve(pose, [ik.Goal(joint, position), *pinned], self.control, pose)
        # A drag that went out of reach has taken the pins a little way along.
        return self._solve(reaching, pinned, replace(self.control, preferred=None), pose)

    def faded(self, frame: int, joint: str, edited: Pose, fade_frames: int, progress: Progress) -> Patch:
        """Each neighbour gets a share of the change, within its limits, and then its pins go back on their paths."""
        motion = self.clip.motion
        before = motion.pose(frame)
        frames = np.arange(max(frame - fade_frames, 0), min(frame + fade_frames + 1, len(motion)))
        shares = smoothstep(1.0 - abs(frames - frame) / (fade_frames + 1))[:, None, None]
        turns = difference(edited.local_rotations, before.local_rotations)
        old = motion.part(slice(frames[0], frames[-1] + 1))
        translations = old.translations + shares * (edited.translations - before.translations)
        new = Motion(old.skeleton, translations, turned(old.local_rotations, shares * turns), 0.0)
        unpulled = replace(self.control, preferred=None)
        for at in counted(np.flatnonzero(frames != frame).tolist() if self.pins or self.rig else [], progress):
            captured = old.pose(at)
            held = self._solve(new.pose(at), self._pinned(captured, joint), unpulled, captured)
            new.translations[at] = held.translations
            new.local_rotations[at] = held.local_rotations
        return Patch(old, new)

    def _pinned(self, pose: Pose, dragged: str) -> list[ik.Goal]:
        """Return the goals that hold the pins where they are. The dragged joint keeps only its orientation's."""
        positions, rotations = pose.world_poses()
        goals = []
        for joint, pin in self.pins.items():
            at = pose.skeleton.index(joint)
            position = positions[at] if pin.position and joint != dragged else None
            goals.append(ik.Goal(joint, position, rotations[at] if pin.orientation else None, _PIN_WEIGHT))
        return goals

    def _solve(self, pose: Pose, goals: list[ik.Goal], control: ik.Control, before: Pose) -> Pose:
        """Solve the pose, leaving whatever the file has no channels for as it is. `before` is the undragged one."""
        names = pose.skeleton.names
        chains = (pose.skeleton.chain_to(pose.skeleton.index(goal.joint)) for goal in goals)
        idle_fingers = set(self.fingers).difference(*(np.flatnonzero(chain).tolist() for chain in chains))
        turnable = set(self.clip.turnable) - idle_fingers
        locked = {*control.locked, *(name for joint, name in enumerate(names) if joint not in turnable)}
        travel = control.travel if len(self.clip.travel_axes) == 3 else 0.0
        limits = None
        if self.rig:
            limits = JointLimits(self.rig, before, {joint for joint in turnable if names[joint] not in locked})
            pose = Pose(pose.skeleton, pose.translations, limits(pose.local_rotations))
        return solve_within(limits, pose, goals, self.method, replace(control, locked=locked, travel=travel))
