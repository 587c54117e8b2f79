"""Whether rows that are read as one device's are really several's, and which column tells them apart."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.formats.logs.samples import Row
from livetrack.formats.logs.scan import Scan

_ROLE_CHANGES_OF_A_SHARED_NAME = 20  # so many, among as many rows of each role, mean that two devices have one name
_MOST_IN_TURN = 40  # devices, whose rows may come between two of one device's
_LEAST_LEAP = 0.05  # in the log's unit, which is at most a metre
_LEAP_SHARE = 0.01  # of the largest coordinate, for logs in smaller units
_NEARER = 4.0  # times, than the row just before: then an earlier row is the device's own
_MIXED_SHARE = 0.25  # of the rows
_LEAST_RETURNS = 4
_SPELL = re.compile("trial|take|session|run|participant|subject|user|player|condition|scene|block|task|phase", re.I)


class Mixture(NamedTuple):
    """What shows that one device's rows are not all its own."""

    sign: str  # in words, as "the rows of tracker ..."
    column: int | None  # that tells them apart
    is_in_turn: bool  # and not one whole run of rows after another
    may_be_devices: bool = True  # or else they are other takes or people


def check_names_are_own(scan: Scan) -> None:
    """Refuse a log in which devices share a name. A device may change its role, but not from row to row."""
    roles_by_line: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for device, own in scan.first_rows.items():
        roles_by_line[device.serial] += [(row.line, device.role) for row in own[:_ROLE_CHANGES_OF_A_SHARED_NAME]]
    for serial, roles in roles_by_line.items():
        changes = sum(role != next_role for (_, role), (_, next_role) in pairwise(sorted(roles)))
        if changes >= _ROLE_CHANGES_OF_A_SHARED_NAME:
            raise LivetrackError(
                f"{serial} has several roles at once. Give each device a name of its own, or remove that column."
            )


def _places(scan: Scan, rows: list[Row]) -> Floats:
    """Return the positions (n, 3) of the rows that have one."""
    places = np.array([scan.samples.numbers(row)[:3] for row in rows if not scan.samples.status(row)]).reshape(-1, 3)
    return places[np.isfinite(places).all(axis=1) & places.any(axis=1)]


def _least_leap(places: Floats) -> float:
    return max(_LEAST_LEAP, _LEAP_SHARE * float(np.median(abs(places).max(axis=1))))


def _devices_in_turn(places: Floats) -> int:
    """Return how many devices these positions seem to be of. Mixed rows leap, and land near an earlier row."""
    if len(places) <= _LEAST_RETURNS:
        return 1
    apart = np.full((min(_MOST_IN_TURN, len(places) - 1), len(places)), np.inf)  # by how many rows back, less one
    for back, distances in enumerate(apart, 1):
        distances[back:] = np.linalg.norm(places[back:] - places[:-back], axis=1)
    returns = (apart[0] > _least_leap(places)) & (apart[0] > _NEARER * apart.min(axis=0))
    if returns.sum() < max(_LEAST_RETURNS, _MIXED_SHARE * len(places)):
        return 1
    return 1 + int(np.median((apart * _NEARER < apart[0]).argmax(axis=0)[returns]))


def _sorts_out(scan: Scan, rows: list[Row], column: int) -> bool:
    by_label = defaultdict(list)
    for row in rows:
        by_label["".join(row.cells[column : column + 1])].append(row)
    runs = [_places(scan, own) for own in by_label.values()]
    # A frame's number also leaves no returns, but its rows leap all the time.
    leaps = np.concatenate([np.linalg.norm(np.diff(run, axis=0), axis=1) for run in runs])
    all_leaps = np.linalg.norm(np.diff(_places(scan, rows), axis=0), axis=1)
    is_calmer = len(leaps) > 0 and _NEARER * leaps.mean() < all_leaps.mean()
    return is_calmer and all(_devices_in_turn(run) == 1 for run in runs)


def _is_break(scan: Scan, before: Row, after: Row) -> bool:
    places = _places(scan, [before, after])
    has_leapt = len(places) == 2 and np.linalg.norm(places[1] - places[0]) > 3.0 * _least_leap(places)
    return bool(has_leapt or after.time < before.time)


def mixture_in(scan: Scan) -> Mixture | None:
    table = scan.samples.table
    for device, rows in scan.first_rows.items():
        count = _devices_in_turn(_places(scan, rows))
        if count > 1:
            column = next((at for at in scan.labels if _sorts_out(scan, rows, at)), None)
            sign = f"the rows of {device.serial} leap to and fro, as if they alternate between {count} devices"
            return Mixture(sign, column, is_in_turn=True)
    for at in scan.labels if scan.order != "newest first" else ():
        changes = [(before, after) for before, after in scan.relabellings if before.cells[at] != after.cells[at]]
        if changes and all(_is_break(scan, *change) for change in changes):
            before, after = changes[0]
            values = f"from {before.cells[at][:40]!r} to {after.cells[at][:40]!r}"
            sign = f"the rows of {after.device.serial} break off at line {after.line}, as a column goes {values}"
            may_be_devices = not after.time > before.time and not _SPELL.search(table.name(at + 1))
            return Mixture(sign, at, is_in_turn=False, may_be_devices=may_be_devices)
    return None
