"""Whether a log's rotations would agree much better with its positions if they were read in another way.

A worn device turns with the body, however it is strapped on, so it sees the other devices in fairly steady directions.
With u_ij the direction from device i to device j, and R_i the rotation of i, its scatter is the variance over time of
R_i^-1 u_ij, averaged over j. Wrong rotations scatter more. A change of axes or of unit makes no difference.
"""

from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.logs.mapping import LogMapping
from livetrack.formats.logs.options import NAMED_YAWS
from livetrack.formats.logs.plausibility import Tracks, at_same_moments, worn
from livetrack.formats.logs.samples import Samples
from livetrack.formats.logs.scan import Scan
from livetrack.geometry.rotations import directions, inverse, rotate, unit_length

_MOST_DEVICES = 20  # more are not one body's
_LEAST_SCATTER = 0.003  # below which a device is simply steady
_CLEAR_GAIN = 0.8  # over the number of other devices: a few may look steadier by chance
_MOST_LOSS = 0.85  # the least gain of any one device
_AS_GOOD = 0.9  # the share of the best gain at which another reading is named too
_SHORTEST_S = 5.0  # within one movement, a wrong rotation may happen to follow the limbs
_INVERSE = np.array([1.0, 1.0, 1.0, -1.0, -1.0, -1.0, 1.0])
_OTHER_ORDERS = {"wxyz": [0, 1, 2, 4, 5, 6, 3], "xyzw": [0, 1, 2, 6, 3, 4, 5]}  # from a pose read in the opposite one


def _scatters(tracks: Tracks) -> Floats:
    poses = np.array(list(tracks.values()))
    scatters = []
    for own in poses:
        apart = poses[..., :3] - own[:, :3]
        seen = rotate(inverse(unit_length(own[:, 3:])), directions(apart))
        scatters.append(seen.var(axis=1).sum() / (len(poses) - 1))
    return np.add(scatters, _LEAST_SCATTER)


def steadier_readings(times_s: Floats, tracks: Tracks, others: Mapping[str, Tracks]) -> list[str]:
    """Return the keys of the best other readings that are clearly steadier than these tracks, the best first."""
    if len(tracks) < 2 or np.ptp(times_s) < _SHORTEST_S:
        return []
    own = _scatters(tracks)
    gains = {key: own / _scatters({device: other[device] for device in tracks}) for key, other in others.items()}
    means = {key: float(np.exp(np.log(each).mean())) for key, each in gains.items() if each.min() > _MOST_LOSS}
    least = max(1.0 + _CLEAR_GAIN / (len(tracks) - 1), _AS_GOOD * max(means.values(), default=0.0))
    return sorted((key for key in means if means[key] > least), key=lambda key: -means[key])


def in_other_order(tracks: Tracks, order: str) -> Tracks:
    """Return tracks as if their quaternions had been read in this order, and not in the opposite one."""
    return {device: track[:, _OTHER_ORDERS[order]] for device, track in tracks.items()}


def _other_angles(mapping: LogMapping) -> Iterator[tuple[str, LogMapping]]:
    """Yield the other ways to read a log's three angles, each with the words that tell a user to."""
    if any(pose.yaw_pitch_roll for pose in mapping.poses):
        yield from ((f"give --input-euler {name}", mapping.but(euler=name)) for name in NAMED_YAWS)
    elif any(pose.angles for pose in mapping.poses):
        for order in (*map("".join, permutations("xyz")), "unreal"):
            yield f"give --input-euler {order}", mapping.but(euler=order)
        poses = [pose.model_copy(update={"rotation_vector": pose.angles, "angles": []}) for pose in mapping.poses]
        yield "list its angles in a mapping as a rotation_vector", mapping.but(poses=poses)


def doubt_of_rotations(scan: Scan, mapping: LogMapping, times_s: Floats, tracks: Tracks, other_order: str) -> str:
    """Return the advice for a log whose rotations are clearly better read in another way.

    `other_order` is the order of quaternions that the tracks were not read in, if they have any.
    """
    if len(tracks) > _MOST_DEVICES:
        return ""
    inverted: Tracks = {device: track * _INVERSE for device, track in tracks.items()}
    others = {f"give a mapping inverse = {str(not mapping.inverse).lower()}": inverted}
    if other_order:
        others[f"give --input-quaternions {other_order}"] = in_other_order(tracks, other_order)
    for advice, other in _other_angles(mapping):
        others[advice] = at_same_moments(scan.good_looks_by(Samples(scan.samples.table, other)))[1]
    advice = ", or ".join(steadier_readings(times_s, worn(tracks), others))
    return advice and f"its devices would turn with the body much better if read otherwise. For that, {advice}"
