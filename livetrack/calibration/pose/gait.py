"""Calibrating a rig with nothing on the arms: quiet standing gives the mounts, and a few steps the facing."""

import math
from collections import deque
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Bools, Floats
from livetrack.calibration.pose.recognition import NoTPose, TPose, place_at_height
from livetrack.calibration.pose.stance import Stance
from livetrack.geometry.rotations import (
    from_rotation_vector,
    inverse,
    multiply,
    rotate,
    to_rotation_vector,
    to_swing_twist,
)
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.roles import PROP, place_of

HOW_TO_WALK = "stand still with straight legs for a second, then walk a few steps forward"
_LEG_PLACES = ("knee", "ankle", "foot")
_HELD_S, _STEPS, _STEP_M = 0.3, 3, 0.12
_MOST_SAMPLES = 400
_WORN_M = 0.02  # a spare does not move even this far
_COLUMN_RADIUS_M, _PAIR_HEIGHT_M = 0.3, 0.09
_UNEVEN_M, _CROUCH_M = 0.08, 0.03
_UP = np.array([0.0, 1.0, 0.0])


def may_be_gait_rig(devices: tuple[Device, ...]) -> bool:
    """With a headset, the controllers are probably just not on yet."""
    upper_body = ("head", "hand", "wrist", "elbow")
    return not any(d.kind in ("headset", "controller") or place_of(d.role) in upper_body for d in devices)


def _levels(stance: Stance, worn: list[int]) -> tuple[list[int], list[tuple[int, int]]] | None:
    """The devices on the trunk, and the pairs on the legs, from the top down; None if this is no standing figure."""
    positions = stance.positions
    if (
        len(worn) < 2
        or np.linalg.norm((positions[worn] - positions[worn].mean(0))[:, [0, 2]], axis=1).max() > _COLUMN_RADIUS_M
    ):
        return None
    downward = sorted(worn, key=lambda index: -positions[index, 1])
    named = [index for index in downward if stance.devices[index].role in ("chest", "waist")]
    rest = [index for index in downward if index not in named]
    trunk, legs = named + rest[: len(rest) % 2], rest[len(rest) % 2 :]
    pairs = list(zip(legs[::2], legs[1::2], strict=True))
    if not 1 <= len(pairs) <= 3 or any(positions[a, 1] - positions[b, 1] > _PAIR_HEIGHT_M for a, b in pairs):
        return None
    lowest_m = positions[legs, 1].min()
    # Hanging hands, and a head, are higher than any leg or waist device.
    if positions[legs, 1].max() - lowest_m > 0.66 or any(
        positions[i, 1] - lowest_m > 1.25 for i in trunk if i not in named
    ):
        return None
    return trunk, pairs


def _leg_places(stance: Stance, pairs: list[tuple[int, int]]) -> list[str]:
    heights = [stance.positions[list(pair), 1].mean() for pair in pairs]
    if len(pairs) == 3:
        guesses = list(_LEG_PLACES)
    elif len(pairs) == 2 and heights[0] - heights[1] < 0.25:
        guesses = ["ankle", "foot"]
    else:
        guesses = ["knee"] * (len(pairs) - 1) + [place_at_height(heights[-1])]
    named = [next(filter(None, (place_of(stance.devices[index].role) for index in pair)), "") for pair in pairs]
    return [name or guess for name, guess in zip(named, guesses, strict=True)]


def _recognise(stance: Stance, positions: Floats, rotations: Floats) -> TPose | NoTPose | None:
    """`positions` and `rotations` (samples, devices) are what the stance's devices did after it."""
    moved = np.linalg.norm(positions - stance.positions, axis=-1).max(axis=0) > _WORN_M
    levels = _levels(stance, [index for index, d in enumerate(stance.devices) if moved[index] and d.role != PROP])
    if levels is None:
        return None
    trunk, pairs = levels
    legs, turns = [index for pair in pairs for index in pair], multiply(rotations, inverse(stance.rotations))
    # Take the walker's turning out, so that a curved path looks straight.
    headings = np.unwrap(to_swing_twist(turns[:, trunk[-1:] or list(pairs[0])], _UP)[..., 1], axis=0).mean(axis=1)
    straightened = from_rotation_vector(-headings[:, None] * _UP)
    swings = to_rotation_vector(multiply(straightened[:, None], turns[:, legs]))[..., [0, 2]]
    x, z = np.linalg.svd(swings.reshape(-1, 2), full_matrices=False)[2][0]  # legs swing about the left-right axis
    ahead = np.array([-z, 0.0, x])
    parting = rotate(straightened, positions[:, pairs[-1][0]] - positions[:, pairs[-1][1]]) @ ahead
    leads = np.sign(parting[abs(parting) > _STEP_M])
    places = _leg_places(stance, pairs)
    if not len(leads) or 1 + sum(a != b for a, b in pairwise(leads)) < _STEPS or not {*places} <= {*_LEG_PLACES}:
        return None
    stance_parting_m = max(abs((stance.positions[a] - stance.positions[b]) @ ahead) for a, b in pairs)
    top = (trunk or legs)[0]
    if stance_parting_m > _UNEVEN_M or (
        trunk and np.percentile(positions[:, top, 1], 75) > stance.positions[top, 1] + _CROUCH_M
    ):
        return NoTPose(0, "the legs were not straight and side by side")
    travel_m = (rotate(straightened[1:], np.diff(positions[:, legs].mean(axis=1), axis=0)) @ ahead).sum()
    # On a treadmill there is no travel, but thighs still swing mostly forward and shins mostly back.
    tilt = (swings @ (x, z)).mean(axis=0) @ np.repeat([-1.0 if place == "knee" else 1.0 for place in places], 2)
    left = np.array([x, 0.0, z]) * np.sign(travel_m if abs(travel_m) > 0.4 else tilt)
    worn = {stance.devices[index].role or "waist": index for index in trunk}
    for place, pair in zip(places, pairs, strict=True):
        worn[f"right_{place}"], worn[f"left_{place}"] = sorted(pair, key=lambda index: stance.positions[index] @ left)
    return TPose(worn, "", Rotation.from_rotvec(math.atan2(-left[2], left[0]) * _UP), 0.0)


class GaitWatch:
    def __init__(self) -> None:
        self.standing: Stance | None = None
        self._stillest: Stance | None = None
        self._still_since = math.inf
        self._walked: deque[Floats] = deque(maxlen=_MOST_SAMPLES)

    def observe(self, stance: Stance, frame: Frame, trusted: Bools) -> TPose | None:
        """The roles and the facing in `standing`, once enough steps have followed it."""
        if stance.still.all() and stance.devices:
            self._still_since = min(self._still_since, frame.time)
            # The stillest moment, since the first and last of a pause are already on their way somewhere.
            self._stillest = min(stance, self._stillest or stance, key=lambda held: held.strays_m.max())
            if frame.time - self._still_since >= _HELD_S:
                self.standing = self._stillest
                self._walked.clear()
            return None
        self._stillest, self._still_since = None, math.inf
        if self.standing is None or not set(self.standing.devices) <= set(frame.devices):
            return None
        slots = [frame.devices.index(device) for device in self.standing.devices]
        if not trusted[slots].all():
            return None
        self._walked.append(np.hstack([frame.positions[slots], frame.rotations[slots]]))
        walked = np.array(self._walked, float)
        found = _recognise(self.standing, walked[..., :3], walked[..., 3:]) if len(walked) % 5 == 0 else None
        if isinstance(found, NoTPose):
            self.standing = None
            return None
        return found
