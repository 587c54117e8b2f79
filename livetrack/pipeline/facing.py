"""Settling which way a performer faces, where their pose left it open, from how they go on to move.

The frames are solved both ways. Knees and elbows bend only one way, so the wrong body soon needs a far less likely
pose, and its hands are mostly behind it. A way's doubt is its solve's cost, which is twice a negative log likelihood,
less a reward for hands that are ahead of the shoulders. The logarithm of the odds for the first way grows by

    (second doubt - first doubt) / 2 × dt / τ

at each new pose, where dt is the time since the last and τ is about how long poses take to become independent. Standing
still is no evidence, however long it lasts, so dt is limited. So is the difference, lest a device's glitch decide it.
"""

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONE_INDEX, both_sides
from livetrack.calibration.pose.watch import SURE_OF_FACING, Finding
from livetrack.geometry.rotations import rotate
from livetrack.pipeline.body_solver import BodySolver
from livetrack.pipeline.presets import UNLOCKED
from livetrack.pipeline.solution import Solution
from livetrack.tracking.frame import Frame

_INDEPENDENT_S = 0.5  # τ
_NEW_POSE_M = 0.03  # some joint has moved this far since the last
_LONGEST_STEP_S = 0.12  # of dt
_MOST_DIFFERENCE = 60.0
_REWARD_PER_M = 30.0
_CLEAR_LEAD = 2.0  # the odds at which the other way is shown in place of this one
_SETTLED = SURE_OF_FACING + 3.0
_CHEST = BONE_INDEX["UpperChest"]
_SHOULDERS = both_sides("UpperArm")
_HANDS = both_sides("Hand")


class FacingTrial:
    """Weighs a finding against the one that faces the other way. The `leader` is the one to use for now."""

    def __init__(self, finding: Finding) -> None:
        assert finding.turned_round
        self.leader = finding
        self._findings = (finding, finding.turned_round)
        self._solvers = [BodySolver(each.calibration, UNLOCKED) for each in self._findings]
        self._odds = finding.facing_odds
        self._last: Solution | None = None  # the last new pose, solved the first way

    @property
    def is_settled(self) -> bool:
        return abs(self._odds) >= _SETTLED

    def observe(self, frame: Frame, tracks: Records) -> None:
        """Take in a frame that the gate has judged."""
        for solver in self._solvers:
            solver.follow(frame.devices)
        solutions = [solver.step(frame, tracks)[0] for solver in self._solvers]
        last = self._last = self._last or solutions[0]
        if abs(solutions[0].positions - last.positions).max() < _NEW_POSE_M:
            return
        self._last = solutions[0]
        first, second = map(_doubt, self._solvers, solutions)
        difference = np.clip(second - first, -_MOST_DIFFERENCE, _MOST_DIFFERENCE)
        self._odds += 0.5 * difference * min(abs(frame.time - last.time), _LONGEST_STEP_S) / _INDEPENDENT_S
        if abs(self._odds) > _CLEAR_LEAD:
            self.leader = self._findings[0 if self._odds > 0.0 else 1]


def _doubt(solver: BodySolver, solution: Solution) -> float:
    """Return how unlikely a way is made by the pose that its solver has just found."""
    reach_m: Floats = (solution.positions[_HANDS] - solution.positions[_SHOULDERS]).mean(axis=0)
    ahead_m = reach_m @ rotate(solution.rotations[_CHEST], (0.0, 0.0, 1.0))
    return solver.cost() - _REWARD_PER_M * float(ahead_m)
