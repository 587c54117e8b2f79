"""Fitting the body and the mounts to ordinary movement, on another thread."""

import threading
from dataclasses import dataclass, field
from queue import SimpleQueue

import numpy as np

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.calibration.fit.verdict import fit_if_informative
from livetrack.calibration.person import KnownBody
from livetrack.calibration.same_person import known_body_of, on_body
from livetrack.pipeline.movement import Movement
from livetrack.progress import Say
from livetrack.service.performer.profile_keeper import ProfileKeeper

_FEWEST_GLIMPSES = 24
_MOST_GLIMPSES = 120  # so that a fit is ready within a countdown, and hardly delays the end of a run


@dataclass(eq=False)
class Wearing:
    """A spell in which the straps stay where one calibration found them.

    Its takes share the straps' errors, so they are one piece of evidence. Each fit therefore starts again from `origin`
    and `known_before`, with all the movement so far, and takes the place of the last.
    """

    origin: Calibration
    keeper: ProfileKeeper  # of the person who wears them
    refits_mounts: bool  # False for a calibration that is to be used as it is
    movement: Movement = field(default_factory=Movement)
    takes: list[str] = field(default_factory=list)  # the fingerprints of those that have ended
    amount_fitted: int = 0  # of the movement, when a fit was last asked for
    # The fit's thread sets these.
    known_before: KnownBody | None = None
    with_best_body: Calibration | None = None
    with_better_mounts: Calibration | None = None  # on the body in use


@dataclass(frozen=True, eq=False)
class _Job:
    wearing: Wearing
    glimpses: list[Glimpse]
    takes: tuple[str, ...]


class BackgroundFit:
    """Runs one fit at a time. The results turn up in the wearing and in its profile."""

    def __init__(self, say: Say) -> None:
        self._say = say
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._asked: _Job | None = None  # the latest
        self._done: _Job | None = None
        self._is_closing = False
        self._offered_over: KnownBody | None = None  # the body in use when the user last heard of a better one

    @property
    def is_busy(self) -> bool:
        return self._asked is not self._done

    def ask(self, wearing: Wearing) -> None:
        """Have a wearing fitted, if it has enough movement and some of that is new.

        If movement that was fitted has been taken back, so is what was learned from it.
        """
        glimpses = wearing.movement.glimpses()
        is_worth_it = wearing.amount_fitted or len(glimpses) >= _FEWEST_GLIMPSES
        if not is_worth_it or wearing.movement.amount == wearing.amount_fitted:
            return
        wearing.amount_fitted = wearing.movement.amount
        chosen = np.linspace(0, len(glimpses) - 1, min(len(glimpses), _MOST_GLIMPSES)).round().astype(int)
        self._asked = _Job(wearing, [glimpses[index] for index in chosen], tuple(wearing.takes))
        self._jobs.put(self._asked)
        if not self._thread:
            self._thread = threading.Thread(target=self._work, name="background fit", daemon=True)
            self._thread.start()

    def wind_down(self) -> None:
        """Do no more from now on than profiles need."""
        self._is_closing = True

    def close(self, waits: bool) -> None:
        """End after the fits that were asked for, and wait for that if it `waits`."""
        self._jobs.put(None)
        if waits and self._thread:
            self._thread.join()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                self._fit_mounts(job)
                self._fit_body(job)
            except Exception as error:  # the take matters more than the fit
                self._say(f"The background fit failed ({error!r}). The calibration stays as it is.")
            self._done = job

    def _fit_mounts(self, job: _Job) -> None:
        wearing = job.wearing
        if self._is_closing or not wearing.refits_mounts:
            return
        start = on_body(wearing.origin, wearing.keeper.profile.in_use)
        (fitted,), _ = fit_if_informative([(start, job.glimpses)], keep_body=True)
        wearing.with_better_mounts = None if fitted is start else fitted

    def _fit_body(self, job: _Job) -> None:
        wearing = job.wearing
        keeper = wearing.keeper
        is_superseded = self._asked is not None and self._asked is not job and self._asked.wearing is wearing
        if is_superseded or (self._is_closing and not keeper.profile.name):
            return
        wearing.known_before = wearing.known_before or keeper.profile.best
        (fitted,), _ = fit_if_informative([(wearing.origin, job.glimpses)], wearing.known_before)
        if fitted is not wearing.origin:
            wearing.with_best_body = fitted
            best, takes = known_body_of(fitted), job.takes
        elif wearing.with_best_body:  # the movement that it came from has been taken back
            wearing.with_best_body = None
            best, takes = wearing.known_before, ()
        else:
            return
        keeper.change(lambda profile: profile.taught(best, takes))
        gains = keeper.profile.clear_gains()
        if gains and not self._is_closing and self._offered_over is not keeper.profile.in_use:
            self._offered_over = keeper.profile.in_use
            self._say(f"A better body was found: {gains}. To use it, press A or send accept-body.")
