"""One stance of a roomful of devices: who seems to pose in it, what is in doubt, and what later movement says.

Where two hands are in one spot, the pose cannot tell whose is whose. So every division that comes near the best is
kept. From then on a device that is further from its group's trunk than it could be, by e, costs that group (e / σ)² a
second. A group is certain once every division that lacks it is less likely than the best by a margin.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.company.bodies import Body, body_of_group
from livetrack.calibration.company.divisions import Group, divisions_among
from livetrack.calibration.company.figures import HORIZONTAL, STEADY_M, Work, figures_in
from livetrack.calibration.company.members import Found
from livetrack.calibration.pose.hints import hints_for
from livetrack.calibration.pose.judge import OTHER_SIDE
from livetrack.calibration.pose.outcome import Arms, Check, HeldPose, NoPose
from livetrack.calibration.pose.recognition import recognise
from livetrack.calibration.pose.stance import Stance
from livetrack.calibration.pose.view import ARM_ENDS
from livetrack.tracking.roles import place_of

_MARGIN = 12.0
_USUAL_REACH_M = 0.8  # from the trunk, on the level
_BEYOND_THE_POSE_M = 0.1  # or so much further than in the pose
_REACH_SPREAD_M = 0.1  # σ
_MOST_STRAIN = 60.0  # a group that has cost more is no one person's
_OUT_OF_REACH_M = 1.15
_OFF_THE_FLOOR_M = 0.2
_ON_THE_BODY_M = 0.5  # from its axis
_ON_THE_ARM_M = 0.45  # from the outermost device that was found there: an elbow may have been taken for the hand


@dataclass(frozen=True)
class Claim:
    """A person who is certainly in a pose, if the devices near them turn out not to be theirs."""

    person: Found
    is_casual: bool  # their arms hang, as they may while they are still putting devices on
    is_odd: bool  # the pose is doubtful, or one side has a device that the other lacks
    worn_near: frozenset[str]  # nobody's devices that seem to be worn, by them or by a neighbour
    lying_near: frozenset[str]  # and those that may only be lying there


class Sighting:
    """The divisions of one stance, as they stand after the movement since."""

    def __init__(
        self, stance: Stance, divisions: list[list[Body]], outcomes: Mapping[Group, HeldPose | NoPose]
    ) -> None:
        self.stance = stance
        self._divisions = divisions
        self._outcomes = outcomes
        self._bodies = {body.group: body for division in divisions for body in division}
        self._strains = dict.fromkeys(self._bodies, 0.0)
        self._seen_away: dict[Group, set[int]] = {group: set() for group in self._bodies}
        self._reaches_m = {
            group: np.maximum(_from_trunk_m(stance.positions, body) + _BEYOND_THE_POSE_M, _USUAL_REACH_M)
            for group, body in self._bodies.items()
        }

    def follow(self, positions_m: Floats, seconds: float) -> None:
        """Take in where the stance's devices have been for so long. One that is not tracked is at NaN."""
        for group, body in self._bodies.items():
            distances_m = _from_trunk_m(positions_m, body)
            beyond_m = np.fmax(distances_m - self._reaches_m[group], 0.0)[list(group)]
            self._strains[group] += seconds * float(((beyond_m / _REACH_SPREAD_M) ** 2).sum())
            self._seen_away[group].update(np.flatnonzero(distances_m > _OUT_OF_REACH_M).tolist())

    def posing(self) -> list[frozenset[str]]:
        """Return the devices of each person who poses in the likeliest division."""
        return [self._serials(body.group) for body in self._rivals()[0] if self._pose_of(body)]

    def misses(self) -> list[NoPose]:
        """Return why each of the others in the likeliest division is in no pose."""
        outcomes = (self._outcomes.get(body.group) for body in self._rivals()[0])
        return [outcome for outcome in outcomes if isinstance(outcome, NoPose)]

    def contested(self) -> frozenset[str]:
        """Return the devices in which a rival division differs from the likeliest, as to someone who poses."""
        best, *others = self._rivals()
        indices: set[int] = set()
        for body in filter(self._pose_of, best):
            for division in others:
                groups = [other.group for other in division] or [frozenset()]
                indices |= min((body.group ^ group for group in groups), key=len)
        return self._serials(frozenset(indices))

    def claims(self) -> list[Claim]:
        """Return the people who pose, with the same devices, in every division that is still likely."""
        best, *others = self._rivals()
        explained = {index for body in best if self._is_a_person(body) for index in body.group}
        claims = []
        for body in best:
            pose = self._pose_of(body)
            if pose and all(body.group in [other.group for other in division] for division in others):
                claims.append(self._claim(body, pose, explained))
        return claims

    def _rivals(self) -> list[list[Body]]:
        """Return the likeliest division, and those within the margin of it."""
        gains = [sum(body.gain - self._strains[body.group] for body in division) for division in self._divisions]
        order = np.argsort(np.negative(gains), kind="stable")
        return [self._divisions[at] for at in order if gains[at] > gains[order[0]] - _MARGIN]

    def _is_a_person(self, body: Body) -> bool:
        """Return whether a group is in a pose, or would be if it kept still."""
        outcome = self._outcomes.get(body.group)
        return outcome.failed == Check.STILLNESS if isinstance(outcome, NoPose) else bool(self._pose_of(body))

    def _pose_of(self, body: Body) -> HeldPose | None:
        outcome = self._outcomes.get(body.group)
        if not isinstance(outcome, HeldPose) or len(outcome.worn) < len(body.group):
            return None
        return outcome if self._strains[body.group] < _MOST_STRAIN else None

    def _claim(self, body: Body, pose: HeldPose, explained: set[int]) -> Claim:
        positions_m = self.stance.positions
        middle_m = positions_m[list(body.group)].mean(axis=0)
        on_arms_m = positions_m[[index for role, index in body.worn.items() if place_of(role) in ARM_ENDS]]
        is_open = positions_m[:, 1] - pose.floor_y > _OFF_THE_FLOOR_M
        is_open[list(explained | body.group | self._seen_away[body.group])] = False
        is_on_body = np.linalg.norm((positions_m - middle_m)[:, HORIZONTAL], axis=1) < _ON_THE_BODY_M
        is_on_arm = np.linalg.norm(positions_m[:, None] - on_arms_m, axis=-1).min(axis=1) < _ON_THE_ARM_M
        is_within_reach = _from_trunk_m(positions_m, body) < _OUT_OF_REACH_M
        is_moving = self.stance.strays_m > STEADY_M
        is_worn = is_on_body | (is_on_arm & is_moving)
        kinds = {self.stance.devices[index].kind for index in body.group}
        return Claim(
            person=Found(self._serials(body.group), has_headset="headset" in kinds or "head" in pose.oriented),
            is_casual=pose.arms == Arms.DOWN,
            is_odd=pose.is_doubtful or any(OTHER_SIDE[role] not in pose.worn for role in pose.worn),
            worn_near=self._serials(frozenset(np.flatnonzero(is_open & is_worn).tolist())),
            lying_near=self._serials(frozenset(np.flatnonzero(is_open & is_on_arm & is_within_reach).tolist())),
        )

    def _serials(self, indices: Group) -> frozenset[str]:
        return frozenset(self.stance.devices[index].serial for index in indices)


def _from_trunk_m(positions_m: Floats, body: Body) -> Floats:
    """Return every device's distance, on the level, from a body's trunk."""
    return np.linalg.norm((positions_m - positions_m[body.trunk])[:, HORIZONTAL], axis=1)


def sight(stance: Stance, chosen_roles: Mapping[str, str], people: int) -> Work[Sighting]:
    """Return what can be told from a stance of the devices of so many people."""
    hints = hints_for(stance.devices, chosen_roles, people)
    figures = yield from figures_in(stance, hints)
    proposed = (yield from divisions_among(figures)) if figures else []
    bodies: dict[Group, Body | None] = {}
    for group in dict.fromkeys(group for division in proposed for group in sorted(division, key=min)):
        bodies[group] = body_of_group(stance, hints, group)
        yield
    divisions = [
        [body for group in sorted(division, key=min) if (body := bodies[group]) and body.gain > 0.0]
        for division in proposed
    ] or [[]]
    best_gain = max(sum(body.gain for body in division) for division in divisions)
    likely = [division for division in divisions if sum(body.gain for body in division) > best_gain - _MARGIN]
    outcomes: dict[Group, HeldPose | NoPose] = {}
    for body in (body for division in likely for body in division):
        if body.may_be_posing and body.group not in outcomes:
            outcomes[body.group] = recognise(stance.only(sorted(body.group), stance.missing), chosen_roles)
            yield
    return Sighting(stance, divisions, outcomes)
