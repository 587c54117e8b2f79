"""The best that hindsight allows: gaps filled from both sides, smoothing without lag, and footplants held.

The live solve is smoothed, which loses the devices a little. IK then meets them again from that smooth pose, and a
second pass also holds the feet where the first shows them planted.
"""

import numpy as np

from livetrack.animation.contacts import planted_spans
from livetrack.animation.foot_lock import DEEPEST_LIFT_M
from livetrack.animation.footplants import Holds, Plant
from livetrack.animation.hindsight import denoise, fill_gaps, smooth_motion
from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONES, both_sides
from livetrack.body.limbs import HIPS, LEGS
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.mount_goals import mount_goals
from livetrack.geometry.rotations import inverse, multiply, rotate
from livetrack.ik.model import make_goals
from livetrack.ik.sequence import adjust
from livetrack.offline.time_grid import LiveRows
from livetrack.pipeline.device_goals import tolerances
from livetrack.pipeline.foot_goals import lock_slack_m
from livetrack.prior.anatomy import human_joints
from livetrack.prior.barriers import floor_clearances_m

LEAST_RATE_HZ = 59.0  # at which the work is done, whatever the rate of its result
_SMOOTHING_S = 0.1  # of the pose
_STIFFENING = 3.0  # of the joints, around the smoothed pose
_FILLED_TRUST = 1.0 / 3.0  # of a device in a gap, against one that is tracked
_SLACK_SAVED_M = 0.0015  # the jitter that a live lock must allow for is gone
# Each weight is one over the error that is tolerable, in metres or radians.
_HIPS_WEIGHT = 40.0
_HIPS_TURN_WEIGHT = 10.0
_STEPPED_WEIGHT = 150.0
_FLOOR_WEIGHT = 500.0
_HEELS_AND_TOES = both_sides("Foot", "Toes")


def _device_streams(live: LiveRows, calibration: Calibration) -> Floats:
    """Return each device's position and its bone's rotation (rows, mounts, 7), with gaps filled and jitter removed."""
    frame_time_s = live.motion.frame_time_s
    positions, rotations = live.motion.world_poses()
    streams = []
    for index, mount in enumerate(calibration.mounts):
        world_from_bone = rotations[:, mount.bone]
        carried_positions = positions[:, mount.bone] + rotate(world_from_bone, mount.position)
        carried = np.hstack([carried_positions, multiply(world_from_bone, mount.rotation)])
        filled = fill_gaps(live.device_poses[:, index], live.trusted[:, index], carried, frame_time_s)
        stream = denoise(filled, frame_time_s)
        stream[:, 3:] = multiply(stream[:, 3:], inverse(mount.rotation))
        streams.append(stream)
    return np.stack(streams, axis=1)


class _Following:
    """Goals for the devices; and, for what they leave free, the hips as smoothed and untracked feet as they stepped."""

    def __init__(self, live: LiveRows, calibration: Calibration, smoothed: Motion) -> None:
        self._smoothed = smoothed
        self._mount_goals = mount_goals(calibration)
        self._streams = _device_streams(live, calibration)
        self._weights = np.where(live.trusted, 1.0, _FILLED_TRUST)[..., None] / tolerances(calibration)
        worn = {mount.bone for mount in calibration.mounts}
        self._stepping_feet = [leg.end for leg in LEGS if worn.isdisjoint((leg.end, leg.lower))]
        self._steps = live.motion.paths(self._stepping_feet)

    def goals(self, rows: slice) -> Records:
        count = rows.stop - rows.start
        devices = np.tile(self._mount_goals, (count, 1))
        devices["position"] = self._streams[rows, :, :3]
        devices["rotation"] = self._streams[rows, :, 3:]
        devices["position_weight"] = self._weights[rows, :, :1]
        devices["rotation_weight"] = self._weights[rows, :, 1]

        hips = make_goals(count)
        hips["joint"] = HIPS
        hips["position"] = self._smoothed.translations[rows, HIPS]
        hips["rotation"] = self._smoothed.local_rotations[rows, HIPS]
        hips["position_weight"] = _HIPS_WEIGHT
        hips["rotation_weight"] = _HIPS_TURN_WEIGHT

        feet = make_goals(count, len(self._stepping_feet))
        feet["joint"] = self._stepping_feet
        feet["position"] = self._steps[rows]
        feet["position_weight"] = _STEPPED_WEIGHT
        return np.hstack([devices, hips[:, None], feet])


def _floor_goals(calibration: Calibration, heels_and_toes: Floats) -> Records:
    """Return barriers that keep heels and toes (rows, 4, 3) above the floor, unless they are on a lower one."""
    goals = make_goals(*heels_and_toes.shape[:2])
    goals["joint"] = _HEELS_AND_TOES
    goals["position"][..., 1] = floor_clearances_m(calibration.body, _HEELS_AND_TOES)
    on_this_floor = np.clip(1.0 + heels_and_toes[..., 1] / DEEPEST_LIFT_M, 0.0, 1.0)
    goals["barrier_normal"][..., 1] = _FLOOR_WEIGHT * on_this_floor**3
    return goals


def refine(live: LiveRows, calibration: Calibration) -> Motion:
    """Return the refined motion, on the same rows. The live solve should not have locked the feet."""
    frame_time_s = live.motion.frame_time_s
    smoothed = smooth_motion(live.motion, _SMOOTHING_S)
    following = _Following(live, calibration, smoothed)
    joints = human_joints(calibration.body)
    joints["stiffness"] *= _STIFFENING
    followed = adjust(smoothed, joints, following.goals)

    positions = followed.world_poses()[0]
    plants = [
        Plant(BONES[joint], first_row, last_row)
        for joint in _HEELS_AND_TOES
        for first_row, last_row in planted_spans(positions[:, joint], frame_time_s)
    ]
    holds = Holds(BONES, positions, frame_time_s, plants, lock_slack_m(calibration) - _SLACK_SAVED_M)

    def planted_goals(rows: slice) -> Records:
        floor = _floor_goals(calibration, positions[rows, _HEELS_AND_TOES])
        return np.hstack([following.goals(rows), holds.goals(rows), floor])

    return adjust(followed, joints, planted_goals)
