"""What is known of one performer's fingers, eyes and expressions, and of the channels that they come by."""

from typing import Any, NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.details import NO_DETAILS, Details, bone_poses_of
from livetrack.body.face import EYE_BONES
from livetrack.body.hands import FINGER_BONES
from livetrack.geometry.rotations import unit_length
from livetrack.osc import addresses
from livetrack.tracking.frame import MOST_CHANNELS

_BONES_AT = {addresses.FINGERS: FINGER_BONES, addresses.EYES: EYE_BONES}
_MOST_MESSAGES_OF_EXPRESSIONS = 256


class _Heard(NamedTuple):
    names: tuple[str, ...]
    values: Floats
    time: float


class SeenDetails:
    def __init__(self) -> None:
        self._rotations: dict[str, _Heard] = {}  # by address
        self._weights: dict[str, _Heard] = {}  # by the first name of each message
        self._strengths: dict[str, _Heard] = {}  # by channel
        self._latest: Details | None = NO_DETAILS  # None when it has to be made anew

    @property
    def latest(self) -> Details:
        if self._latest is None:
            bones = self._rotations.values()
            weights: dict[str, float] = {}
            for heard in sorted(self._weights.values(), key=lambda heard: heard.time):
                weights.update(zip(heard.names, heard.values.tolist(), strict=True))
            self._latest = Details(
                bones=tuple(name for heard in bones for name in heard.names),
                local_poses=bone_poses_of(unit_length(np.vstack([np.zeros((0, 4)), *(each.values for each in bones)]))),
                expressions=tuple(weights),
                weights=np.array(list(weights.values())),
            )
        return self._latest

    def sources(self) -> dict[str, bool]:
        """Return each source of channels, such as livelink:11111, and whether any of it is shown."""
        sources: dict[str, bool] = {}
        for key, heard in self._strengths.items():
            source, _, _ = key.partition(" ")
            sources[source] = sources.get(source, False) or bool(heard.values[0] > 0.0)
        return sources

    def hear(self, address: str, values: list[Any], now: float) -> None:
        """Take in one message, as `SeenPerformer.hear` does."""
        if bones := _BONES_AT.get(address):
            rotations = np.array(values, float).reshape(len(bones), 4)
            if np.isfinite(rotations).all() and rotations.any(axis=1).all():
                self._rotations[address] = _Heard(bones, rotations, now)
                self._latest = None
        elif address == addresses.EXPRESSIONS and len(self._weights) < _MOST_MESSAGES_OF_EXPRESSIONS:
            names = tuple(map(str, values[: len(values) // 2]))
            weights = np.array(values[len(names) :], float).reshape(len(names))
            self._weights[names[0]] = _Heard(names, weights, now)
            self._latest = None
        elif address == addresses.CHANNEL and len(self._strengths) <= MOST_CHANNELS:
            self._strengths[str(values[0])] = _Heard((), np.array([float(values[1])]), now)

    def forget_before(self, time: float) -> None:
        for kind in (self._rotations, self._weights, self._strengths):
            for key in [key for key, heard in kind.items() if heard.time <= time]:
                del kind[key]
                self._latest = None
