"""Whether rows that are read as one device's are really several's, and which column tells them apart."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.logs.refusals import NeedsMapping, Refusal
from livetrack.formats.logs.samples import Row
from livetrack.formats.logs.scan import Scan
from livetrack.progress import Say

_ROLE_CHANGES_OF_A_SHARED_NAME = 20  # so many, among as many rows of each role, mean that two devices have one name
_MOST_IN_TURN = 40  # devices, whose rows may come between two of one device's
_LEAST_LEAP = 0.05  # in the log's unit, which is at most a metre
_LEAP_SHARE = 0.01  # of the largest coordinate, for logs in smaller units
_NEARER = 4.0  # times, than the row just before: then an earlier row is the device's own
_MIXED_SHARE = 0.25  # of the rows
_LEAST_RETURNS = 4


class Mixture(NamedTuple):
    """What shows that one device's rows are not all its own."""

    sign: str  # in words, as "the rows of tracker ..."
    column: int | None  # that tells them apart
    is_sure: bool  # as a device that has a name may only be tracked badly, unless it is in two places at one time


def _check_names_are_own(scan: Scan) -> None:
    """Refuse a log in which devices share a name. A device may change its role, but not from row to row."""
    roles_by_line: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for device, own in scan.first_rows.items():
        roles_by_line[device.serial] += [(row.line, device.role) for row in own[:_ROLE_CHANGES_OF_A_SHARED_NAME]]
    for serial, roles in roles_by_line.items():
        changes = sum(role != next_role for (_, role), (_, next_role) in pairwise(sorted(roles)))
        if changes >= _ROLE_CHANGES_OF_A_SHARED_NAME:
            raise Refusal(f"{serial} has several roles at once. Give each device its own name, or remove that column.")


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


def _mixture_in(scan: Scan, has_devices: bool) -> Mixture | None:
    for device, rows in scan.first_rows.items():
        count = _devices_in_turn(_places(scan, rows))
        if count > 1:
            column = next((at for at in scan.labels if _sorts_out(scan, rows, at)), None)
            sign = f"the rows of {device.serial} leap to and fro, as if they alternate between {count} devices"
            is_at_one_time = np.mean(np.diff([row.time for row in rows]) == 0.0) > _MIXED_SHARE
            return Mixture(sign, column, is_sure=not has_devices or (column is not None and bool(is_at_one_time)))
    for at in scan.labels if scan.order != "newest first" else ():
        changes = [(before, after) for before, after in scan.relabellings if before.cells[at] != after.cells[at]]
        if changes and all(_is_break(scan, *change) for change in changes):
            before, after = changes[0]
            values = f"from {before.cells[at][:40]!r} to {after.cells[at][:40]!r}"
            sign = f"the rows of {after.device.serial} break off at line {after.line}, as a column goes {values}"
            return Mixture(sign, at, is_sure=False)
    return None


def _remedy(scan: Scan, mixture: Mixture, has_devices: bool) -> str:
    table = scan.samples.table
    if mixture.column is None and has_devices:
        return "If devices share that name, give each its own"
    if mixture.column is None:
        return 'No one column names the device: list them in their order in a mapping, as name = ["head", "waist"]'
    column = table.column(mixture.column)
    only = f'only = {{"{column}" = "{table.first_cells(mixture.column)[0].strip()}"}}'
    if has_devices:
        return f"Column {column!r} tells them apart: in a mapping, make it the device, or give {only}"
    return (
        f"No column is named like a device, but {column!r} tells them apart: in a mapping, give device = "
        f'"{column}". If they are other takes or people, give {only}'
    )


def check_devices_are_apart(scan: Scan, are_poses_stated: bool, say: Say) -> None:
    """Refuse rows that are surely not all one device's in one take, and tell of those that may not be."""
    _check_names_are_own(scan)
    poses = scan.samples.mapping.poses
    has_devices = any(pose.device is not None or pose.role is not None for pose in poses)
    if mixture := _mixture_in(scan, has_devices):
        words = f"{mixture.sign}. {_remedy(scan, mixture, has_devices)}"
        if scan.step_back or (mixture.is_sure and not are_poses_stated):
            if mixture.column is not None and len(poses) == 1 and poses[0].device is None:
                device = scan.samples.table.column(mixture.column)
                poses = [poses[0].model_copy(update={"device": device, "name": []})]
            raise NeedsMapping(f"It mixes rows that belong apart: {words}.", poses=poses)
        say(words)
    if scan.step_back:
        later, earlier = scan.step_back
        raise NeedsMapping(
            f"The time goes back from {later.time:.15g} to {earlier.time:.15g}. Sort the rows by time, or split the "
            "file there. If those are two devices, name their column in a mapping.",
            earlier.line,
        )
