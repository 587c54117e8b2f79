"""A clip or a recording, as a virtual recording."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from livetrack.animation.performance import Performance
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.documents.calibration_json import write_calibration_json
from livetrack.formats.files import whole_file
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.recordings import Recording, load_calibration
from livetrack.formats.take.model_notes import model_notes
from livetrack.formats.take.writer import TakeWriter
from livetrack.progress import Say
from livetrack.simulation.layouts import Layout
from livetrack.simulation.lead_in import after_pose
from livetrack.simulation.models import Model
from livetrack.simulation.stream import VirtualStream
from livetrack.tracking.frame import Frame

_FRAMES_A_FLUSH = 25  # a damaged file loses the piece that the damage is in


@dataclass(frozen=True, eq=False)
class Simulation:
    ideal_frames: Callable[[], Iterable[Frame]]
    calibration: Calibration | None
    model: Model
    seed: int
    truth: Motion | None = None  # with the opening T-pose

    def frames(self, warn: Say | None = None) -> Iterator[Frame]:
        stream = VirtualStream(self.model, self.seed, self.calibration.roles if self.calibration else {})
        yield from stream.frames(self.ideal_frames())
        for warning in stream.warnings():
            if warn:
                warn(warning)


def simulate_clip(clip: Motion, layout: Layout, model: Model, seed: int) -> Simulation:
    """Return a clip after a T-pose, through a layout. `model` is for the trackers that have none of their own."""
    truth = after_pose(clip)
    model = model.with_own(layout.models)
    return Simulation(
        lambda: layout.frames(truth), Calibration(clip.skeleton, layout.true_mounts(clip.skeleton)), model, seed, truth
    )


def simulate_recording(recording: Recording, model: Model, seed: int, warn: Say) -> Simulation:
    provenance = recording.provenance
    for warning in provenance.warnings:
        warn(warning)
    beside = calibration_beside(recording.path)
    calibration = provenance.calibration or (load_calibration(beside) if beside.is_file() else None)
    return Simulation(
        replace(recording, roles=calibration.roles if calibration else {}).frames, calibration, model, seed
    )


def calibration_beside(csv_path: Path) -> Path:
    return csv_path.with_name(f"{csv_path.name}.calibration.json")


def _write_take(simulation: Simulation, path: Path, source: str, warn: Say) -> str:
    with whole_file(path) as draft:
        notes = model_notes(simulation.model, simulation.seed, is_applied=True)
        writer = TakeWriter(draft, source, datetime.now().astimezone(), notes)
        try:
            if simulation.calibration:
                writer.add_calibration(simulation.calibration)
            for frame in simulation.frames(warn):
                writer.add_frame(frame)
                if writer.frame_count % _FRAMES_A_FLUSH == 0:
                    writer.flush()
        finally:
            writer.close()
    return f"Wrote {path}: {writer.frame_count} frames."


def write_simulation(
    simulation: Simulation,
    path: Path,
    truth_path: Path | None,
    source: str,
    warn: Say,
    rotation_order: str | None = None,
) -> list[str]:
    """Write a take or a tracker CSV, by the suffix, and return a sentence for each file."""
    if path.suffix.lower() == ".mcap":
        written = [_write_take(simulation, path, source, warn)]
    else:
        written = [f"Wrote {path}: {write_csv(path, simulation.frames(warn))} samples."]
        if simulation.calibration:
            write_calibration_json(simulation.calibration, calibration_beside(path))
            written.append(f"Wrote {calibration_beside(path)}: its calibration.")
        elif calibration_beside(path).exists():
            warn(f"{calibration_beside(path)} is from an earlier recording. Do not use it with this one.")
    if truth_path and simulation.truth:
        write_bvh(truth_path, Performance.of(simulation.truth), rotation_order)
        written.append(f"Wrote {truth_path}: the true motion.")
    return written
