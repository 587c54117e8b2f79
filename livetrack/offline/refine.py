"""The best that hindsight allows: gaps filled from both sides, smoothing without lag, and footplants held."""

import math
from collections.abc import Iterable

import numpy as np

from livetrack.animation.contacts import planted_spans
from livetrack.animation.foot_lock import DEEPEST_LIFT_M
from livetrack.animation.footplants import Holds, Plant
from livetrack.animation.hindsight import denoise, fill_gaps, smooth, smooth_rotations
from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONES, both_sides
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.mount_goals import mount_goals
from livetrack.geometry.rotations import inverse, multiply, rotate
from livetrack.ik.model import make_goals
from livetrack.ik.sequence import adjust
from livetrack.offline.replayed import Replayed, replay
from livetrack.pipeline.device_goals import tolerances
from livetrack.pipeline.foot_goals import lock_slack_m
from livetrack.pipeline.observed import ObservedPipeline
from livetrack.pipeline.presets import UNLOCKED
from livetrack.prior.anatomy import human_joints
from livetrack.prior.barriers import floor_clearances_m
from livetrack.tracking.frame import Frame

_SMOOTHING_S = 0.1  # of the pose; the devices are met again afterwards
_STIFFENING = 3.0  # of the joints, around the smoothed pose
_FILLED_TRUST = 1.0 / 3.0
_HIPS_WEIGHT, _HIPS_TURN_WEIGHT, _STEPPED_WEIGHT = 40.0, 10.0, 150.0
_LEAST_RATE_HZ = 59.0  # at which the work is done, whatever the BVH's rate
_FEET = both_sides("Foot", "Toes")
_SLACK_SAVED_M = 0.0015  # the jitter that a live lock must allow for is gone
_FLOOR_WEIGHT = 500.0


def _device_streams(replayed: Replayed, calibration: Calibration) -> Floats:
    """Each device's position and its bone's rotation in every frame: filled, and with the jitter removed."""
    motion, goals = replayed.motion, mount_goals(calibration)
    positions, rotations = (poses[:, goals["joint"]] for poses in motion.world_poses())
    mount_rotations = np.array([mount.rotation for mount in calibration.mounts])
    carried = np.concatenate(
        [positions + rotate(rotations, goals["offset"]), multiply(rotations, mount_rotations)], axis=-1
    )
    streams = np.stack(
        [
            denoise(
                fill_gaps(replayed.device_poses[:, k], replayed.trusted[:, k], carried[:, k], motion.frame_time_s),
                motion.frame_time_s,
            )
            for k in range(len(goals))
        ],
        axis=1,
    )
    streams[..., 3:] = multiply(streams[..., 3:], inverse(mount_rotations))
    return streams


def _floor_goals(calibration: Calibration, feet: Floats) -> Records:
    goals = make_goals(*feet.shape[:2])
    goals["joint"] = _FEET
    goals["position"][..., 1] = floor_clearances_m(calibration.body, _FEET)
    # A foot far below the floor is on a lower one.
    goals["barrier_normal"][..., 1] = _FLOOR_WEIGHT * np.clip(1.0 + feet[..., 1] / DEEPEST_LIFT_M, 0.0, 1.0) ** 3
    return goals


def refine(
    frames: Iterable[Frame], calibration: Calibration, fps: float, pipeline: ObservedPipeline | None = None
) -> Motion:
    """`pipeline`, if given, makes the first pass. It should not lock the feet."""
    rows_per_frame = math.ceil(_LEAST_RATE_HZ / fps)
    replayed = replay(frames, pipeline or ObservedPipeline(calibration, UNLOCKED), fps, rows_per_frame)
    live, body, frame_time_s = replayed.motion, calibration.body, replayed.motion.frame_time_s
    streams, template = _device_streams(replayed, calibration), mount_goals(calibration)
    weights = np.where(replayed.trusted, 1.0, _FILLED_TRUST)[..., None] / tolerances(calibration)
    hips = smooth(live.translations[:, 0], frame_time_s, _SMOOTHING_S)
    motion = Motion.rigid(body, hips, smooth_rotations(live.local_rotations, frame_time_s, _SMOOTHING_S), frame_time_s)
    untracked_feet = [foot for foot in _FEET[:2] if not {foot, foot - 1} & set(template["joint"])]
    stepping = live.world_poses()[0][:, untracked_feet]

    def following(span: slice) -> Records:
        """The devices, and for what they leave free, the hips as smoothed and untracked feet as they stepped."""
        goals = np.tile(template, (span.stop - span.start, 1))
        goals["position"], goals["rotation"] = streams[span, :, :3], streams[span, :, 3:]
        goals["position_weight"], goals["rotation_weight"] = weights[span, :, :1], weights[span, :, 1]
        free = make_goals(len(goals), 1 + len(untracked_feet))
        free["joint"], free["position"] = [0, *untracked_feet], np.hstack([hips[span, None], stepping[span]])
        free["position_weight"], free["rotation"][:, 0] = _HIPS_WEIGHT, motion.local_rotations[span, 0]
        free["rotation_weight"][:, 0], free["position_weight"][:, 1:] = _HIPS_TURN_WEIGHT, _STEPPED_WEIGHT
        return np.hstack([goals, free])

    joints = human_joints(body)
    joints["stiffness"] *= _STIFFENING
    followed = adjust(motion, joints, following)
    positions = followed.world_poses()[0]
    plants = [
        Plant(BONES[joint], *span) for joint in _FEET for span in planted_spans(positions[:, joint], frame_time_s)
    ]
    holds = Holds(BONES, positions, frame_time_s, plants, lock_slack_m(calibration) - _SLACK_SAVED_M)

    def planted(span: slice) -> Records:
        return np.hstack([following(span), holds.goals(span), _floor_goals(calibration, positions[span][:, _FEET])])

    done = adjust(followed, joints, planted)
    return Motion(body, done.translations[::rows_per_frame], done.local_rotations[::rows_per_frame], 1.0 / fps)
