"""Settling how a log is read: its mapping is completed with guesses, and the result is checked."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import explain_file_errors
from livetrack.formats.logs.checks import doubts_of_devices, doubts_of_rows, questions_of_roles, questions_of_rotations
from livetrack.formats.logs.guesser import Guesser
from livetrack.formats.logs.likeness import doubt_of_axes
from livetrack.formats.logs.mapping import LogMapping
from livetrack.formats.logs.mixing import check_devices_are_apart
from livetrack.formats.logs.options import TIME_UNITS_S, UNITS_M, LogOptions, size_of
from livetrack.formats.logs.plausibility import at_same_moments, doubts_of_size, worn
from livetrack.formats.logs.refusals import Refusal, blaming
from livetrack.formats.logs.scan import Order, Scan
from livetrack.formats.logs.steadiness import doubt_of_rotations
from livetrack.formats.logs.table import Table
from livetrack.formats.logs.units import fitting_units
from livetrack.formats.logs.wording import summary
from livetrack.geometry.axes import pose_conversion

_IDENTIFYING_BYTES = 1 << 16


@dataclass(frozen=True)
class Survey:
    table: Table
    mapping: LogMapping
    has_mapping: bool  # from the user
    order: Order
    step_s: float  # of a unit of its time, or from row to row
    pose_order: tuple[int, ...]  # with the factors, these make a pose ours
    pose_factors: tuple[float, ...]
    summary: str  # of how it is read; nothing for livetrack's own CSV
    warnings: list[str]
    doubts: list[str]  # those of the warnings which say that its poses are no person's
    unknown_roles: dict[tuple[str, str], int]  # as Samples has them

    def questions(self, chosen: Collection[str] = ()) -> list[Refusal]:
        """Return what must be answered before it is solved. The user has `chosen` the roles of some serial numbers."""
        unknown = {key: line for key, line in self.unknown_roles.items() if key[0] not in chosen}
        of_rotations = islice(questions_of_rotations(self.table, self.mapping), 1)
        return [*of_rotations, *questions_of_roles(self.mapping, unknown)]


def _doubts_of_poses(scan: Scan, mapping: LogMapping, step_s: float, scales: Floats) -> list[str]:
    """Return the doubts of a log's size and speed, or else the doubt of its rotations or axes."""
    times, unscaled = at_same_moments(scan.good_looks)
    times_s = times * step_s
    tracks = {device: track * scales for device, track in unscaled.items()}
    others = tuple(unit for unit in UNITS_M if unit != mapping.unit)
    doubts = list(doubts_of_size(times_s, tracks, fitting_units(worn(unscaled), others) if tracks else []))
    if doubts or any(questions_of_rotations(scan.samples.table, mapping)):
        return doubts
    order = scan.samples.table.quaternion_order(mapping)
    other_order = order and ("xyzw" if order.startswith("w") else "wxyz")
    doubt = doubt_of_rotations(scan, mapping, times_s, tracks, other_order)
    doubt = doubt or doubt_of_axes(times_s, tracks, mapping.axes or "openvr", mapping.floor or 0.0, other_order)
    return [doubt] if doubt else []


@np.errstate(all="ignore")
def survey_with(guesser: Guesser) -> Survey:
    """Have the guesser complete its mapping, and check each step before the next builds on it."""
    table = guesser.table
    guesser.find_columns()
    scan = guesser.scan()
    check_devices_are_apart(scan, bool(guesser.stated.poses), guesser.notes.append)
    guesser.find_units(scan)
    mapping = guesser.mapping

    step_s = 1.0 / mapping.rate if mapping.rate else size_of(mapping.time_unit, TIME_UNITS_S)
    scales = np.repeat([size_of(mapping.unit, UNITS_M), 1.0], (3, 4))
    doubts = [*_doubts_of_poses(scan, mapping, step_s, scales), *doubts_of_devices(scan)]
    guesser.notes += [*doubts, *doubts_of_rows(scan)]

    pose_order, signs = pose_conversion(mapping.axes or "openvr")
    warnings = {note: f"{table.path}: {note}." for note in guesser.notes}
    return Survey(
        table=table,
        mapping=mapping,
        has_mapping=bool(guesser.options.columns),
        order=scan.order,
        step_s=step_s,
        pose_order=pose_order,
        pose_factors=tuple((signs * scales).tolist()),
        summary=summary(table, guesser.stated, mapping, list(scan.first_rows)),
        warnings=list(warnings.values()),
        doubts=[warnings[doubt] for doubt in doubts],
        unknown_roles=scan.samples.unknown_roles,
    )


@lru_cache(maxsize=8)
def _survey(path: Path, options: LogOptions, _identity: object) -> Survey:
    with blaming(path, has_mapping=bool(options.columns)):
        return survey_with(Guesser(path, options))


def _identity(path: Path) -> object:
    with explain_file_errors(path, "read"), path.open("rb") as file:
        status = path.stat()
        return path.absolute(), status.st_size, status.st_mtime_ns, hash(file.read(_IDENTIFYING_BYTES))


def open_survey(path: Path, options: LogOptions) -> Survey:
    """Return a log's survey, even with questions. It is kept while its files stay the same, to be read again."""
    return _survey(path, options, (_identity(path), options.columns and _identity(Path(options.columns))))


def survey(path: Path, options: LogOptions, chosen: Collection[str] = ()) -> Survey:
    """Return the survey of a log that leaves no question open, given the serial numbers whose roles are `chosen`."""
    found = open_survey(path, options)
    with blaming(path, found.has_mapping):
        for question in found.questions(chosen):
            raise question
    return found
