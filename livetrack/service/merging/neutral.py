"""Capturing a face's neutral pose: the median of a short while."""

from collections.abc import Sequence

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.details import bone_poses_of
from livetrack.geometry.rotations import continuous, unit_length
from livetrack.tracking.merged_part import MergedPart

_CAPTURE_S = 0.6


def _typical(samples: list[Floats]) -> Floats:
    """Return the median of weights or of poses, which a blink does not sway. Names that came meanwhile are left out."""
    stacked = np.array([values[: len(samples[0])] for values in samples], float)
    if stacked.ndim == 2:
        return np.median(stacked, axis=0)
    return bone_poses_of(unit_length(np.median(continuous(stacked[..., 3:]), axis=0)))


class NeutralCapture:
    def __init__(self, parts: Sequence[MergedPart], elapsed_s: float, performer: str) -> None:
        self.performer = performer  # as the command named them; empty for everybody
        self._samples: dict[MergedPart, list[Floats]] = {part: [] for part in parts}
        self._end_s = elapsed_s + _CAPTURE_S
        self.is_over = False

    def leave_out(self, part: MergedPart) -> None:
        self._samples.pop(part, None)

    def advance(self, elapsed_s: float) -> list[str]:
        """Sample the parts. In the end give them their neutral poses, and return what to tell the user."""
        for shown, samples in self._samples.items():
            samples.append(shown.part.values)
        self.is_over = elapsed_s >= self._end_s
        if not (self.is_over and self._samples):
            return []
        if any(shown.is_silent for shown in self._samples):
            return ["The face fell silent, so its neutral pose is as before. Try again when it is back."]
        for shown, samples in self._samples.items():
            shown.set_neutral(_typical(samples))
        return ["The neutral face is captured."]
