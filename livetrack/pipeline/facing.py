"""Settling which way a performer faces, where their pose left it open, from how they go on to move.

The frames are solved both ways. Knees and elbows bend only one way, so the wrong body soon needs a far less likely
pose, and its hands are mostly behind it. A way's doubt is its solve's cost, which is twice a negative log likelihood,
less a reward for hands that are ahead of the shoulders. The logarithm of the odds for the first way grows by

    (second doubt - first doubt) / 2 × dt / τ

in each frame, where τ is about how long a pose takes to become another. A device's glitch must not decide it, so the
difference is limited. Nor must a long wait in the pose itself, whose say is in the odds already.
"""

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONE_INDEX, both_sides
from livetrack.calibration.pose.watch import SURE_OF_FACING, Finding
from livetrack.geometry.rotations import rotate
from livetrack.pipeline.body_solver import BodySolver
from livetrack.pipeline.presets import UNLOCKED
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import OK

_NEW_POSE_S = 0.5  # τ
_MOST_DIFFERENCE = 60.0
_REWARD_PER_M = 30.0
_SETTLED = SURE_OF_FACING + 3.0
_MOVED_M = 0.05  # the pose is over once a device is this far from where it was held
_LONGEST_FRAME_S = 0.1
_LONGEST_TRIAL_S = 6.0  # of movement; then the likelier way is taken
_CHEST = BONE_INDEX["UpperChest"]
_SHOULDERS = both_sides("UpperArm")
_HANDS = both_sides("Hand")


class FacingTrial:
    """Weighs a finding against the one that faces the other way."""

    def __init__(self, finding: Finding, frame: Frame) -> None:
        """Begin at the frame in which the pose was found."""
        assert finding.turned_round
        self._findings = (finding, finding.turned_round)
        self._solvers = [BodySolver(each.calibration, UNLOCKED) for each in self._findings]
        self._odds = finding.facing_odds
        self._held_m: Floats = frame.positions[finding.calibration.slots_in(frame.devices)].copy()
        self._time = frame.time
        self._moving_s = 0.0

    def observe(self, frame: Frame, tracks: Records) -> Finding | None:
        """Take in a frame that the gate has judged, and return the finding that is right, once that is known."""
        first, second = (_doubt(solver, frame, tracks) for solver in self._solvers)
        elapsed_s = min(max(frame.time - self._time, 0.0), _LONGEST_FRAME_S)
        self._time = frame.time
        if not (self._moving_s or self._has_moved(frame, tracks)):
            return None
        self._moving_s += elapsed_s
        difference = np.clip(second - first, -_MOST_DIFFERENCE, _MOST_DIFFERENCE)
        self._odds += 0.5 * difference * elapsed_s / _NEW_POSE_S
        if abs(self._odds) < _SETTLED and self._moving_s < _LONGEST_TRIAL_S:
            return None
        return self._findings[0 if self._odds >= 0.0 else 1]

    def _has_moved(self, frame: Frame, tracks: Records) -> bool:
        slots = self._solvers[0].mount_slots
        there = slots >= 0
        moved_m = np.linalg.norm(frame.positions[slots[there]] - self._held_m[there], axis=1)
        return bool(((moved_m > _MOVED_M) & (tracks["health"][slots[there]] == OK)).any())


def _doubt(solver: BodySolver, frame: Frame, tracks: Records) -> float:
    """Solve a frame one way, and return how unlikely that makes the way."""
    solver.follow(frame.devices)
    solution, _, _ = solver.step(frame, tracks)
    reach_m = (solution.positions[_HANDS] - solution.positions[_SHOULDERS]).mean(axis=0)
    ahead_m = reach_m @ rotate(solution.rotations[_CHEST], (0.0, 0.0, 1.0))
    return solver.cost() - _REWARD_PER_M * float(ahead_m)
