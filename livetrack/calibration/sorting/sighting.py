"""One stance of a roomful of devices: who seems to pose in it, what is in doubt, and what movement says.

Where two hands are in one spot, the pose cannot tell whose is whose. So every division that comes near the best is
kept, and loses its groups' strain as they move. A group is certain once every division that lacks it is less likely
than the best by a margin.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.pose.hints import Hint, hints_for
from livetrack.calibration.pose.outcome import Arms, HeldPose, NoPose
from livetrack.calibration.pose.recognition import recognise
from livetrack.calibration.pose.stance import Stance
from livetrack.calibration.sorting.bodies import Body, body_of_group
from livetrack.calibration.sorting.challenges import challenges
from livetrack.calibration.sorting.claims import OFF_THE_FLOOR_M, Claim, claim_of, person_with
from livetrack.calibration.sorting.closeness import Closeness
from livetrack.calibration.sorting.divisions import Division, Group, divisions_among
from livetrack.calibration.sorting.figures import Work, figures_in
from livetrack.calibration.sorting.members import Found
from livetrack.calibration.sorting.movement import Moment, Tether, positions_of, seconds_of

_MARGIN = 12.0
_WIDE_MARGIN = 24.0
_MOST_CHALLENGED = 3  # of the best divisions, since movement may yet put the second or third first
_MOST_STRAIN = 30.0  # a group that has more is no one person's
_MOST_CLOSENESS_COST = 8.0  # and one that has more is not claimed


class Around(NamedTuple):
    """The movement around a stance that is known when it is searched."""

    lately: Sequence[Moment]  # which led up to it
    later: Sequence[Moment] = ()


class Guess(NamedTuple):
    """A person in a stance, whether or not their pose will do."""

    gain: float
    person: Found


class Sighting:
    """The divisions of one stance, as they stand after the movement around it."""

    def __init__(
        self, stance: Stance, divisions: list[list[Body]], around: Around, closeness: Closeness, people: int
    ) -> None:
        self.stance = stance
        self._people = people  # who are wanted
        self.around = around
        self._closeness = closeness  # which has followed all that is `around`
        self._divisions = divisions
        self._outcomes: dict[Group, HeldPose | NoPose] = {}
        self._tethers = {body.group: Tether(body, stance.positions) for division in divisions for body in division}
        self._weigh(positions_of(stance.devices, around.lately), seconds_of(around.lately))

    def follow(self, moments: Sequence[Moment]) -> None:
        """Take in where the devices were, since the stance."""
        positions_m = positions_of(self.stance.devices, moments)
        self._closeness.follow(positions_m, seconds_of(moments))
        self._weigh(positions_m, seconds_of(moments))

    def recognise_poses(self, chosen_roles: Mapping[str, str]) -> Work[None]:
        """Find out whether each group of the likely divisions holds a pose, as the calibration would of it alone."""
        for body in (body for division in self._rivals for body in division):
            if body.may_be_posing and body.group not in self._outcomes:
                yield
                own = self.stance.only(sorted(body.group), self.stance.missing)
                self._outcomes[body.group] = recognise(own, chosen_roles)

    def posing(self) -> list[frozenset[str]]:
        """Return the devices of each person who holds their arms out in the likeliest division."""
        poses = ((body, self._pose_of(body)) for body in self._rivals[0])
        return [self._serials(body.group) for body, pose in poses if pose and pose.arms != Arms.DOWN]

    def headcount(self) -> int:
        """Return how many people plainly hold their arms out in the likeliest division."""
        poses = filter(None, map(self._pose_of, self._rivals[0]))
        return sum(pose.arms != Arms.DOWN and not pose.is_doubtful for pose in poses)

    def misses(self) -> list[NoPose]:
        """Return why each of the others in the likeliest division is in no pose."""
        outcomes = (self._outcomes.get(body.group) for body in self._rivals[0])
        return [outcome for outcome in outcomes if isinstance(outcome, NoPose)]

    def contested(self) -> frozenset[str]:
        """Return the devices of those who pose that a rival division gives otherwise, or that do not move as hands."""
        best, *others = self._rivals
        indices: set[int] = set()
        for body in filter(self._pose_of, best):
            indices |= self._tethers[body.group].idle_hands()
            for division in others:
                groups = [other.group for other in division] or [frozenset()]
                indices |= min((body.group ^ group for group in groups), key=len)
        return self._serials(frozenset(indices))

    def claims(self) -> list[Claim]:
        """Return the people who pose, with the same devices, in every division that is still likely."""
        poses = {body: pose for body in self._rivals[0] if (pose := self._pose_of(body))}
        highest_floor_y = self.stance.positions[:, 1].min(initial=np.inf) + OFF_THE_FLOOR_M
        plain = frozenset().union(
            *(body.group for body, pose in poses.items() if not pose.is_doubtful and pose.floor_y < highest_floor_y)
        )
        groups = [body.group for body in self._rivals[0]]
        belied = list(compress(groups, self._closeness.costs_of(groups) > _MOST_CLOSENESS_COST))
        return [
            claim_of(self.stance, body, pose, self._tethers[body.group].seen_away, plain)
            for body, pose in poses.items()
            if self._is_agreed(body) and body.group not in belied and not self._tethers[body.group].idle_hands()
        ]

    def guesses(self) -> list[Guess]:
        """Return everyone in the likeliest division, each with all the devices that move about with them."""
        best = self._rivals[0]
        groups = self._closeness.completed([body.group for body in best]) if best else []
        return [
            Guess(body.gain, person_with(self.stance, group, self._pose_of(body)))
            for body, group in zip(best, groups, strict=True)
        ]

    def _is_agreed(self, body: Body) -> bool:
        return all(body.group in [other.group for other in division] for division in self._rivals)

    def _weigh(self, positions_m: Floats, seconds: Floats) -> None:
        """Strain the groups by some movement. Then find the likeliest division, and those within the margin of it."""
        for tether in self._tethers.values():
            tether.follow(positions_m, seconds)
        gains = [
            sum(body.gain - self._tethers[body.group].strain for body in division)
            - self._closeness.costs_of([body.group for body in division]).sum()
            for division in self._divisions
        ]
        order = np.argsort(np.negative(gains), kind="stable")
        best = self._divisions[order[0]]
        self._rivals = [
            self._divisions[at]
            for at in order
            if gains[at] > gains[order[0]] - self._margin_between(best, self._divisions[at])
        ]

    def _margin_between(self, best: list[Body], other: list[Body]) -> float:
        """Return by how much the likeliest division must beat another.

        That is nothing if the other has too many people. It is more if the likeliest has an idle hand, or lacks someone
        who would account for more devices: their hands make a good waist or chest for the neighbours.
        """
        if len(other) > max(len(best), self._people):
            return 0.0
        may_lack_someone = len(best) < len(other) and _device_count(best) < _device_count(other)
        is_suspect = may_lack_someone or any(self._tethers[body.group].idle_hands() for body in best)
        return _WIDE_MARGIN if is_suspect else _MARGIN

    def _pose_of(self, body: Body) -> HeldPose | None:
        outcome = self._outcomes.get(body.group)
        if not isinstance(outcome, HeldPose) or len(outcome.worn) < len(body.group):
            return None
        return outcome if self._tethers[body.group].strain < _MOST_STRAIN else None

    def _serials(self, indices: Group) -> frozenset[str]:
        return frozenset(self.stance.devices[index].serial for index in indices)


def _device_count(division: list[Body]) -> int:
    return sum(len(body.worn) for body in division)


def _filled(division: list[Body], bodies: Iterable[Body]) -> list[Body]:
    """Return a division with the best of the bodies that it has room for.

    Figures find only those who keep still, and closeness only those who move.
    """
    filled = list(division)
    for body in sorted(bodies, key=lambda body: -body.gain):
        if all(body.group.isdisjoint(other.group) for other in filled):
            filled.append(body)
    return sorted(filled, key=lambda body: min(body.group))


def _read_as_bodies(proposed: list[Division], stance: Stance, hints: list[Hint]) -> Work[list[list[Body]]]:
    """Return the divisions as bodies, and those that challenge the best, until none is better."""
    bodies: dict[Group, Body | None] = {}
    divisions: dict[Division, list[Body]] = {}
    challenged: set[Division] = set()
    while proposed:
        for group in (group for division in proposed for group in sorted(division, key=min)):
            if group not in bodies:
                yield
                bodies[group] = body_of_group(stance, hints, group)
        likely = {group: body for group, body in bodies.items() if body and body.gain > 0.0}
        for division in proposed:
            filled = _filled([likely[group] for group in division if group in likely], likely.values())
            divisions.setdefault(frozenset(body.group for body in filled), filled)
        gains = {groups: sum(body.gain for body in division) for groups, division in divisions.items()}
        best = sorted(gains, key=lambda groups: -gains[groups])[:_MOST_CHALLENGED]
        due = [groups for groups in best if groups not in challenged and gains[groups] > gains[best[0]] - _MARGIN]
        challenged.update(due[:1])
        proposed = [*due[:1], *challenges(divisions[due[0]], hints, stance.positions)] if due else []
    return list(divisions.values())


def sight(stance: Stance, chosen_roles: Mapping[str, str], people: int, around: Around) -> Work[Sighting]:
    """Return what can be told from a stance of the devices of so many people, and from the movement around it."""
    hints = hints_for(stance.devices, chosen_roles, people)
    figures = yield from figures_in(stance, hints)
    proposed = (yield from divisions_among(figures)) if figures else []
    moments = [*around.lately, *around.later]
    closeness = Closeness(stance.positions)
    closeness.follow(positions_of(stance.devices, moments), seconds_of(moments))
    proposed = list(dict.fromkeys([*proposed, *closeness.divisions()] if figures else []))
    divisions = yield from _read_as_bodies(proposed, stance, hints)
    yield
    sighting = Sighting(stance, divisions or [[]], around, closeness, people)
    yield from sighting.recognise_poses(chosen_roles)
    return sighting
