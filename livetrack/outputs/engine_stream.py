"""The options of streams to engines, and following the run's mirror filter and re-centrings."""

import math
from typing import Annotated

from livetrack.animation.staging import NO_THINGS, Stager, Staging
from livetrack.arrays import Floats
from livetrack.errors import unknown_name
from livetrack.outputs.tick import Tick
from livetrack.plugins import Parameter

Mirror = Annotated[bool, Parameter("mirror it, whether or not the mirror filter is on")]
Recentre = Annotated[bool, Parameter("start at the origin, facing forward")]
InPlace = Annotated[bool, Parameter("keep the hips over the origin")]
OnATreadmill = Annotated[bool, Parameter("take out the steady travel and turn, and keep the sway")]
_UNITY_FORWARD_RAD = math.pi  # our -Z


def names_in(text: str, kind: str, choices: list[str]) -> list[str]:
    """Return the choices that a list with commas names, in any letter case."""
    known = {choice.lower(): choice for choice in choices}
    names = [name.strip() for name in text.split(",") if name.strip()]
    for name in names:
        if name.lower() not in known:
            raise unknown_name(kind, name, choices)
    return [known[name.lower()] for name in names]


class EngineStream:
    def __init__(self, *, mirror: bool, recentre: bool, in_place: bool, treadmill: bool) -> None:
        staging = Staging(
            mirror=mirror, recentre=recentre, in_place=in_place, treadmill=treadmill, forward_rad=_UNITY_FORWARD_RAD
        )
        self.stager = Stager(staging)
        self._recentrings = 0

    def show(self, tick: Tick, things: Floats = NO_THINGS) -> tuple[Floats, Floats]:
        """Return the lead performer's local poses, and the things' world poses, as this stream shows them."""
        solution = tick.lead.step.solution
        assert solution
        desk = tick.status.desk
        self.stager.follow(desk.filters)
        if desk.recentrings != self._recentrings:
            self.stager.recentre()
        self._recentrings = desk.recentrings
        return self.stager.show(solution.time, solution.local_poses, things)
