"""Bringing the wrists that hands' skeletons give into the estimate of a held pose.

The network's hand a, of variance A, and the skeleton's b, of variance B, are two measurements of one thing:

    hand = a + A / (A + B) · (b - a), with the variance A B / (A + B)
"""

import math

import numpy as np

from livetrack.calibration.pose.estimate import Estimate
from livetrack.calibration.pose.outcome import HeldPose
from livetrack.calibration.pose.stance import Stance
from livetrack.geometry.rigid import composed
from livetrack.geometry.rotations import difference, turned
from livetrack.tracking.grips import BARE_HAND, device_from_hand, gap, grip_of
from livetrack.tracking.roles import BONE_OF_ROLE

# A skeleton's errors along one axis, in metres and radians. A controller's is of an average hand in the usual grip.
_HELD_SPREADS = (0.012, math.radians(10.0))
_SEEN_SPREADS = (0.005, math.radians(3.0))  # by cameras
# Further apart than this, one of the two is mistaken. A known controller is then not held as its skeleton supposes.
# Any other device lies in a way that the network has not learned.
_MOST_OFF_M = 0.12
_MOST_OFF_RAD = math.radians(50.0)


def with_wrists(found: Estimate, stance: Stance, pose: HeldPose) -> Estimate:
    """Return the estimate of one rig, with each hand drawn towards its skeleton's wrist if it has one."""
    found = Estimate(*map(np.copy, found))
    for role, index in pose.worn.items():
        device = stance.devices[index]
        if (wrist := device_from_hand(device, role)) is None:
            continue
        hand = 0, BONE_OF_ROLE[role]
        said = composed(np.concatenate([stance.positions[index], stance.rotations[index]]), wrist)
        apart_m, apart_rad = gap(said, np.concatenate([found.positions_m[hand], found.rotations[hand]]))
        grip = grip_of(device)
        if apart_m > _MOST_OFF_M or apart_rad > _MOST_OFF_RAD:
            if grip in ("", BARE_HAND):
                found.positions_m[hand] = said[:3]
                found.rotations[hand] = said[3:]
                found.position_spreads_m[hand], found.rotation_spreads_rad[hand] = _SEEN_SPREADS
            continue
        spread_m, spread_rad = _SEEN_SPREADS if grip == BARE_HAND else _HELD_SPREADS
        share, found.position_spreads_m[hand] = _combined(found.position_spreads_m[hand], spread_m)
        found.positions_m[hand] += share * (said[:3] - found.positions_m[hand])
        share, found.rotation_spreads_rad[hand] = _combined(found.rotation_spreads_rad[hand], spread_rad)
        found.rotations[hand] = turned(found.rotations[hand], share * difference(said[3:], found.rotations[hand]))
    return found


def _combined(own: float, other: float) -> tuple[float, float]:
    """Return the share that goes to the other of two measurements with these spreads, and the result's spread."""
    share = own**2 / (own**2 + other**2)
    return share, other * math.sqrt(share)
