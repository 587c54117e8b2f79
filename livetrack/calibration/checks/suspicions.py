"""What may have been wrong with a calibration from the start, and has not been ruled out yet.

Another person's calibration, or a strap that sits otherwise than yesterday, is much likelier than a change in the
middle of a session. So each such cause has a test of its own, which asks for less than the test that anything is wrong.
It lasts only until one look rules the cause out: whoever has once stood at full height may then crouch for any time.
"""

from typing import NamedTuple

from livetrack.arrays import Floats
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks import judge
from livetrack.calibration.checks.evidence import Evidence
from livetrack.calibration.checks.misfit_looks import Looks
from livetrack.tracking.roles import WORN_ROLES, place_of

RULED_OUT = -4.5  # the log-odds of a cause
_LEVEL = -1.0
_SPAN = 1.5
_UNSTRAPPED = ("head", "hand")  # these turn and move so freely that a pose often looks a little wrong


class _Suspicion(NamedTuple):
    statement: int  # of the judge's
    mount: int  # whose device a look must have
    evidence: Evidence


class Suspicions:
    """There are none without a device on the waist, since sitting then looks much like being short."""

    def __init__(self, calibration: Calibration) -> None:
        self._open: list[_Suspicion] = []
        roles = [mount.role for mount in calibration.mounts]
        if "waist" not in roles:
            return
        self._waist = roles.index("waist")
        for statement in (judge.TALLER, judge.SHORTER, judge.BACKWARDS):
            self._open.append(_Suspicion(statement, self._waist, Evidence()))
        for mount, role in enumerate(roles):
            if place_of(role) not in _UNSTRAPPED:
                for first in (judge.TURNED, judge.SLID):
                    self._open.append(_Suspicion(first + WORN_ROLES.index(role), mount, Evidence()))

    def weigh(self, log_odds: Floats, looks: Looks, time: float) -> list[Evidence]:
        """Take in the judge's log-odds for the newest look, and return the evidence of each cause that it bears on."""
        if not (self._open and looks.has_seen(self._waist)):
            return []
        weighed = []
        for suspicion in [each for each in self._open if looks.has_seen(each.mount)]:
            of_its_cause = float(log_odds[suspicion.statement])
            if of_its_cause < RULED_OUT:
                self._open.remove(suspicion)
            else:
                suspicion.evidence.add((of_its_cause - _LEVEL) / _SPAN, time)
                weighed.append(suspicion.evidence)
        return weighed
