"""Recognising a recording that has been seen before."""

import hashlib

import numpy as np

from livetrack.tracking.frame import Frame, Status

_STRIDE = 8  # frames
_DECIMALS = 4
_DIGITS = 16


class Fingerprint:
    """A digest of where the devices were on average, to a tenth of a millimetre.

    It depends on no name, role or clock, so it is the same live, in the take, and in a copy or an export of the take.
    """

    def __init__(self) -> None:
        self._frame_count = 0
        self._sample_count = 0
        self._sum_m = np.zeros(3)

    def see(self, frame: Frame) -> None:
        """Take in the recording's next frame."""
        if self._frame_count % _STRIDE == 0:
            is_sound = (frame.samples["status"] == Status.OK) & np.isfinite(frame.positions).all(axis=1)
            self._sum_m += frame.positions[is_sound].sum(axis=0, dtype=float)
            self._sample_count += int(is_sound.sum())
        self._frame_count += 1

    def text(self) -> str:
        mean = np.rint(10**_DECIMALS * self._sum_m / max(self._sample_count, 1))
        return hashlib.sha256(" ".join(str(int(number)) for number in mean).encode()).hexdigest()[:_DIGITS]
