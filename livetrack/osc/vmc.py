"""The Virtual Motion Capture protocol, as a performer sends it."""

from pathlib import Path
from typing import Annotated

import numpy as np

from livetrack.animation.staging import travel_of
from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, average_rest_positions, humanoid, part_of
from livetrack.body.skeleton import Skeleton
from livetrack.errors import unknown_name
from livetrack.formats.avatars import load_avatar
from livetrack.formats.mapping_toml import load_mapping
from livetrack.geometry.axes import unity_bone_poses, unity_device_poses
from livetrack.geometry.quaternions import IDENTITY
from livetrack.osc.packing import Bundles, Shape
from livetrack.osc.staged import InPlace, Mirror, Recentre, StagedStream, names_in
from livetrack.osc.vmc_bones import AvatarBones
from livetrack.pipeline.solution import Solution
from livetrack.plugins import Parameter
from livetrack.tick import Tick
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import PROP, place_of

DEVICE_ADDRESSES = {"headset": "/VMC/Ext/Hmd/Pos", "controller": "/VMC/Ext/Con/Pos", "tracker": "/VMC/Ext/Tra/Pos"}
UNSCALED = "/Local"
_TIME: Shape = ("/VMC/Ext/T", (), 1)
# Some receivers ignore the root, so it stays at the identity and the hips travel.
_ROOT: Shape = ("/VMC/Ext/Root/Pos", ("root", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0), 0)
_AWAITED, _CALIBRATING, _CALIBRATED = 1, 2, 3
_GROUPS = {
    "neck_and_head": ("Neck", "Head"),
    "hands": ("Hand",),
    "arms": ("Shoulder", "UpperArm", "LowerArm", "Hand"),
    "legs": ("UpperLeg", "LowerLeg", "Foot", "Toes"),
}
_OPTIONAL = [bone for bone in BONES if part_of(bone) in ("Chest", "UpperChest", "Neck", "Shoulder", "Toes")]
_DEVICE_CHOICES = ("all", "props", "none")


def _address_of(device: Device, role: str) -> str:
    kind = device.kind or {"head": "headset", "hand": "controller"}.get(place_of(role), "tracker")
    return DEVICE_ADDRESSES.get(kind, DEVICE_ADDRESSES["tracker"])


class VmcEncoder:
    def __init__(
        self,
        *,
        avatar: Annotated[str, Parameter("a VRM, glTF or BVH file to retarget to")] = "",
        mapping: Annotated[str, Parameter("a mapping file for it")] = "",
        hands: Annotated[bool, Parameter("keep what the avatar's hands touch")] = False,
        normalised: Annotated[bool, Parameter("send a VRM 1.0 avatar's rotations as VRM 0.x has them")] = False,
        without: Annotated[str, Parameter("bones that something else drives")] = "",
        lacks: Annotated[str, Parameter("bones that the receiver's avatar does not have")] = "",
        devices: Annotated[str, Parameter("all, props or none")] = "all",
        mirror: Mirror = False,
        recentre: Recentre = False,
        in_place: InPlace = False,
    ) -> None:
        if devices not in _DEVICE_CHOICES:
            raise unknown_name("choice of devices", devices, _DEVICE_CHOICES)
        masked = names_in(without, "bone", [*BONES, *_GROUPS])
        self._masked = {
            bone for bone in BONES for name in masked if name == bone or part_of(bone) in _GROUPS.get(name, ())
        }
        hints = load_mapping(Path(mapping).expanduser() if mapping else None)
        self._target = load_avatar(Path(avatar).expanduser(), hints) if avatar else None
        self._retargeting = names_in(lacks, "optional bone", _OPTIONAL), hands, normalised
        self._devices, self._in_place = devices, in_place
        self._stream = StagedStream(mirror, recentre, heeds_requests=True)
        self._bones: AvatarBones | None = None
        self._bundles, self._shapes_key = Bundles([]), object()
        self._adopt(humanoid(average_rest_positions(1.7)))
        if self._bones:  # so that it is compiled before capture starts
            self._bones.poses(
                Solution.from_local(0.0, np.hstack([self._body.offsets, np.tile(IDENTITY, (len(BONES), 1))]))
            )

    def _adopt(self, body: Skeleton) -> None:
        self._body = body
        if self._target or self._retargeting[0]:
            self._bones = AvatarBones(body, self._target, *self._retargeting)
        names = self._bones.names if self._bones else BONES
        self._sent = [index for index, bone in enumerate(names) if bone not in self._masked]
        self._bone_shapes: list[Shape] = [_ROOT, *(("/VMC/Ext/Bone/Pos", (names[index],), 7) for index in self._sent)]

    def encode(self, tick: Tick) -> list[bytes]:
        frame, health = tick.frame, tick.health.tolist()
        slots = [
            slot
            for slot, device in enumerate(frame.devices)
            if not health[slot] and (self._devices == "all" or (self._devices == "props" and device.role == PROP))
        ]
        floats, placed = [], tick.space.poses_of(frame)[slots]
        if tick.solution and tick.calibration:
            bones, placed = self._staged(tick, tick.calibration.body, placed)
            floats.append(unity_bone_poses(bones)[self._sent])
        floats.append(unity_device_poses(placed))
        # The devices as they really are, for a receiver that does its own solving.
        is_moved = self._bones or self._in_place or self._stream.staging.changes_anything or not tick.space.is_neutral
        if is_moved:
            floats.append(unity_device_poses(np.concatenate([frame.positions, frame.rotations], axis=1)[slots]))
        state = _AWAITED if not tick.solution else _CALIBRATING if tick.is_provisional else _CALIBRATED
        key = frame.devices, slots, bool(is_moved), state, 0 in health, tick.calibration
        if key != self._shapes_key:
            self._shapes_key, roles = key, tick.roles()
            devices: list[Shape] = [
                (_address_of(frame.devices[slot], roles[slot]) + suffix, (frame.devices[slot].serial,), 7)
                for suffix in ("", UNSCALED)[: 1 + bool(is_moved)]
                for slot in slots
            ]
            status: Shape = ("/VMC/Ext/OK", (1, state, 0, int(0 in health)), 0)  # loaded, calibration, mode, tracking
            self._bundles = Bundles([*(self._bone_shapes if tick.solution else ()), *devices, status, _TIME])
        return self._bundles.pack(np.append(np.concatenate(floats), tick.elapsed_s))

    def _staged(self, tick: Tick, body: Skeleton, devices: Floats) -> tuple[Floats, Floats]:
        if body is not self._body:
            self._adopt(body)
        solution = self._stream.solution(tick)
        bones, devices = solution.local_poses, self._stream.staging.things(devices)
        if self._bones:
            if self._stream.has_leapt:
                self._bones.retargeter.restart()
            bones = self._bones.poses(solution)
            devices[:, :3] *= self._bones.retargeter.size
        if self._in_place:
            bones, travel = bones.copy(), travel_of(bones[0, :3])
            bones[0, :3] -= travel
            devices[:, :3] -= travel
        return bones, devices
