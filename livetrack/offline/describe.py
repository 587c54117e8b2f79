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
from livetrack.formats.recordings import Recording
from livetrack.formats.take.reader import TakeReader
from livetrack.formats.take.schema import VERSION
from livetrack.limits import SHORTEST_GAP_S
from livetrack.tracking.frame import Device, Status

Description = dict[str, Any]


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
    names, joints, version = own.avatar.skeleton.names, own.avatar.joints, own.gltf.vrm_version if own.gltf else None
    return {
        "format": "gltf" if version is None else f"vrm{version}",
        "frames": 0,
        "duration_s": 0.0,
        "joints": len(names),
        "head_height_m": round(float(own.avatar.standing[0][joints.get("Head", joints.get("Neck", 0)), 1]), 3),
        "bones": {bone: names[joints[bone]] if bone in joints else None for bone in BONES},
        "warnings": [],
    }


def _describe_recording(path: Path, log: LogOptions) -> Description:
    take = TakeReader(path) if kind_of(path) == "take" else None
    recording, gaps = Recording(path, log=log), []
    devices: dict[str, Device] = {}
    tracked: Counter[str] = Counter()
    count, first_time, last_time = 0, 0.0, 0.0
    for frame in take.frames() if take else recording.frames(may_be_empty=True):
        if count and frame.time - last_time > SHORTEST_GAP_S:
            gaps.append({"start_s": round(last_time - first_time, 3), "end_s": round(frame.time - first_time, 3)})
        first_time, last_time, count = first_time if count else frame.time, frame.time, count + 1
        for device, status in zip(frame.devices, frame.samples["status"].tolist(), strict=True):
            devices[device.serial] = device
            tracked[device.serial] += status == Status.OK
    duration_s = last_time - first_time
    description: Description = {
        "format": kind_of(path),
        "frames": count,
        "duration_s": round(duration_s, 6),
        "rate_hz": round((count - 1) / duration_s, 3) if duration_s else 0.0,
        "devices": [
            {"serial": d.serial, "role": d.role, "kind": d.kind, "tracked_percent": round(100 * tracked[s] / count, 1)}
            for s, d in devices.items()
        ],
        "gaps": gaps,
        "warnings": take.warnings if take else recording.provenance.warnings,
    }
    if take:
        description |= {
            "version": VERSION,
            "started": take.about.get("started"),
            "source": take.about.get("source"),
            "finished": take.finished,
            "calibration": take.calibration and _describe_calibration(take.calibration),
            "markers": [{"time_s": round(time, 3), "text": text} for time, text in take.markers],
            "events": [{"time_s": round(max(time - first_time, 0.0), 3), "text": text} for time, text in take.events],
        }
        if "model" in take.about:
            applied = take.about.get("model_applied") == "true"
            description["model"] = {"name": take.about["model"], "seed": int(take.about["seed"]), "applied": applied}
    return description


def describe_file(path: Path, log: LogOptions | None = None) -> Description:
    if kind_of(path) == "bvh":
        return _describe_bvh(path)
    if kind_of(path) == "avatar":
        return _describe_avatar(path)
    if kind_of(path) == "calibration":
        calibration = _describe_calibration(read_calibration_json(path))
        return {"format": "calibration", "frames": 0, "duration_s": 0.0, "calibration": calibration, "warnings": []}
    if kind_of(path) == "footplants":
        plants, frame_count = load_plants(path)
        return {
            "format": "footplants",
            "frames": frame_count,
            "duration_s": None,
            "plants": len(plants),
            "warnings": [],
        }
    if kind_of(path) == "toml":
        keys = sorted(table := parse_toml(path))
        return {
            "format": str(table.get("format", "toml")),
            "frames": 0,
            "duration_s": 0.0,
            "keys": " ".join(keys),
            "warnings": [],
        }
    log = log or LogOptions()
    try:
        return _describe_recording(path, log)
    except NoRate as error:  # all but its times can still be told
        counted = _describe_recording(path, replace(log, rate=100.0))
        untimed = str(error).replace("Cannot read", "No duration is known for")
        return counted | {"duration_s": None, "rate_hz": None, "warnings": [untimed, *counted["warnings"]]}
