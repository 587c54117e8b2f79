"""Simulated people whose hands' devices come with a skeleton's wrist, and how well a calibration finds their hands."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.person import Person
from livetrack.calibration.pose.headset import HeadsetWatch
from livetrack.geometry.axes import mirrored_poses
from livetrack.geometry.rigid import composed, inverted
from livetrack.geometry.rotations import from_rotation_vector
from livetrack.tracking.frame import Device, Frame, Wrist
from livetrack.tracking.grips import INDEX, TOUCH, gap, hand_from_controller
from livetrack.tracking.mount import Mount
from testkit.held_rigs import HeldRig, finding_in


class Hold(NamedTuple):
    """A kind of device, its skeleton's left wrist, and how far true wrists are from that along each axis."""

    controller_type: str
    device_from_hand: Floats
    spread_m: float
    spread_degrees: float


_ON_INDEX = inverted(hand_from_controller(INDEX, "left_hand"))
_ON_TOUCH = inverted(hand_from_controller(TOUCH, "left_hand"))
_FROM_THE_PALM = np.array([0.0, 0.0, 0.06, 0.0, np.sqrt(0.5), 0.0, np.sqrt(0.5)])  # -Z is along the fingers
HOLDS = {
    "Index, as its skeleton supposes": Hold("knuckles", _ON_INDEX, 0.008, 6.0),
    "Index, held anyhow": Hold("knuckles", _ON_INDEX, 0.02, 12.0),
    "hand tracking": Hold("svl_hand_interaction_augmented", _ON_TOUCH, 0.005, 3.0),
    "an unknown type, at the palm": Hold("glove", _FROM_THE_PALM, 0.008, 6.0),
}


def _device_from_hand(mount: Mount) -> Floats:
    return inverted(np.concatenate([mount.position, mount.rotation]))


def holding(rig: HeldRig, hold: Hold, rng: np.random.Generator) -> tuple[Calibration, list[Frame]]:
    """Return the truth and a second of the pose, for a person who holds such devices instead of their own."""
    poses = np.hstack([rig.positions_m, rig.rotations])
    mounts = list(rig.truth.mounts)
    devices = [Device(mount.device, mount.role) for mount in mounts]
    for slot, mount in enumerate(rig.truth.mounts):
        if mount.role.endswith("hand"):
            said = hold.device_from_hand if mount.role == "left_hand" else mirrored_poses(hold.device_from_hand)
            turn = from_rotation_vector(np.radians(rng.normal(0.0, hold.spread_degrees, 3)))
            true = inverted(composed(said, np.concatenate([rng.normal(0.0, hold.spread_m, 3), turn])))
            poses[slot] = composed(composed(poses[slot], _device_from_hand(mount)), true)
            mounts[slot] = Mount(mount.device, mount.role, true[:3], true[3:])
            wrist = Wrist(mount.role, tuple(said.tolist()))
            devices[slot] = Device(mount.device, mount.role, "controller", "", hold.controller_type, wrist=wrist)
    frames = [Frame.from_poses(frame.time, tuple(devices), poses[:, :3], poses[:, 3:]) for frame in rig.frames()]
    return replace(rig.truth, mounts=tuple(mounts)), frames


def without_wrists(frames: list[Frame]) -> list[Frame]:
    devices = tuple(replace(device, wrist=None) for device in frames[0].devices)
    return [replace(frame, devices=devices) for frame in frames]


def from_the_pose(frames: list[Frame]) -> Calibration | None:
    finding = finding_in(frames)
    return finding.calibration if finding else None


def without_a_pose(frames: list[Frame]) -> Calibration | None:
    watch = HeadsetWatch(Person())
    watch.observe(frames[0], np.ones(len(frames[0].devices), bool))
    return watch.calibration()


def wrist_errors(found: Calibration, truth: Calibration) -> Floats:
    """Return the hands' mean error, in centimetres and in degrees."""
    true = {mount.device: _device_from_hand(mount) for mount in truth.mounts if mount.role.endswith("hand")}
    gaps = [gap(_device_from_hand(mount), true[mount.device]) for mount in found.mounts if mount.device in true]
    return np.mean(gaps, axis=0) * (100.0, np.degrees(1.0))
