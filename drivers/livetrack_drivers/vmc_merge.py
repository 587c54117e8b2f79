"""`--merge vmc:PORT`: another VMC sender's fingers, eyes and expressions."""

from collections.abc import Sequence

import numpy as np

from livetrack.body.details import DETAIL_BONES
from livetrack.geometry.axes import mirrored_poses
from livetrack.osc.repeats import RepeatReader
from livetrack.outputs.vmc.addresses import APPLY, BONE, WEIGHT
from livetrack.tracking.merge_source import MergeSource, Reading
from livetrack_drivers.inlet import Inlet
from livetrack_drivers.vmc import is_a_pose
from livetrack_drivers.vmc_sharing import shared_port

_WANTED = tuple(address.encode() for address in (BONE, WEIGHT, APPLY))
_BONES = frozenset(DETAIL_BONES)
_MOST_PENDING = 1024  # weights that wait for an Apply
_NO_APPLY = f"Weights arrive, but no {APPLY}, at which they take effect. Have the sender send one after them."
_NO_DETAILS = "Packets arrive, but they hold no fingers, eyes or expressions. Switch those on in the sender."


class VmcMerge(MergeSource):
    """Fingers, eyes and expressions from a VMC sender, whose body is not used."""

    def __init__(self, port: str) -> None:
        self._inlet = shared_port(port) or Inlet(port)
        self.port = self._inlet.port
        self._reader = RepeatReader(_WANTED)
        self._pending: dict[str, float] = {}
        self._last_applied: dict[str, float] = {}
        self._advice_in_silence = f"Check that the sender is running, and that it sends to port {self.port}."
        self.advice = self._advice_in_silence
        if self._inlet.is_loopback:
            self.advice += f" To hear another machine, write vmc:0.0.0.0:{self.port}."

    def poll(self) -> Reading:
        datagrams = self._inlet.datagrams()
        bones: dict[str, list[float]] = {}
        weights: dict[str, float] = {}
        has_applied = False
        for datagram in datagrams:
            for address, values in self._reader.messages_in(datagram) or ():
                if address == APPLY:
                    has_applied = True
                    weights |= self._pending
                    self._pending = {}
                elif len(values) < 2 or not isinstance(values[0], str):
                    continue
                elif address == BONE and values[0] in _BONES and is_a_pose(values):
                    bones[values[0]] = values[1:8]
                elif address == WEIGHT and type(values[1]) in (float, int) and len(self._pending) < _MOST_PENDING:
                    self._pending[values[0]] = values[1]
        reading: dict[str, float | Sequence[float]] = {}
        if has_applied:  # a sender that sends only changes is not silent while it goes on applying
            self._last_applied = weights or self._last_applied
            reading.update(self._last_applied)
        if bones:  # a local pose in Unity's axes is ours mirrored in X
            reading.update(zip(bones, mirrored_poses(np.array(list(bones.values()))).tolist(), strict=True))
        if reading:
            self.advice = self._advice_in_silence
        elif datagrams and not self._last_applied:
            self.advice = _NO_APPLY if self._pending else _NO_DETAILS
        return reading

    def close(self) -> None:
        self._inlet.close()
