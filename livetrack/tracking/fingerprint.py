"""Recognising a recording that has been seen before."""

import hashlib
import math
from operator import add

from livetrack.tracking.frame import Frame, Status

_STRIDE = 8  # frames
_DECIMALS = 4
_DIGITS = 16
_OK = int(Status.OK)


class Fingerprint:
    """A digest of where the devices were on average, to a tenth of a millimetre.

    It depends on no name, role or clock, so it is the same live, in the take, and in a copy or an export of the take.
    """

    def __init__(self) -> None:
        self._frame_count = 0
        self._sample_count = 0
        self._sum_m: tuple[float, ...] = (0.0, 0.0, 0.0)

    def see(self, frame: Frame) -> None:
        """Take in the recording's next frame."""
        if self._frame_count % _STRIDE == 0:
            for status, position in zip(frame.samples["status"].tolist(), frame.positions.tolist(), strict=True):
                if status == _OK and math.isfinite(sum(position)):
                    self._sum_m = tuple(map(add, self._sum_m, position))
                    self._sample_count += 1
        self._frame_count += 1

    def text(self) -> str:
        mean = [round(10**_DECIMALS * total / max(self._sample_count, 1)) for total in self._sum_m]
        return hashlib.sha256(" ".join(map(str, mean)).encode()).hexdigest()[:_DIGITS]
