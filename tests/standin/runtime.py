"""Building and scripting the stand-in SteamVR runtime."""

import json
import platform
import shutil
import struct
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from livetrack.arrays import Records
from livetrack.tracking.frame import Frame

CAN_BUILD = sys.platform == "linux" and platform.machine() == "x86_64" and bool(shutil.which("gcc"))
ONCE = ("--option", "reconnect=false")  # so that a run ends with its script
HEADSET, CONTROLLER, TRACKER, BASE_STATION = 1, 2, 3, 4
POSE = np.dtype(
    [("matrix", "f4", (3, 4)), ("velocities", "f4", 6), ("result", "i4"), ("valid", "u1"), ("connected", "u1")],
    align=True,
)
INDICES = 24
STEP = np.dtype([("event", "i4"), ("buttons", "u4", INDICES), ("device_at", "i4", INDICES), ("poses", POSE, INDICES)])
# What the left and the right hand do in a step, on whichever controller has that role and is connected.
HAND = np.dtype([("has_skeleton", "i4"), ("trigger", "f4"), ("bones", "f4", (31, 8))])
HAND_STEP = np.dtype([("withheld", "i4"), ("hands", HAND, 2)])
AS_INACTIVE, WITH_NO_DATA = 1, 2  # the ways in which input is withheld, as while the dashboard is open
# A step's `buttons` has these bits for the device at each index. They are named as in SteamVR's input paths.
BUTTONS = {name: 1 << bit for bit, name in enumerate(("system", "application_menu", "grip", "a", "b", "x", "y"))}


@dataclass(frozen=True)
class Hardware:
    serial: str
    device_class: int = TRACKER
    controller_type: str = ""
    hand: int = 0
    battery: float = -1.0
    model: str = "stand-in"
    driver: str = "lighthouse"
    setting_key: str = ""
    setting: str = ""
    never_tracked: int = -1  # 0 or 1 for a device that has the property

    def pack(self) -> bytes:
        texts = self.serial, self.model, self.driver, self.controller_type, self.setting_key, self.setting
        numbers = self.device_class, self.hand, self.never_tracked, self.battery
        return struct.pack("64s" * 6 + "iiif", *map(str.encode, texts), *numbers)


def hardware_for(serial: str, role: str) -> Hardware:
    if role == "head":
        return Hardware(serial, HEADSET)
    if role.endswith("hand"):
        return Hardware(serial, CONTROLLER, "vive_controller", 1 + role.startswith("right"), 0.8)
    return Hardware(serial, TRACKER, f"vive_tracker_{role}".rstrip("_"), battery=0.6)


def still_steps(count: int, device_count: int) -> Records:
    """Device k sits at index k, tracked, at x = k + 1."""
    steps: Records = np.zeros(count, STEP)
    steps["device_at"] = [k if k < device_count else -1 for k in range(INDICES)]
    poses = steps["poses"][:, :device_count]
    poses["matrix"], poses["result"], poses["valid"], poses["connected"] = np.eye(3, 4), 200, 1, 1
    poses["matrix"][..., 0, 3] = 1 + np.arange(device_count)
    return steps


def script_of(frames: Sequence[Frame]) -> tuple[list[Hardware], Records]:
    devices = frames[0].devices
    steps = still_steps(len(frames), len(devices))
    matrices = steps["poses"]["matrix"][:, : len(devices)]
    rotations = Rotation.from_quat(np.concatenate([frame.rotations for frame in frames]))
    matrices[..., :3] = rotations.as_matrix().reshape(len(frames), -1, 3, 3)
    matrices[..., 3] = [frame.positions for frame in frames]
    return [hardware_for(device.serial, device.role) for device in devices], steps


def hand_steps_of(skeletons: ArrayLike) -> Records:
    """Return a script's hands for skeletons (steps, 2, 31, 8), left then right, as skeletons.py makes them."""
    hand_steps: Records = np.zeros(len(np.asarray(skeletons)), HAND_STEP)
    hand_steps["hands"]["has_skeleton"] = 1
    hand_steps["hands"]["bones"] = skeletons
    return hand_steps


def build(folder: Path) -> Path:
    """Return the path registry that points Valve's loader at the new runtime."""
    import openvr

    library = folder / "bin" / "linux64" / "vrclient.so"
    library.parent.mkdir(parents=True)
    tables = openvr.IVRSystem_FnTable, openvr.IVRSettings_FnTable
    slots = [f"-DSLOT_{field[0]}={slot}" for table in tables for slot, field in enumerate(table._fields_)]
    subprocess.run(
        ["gcc", "-shared", "-fPIC", *slots, "-o", library, Path(__file__).with_name("vrclient.c")], check=True
    )
    registry = folder / "openvrpaths.vrpath"
    registry.write_text(json.dumps({"runtime": [str(folder)]}))
    return registry


def write_script(
    folder: Path,
    registry: Path,
    hardware: Sequence[Hardware],
    steps: Records,
    errors: tuple[int, int] = (0, 0),
    hand_steps: Records | None = None,
) -> dict[str, str]:
    """Return the environment in which OpenVR plays it. `errors` are those of init and of the version check.

    `hand_steps` are repeated to last as long as the steps.
    """
    hands = b"" if hand_steps is None else np.resize(hand_steps, len(steps)).tobytes()
    head = struct.pack("4i", *errors, len(hardware), len(steps))
    (folder / "script.bin").write_bytes(head + b"".join(device.pack() for device in hardware) + steps.tobytes() + hands)
    return {
        "VR_PATHREG_OVERRIDE": str(registry),
        "STANDIN_SCRIPT": str(folder / "script.bin"),
        "STANDIN_LOG": str(folder / "standin.log"),
        "STANDIN_CALLS": str(folder / "standin.calls"),
    }


def first_calls(folder: Path = Path()) -> list[list[str]]:
    """Return, for each connection, the functions for events and input that it used, in the order of their first use."""
    return [calls.split() for calls in (folder / "standin.calls").read_text().split("Init\n")[1:]]
