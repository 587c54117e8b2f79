"""Naming the likely cause of a misfit, from the judge's mean log-odds over the latest looks.

A swap is put to the test: the same looks are judged again with the suspects exchanged, and it is the cause if they then
fit. That is the slow part, so each frame tries one swap.
"""

import math
from itertools import combinations

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.humanoid import OPPOSITE
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks import judge
from livetrack.calibration.checks.misfit import Cause, Misfit
from livetrack.calibration.checks.misfit_looks import Looks
from livetrack.calibration.checks.swaps import Swap, exchanged
from livetrack.tracking.roles import WORN_ROLES

OF_THE_WHOLE_BODY = {Cause.TALLER: judge.TALLER, Cause.SHORTER: judge.SHORTER, Cause.BACKWARDS: judge.BACKWARDS}
_OF_A_DEVICE = {Cause.SWAPPED: judge.SWAPPED, Cause.TURNED: judge.TURNED, Cause.SLIPPED: judge.SLID}

_WORTH_TRYING = 0.02  # the chance of a swap
_WORTH_TRYING_AGAIN = 0.8
_SUSPECTS = 3  # of which any two may be swapped
_TWINS_SUSPECTED = 0.15  # the chance from which a device is tried on the other side, along with all others that are
_BLAMED = 0.5  # of the chance of the likeliest device, from which another is named with it
_FITS = 1.0  # the log-odds that anything is wrong, below which a swap is the cause,
_BETTER = 1.0  # if they have fallen by this much
_CLEARED = -1.0  # it also is if those of its own devices' being out of place are below this,
_MUCH_BETTER = 6.0  # and the first have fallen by this much: another strap has moved as well
_USUAL_WAY = 0.5  # the log-odds by which any other way of sitting must beat the likeliest


def statements_of(misfit: Misfit) -> tuple[list[int], list[int]]:
    """Return the judge's statements that this misfit makes, and all those that blame the same devices."""
    if not misfit.mounts:
        own = [OF_THE_WHOLE_BODY[misfit.cause]]
        return own, own
    roles = [WORN_ROLES.index(mount.role) for mount in misfit.mounts]
    own = [_OF_A_DEVICE[misfit.cause] + role for role in roles]
    return own, [first + role for first in _OF_A_DEVICE.values() for role in roles]


def _device_statements(calibration: Calibration) -> Ints:
    """Return the judge's statement for each cause and mount (_OF_A_DEVICE, mounts)."""
    roles = [WORN_ROLES.index(mount.role) for mount in calibration.mounts]
    return np.add.outer(list(_OF_A_DEVICE.values()), roles)


class Diagnosis:
    def __init__(self, calibration: Calibration, looks: Looks, start_s: float, is_second_opinion: bool) -> None:
        """A second opinion is asked for again and again, so some pose would sooner or later fit a swap by chance."""
        self._calibration = calibration
        self._looks = looks
        self._latest = looks.latest()
        self._start_s = start_s
        self._statements = _device_statements(calibration)
        log_odds = looks.judged(self._latest, calibration)
        self._log_odds_of_anything = float(log_odds[judge.ANYTHING])
        self._chances = _chances(log_odds)
        self._untried = self._likely_swaps(_WORTH_TRYING_AGAIN if is_second_opinion else _WORTH_TRYING)
        self._mended: Misfit | None = None
        self._least_doubt = math.inf

    def advance(self) -> Misfit | None:
        """Do a frame's share of the work, and return the misfit once all is done."""
        if self._untried:
            self._try(self._untried.pop())
            return None
        return self._mended or self._likeliest()

    def _likely_swaps(self, least_chance: float) -> list[Swap]:
        """Return the swaps to try: any two of the suspects, and suspects with their twins on the other side."""
        swapped, *_ = by_cause = self._chances[self._statements]
        if swapped.max() < least_chance:
            return []
        suspects = sorted(np.argsort(-by_cause.sum(axis=0))[:_SUSPECTS].tolist())
        bones = [mount.bone for mount in self._calibration.mounts]
        twins = [pair for pair in combinations(range(len(bones)), 2) if bones[pair[0]] == OPPOSITE[bones[pair[1]]]]
        swaps: list[Swap] = [(pair,) for pair in combinations(suspects, 2)]
        swaps += [(pair,) for pair in twins if set(pair) & set(suspects)]
        swaps.append(tuple(pair for pair in twins if swapped[list(pair)].max() > _TWINS_SUSPECTED))
        return [swap for swap in dict.fromkeys(swaps) if swap]

    def _try(self, swap: Swap) -> None:
        """Keep this swap's mend if it fits, and leaves less doubt than any so far."""
        moved = sorted(mount for pair in swap for mount in pair)
        for rank, mended in enumerate(exchanged(self._calibration, swap)):
            log_odds = self._looks.judged(self._latest, mended)
            of_anything = log_odds[judge.ANYTHING]
            of_the_moved = np.logaddexp.reduce(log_odds[_device_statements(mended)[:, moved].ravel()])
            fits = of_anything < min(_FITS, self._log_odds_of_anything - _BETTER)
            leaves_only_others = of_the_moved < _CLEARED and of_anything < self._log_odds_of_anything - _MUCH_BETTER
            doubt = of_anything + of_the_moved + (_USUAL_WAY if rank else 0.0)
            if (fits or leaves_only_others) and doubt < self._least_doubt:
                self._least_doubt = doubt
                mounts = tuple(self._calibration.mounts[mount] for mount in moved)
                self._mended = Misfit(Cause.SWAPPED, mounts, self._start_s, mended)

    def _likeliest(self) -> Misfit:
        """Return the misfit that the judge thinks likeliest, for want of a mend."""
        of_the_body = {cause: self._chances[statement] for cause, statement in OF_THE_WHOLE_BODY.items()}
        body_cause = max(of_the_body, key=of_the_body.__getitem__)
        by_cause = self._chances[self._statements]
        by_mount = np.minimum(by_cause.sum(axis=0), 1.0)
        if of_the_body[body_cause] > _BLAMED * by_mount.max():
            return Misfit(body_cause, (), self._start_s)
        blamed = np.flatnonzero(by_mount > _BLAMED * by_mount.max())
        totals = dict(zip(_OF_A_DEVICE, by_cause[:, blamed].sum(axis=1), strict=True))
        if len(blamed) < 2:
            del totals[Cause.SWAPPED]
        mounts = tuple(self._calibration.mounts[mount] for mount in blamed)
        return Misfit(max(totals, key=totals.__getitem__), mounts, self._start_s)


def _chances(log_odds: Floats) -> Floats:
    """Return the probabilities 1 / (1 + exp(-x)) of log-odds x, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds.astype(float))
