"""A take's raw samples to tracker CSV."""

from collections.abc import Callable
from pathlib import Path

from livetrack.formats.recordings import Recording, read_provenance
from livetrack.formats.tracker_csv import write_csv


def export_csv(path: Path, output: Path, warn: Callable[[str], None]) -> int:
    """Return the number of rows. Roles are the calibration's, since CSV has no other place for it."""
    provenance = read_provenance(path)
    for warning in provenance.warnings:
        warn(warning)
    roles = {mount.device: mount.role for mount in provenance.calibration.mounts} if provenance.calibration else {}
    return write_csv(output, Recording(path, roles).frames())
