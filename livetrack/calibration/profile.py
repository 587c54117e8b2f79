"""What is remembered of a performer from day to day: their body, but nothing of where the straps were."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.measures import SPREADS_IN_90_PERCENT, measures
from livetrack.calibration.person import KnownBody
from livetrack.calibration.same_person import is_same_body, known_body_of
from livetrack.errors import LivetrackError

_WORTH_A_CHANGE_M = 0.01
_MOST_NAMED = 3  # of the lengths that a better body changes


@dataclass(frozen=True, eq=False)
class Profile:
    """Takes improve `best`. Only the user changes `in_use`, so that all their takes have one skeleton."""

    name: str
    in_use: KnownBody
    best: KnownBody
    previous: KnownBody | None = None  # what was in use before the last change
    takes: tuple[str, ...] = ()  # the fingerprints of those that `best` has learned from

    @classmethod
    def of(cls, name: str, calibration: Calibration, takes: Iterable[str] = ()) -> Self:
        """Return a new profile that has this calibration's body."""
        known = known_body_of(calibration)
        return cls(name, in_use=known, best=known, takes=tuple(takes))

    @property
    def uses_best(self) -> bool:
        return is_same_body(self.in_use.body, self.best.body)

    def taught(self, best: KnownBody, takes: Iterable[str]) -> Self:
        """Return the profile with the estimate that these further takes have led to."""
        return replace(self, best=best, takes=tuple(dict.fromkeys((*self.takes, *takes))))

    def using(self, known: KnownBody) -> Self:
        """Return the profile with another body in use, and the present one kept as the previous."""
        return replace(self, in_use=known, previous=self.in_use)

    def require_a_better_body(self) -> None:
        if self.uses_best:
            raise LivetrackError("The body in use is the best estimate so far. More movement may give a better one.")

    def accepted(self) -> Self:
        """Return the profile with its best estimate in use."""
        self.require_a_better_body()
        return self.using(self.best)

    def undone(self) -> Self:
        """Return the profile with its previous body in use."""
        if not self.previous:
            raise LivetrackError(f"{self.name} has had only one body in use, so there is no change to undo.")
        return self.using(self.previous)

    def clear_gains(self) -> str:
        """Return the main ways in which the best estimate is clearly better than the body in use, or nothing.

        A length counts if the one in use is outside the estimate's 90% interval, and far enough off to be seen.
        """
        in_use = measures(self.in_use)
        changes_m = {}
        for name, best in measures(self.best).items():
            change_m = best.length_m - in_use[name].length_m
            if abs(change_m) > max(_WORTH_A_CHANGE_M, SPREADS_IN_90_PERCENT * best.spread_m):
                changes_m[name] = change_m
        largest = sorted(changes_m, key=lambda name: -abs(changes_m[name]))[:_MOST_NAMED]
        return ", ".join(f"{name} {100 * changes_m[name]:+.1f} cm" for name in largest)
