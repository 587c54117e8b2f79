"""Choosing a cycle, and telling the user what became of it."""

import math
from typing import NamedTuple

import numpy as np

from livetrack.animation.loops.closing import Loop, with_next_frame
from livetrack.animation.loops.figure import Figure
from livetrack.animation.loops.search import LEAST_FRAMES, SHORTEST_CYCLE_S, Cycle, best_cycle
from livetrack.animation.loops.traces import Traces
from livetrack.animation.performance import Performance
from livetrack.arrays import Bools
from livetrack.errors import LivetrackError

_HOLDING_STILL_M = 0.035  # the range of the average joint
_WORTH_TELLING_RAD = math.radians(10.0)
_AXES = {"forwards": "+Z", "backwards": "-Z", "to the left": "+X", "to the right": "-X"}


class Choice(NamedTuple):
    cycle: Cycle
    start_s: float  # of the cycle, in its file
    clear_from: int  # the frame from which no pose leaps until the cycle
    doubts: list[str]

    def frames_of(self, performance: Performance, run_up_s: float = 0.0) -> Performance:
        """Return a performance's cycle with the frame in which it comes round, and up to so much before it."""
        first = max(self.cycle.first_frame - round(run_up_s / performance.frame_time_s), self.clear_from)
        last = self.cycle.first_frame + self.cycle.frame_count
        part = performance.trimmed(first, min(last, len(performance) - 1))
        return part if last < len(performance) else with_next_frame(part)


def _lively_cycle(traces: Traces) -> Cycle | None:
    """Return the best cycle, whatever its pose, if it moves more than anyone who holds still to be calibrated."""
    cycle = best_cycle(traces, np.zeros(len(traces), bool))
    if not cycle:
        return None
    rows = traces.body[cycle.first_frame : cycle.first_frame + cycle.frame_count]
    return cycle if np.linalg.norm(np.ptp(rows, axis=0)) > _HOLDING_STILL_M else None


def choose_cycle(performance: Performance, figure: Figure, name: str, start_s: float, is_faulty: Bools) -> Choice:
    """Return the best cycle of one actor, clear of any calibration pose and, if it can be, of the faulty frames.

    `name` is what messages call the performance, which begins `start_s` into its file.
    """
    frame_time_s = performance.frame_time_s
    if len(performance) < max(LEAST_FRAMES, SHORTEST_CYCLE_S / frame_time_s):
        raise LivetrackError(
            f"There is too little to loop in {name}: {len(performance) * frame_time_s:.2f} s. "
            "Give at least one whole cycle, such as two steps."
        )
    traces = Traces.of(with_next_frame(performance).actor, figure)
    in_fault = np.append(is_faulty, is_faulty[-1])
    # A walk that has faults all through is still no idle.
    cycle = best_cycle(traces, traces.in_t_pose | in_fault, strides_only=True)
    cycle = cycle or best_cycle(traces, traces.in_t_pose, strides_only=True)
    for is_barred in (traces.in_a_pose | in_fault, traces.in_t_pose | in_fault, traces.in_t_pose):
        cycle = cycle or best_cycle(traces, is_barred)
    doubts = []
    if not cycle and (cycle := _lively_cycle(traces)):
        doubts.append(f"The arms are in a T-pose all through {name}, and so they are in the loop.")
    if not cycle:
        cause = (
            "a T-pose, and the way into it or out" if traces.in_t_pose.any() else "poses that leap from one to another"
        )
        raise LivetrackError(f"There is nothing to loop in {name}, only {cause}. Give a part with a walk or an idle.")
    if in_fault[cycle.first_frame : cycle.first_frame + cycle.frame_count].any():
        doubts.append(f"Every cycle of {name} has a tracking fault, so the loop has one. livetrack faults lists them.")
    if not cycle.is_good:
        doubts.append(
            f"Nothing in {name} loops well: the ends of its best cycle are {100 * cycle.gap_m * figure.size:.0f} cm "
            "apart, and closing that changes the motion. Give a part that repeats, such as three steady strides."
        )
    leaps = np.flatnonzero(traces.leaps[: cycle.first_frame])
    return Choice(cycle, start_s + cycle.first_frame * frame_time_s, int(leaps.max(initial=-1)) + 1, doubts)


def account_of(choice: Choice, loop: Loop, in_place: bool) -> str:
    """Return what was chosen and done, in a few sentences."""
    first_s = choice.start_s
    what = "the stride" if choice.cycle.is_stride else "the motion" if loop.way else "the idle"
    chosen = f"Looped {what} from {first_s:.2f} to {first_s + loop.duration_s:.2f} s: {len(loop.performance)} frames"
    if not loop.way:
        return f"{chosen}, on the spot, facing +Z."
    speed = f"{loop.speed_m_s:.2f} m/s {loop.way}, along {_AXES[loop.way]}"
    sentences = [f"{chosen}, in place. Move it at {speed}." if in_place else f"{chosen}, at {speed}."]
    if loop.was_on_the_spot:
        sentences.append("It was made on the spot, so that is the speed of its planted feet.")
    if abs(loop.turn_rad) > _WORTH_TELLING_RAD:
        sentences.append(f"Its turn of {abs(math.degrees(loop.turn_rad)):.0f}° was straightened.")
    return " ".join(sentences)
