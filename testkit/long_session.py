"""A long session on a simulated clock, with all that can happen in one, and no restart.

The performer repeats the demo. On the way there is a standby, a stall, a change of the computer's clock and a reset
of the origin; then the waist's tracker dies and a spare takes over its role.
"""

import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from livetrack import Device, Frame, Source
from livetrack.formats.take.reader import TakeReader
from livetrack.geometry.rotations import from_rotation_vector, multiply, rotate
from livetrack.outputs.tick import Tick
from livetrack.service.clock import Clock
from livetrack.service.control.commands import Command
from livetrack.service.service import Service
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from livetrack.simulation.demo import perform
from livetrack.simulation.trackers import track, usual_mounts
from livetrack.tracking.frame import Status
from livetrack.tracking.roles import LAYOUTS

LAP_S, _STALL_S, _WAIST = 15.0, 3.0, 5
_RESET_TURN, _RESET_SHIFT = from_rotation_vector(np.array([0.0, 1.0, 0.0])), np.array([1.0, 0.0, -0.7])


class SimulatedClock(Clock):
    def __init__(self) -> None:
        self.time, self.wall_at_start = 0.0, 1.8e9

    def now(self) -> float:
        return self.time

    def wall(self) -> float:
        return self.wall_at_start + self.time

    def sleep(self, seconds: float) -> None:
        self.time += max(seconds, 1e-9)
        time.sleep(1e-5)  # the disk's threads need their turn


class Studio(Source):
    """Each event falls at the start of a lap, where the performer stands in a T-pose."""

    def __init__(self, laps: int, rate_hz: float) -> None:
        motion, self._rate_hz, self._rng = perform(rate_hz), rate_hz, np.random.default_rng(0)
        self._frames, self._truth = track(motion, usual_mounts(motion.skeleton, LAYOUTS[6])), motion.world_poses()[0]
        self._with_spare = (*self._frames[0].devices, Device("SPARE", "", "tracker"))
        tenth = max(laps // 10, 1) * LAP_S
        self.standby, self.stall_at, self.reset_at, self.swap_at = (
            (2 * tenth, 3 * tenth),
            4 * tenth,
            5 * tenth,
            7 * tenth,
        )

    def true_positions(self, time: float) -> np.ndarray:
        """Return where the body belongs. The reset is undone until the calibration at the swap takes it as it is."""
        positions = self._truth[self._row(time)]
        return rotate(_RESET_TURN, positions) + _RESET_SHIFT if time >= self.swap_at else positions

    def poll(self, elapsed_s: float) -> Frame:
        frame = self._frames[self._row(elapsed_s)]
        devices, samples = frame.devices, frame.samples.copy()
        samples["time"] = elapsed_s
        samples["position"] += self._rng.normal(0.0, 2e-4, frame.positions.shape)
        if elapsed_s >= self.reset_at:
            samples["position"] = rotate(_RESET_TURN, samples["position"]) + _RESET_SHIFT
            samples["rotation"] = multiply(_RESET_TURN, samples["rotation"])
        if elapsed_s >= self.swap_at - LAP_S:
            has_spare = elapsed_s >= self.swap_at - 2.0
            devices, samples = (self._with_spare, samples[[*range(6), _WAIST]]) if has_spare else (devices, samples)
            samples["status"][_WAIST] = Status.DISCONNECTED
        if self.standby[0] <= elapsed_s < self.standby[1]:
            samples["status"] = Status.LOST
        return Frame(elapsed_s, devices, samples)

    def _row(self, time: float) -> int:
        return round(time * self._rate_hz) % len(self._frames)


@dataclass
class Director:
    """An output that plays the user, and notes how well the body is followed."""

    service: Service
    studio: Studio
    clock: SimulatedClock
    name: str = "director"
    ticks: int = 0
    errors_m: dict[int, list[float]] = field(default_factory=dict)  # by lap
    done: set[str] = field(default_factory=set)

    def send(self, tick: Tick) -> None:
        self.ticks += 1
        now = tick.status.elapsed_s
        solution = tick.lead.step.solution
        if self._is_due("stall", now >= self.studio.stall_at + 2.0):
            self.clock.time += _STALL_S
        if self._is_due("clock", now >= self.studio.stall_at + 9.0):
            self.clock.wall_at_start -= 3600.0
        if self._is_due("swap", now >= self.studio.swap_at):
            self.service.inbox.put(Command("role", ("SPARE", "waist")))
            self.service.inbox.put(Command("calibrate"))
        if solution and self.ticks % 30 == 0 and now % LAP_S > 6.0:
            error_m = np.linalg.norm(solution.positions - self.studio.true_positions(now), axis=1).mean()
            self.errors_m.setdefault(int(now // LAP_S), []).append(float(error_m))

    def _is_due(self, event: str, has_come: bool) -> bool:
        is_due = has_come and event not in self.done
        self.done |= {event} if is_due else set()
        return is_due


def run_session(folder: Path, laps: int, rate_hz: float) -> tuple[dict[str, bool], str]:
    """Each check's outcome, and the figures."""
    studio = Studio(laps, rate_hz)
    clock = SimulatedClock()
    settings = RunSettings(record=folder / "take", rate_hz=rate_hz, duration_s=laps * LAP_S - 0.1, countdown_s=0.0)
    service = Service(settings, studio, Voice(lambda _: None))
    service.clock = clock
    service.outputs.append(director := Director(service, studio, clock))
    is_whole = service.run()
    takes = [TakeReader(folder / name) for name in ("take.mcap", "take-002.mcap")]
    times = [np.fromiter((frame.time for frame in take.frames()), float) for take in takes]
    with (folder / "take-002.bvh").open() as second, (folder / "take.bvh").open() as first:
        rows = sum(line[0] in "-0123456789" for file in (first, second) for line in file)
    asleep = range(int(studio.standby[0] // LAP_S), int(studio.standby[1] // LAP_S))
    worst_m = max(np.mean(errors) for lap, errors in director.errors_m.items() if lap not in asleep)
    events, gaps = " ".join(text for take in takes for _, text in take.events), np.diff(np.concatenate(times))
    checks = {
        "the files are whole": is_whole and all(take.finished for take in takes),
        "every tick is in a take": sum(map(len, times)) == director.ticks,
        "the stall keeps its length, and is the only gap": np.allclose(gaps[gaps > 0.1], [_STALL_S], atol=0.1),
        "the stall and the clock's change are noted": "No samples from" in events and "moved by -3600 s" in events,
        "the BVH files cover the time from the T-pose on": -1.0 < rows / settings.fps - times[1][-1] < 0.0,
        "the spare is the waist": bool(takes[1].calibration and takes[1].calibration.roles.get("SPARE") == "waist"),
        "the body is followed in every lap": bool(worst_m < 0.06),
    }
    return checks, f"{director.ticks} ticks; the worst lap outside the standby is off by {100 * worst_m:.1f} cm"
