"""Finding the footplants of any BVH, and removing its skating."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from livetrack.animation.contacts import planted_spans
from livetrack.animation.footplants import Holds, Plant
from livetrack.arrays import Records
from livetrack.body import guessing
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.documents.footplants_json import load_plants
from livetrack.ik.model import make_goals, make_joints
from livetrack.ik.sequence import adjust
from livetrack.progress import Progress, ignore_progress

# Stiffnesses and weights are as `ik.model` has them.
_STIFFNESS = 100.0
_ROOT_WEIGHT = 40.0
_FIXED = 1e6
_TRUNK_BURDEN = 30.0  # a joint that carries the trunk too would swing the whole body for the sake of a foot


def find_plants(
    clip: BvhClip, joints: Sequence[str], most_speed: float, most_height: float, progress: Progress = ignore_progress
) -> list[Plant]:
    """Return the plants of the joints that are named, or else of the heels and toes."""
    skeleton = clip.motion.skeleton
    if not (joints := list(dict.fromkeys(joints)) or guessing.foot_joints(skeleton.names)):
        raise LivetrackError(f"{clip.path} names no foot or toe. Choose joints from: {', '.join(skeleton.names)}.")
    paths = clip.motion.paths([skeleton.index(joint) for joint in joints], progress)
    return [
        Plant(joint, *span)
        for column, joint in enumerate(joints)
        for span in planted_spans(paths[:, column], clip.motion.frame_time_s, most_speed, most_height)
    ]


def plants_for(clip: BvhClip, path: Path) -> list[Plant]:
    """Return the plants in a file, if they fit the clip."""
    plants, frame_count = load_plants(path)
    if frame_count != len(clip.motion):
        raise LivetrackError(
            f"{path} is for {frame_count} frames, but {clip.path} has {len(clip.motion)}. Find its plants afresh."
        )
    for plant in plants:
        clip.motion.skeleton.index(plant.joint)
    return plants


def _leg_joints(clip: BvhClip, planted: list[int]) -> Records:
    """Return the solver's joints: fixed, but for those that can turn between the root and a planted joint."""
    skeleton = clip.motion.skeleton
    carries_a_plant = np.any([skeleton.chain_to(max(skeleton.parents[joint], 0)) for joint in (0, *planted)], axis=0)
    turned = [joint for joint in clip.turnable if carries_a_plant[joint]]
    joint_count = len(clip.bvh.channels)  # the rest are End Sites
    joints_carried = np.sum([skeleton.chain_to(joint) for joint in range(joint_count)], axis=0)
    carries_the_trunk = 2 * joints_carried[turned] > joint_count
    joints = make_joints(skeleton)
    joints["stiffness"] = _FIXED**2
    joints["stiffness"][turned] = _STIFFNESS * np.where(carries_the_trunk, _TRUNK_BURDEN**2, 1.0)[:, None]
    return joints


def without_skating(
    clip: BvhClip, plants: Sequence[Plant], progress: Progress = ignore_progress
) -> tuple[BvhClip, float]:
    """Return the clip with its plants held still, and the most that a planted joint was moved, in metres."""
    motion = clip.motion
    positions = motion.world_poses()[0]
    holds = Holds(motion.skeleton.names, positions, motion.frame_time_s, plants)

    def goals_of(frames: slice) -> Records:
        progress(frames.start / len(motion))
        root = make_goals(frames.stop - frames.start, 1)
        root["position"] = motion.translations[frames, :1]
        root["rotation"] = motion.local_rotations[frames, :1]
        root["position_weight"] = root["rotation_weight"] = _FIXED
        root["position_weight"][..., clip.travel_axes] = _ROOT_WEIGHT
        return np.concatenate([root, holds.goals(frames)], axis=1)

    held = adjust(motion, _leg_joints(clip, holds.joints), goals_of)
    moves_m = np.linalg.norm(held.paths(holds.joints) - positions[:, holds.joints], axis=-1)
    return clip.edited(clip.performance.with_motion(held)), float(moves_m.max(initial=0.0))
