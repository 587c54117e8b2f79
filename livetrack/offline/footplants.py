"""Finding the footplants of any BVH, and removing its skating."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from livetrack.animation.contacts import planted_spans
from livetrack.animation.footplants import Holds, Plant
from livetrack.arrays import Records
from livetrack.body import guessing
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.bvh_edit import channel_axes, save_edited
from livetrack.formats.bvh_reader import read_bvh
from livetrack.formats.footplants_json import load_plants
from livetrack.geometry.axes import UP_AXES, y_up_points
from livetrack.ik.model import make_goals, make_joints
from livetrack.ik.sequence import adjust

_STIFFNESS, _ROOT_WEIGHT, _FIXED = 100.0, 40.0, 1e6


class Clip:
    """A BVH, with what it leaves unsaid given or guessed."""

    def __init__(self, path: Path, metres_per_unit: float | None = None, up_axis: str | None = None) -> None:
        self.path, self.bvh = path, read_bvh(path)
        motion, self.names = self.bvh.motion, self.bvh.motion.skeleton.names
        if not len(motion):
            raise LivetrackError(f"{path} has no frames. Give a clip with some motion in it.")
        if up_axis not in (None, *UP_AXES):
            raise unknown_name("up axis", up_axis, UP_AXES)
        self.metres_per_unit = metres_per_unit or guessing.metres_per_unit(motion)
        self._motion = replace(motion, translations=motion.translations * self.metres_per_unit)
        self._positions = self._motion.world_poses()[0]
        self.up_axis = up_axis or guessing.up_axis(self.names, self._positions)

    def find_plants(self, joints: Sequence[str], most_speed: float, most_height: float) -> list[Plant]:
        """Of the joints named, or else of the heels and toes."""
        if not (joints := list(dict.fromkeys(joints)) or guessing.foot_joints(self.names)):
            raise LivetrackError(
                f"{self.path} names no foot or toe. Choose with --joint from: {', '.join(self.names)}."
            )
        plants = []
        for joint in joints:
            positions = y_up_points(self._positions[:, self._index(joint)], self.up_axis)
            spans = planted_spans(positions, self._motion.frame_time_s, most_speed, most_height)
            plants += [Plant(joint, *span) for span in spans]
        return plants

    def remove_skating(self, plants_path: Path, output: Path) -> float:
        """Return the most that a planted joint moved, in metres. Only the root and the joints down to plants change."""
        (plants, frame_count), motion, channels = load_plants(plants_path), self._motion, self.bvh.channels
        if frame_count != len(motion):
            raise LivetrackError(
                f"{plants_path} is for {frame_count} frames, but {self.path} has {len(motion)}. Find its plants afresh."
            )
        chains = [motion.skeleton.chain_to(max(motion.skeleton.parents[self._index(p.joint)], 0)) for p in plants]
        carrying = np.flatnonzero(np.any(chains, axis=0)).tolist()
        turned = [joint for joint in carrying if len(set(channel_axes(channels[joint], "rotation"))) == 3]
        holds, joints = Holds(self.names, self._positions, motion.frame_time_s, plants), make_joints(motion.skeleton)
        joints["stiffness"] = _FIXED**2
        # A joint that carries the trunk too would swing the whole body for the sake of a foot.
        joints["stiffness"][turned] = _STIFFNESS * np.array([self._burden(joint) for joint in turned])[:, None] ** 2

        def goals_of(frames: slice) -> Records:
            root = make_goals(frames.stop - frames.start, 1)
            root["position"], root["rotation"] = motion.translations[frames, :1], motion.local_rotations[frames, :1]
            root["position_weight"] = root["rotation_weight"] = _FIXED
            root["position_weight"][..., channel_axes(channels[0], "position")] = _ROOT_WEIGHT
            return np.concatenate([root, holds.goals(frames)], axis=1)

        held = adjust(motion, joints, goals_of)
        save_edited(self.bvh, replace(held, translations=held.translations / self.metres_per_unit), turned, output)
        return float(np.linalg.norm(held.world_poses()[0] - self._positions, axis=-1)[:, holds.joints].max(initial=0.0))

    def _burden(self, joint: int) -> float:
        skeleton = self._motion.skeleton
        carried = sum(bool(skeleton.chain_to(other)[joint]) for other in range(len(self.names)))
        return 30.0 if 2 * carried > len(self.names) else 1.0

    def _index(self, joint: str) -> int:
        if joint not in self.names:
            raise unknown_name("joint", joint, self.names)
        return self.names.index(joint)
