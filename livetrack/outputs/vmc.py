"""The Virtual Motion Capture protocol, as a performer sends it."""

from pathlib import Path
from typing import Annotated

import numpy as np

from livetrack.animation.retargeting.retargeter import Retargeter
from livetrack.animation.staging import kept_in_place, travel_of
from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, average_rest_positions, humanoid, part_of
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.avatars import load_avatar
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.geometry.axes import unity_bone_poses, unity_device_poses
from livetrack.geometry.quaternions import IDENTITY
from livetrack.osc.packing import Bundles, Shape
from livetrack.outputs.staged import InPlace, Mirror, Recentre, StagedStream, names_in
from livetrack.outputs.tick import Tick
from livetrack.outputs.vmc_bones import NormalisedBones, bones_for
from livetrack.plugins import Parameter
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
_NO_POSES: Floats = np.zeros((0, 7))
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
        normalised: Annotated[
            bool, Parameter("send a VRM's bones as for any other avatar, not as its own nodes have them")
        ] = False,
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
        if not avatar and (mapping or hands or normalised):
            raise LivetrackError(
                "The options mapping, hands and normalised are for an avatar. Give one, or leave them out."
            )
        self._lacking, self._hands, self._normalised = names_in(lacks, "optional bone", _OPTIONAL), hands, normalised
        self._devices, self._in_place = devices, in_place
        self._stream = StagedStream(mirror, recentre, heeds_requests=True)
        self._avatar: tuple[Retargeter, NormalisedBones] | None = None
        self._bundles, self._shapes_key = Bundles([]), object()
        self._sent_floats = np.zeros(0, int)
        self._adopt(humanoid(average_rest_positions(1.7)))
        if self._avatar:  # so that it is compiled before capture starts
            self._avatar[0].step(0.0, np.hstack([self._body.rest_positions, np.tile(IDENTITY, (len(BONES), 1))]))

    def _adopt(self, body: Skeleton) -> None:
        self._body = body
        if self._target or self._lacking:
            bones = bones_for(body, self._target, self._lacking, self._normalised)
            self._avatar = Retargeter(body, bones.puppet, self._hands), bones

    def encode(self, tick: Tick) -> list[bytes]:
        frame, health, bones = tick.frame, tick.health.tolist(), _NO_POSES
        placed = frame.poses if tick.space.is_neutral else tick.space.poses_of(frame)
        if tick.solution and tick.calibration:
            bones, placed = self._staged(tick, tick.calibration.body, placed)
        # A receiver that does its own solving needs the devices as they really are.
        is_moved = (
            bool(self._avatar) or self._in_place or self._stream.staging.changes_anything or not tick.space.is_neutral
        )
        state = _AWAITED if not tick.solution else _CALIBRATING if tick.is_provisional else _CALIBRATED
        if (key := (frame.devices, health, is_moved, state, tick.calibration)) != self._shapes_key:
            self._shapes_key = key
            self._lay_out(tick, len(bones), is_moved, state)
        devices = unity_device_poses(np.concatenate((placed, frame.poses)) if is_moved else placed)
        return self._bundles.pack(np.concatenate((bones, devices, (tick.elapsed_s,)), axis=None)[self._sent_floats])

    def _lay_out(self, tick: Tick, bone_count: int, is_moved: bool, state: int) -> None:
        """Choose the messages, and the rows of the bones and the devices that they carry."""
        devices, roles, names = tick.frame.devices, tick.roles(), self._avatar[1].names if self._avatar else BONES
        rows: dict[int, Shape] = {
            row: ("/VMC/Ext/Bone/Pos", (bone,), 7)
            for row, bone in enumerate(names[:bone_count])
            if bone not in self._masked
        }
        for copy, suffix in enumerate(("", UNSCALED)[: 1 + is_moved]):
            for slot, (device, role) in enumerate(zip(devices, roles, strict=True)):
                if not tick.health[slot] and (self._devices == "all" or (self._devices == "props" and role == PROP)):
                    rows[bone_count + copy * len(devices) + slot] = (
                        _address_of(device, role) + suffix,
                        (device.serial,),
                        7,
                    )
        status: Shape = ("/VMC/Ext/OK", (1, state, 0, int(not tick.health.all())), 0)  # loaded, state, mode, tracking
        self._bundles = Bundles([*[_ROOT] * bool(bone_count), *rows.values(), status, _TIME])
        self._sent_floats = np.array([*(7 * row + column for row in rows for column in range(7)), -1])

    def _staged(self, tick: Tick, body: Skeleton, devices: Floats) -> tuple[Floats, Floats]:
        """The bones in Unity's axes, and the devices, still in ours, moved as the body is."""
        if body is not self._body:
            self._adopt(body)
        solution = self._stream.solution(tick)
        poses, devices = solution.local_poses, self._stream.staging.things(devices)
        if self._avatar:
            retargeter = self._avatar[0]
            if self._stream.has_leapt:
                retargeter.restart()
            poses = retargeter.step(solution.time, solution.world_poses)
            devices = devices * np.repeat([retargeter.size, 1.0], [3, 4])
        if self._in_place:
            poses, devices = kept_in_place(poses), devices - np.append(travel_of(poses[0, :3]), np.zeros(4))
        return self._avatar[1].unity_poses(poses) if self._avatar else unity_bone_poses(poses), devices
