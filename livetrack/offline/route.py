"""The one route from a file to a Performance: choose a calibration, fit the body, solve, and tell what went wrong."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Marker, Performance
from livetrack.animation.staging import Stager, Staging
from livetrack.body.rigs.rig import Hints
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.devices import DeviceCheck
from livetrack.calibration.person import Person
from livetrack.calibration.same_person import is_same_body
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.recordings import Recording
from livetrack.offline.calibrate import fit_to_recordings
from livetrack.offline.faults import FaultList
from livetrack.offline.misreading import doubt_of_reading
from livetrack.offline.reference_space import calibration_for
from livetrack.offline.solve import FRAMES_IN_A_PART, SolveOptions, performance_in_parts, steps, whole_performance
from livetrack.pipeline.result import StepResult
from livetrack.progress import Say

_FOR_CLIPS_TOO = {"torso", "mirror"}  # the other filters need devices


@dataclass(frozen=True, eq=False)
class Solving:
    """A recording whose calibration is settled. It is read and solved when its performance is asked for."""

    recording: Recording
    calibration: Calibration
    options: SolveOptions
    say: Say
    tells_of_faults: bool  # by a warning, or by a refusal if no sample is sound

    def whole(self) -> Performance:
        """Return the performance, with its props, markers and timecode, as it was in the room."""
        performance = whole_performance(self._checked_steps(), self.calibration, self.options)
        provenance = self.recording.provenance
        markers = [Marker(*marker) for marker in provenance.markers]
        timecodes = provenance.timecodes and provenance.timecodes.from_time(-self.options.early_s)
        return replace(performance, markers=markers, timecodes=timecodes)

    def in_parts(self, staging: Staging, lead_s: float = 0.0) -> Iterator[Performance]:
        """Give the performer's staged motion a part at a time. Its first pose is held for `lead_s` before it begins."""
        held_frames = math.floor(lead_s * self.options.fps)
        options = replace(self.options, early_s=lead_s - held_frames / self.options.fps)
        stager = Stager(staging)
        stager.follow(options.filters)
        for part in performance_in_parts(self._checked_steps(), self.calibration, options):
            shown = stager.show_whole(part)
            while held_frames:
                count = min(held_frames, FRAMES_IN_A_PART)
                yield shown.trimmed(0, 0).delayed(count - 1)
                held_frames -= count
            yield shown

    def _checked_steps(self) -> Iterator[StepResult]:
        """Give each frame's result. After the last, refuse or warn of what the whole recording has shown."""
        devices = DeviceCheck(self.calibration, self.recording.roles)
        faults = FaultList()
        for result in steps(self.recording.frames(), self.calibration, self.options):
            devices.see(result.frame)
            faults.add(result)
            yield result
        devices.require_a_match()
        for warning in devices.warnings():
            self.say(warning)
        if not self.tells_of_faults:
            return
        if not faults.anything_tracked:
            raise LivetrackError(
                f"No sample in {self.recording.path} is valid. Record again while the devices are tracked."
            )
        doubt = doubt_of_reading(self.recording, {row["fault"] for row in faults.rows(self.calibration)})
        for warning in filter(None, [*faults.warnings(), doubt]):
            self.say(warning)


@dataclass(frozen=True)
class Route:
    """How the user wants recordings solved."""

    options: SolveOptions
    say: Say
    calibration: Path | None = None  # a file to take it from
    recalibrate: bool = False  # ignore a take's own
    tells_of_faults: bool = True  # False for a command whose result itself shows them
    on_stage: Callable[[str], None] = field(default=lambda _: None)  # told what the next reading of the files is for
    person: Person = field(default_factory=Person)

    def prepare(self, recordings: Sequence[Recording], are_partners: bool = False) -> list[Solving]:
        """Settle each recording's calibration. Refining fits one body to them all, unless they are of partners."""
        calibrations = [
            calibration_for(each, self.calibration, self.recalibrate, self.say, self.person) for each in recordings
        ]
        if self.options.refine:
            self.on_stage("Fitting the body to")
            performers = [slice(at, at + 1) for at in range(len(recordings))] if are_partners else [slice(None)]
            for own in performers:
                calibrations[own] = self._fitted(recordings[own], calibrations[own])
        self.on_stage("Refining" if self.options.refine else "Solving")
        return [
            Solving(recording, calibration, self.options, self.say, self.tells_of_faults)
            for recording, calibration in zip(recordings, calibrations, strict=True)
        ]

    def performance(self, recording: Recording) -> Performance:
        """Return one recording's whole performance."""
        (solving,) = self.prepare([recording])
        return solving.whole()

    def _fitted(self, recordings: Sequence[Recording], starts: Sequence[Calibration]) -> list[Calibration]:
        """Return one performer's calibrations fitted to the movement. If any has a known body, no skeleton changes."""
        known = self.person.known
        keep_body = any(known and is_same_body(start.body, known.body) for start in starts)
        fitted = fit_to_recordings(recordings, starts, self.say, keep_body=keep_body)
        return [replace(each, first_mend=start.first_mend) for each, start in zip(fitted, starts, strict=True)]


def clip_performance(path: Path, hints: Hints, filters: Filters, fps: float | None, say: Say) -> Performance:
    """Return a humanoid BVH as a performance of livetrack's humanoid, at `fps` or else at its own rate."""
    if needs_devices := sorted(filters.on - _FOR_CLIPS_TOO):
        raise LivetrackError(
            f"{path} is solved already, so {', '.join(needs_devices)} cannot act on it. Give its take."
        )
    clip = read_humanoid_clip(path, hints)
    for notice in clip.notices:
        say(notice)
    performance = Performance((clip.actor(),))
    return performance.retimed(1.0, 1.0 / fps) if fps else performance
