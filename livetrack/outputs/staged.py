"""What the streams to engines share: each may be mirrored, re-centred or kept in place."""

import math
from typing import Annotated

from livetrack.animation.staging import Staging
from livetrack.errors import unknown_name
from livetrack.outputs.tick import Tick
from livetrack.pipeline.solution import Solution
from livetrack.plugins import Parameter

Mirror = Annotated[bool, Parameter("mirror it, whether or not the mirror filter is on")]
Recentre = Annotated[bool, Parameter("start at the origin, facing forward")]
InPlace = Annotated[bool, Parameter("keep the hips over the origin")]


def names_in(text: str, kind: str, choices: list[str]) -> list[str]:
    """Of a list with commas, in any letter case."""
    known = {choice.lower(): choice for choice in choices}
    for name in (names := [name.strip() for name in text.split(",") if name.strip()]):
        if name.lower() not in known:
            raise unknown_name(kind, name, choices)
    return [known[name.lower()] for name in names]


class StagedStream:
    def __init__(self, mirror: bool, recentre: bool, heeds_requests: bool) -> None:
        self.staging = Staging(recentre, facing_rad=math.pi)  # our -Z is Unity's forward
        self.has_leapt = False  # in the last tick
        self._mirror, self._heeds_requests, self._recentrings = mirror, heeds_requests, 0

    def solution(self, tick: Tick) -> Solution:
        assert tick.solution
        mirror, is_asked = self._mirror or "mirror" in tick.filters.on, tick.recentrings != self._recentrings
        self.has_leapt = is_asked or mirror != self.staging.mirror
        self.staging.mirror, self._recentrings = mirror, tick.recentrings
        if is_asked and self._heeds_requests:
            self.staging.recentre()
        poses = self.staging.body(tick.solution.local_poses)
        return Solution.from_local(tick.solution.time, poses) if self.staging.changes_anything else tick.solution
