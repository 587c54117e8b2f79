"""The two hands that SteamVR knows, as a frame's channels. A hand that gives nothing keeps its last pose."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.hands import HAND_BONES
from livetrack.body.humanoid import SIDES
from livetrack.geometry.interpolation import poses_between
from livetrack.tracking.frame import Channel, Device
from livetrack_drivers.steamvr.actions import Actions
from livetrack_drivers.steamvr.skeleton import HandSkeleton
from livetrack_drivers.steamvr.wand import WandHand
from livetrack_drivers.steamvr.wrists import Wrists

_BLEND_S = 0.15  # from a pose that was held, or that came another way, to the live one
_WRIST_INTERVAL_S = 0.25
_PATIENCE_S = 5.0  # SteamVR takes a moment to load the bindings
_NO_HAND = (
    "SteamVR gives no fingers yet. Switch a controller on, wake the headset and close the dashboard. If that does not "
    "help, choose livetrack's default binding under Manage Controller Bindings, or beside a game pass --option "
    "overlay=true. --merge takes fingers from gloves' own programs."
)


class _Hand:
    """One side's channel, from the skeleton if there is one, or else from the trigger and the grip."""

    def __init__(self, side: str, wrists: Wrists) -> None:
        self.channel: Channel | None = None
        self._side = side
        self._skeleton = HandSkeleton(side)
        self._wand = WandHand(side)
        self._transform_bytes = b""
        self._skeleton_poses: Floats | None = None
        self._origin: tuple[str, str] | None = None  # the way in which the last tick's pose came, and the serial
        self._blend: tuple[float, Floats] | None = None  # since when, and from what
        self._time = 0.0
        self._wrists = wrists
        self._wrist_due_at = 0.0
        still = self._wand.finger_poses(0.0, 0.0, 0.0)
        poses_between(still, still, 0.0)  # compiles it before capture starts

    def update(self, time: float, actions: Actions, device_at: Mapping[int, Device]) -> None:
        step_s = time - self._time
        self._time = time
        skeleton = actions.skeleton(self._side)
        device = device_at.get(skeleton.device_index) if skeleton else None
        if skeleton and device and (poses := self._poses_of(skeleton.transforms)) is not None:
            self._look_at_wrist(device, skeleton.transforms)
            self._show(poses, "skeleton", device.serial)
        elif (squeeze := actions.squeeze(self._side)) and squeeze.device_index in device_at:
            poses = self._wand.finger_poses(squeeze.trigger, squeeze.grip, step_s)
            self._show(poses, "buttons", device_at[squeeze.device_index].serial)
        else:
            self.hold()

    def hold(self) -> None:
        self._origin = None

    def _look_at_wrist(self, device: Device, transforms: Floats) -> None:
        """Pass a skeleton's wrist on when it begins, and a few times a second after that."""
        if self._time >= self._wrist_due_at or self._origin != ("skeleton", device.serial):
            self._wrist_due_at = self._time + _WRIST_INTERVAL_S
            role = f"{self._side.lower()}_hand"
            self._wrists.see(self._time, device, role, self._skeleton.device_from_hand(transforms))

    def _poses_of(self, transforms: Floats) -> Floats | None:
        """Return the skeleton's poses, which are the same array until it moves."""
        if (now := transforms.tobytes()) != self._transform_bytes:
            self._transform_bytes = now
            self._skeleton_poses = self._skeleton.finger_poses(transforms)
        return self._skeleton_poses

    def _show(self, poses: Floats, way: str, serial: str) -> None:
        if self.channel and (way, serial) != self._origin:
            self._blend = self._time, self.channel.values
        self._origin = way, serial
        if self._blend:
            began_at, start = self._blend
            if (share := (self._time - began_at) / _BLEND_S) < 1.0:
                poses = poses_between(start, poses, share).astype(np.float32)
            else:
                self._blend = None
        if not self.channel or poses is not self.channel.values or serial != self.channel.device:
            self.channel = Channel(self._time, HAND_BONES[self._side], poses, device=serial)


class Fingers:
    """Both hands, through every connection of a run."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.channels: Mapping[str, Channel] = {}
        self._say = say
        self.wrists = Wrists()
        self._hands = {f"steamvr {side.lower()} hand": _Hand(side, self.wrists) for side in SIDES}
        self._doubt_at = _PATIENCE_S

    def update(self, time: float, actions: Actions, device_at: Mapping[int, Device]) -> None:
        """Read both hands. `device_at` has the devices that are connected, by index."""
        actions.update()
        for hand in self._hands.values():
            hand.update(time, actions, device_at)
        actions.tell_of_failure()
        self.channels = {name: hand.channel for name, hand in self._hands.items() if hand.channel}
        if not self.channels and time >= self._doubt_at:
            self._doubt_at = math.inf
            if not actions.has_failed:
                self._say(_NO_HAND)

    def hold(self) -> None:
        """Keep both poses through a tick without SteamVR."""
        for hand in self._hands.values():
            hand.hold()
