"""Whether a log's unit and rate make sense for a person."""

from collections.abc import Iterator, Mapping

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.human_limits import FASTEST_M_S
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import BONE_OF_ROLE, PROP, place_of

Tracks = Mapping[Device, Floats]  # each device's poses (looks, 7), at the same moments

BODY_SIZES_M = (0.22, 2.8)  # the least and the most between the two devices that are farthest apart
_LEAST_HEAD_TO_FOOT_M = 0.8  # when they are farthest apart, even for someone who sits on the floor throughout
_LEAST_NECK_M = 0.08  # from the highest device down to the next
_LEAST_STEPS = 20
_SPARE_M = 0.01  # a device that moves less is not worn
_LEAST_SHARE = 0.5  # of the log's time, for which a device must be there to be judged with the others


def at_same_moments(looks: Mapping[Device, Floats]) -> tuple[Floats, Tracks]:
    """Return some moments, and the devices' poses nearest to those, given each device's times and poses (n, 8)."""
    looks = {device: own for device, own in looks.items() if device.role != PROP} or looks
    if not looks:
        return np.zeros(0), {}
    spans = {device: own[-1, 0] - own[0, 0] for device, own in looks.items()}
    looks = {device: own for device, own in looks.items() if spans[device] >= _LEAST_SHARE * max(spans.values())}
    times = max(looks.values(), key=len)[:, 0]
    nearest = {device: np.interp(times, own[:, 0], np.arange(len(own))).round() for device, own in looks.items()}
    return times, {device: own[nearest[device].astype(int), 1:] for device, own in looks.items()}


def worn(tracks: Tracks) -> Tracks:
    """Return the devices that have a place on the body, or that move. If none does, all may be worn."""
    moved = {device: np.ptp(track[:, :3], axis=0).max() > _SPARE_M for device, track in tracks.items()}
    found = {device: track for device, track in tracks.items() if device.role in BONE_OF_ROLE or moved[device]}
    return found if len(found) > 2 or any(device.role for device in found) else tracks


def spreads(tracks: list[Floats]) -> Floats:
    """Return, for each moment, how far apart the two farthest devices are."""
    places = np.array(tracks)[..., :3]
    return np.max([np.linalg.norm(places - each, axis=-1).max(axis=0) for each in places], axis=0)


def _is_of_no_human_size(tracks: Tracks) -> bool:
    named = [track for device, track in tracks.items() if device.role in BONE_OF_ROLE]
    roles = {device.role for device in tracks if device.role in BONE_OF_ROLE}
    if len(roles) < len(named):  # several people, or roles that say nothing
        return False
    heights_m = np.sort([np.median(track[:, 1]) for track in tracks.values()])
    if len(named) > 1:
        spreads_m = spreads(named)
        is_large = np.median(spreads_m) > BODY_SIZES_M[1]
        is_head_to_foot = "head" in roles and bool(set(map(place_of, roles)) & {"foot", "ankle"})
    elif len(tracks) > 2:
        spreads_m = spreads(list(tracks.values()))
        is_large = np.ptp(heights_m) > BODY_SIZES_M[1]  # they may be several people's, side by side
        is_head_to_foot = len(tracks) > 4 and heights_m[-1] - heights_m[-2] > _LEAST_NECK_M  # legs come in pairs
    else:
        return False
    is_tiny = len(tracks) > 2 and spreads_m.max() < BODY_SIZES_M[0] and (len(named) > 2 or len(tracks) > 4)
    return bool(is_large or is_tiny or (is_head_to_foot and spreads_m.max() < _LEAST_HEAD_TO_FOOT_M))


def _usual_speed_m_s(times_s: Floats, tracks: Tracks) -> float:
    """Return the speed that most devices exceed for a quarter of the time, or 0 if there is too little to tell."""
    steps_s = np.diff(times_s)
    if np.count_nonzero(steps_s) < _LEAST_STEPS:
        return 0.0
    moves_m = np.linalg.norm(np.diff(np.array(list(tracks.values()))[..., :3], axis=1), axis=-1)
    return float(np.percentile(np.median(moves_m, axis=0)[steps_s > 0] / steps_s[steps_s > 0], 75))


def doubts_of_size(times_s: Floats, tracks: Tracks, fitting_units: list[str]) -> Iterator[str]:
    """Yield what no person could be or do, given tracks that should be in metres, and other units that would fit."""
    lengths = np.linalg.norm(np.concatenate([np.eye(4), *(track[:, 3:] for track in tracks.values())]), axis=1)
    if abs(np.median(lengths) - 1.0) > 0.03:
        yield "its rotations are no unit quaternions, nor matrices row by row. Check its columns in a mapping"
    decimetres = 10.0 * np.unique([track[:, :3] for track in tracks.values()])
    if len(decimetres) > _LEAST_STEPS and np.allclose(decimetres, decimetres.round(), rtol=0.0, atol=1e-6):
        yield 'its positions are rounded to 10 cm, which is too coarse to solve well. In Unity, log ToString("F4")'
    tracks = worn(tracks)
    if _is_of_no_human_size(tracks):
        spread_m = np.median(spreads(list(tracks.values())))
        remedy = f"give --input-unit {fitting_units[0]}" if fitting_units else "check --input-unit"
        yield f"the devices on the body are {spread_m:.2f} m apart. If that is wrong, {remedy}"
    elif (speed_m_s := _usual_speed_m_s(times_s, tracks)) > FASTEST_M_S:
        yield f"its devices move at {speed_m_s:.0f} m/s. Check --input-time-unit, --input-rate and --input-unit"
