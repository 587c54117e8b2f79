"""Ideal trackers on a moving humanoid."""

from collections.abc import Iterable, Sequence

import numpy as np

from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration, Mount
from livetrack.calibration.placement import usual_mount
from livetrack.geometry.batches import compose, turn
from livetrack.tracking.frame import Device, Frame, Status, blank_samples
from livetrack.tracking.roles import BONE_OF_ROLE, place_of

_KINDS = {"head": "headset", "hand": "controller"}


def serial_of(place: str) -> str:
    return f"SIM-{place}"


def wear(body: Skeleton, roles: Iterable[str]) -> Calibration:
    """The true calibration of devices worn in their usual places."""
    return Calibration(body, tuple(usual_mount(serial_of(role), role, body) for role in roles))


def track(motion: Motion, calibration: Calibration) -> list[Frame]:
    return track_bones(motion, calibration.mounts, [BONE_OF_ROLE[mount.role] for mount in calibration.mounts])


def track_bones(motion: Motion, mounts: Sequence[Mount], bones: Sequence[int]) -> list[Frame]:
    """One frame for each of the motion's, with each mount on its bone."""
    positions, rotations = motion.world_poses()
    samples = blank_samples(len(motion) * len(mounts)).reshape(len(motion), len(mounts))
    times = np.arange(len(motion)) * motion.frame_time_s
    samples["time"], samples["status"] = times[:, None], Status.OK
    for slot, (mount, bone) in enumerate(zip(mounts, bones, strict=True)):
        samples["position"][:, slot] = positions[:, bone] + turn(rotations[:, bone], mount.position)
        samples["rotation"][:, slot] = compose(rotations[:, bone], mount.rotation)
    devices = tuple(Device(m.device, m.role, _KINDS.get(place_of(m.role), "tracker"), "virtual") for m in mounts)
    return [Frame(time, devices, row) for time, row in zip(times.tolist(), samples, strict=True)]
