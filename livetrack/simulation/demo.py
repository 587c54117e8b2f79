"""The demo's performer: a T-pose, a walk round a circle, a squat and a wave, ending where it began."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, SIDES, average_rest_positions, humanoid
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.geometry.quaternions import IDENTITY

DURATION_S = 15.0
_WALK_START_S, _STEP_S, _STEPS, _RADIUS_M = 1.9, 0.55, 12, 0.8


def _ramp(times: Floats, start_s: float, end_s: float) -> Floats:
    """From 0 to 1, with no jump in speed or acceleration."""
    x = np.clip((times - start_s) / (end_s - start_s), 0.0, 1.0)
    return x**3 * (10.0 - 15.0 * x + 6.0 * x**2)


def _spell(times: Floats, start_s: float, end_s: float, fade_s: float) -> Floats:
    return _ramp(times, start_s, start_s + fade_s) - _ramp(times, end_s - fade_s, end_s)


def _turn(order: str, *angles: Floats) -> Rotation:
    return Rotation.from_euler(order, np.stack(angles, axis=1))


def _on_circle(headings: Floats, rest_position: Floats) -> Floats:
    """Where a point of the standing body is once it has walked round to these headings."""
    centre = np.array([_RADIUS_M, 0.0, 0.0])
    return centre + _turn("Y", headings).apply(rest_position - centre)


def _footwork(times: Floats, first_step: int) -> tuple[Floats, Floats]:
    """One foot's heading round the circle, and how far it is lifted."""
    heading, lift, reached = np.zeros_like(times), np.zeros_like(times), 0.0
    for step in range(first_step, _STEPS, 2):
        start_s, footprint = _WALK_START_S + step * _STEP_S, math.tau * min((step + 1) / (_STEPS - 1), 1.0)
        heading += (footprint - reached) * _ramp(times, start_s, start_s + _STEP_S)
        lift += 0.07 * _spell(times, start_s, start_s + _STEP_S, 0.5 * _STEP_S)
        reached = footprint
    return heading, lift


def _leg(body: Skeleton, side: str, hip: Floats, ankle: Floats, foot: Rotation) -> tuple[Rotation, Floats]:
    """The thigh's world rotation and the knee's bend that put the ankle in place, with the knee over the toes."""
    thigh_m, shin_m = (float(np.linalg.norm(body.offsets[BONE_INDEX[side + part]])) for part in ("LowerLeg", "Foot"))
    reach = np.linalg.norm(hip - ankle, axis=1)
    bend = np.arccos(np.clip((reach**2 - thigh_m**2 - shin_m**2) / (2.0 * thigh_m * shin_m), -1.0, 1.0))
    up = (hip - ankle) / reach[:, None]
    left = np.cross(up, foot.apply([0.0, 0.0, 1.0]))
    left /= np.linalg.norm(left, axis=1, keepdims=True)
    along_reach = Rotation.from_matrix(np.stack([left, up, np.cross(left, up)], axis=-1))
    return along_reach * _turn("X", -np.arctan2(shin_m * np.sin(bend), thigh_m + shin_m * np.cos(bend))), bend


def perform(rate_hz: float = 90.0, stature_m: float = 1.72) -> Motion:
    body = humanoid(average_rest_positions(stature_m))
    rest, times = body.rest_positions, np.arange(round(DURATION_S * rate_hz)) / rate_hz
    feet = {side: _footwork(times, first_step) for first_step, side in enumerate(SIDES)}
    heading = gaussian_filter1d((feet["Left"][0] + feet["Right"][0]) / 2.0, 0.15 * rate_hz, mode="nearest")
    stride = gaussian_filter1d(feet["Left"][0] - feet["Right"][0], 0.05 * rate_hz)
    at_ease, walking = _spell(times, 1.2, DURATION_S - 0.1, 0.8), _spell(times, 1.5, 9.0, 0.6)
    squat, waving = _spell(times, 9.0, 11.4, 1.1), _spell(times, 11.5, 14.2, 0.6)

    hips_position = _on_circle(heading, rest[0]) - _turn("Y", heading).apply([0.0, 0.0, 0.2]) * squat[:, None]
    hips_position[:, 1] -= 0.004 * at_ease + walking * (0.015 + 0.08 * stride**2) + 0.36 * squat
    hips = _turn("YX", heading - 0.1 * stride, 0.45 * squat)
    turns = {"Hips": hips, "Head": _turn("X", -0.3 * squat), "Neck": _turn("X", -0.2 * squat)}
    turns["Spine"] = turns["Chest"] = _turn("YX", 0.09 * stride, 0.12 * squat)
    for side, sign in SIDES.items():
        foot_heading, lift = feet[side]
        ankle = _on_circle(foot_heading, rest[BONE_INDEX[side + "Foot"]]) + np.outer(lift, [0.0, 1.0, 0.0])
        foot, hip = _turn("Y", foot_heading), hips_position + hips.apply(rest[BONE_INDEX[side + "UpperLeg"]] - rest[0])
        thigh, bend = _leg(body, side, hip, ankle, foot)
        turns[side + "UpperLeg"], turns[side + "LowerLeg"] = hips.inv() * thigh, _turn("X", bend)
        turns[side + "Foot"] = (thigh * _turn("X", bend)).inv() * foot

        wave = waving * (side == "Right")
        hanging, swing = at_ease - wave, 0.55 * sign * stride - 1.5 * squat
        turns[side + "UpperArm"] = _turn("XZY", swing, -sign * (1.35 * hanging + 0.3 * wave), -0.1 * sign * hanging)
        turns[side + "UpperArm"] *= _turn("X", -1.2 * wave)
        elbow = 0.35 * hanging + wave * (1.6 + 0.35 * np.sin(10.0 * times))
        turns[side + "LowerArm"] = _turn("Y", -sign * elbow)

    local_rotations = np.tile(IDENTITY, (len(times), len(BONES), 1))
    for bone, turn in turns.items():
        local_rotations[:, BONE_INDEX[bone]] = turn.as_quat()
    return Motion.rigid(body, hips_position, local_rotations, 1.0 / rate_hz)
