"""A take's raw samples to tracker CSV, and a BVH to a tidy one."""

from dataclasses import replace
from pathlib import Path

from livetrack.formats.bvh.channels import save_motion
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.recordings import Recording
from livetrack.offline.damage import check_replacement
from livetrack.progress import Say


def export_csv(recording: Recording, output: Path, warn: Say) -> int:
    """Write a recording as tracker CSV, and return the number of rows.

    The roles are those of a take's last calibration, since CSV has no other place for it. The first row needs them,
    so the take is read twice.
    """
    check_replacement(recording, output)
    provenance = recording.provenance
    for warning in provenance.warnings:
        warn(warning)
    roles = provenance.calibration.roles if provenance.calibration else {}
    return write_csv(output, replace(recording, roles=roles).frames())


def export_bvh(path: Path, output: Path, warn: Say) -> int:
    """Copy a BVH with a true frame count and one kind of line end, and return the number of frames."""
    bvh = read_bvh(path)
    for warning in bvh.warnings:
        warn(warning)
    save_motion(bvh.hierarchy, bvh.channels, bvh.motion, output)
    return len(bvh.motion)
