"""Deciding which straps stayed where they were from one take to the next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.posed import PER_MOUNT

CREEP = np.repeat([0.001, 0.004], 3)  # the spread of a strap's shift and turn between takes, if it stayed
_MOVED_CHI_SQUARED = 16.8  # which one in a hundred of those that stayed would exceed, with six degrees of freedom


class Pair(NamedTuple):
    """One device in one role in two takes, as indices among the mounts of all the takes."""

    earlier: int
    later: int


def successive_pairs(starts: Sequence[Calibration]) -> list[Pair]:
    """Return each mount with that of the same device and role in the last take before it that had one."""
    latest: dict[tuple[str, str], int] = {}
    pairs = []
    for index, mount in enumerate(mount for start in starts for mount in start.mounts):
        if (mount.device, mount.role) in latest:
            pairs.append(Pair(latest[mount.device, mount.role], index))
        latest[mount.device, mount.role] = index
    return pairs


def unmoved(pairs: list[Pair], differences: Floats, covariance: Floats) -> list[Pair]:
    """Return the pairs whose fitted mounts agree, given all their differences δ and the covariance V of those.

    It begins by believing that none has moved, and gives up the pair that most lowers χ² = δᵀ V⁻¹ δ until none lowers
    it by much (backward elimination). With W = V⁻¹ and z = W δ, giving up the pair p lowers it by zₚᵀ Wₚₚ⁻¹ zₚ.
    """
    precision = np.linalg.inv(covariance + np.diag(np.tile(CREEP, len(pairs)) ** 2))
    kept = dict(enumerate(pairs))
    while kept:
        pulls = precision @ differences
        rows = {pair: slice(PER_MOUNT * pair, PER_MOUNT * (pair + 1)) for pair in kept}
        drops = {pair: pulls[at] @ np.linalg.solve(precision[at, at], pulls[at]) for pair, at in rows.items()}
        worst = max(drops, key=drops.__getitem__)
        if drops[worst] < _MOVED_CHI_SQUARED:
            break
        at = rows[worst]
        precision = precision - precision[:, at] @ np.linalg.solve(precision[at, at], precision[at])
        del kept[worst]
    return list(kept.values())
