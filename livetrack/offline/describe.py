"""What is in a file."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from livetrack.body.humanoid import BONES
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.summary import stature_m, wrist_span_m
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.documents.calibration_json import read_calibration_json
from livetrack.formats.documents.footplants_json import load_plants
from livetrack.formats.documents.toml_files import parse_toml
from livetrack.formats.kinds import kind_of
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.logs.survey import NoRate
from livetrack.formats.recordings import Provenance, Recording
from livetrack.formats.take.schema import VERSION
from livetrack.limits import SHORTEST_GAP_S
from livetrack.tracking.frame import Device, Frame, Status

Description = dict[str, Any]
_STAND_IN_RATE_HZ = 100.0  # any rate will do to count the frames of a log that has no times


def _describe_calibration(calibration: Calibration) -> Description:
    return {
        "stature_m": round(stature_m(calibration.body), 3),
        "wrist_span_m": round(wrist_span_m(calibration.body), 3),
        "floor_y": round(calibration.floor_y, 3),
        "roles": calibration.roles,
    }


def _describe_bvh(path: Path) -> Description:
    bvh = read_bvh(path)
    motion = bvh.motion
    return {
        "format": "bvh",
        "frames": len(motion),
        "duration_s": round(motion.duration_s, 6),
        "rate_hz": round(1.0 / motion.frame_time_s, 3),
        "joints": len(motion.skeleton.names),
        "warnings": bvh.warnings,
    }


def _describe_avatar(path: Path) -> Description:
    own = load_avatar(path)
    names = own.avatar.skeleton.names
    joints = own.avatar.joints
    vrm_version = own.gltf.vrm_version if own.gltf else None
    positions, _ = own.avatar.standing
    head = joints.get("Head", joints.get("Neck", 0))
    return {
        "format": "gltf" if vrm_version is None else f"vrm{vrm_version}",
        "frames": 0,
        "duration_s": 0.0,
        "joints": len(names),
        "head_height_m": round(float(positions[head, 1]), 3),
        "bones": {bone: names[joints[bone]] if bone in joints else None for bone in BONES},
        "warnings": [],
    }


class _Tally:
    """Counts a recording's frames, its gaps, and the frames in which each device was tracked."""

    def __init__(self) -> None:
        self.first_time = 0.0
        self._last_time = 0.0
        self._count = 0
        self._gaps: list[Description] = []
        self._devices: dict[str, Device] = {}
        self._tracked: Counter[str] = Counter()

    def add(self, frame: Frame) -> None:
        if not self._count:
            self.first_time = frame.time
        elif frame.time - self._last_time > SHORTEST_GAP_S:
            start_s = self._last_time - self.first_time
            end_s = frame.time - self.first_time
            self._gaps.append({"start_s": round(start_s, 3), "end_s": round(end_s, 3)})
        self._last_time = frame.time
        self._count += 1
        for device, status in zip(frame.devices, frame.samples["status"].tolist(), strict=True):
            self._devices[device.serial] = device
            if status == Status.OK:
                self._tracked[device.serial] += 1

    def description(self) -> Description:
        duration_s = self._last_time - self.first_time
        return {
            "frames": self._count,
            "duration_s": round(duration_s, 6),
            "rate_hz": round((self._count - 1) / duration_s, 3) if duration_s else 0.0,
            "devices": list(map(self._describe_device, self._devices.values())),
            "gaps": self._gaps,
        }

    def _describe_device(self, device: Device) -> Description:
        percent = round(100 * self._tracked[device.serial] / self._count, 1)
        return {"serial": device.serial, "role": device.role, "kind": device.kind, "tracked_percent": percent}


def _describe_take(take: Provenance, first_time: float) -> Description:
    """Describe what a take holds that a log does not."""
    about = take.about
    description: Description = {
        "version": VERSION,
        "started": about.get("started"),
        "source": about.get("source"),
        "finished": take.finished,
        "calibration": _describe_calibration(take.calibration) if take.calibration else None,
        "markers": [{"time_s": round(time, 3), "text": text} for time, text in take.markers],
        "events": [{"time_s": round(max(time - first_time, 0.0), 3), "text": text} for time, text in take.events],
    }
    if "model" in about:
        is_applied = about.get("model_applied") == "true"
        description["model"] = {"name": about["model"], "seed": int(about["seed"]), "applied": is_applied}
    return description


def _describe_recording(recording: Recording) -> Description:
    tally = _Tally()
    for frame in recording.frames(may_be_empty=True):
        tally.add(frame)
    description = {"format": kind_of(recording.path), **tally.description(), "warnings": recording.provenance.warnings}
    if recording.is_take:
        description |= _describe_take(recording.provenance, tally.first_time)
    return description


def _describe_untimed_log(path: Path, log: LogOptions, error: NoRate) -> Description:
    """Describe all of a log but its times."""
    counted = _describe_recording(Recording(path, log=replace(log, rate=_STAND_IN_RATE_HZ)))
    untimed = str(error).replace("Cannot read", "No duration is known for")
    return counted | {"duration_s": None, "rate_hz": None, "warnings": [untimed, *counted["warnings"]]}


def _describe_calibration_file(path: Path) -> Description:
    calibration = _describe_calibration(read_calibration_json(path))
    return {"format": "calibration", "frames": 0, "duration_s": 0.0, "calibration": calibration, "warnings": []}


def _describe_footplants(path: Path) -> Description:
    plants, frame_count = load_plants(path)
    return {"format": "footplants", "frames": frame_count, "duration_s": None, "plants": len(plants), "warnings": []}


def _describe_toml(path: Path) -> Description:
    table = parse_toml(path)
    return {
        "format": str(table.get("format", "toml")),
        "frames": 0,
        "duration_s": 0.0,
        "keys": " ".join(sorted(table)),
        "warnings": [],
    }


def describe_file(path: Path, log: LogOptions | None = None) -> Description:
    """Describe a file of any kind. Every description has its format, frames, duration_s and warnings."""
    match kind_of(path):
        case "bvh":
            return _describe_bvh(path)
        case "avatar":
            return _describe_avatar(path)
        case "calibration":
            return _describe_calibration_file(path)
        case "footplants":
            return _describe_footplants(path)
        case "toml":
            return _describe_toml(path)
    log = log or LogOptions()
    try:
        return _describe_recording(Recording(path, log=log))
    except NoRate as error:
        return _describe_untimed_log(path, log, error)
