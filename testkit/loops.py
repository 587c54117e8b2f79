"""Measuring a loop: how much its seam jolts, and how much its feet slide. It shares no code with livetrack."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

_PLANTED_M_S = 0.3  # a foot's joint that is slower in the source is planted there
_LOW_M = 0.05  # above the lowest that it gets
_UNSEEN = 1e-4  # metres or radians a frame


@dataclass(frozen=True)
class Played:
    """A motion in metres with Y up."""

    names: list[str]
    positions: np.ndarray  # (frames, joints, 3), in the world
    turns: np.ndarray  # (frames, joints, 3, 3), each in its parent
    frame_time_s: float

    def part(self, first_s: float, frame_count: int) -> "Played":
        frames = slice(first := round(first_s / self.frame_time_s), first + frame_count)
        return replace(self, positions=self.positions[frames], turns=self.turns[frames])

    def repeated(self, travel_m: np.ndarray) -> "Played":
        """Return three rounds of a loop, each of which begins so far on from the last."""
        positions = np.concatenate([self.positions + round_ * np.asarray(travel_m) for round_ in range(3)])
        return replace(self, positions=positions, turns=np.concatenate([self.turns] * 3))


def play_bvh(path: Path, unit_m: float = 0.01, is_z_up: bool = False) -> Played:
    """Return what a BVH shows. A position channel takes the place of that part of its joint's offset."""
    head, body = re.split(r"MOTION\s+(?=Frames)", Path(path).read_text())
    frame_time, numbers = re.split(r"Frame Time:\s*(\S+)", body)[1:]
    words = iter(re.sub(r"End Site\s*\{[^}]*\}", "", head).split())
    joints: list[dict[str, Any]] = []
    open_joints: list[dict[str, Any] | None] = [None]
    for word in words:
        if word in ("ROOT", "JOINT"):
            joints.append({"name": next(words), "parent": open_joints[-1], "channels": []})
            open_joints.append(joints[-1])
        elif word == "OFFSET":
            joints[-1]["offset"] = [float(next(words)) for _ in range(3)]
        elif word == "CHANNELS":
            joints[-1]["channels"] = [next(words).upper() for _ in range(int(next(words)))]
        elif word == "}":
            open_joints.pop()
    rows = np.array(numbers.split(), float).reshape(-1, sum(len(joint["channels"]) for joint in joints))
    columns = iter(rows.T)
    world = {"position": 0.0, "rotation": Rotation.from_euler("x", -90 if is_z_up else 0, degrees=True)}
    for joint in joints:
        offsets = np.tile(joint["offset"], (len(rows), 1))
        joint["turn"] = Rotation.identity(len(rows))
        for channel in joint["channels"]:
            if channel.endswith("POSITION"):
                offsets[:, "XYZ".index(channel[0])] = next(columns)
            else:
                joint["turn"] = joint["turn"] * Rotation.from_euler(channel[0], next(columns)[:, None], degrees=True)
        parent = joint["parent"] or world
        joint["position"] = parent["position"] + parent["rotation"].apply(unit_m * offsets)
        joint["rotation"] = parent["rotation"] * joint["turn"]
    return Played(
        [joint["name"] for joint in joints],
        np.stack([joint["position"] for joint in joints], axis=1),
        np.stack([joint["turn"].as_matrix() for joint in joints], axis=1),
        float(frame_time),
    )


def _sizes(values: np.ndarray, order: int) -> np.ndarray:
    """Return the size of each joint's differences of this order, from each frame on."""
    differences = np.diff(values, order, axis=0)
    return np.linalg.norm(differences.reshape(*differences.shape[:2], -1), axis=-1)


def seam_ratio(loop: Played, travel_m: np.ndarray, order: int) -> float:
    """Return the worst joint's greatest difference across the seam, over its greatest anywhere else in the loop.

    Order 1 shows a leap in position, 2 in velocity, and 3 in acceleration. Places and rotations both count.
    """
    count = len(loop.positions)
    thrice = loop.repeated(travel_m)
    ratios = []
    for values in (thrice.positions, thrice.turns):
        sizes = _sizes(values, order)
        ratios.append(sizes[count - order : count].max(axis=0) / (sizes[: count - order].max(axis=0) + _UNSEEN))
    return float(np.concatenate(ratios).max())


def greatest_jolt(played: Played) -> float:
    """Return the greatest acceleration of the average joint, in m/s²."""
    return float(_sizes(played.positions, 2).mean(axis=1).max() / played.frame_time_s**2)


def slide_m_s(played: Played, feet: list[int]) -> float:
    """Return the mean speed along the floor of the slowest of these joints, over the frames in which one is low."""
    paths = played.positions[:, feet]
    speeds = np.linalg.norm(np.diff(paths[..., [0, 2]], axis=0), axis=-1) / played.frame_time_s
    is_low = (paths[..., 1] - paths[..., 1].min(axis=0) < _LOW_M)[1:]
    slowest = np.where(is_low, speeds, np.inf).min(axis=1)
    return float(slowest[slowest < max(_PLANTED_M_S, np.percentile(slowest[np.isfinite(slowest)], 50))].mean())
