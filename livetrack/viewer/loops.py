"""The editor's loop of a range."""

from dataclasses import replace

from livetrack.animation.loops.closing import close_cycle
from livetrack.animation.loops.laps import Lap
from livetrack.animation.loops.making import account_of, choose_cycle
from livetrack.body.rigs.rig import Rig
from livetrack.offline.loops import faulty_frames, figure_of_bvh
from livetrack.offline.route import FaultRows
from livetrack.viewer.roster import State


def looped(
    state: State, rig: Rig | None, faults: FaultRows, frames: tuple[int, int], in_place: bool
) -> tuple[State, list[str]]:
    """Return a performer as the loop of the best cycle from one frame to another, and the lines that tell of it.

    The faults are in the file's time. Footplants are dropped, since their frames are no longer in order.
    """
    part = state.clip.edited(state.clip.performance.trimmed(*frames))
    frame_time_s = part.motion.frame_time_s
    figure = figure_of_bvh(part, rig)
    is_faulty = faulty_frames(faults, frame_time_s * part.rows)
    choice = choose_cycle(part.performance, figure, "the range", frames[0] * frame_time_s, is_faulty)
    cycle = part.edited(choice.frames_of(part.performance))
    loop = close_cycle(cycle.performance, figure, in_place)
    clip = cycle.rearranged(loop.performance, loop.source_frames)
    after = replace(state, clip=clip, plants=(), lap=Lap(loop.travel_m, in_place))
    return after, [account_of(choice, loop, in_place), *choice.doubts]
