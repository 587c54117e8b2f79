"""Guessing a log's units of time, length and angle, where neither the user nor the header gives them."""

import numpy as np

from livetrack.body.human_limits import HEAD_HEIGHTS_M
from livetrack.formats.logs.mapping import Column, LogMapping
from livetrack.formats.logs.names import words_and_unit
from livetrack.formats.logs.options import ANGLE_UNITS_RAD, TIME_UNITS_S, TRIAD, UNITS_M
from livetrack.formats.logs.plausibility import BODY_SIZES_M, Tracks, spreads, worn
from livetrack.formats.logs.refusals import NeedsMapping, Refusal
from livetrack.formats.logs.scan import Scan
from livetrack.formats.logs.table import Table
from livetrack.progress import Say

# Pairs are the least and the most.
_STEPS_S = (5e-5, 1.0)  # between a device's times, if those are to be taken as seconds
_SLOWEST_STEP_S = 0.11  # that goes without a word
_USUAL_STEPS_S = (1 / 999, 1 / 20)  # which another unit of time must give
_UNIX_TIMES_S = (1.2e9, 4e9)  # from 2008 to 2096
_WIDEST_ROOM_M = 15.0
_FARTHEST_M = 40.0  # from the origin, for a lone device
_LARGEST_RADIANS = 2.0 * np.pi + 0.01
_ENGINE_ANGLE_UNITS = {"unity": "deg", "unreal": "deg", TRIAD: "deg", "blender": "rad", "ros": "rad"}


def _unit_in_names(table: Table, columns: list[Column], units: dict[str, float]) -> str | None:
    """Return the one of these units that the columns' names end in, if any."""
    found = sorted({words_and_unit(table.name(column))[1] for column in columns} & units.keys())
    if len(found) > 1:
        raise Refusal(f"Its columns are in both {' and '.join(found)}. Give them one unit.")
    return next(iter(found), None)


def stated_time_unit(table: Table, mapping: LogMapping) -> str | float | None:
    """Return the unit of time that the user or the header gives, or seconds for dates and clock readings."""
    is_text = any(":" in cell for cell in table.first_cells(table.index(mapping.time_columns[0]))[:1])
    if is_text or mapping.time_format or mapping.fraction:
        return mapping.time_unit or "s"
    return mapping.time_unit or _unit_in_names(table, mapping.time_columns, TIME_UNITS_S)


def is_in_seconds(step: float) -> bool:
    return _STEPS_S[0] <= step < _STEPS_S[1]


def time_unit(first: float, step: float, say: Say) -> str:
    """Guess the unit of a log's times from the first, and from the usual step between one device's."""
    if is_in_seconds(step):
        if step > _SLOWEST_STEP_S:
            say(f"its times go up by {step:g}, which is slow for seconds. If they are not, give --input-time-unit")
        return "s"
    for unit, size_s in TIME_UNITS_S.items():
        is_a_date = _UNIX_TIMES_S[0] < first * size_s < _UNIX_TIMES_S[1] and is_in_seconds(step * size_s)
        if is_a_date or _USUAL_STEPS_S[0] <= step * size_s <= _USUAL_STEPS_S[1]:
            say(f"its times go up by {step:g}, so they are taken as {unit}. --input-time-unit says otherwise")
            return unit
    raise NeedsMapping(
        f"Its times go up by {step:g}, which is no usual rate. Give --input-time-unit ({', '.join(TIME_UNITS_S)}), "
        "or --input-rate if they count frames. A mapping takes any unit in seconds: time_unit = 1e-7 for .NET's "
        "ticks, or time_unit = 86400 for a spreadsheet's days."
    )


def fitting_units(tracks: Tracks, units: tuple[str, ...]) -> list[str]:
    """Return the units that make a person of the devices, with the head at its height along Y or else along Z."""
    spread = float(np.median(spreads(list(tracks.values()))))
    heads = [track for device, track in tracks.items() if device.role == "head"]
    if len(tracks) > 2 or not heads:
        units = tuple(unit for unit in units if BODY_SIZES_M[0] <= spread * UNITS_M[unit] <= BODY_SIZES_M[1])
    tops = [max(np.median(track[:, axis]) for track in heads or tracks.values()) for axis in (1, 2)]
    standing = [u for u in units if any(HEAD_HEIGHTS_M[0] <= top * UNITS_M[u] <= HEAD_HEIGHTS_M[1] for top in tops)]
    by_size = [unit for unit in units if unit != "in" and len(tracks) > 2]
    return standing or (by_size if len(by_size) == 1 else [])


def length_unit(table: Table, mapping: LogMapping, tracks: Tracks, say: Say) -> str:
    """Guess a log's unit of length: metres, unless the devices would then be farther apart than any room allows."""
    if named := _unit_in_names(table, [column for pose in mapping.poses for column in pose.place], UNITS_M):
        return named
    if mapping.axes == "unreal":
        if len(tracks) < 2 or fitting_units(worn(tracks), ("cm", "m")) != ["m"]:
            return "cm"
        say("it would be too small for a person in Unreal's cm, so it is taken as m. --input-unit says otherwise")
        return "m"
    if not tracks:
        return "m"
    farthest = max(abs(np.median(track[:, :3], axis=0)).max() for track in tracks.values())
    spread = np.median(spreads(list(tracks.values())))
    if spread < _WIDEST_ROOM_M and (len(tracks) > 1 or farthest < _FARTHEST_M):
        return "m"
    if fitting := fitting_units(worn(tracks), ("cm", "mm", "in")):
        say(f"its positions reach {farthest:.0f}, so they are taken as {fitting[0]}. --input-unit says otherwise")
        return fitting[0]
    raise NeedsMapping(
        f"Its positions reach {farthest:.4g}, which is not metres. Give --input-unit ({', '.join(UNITS_M)}), or the "
        "metres in any other unit as a mapping's unit."
    )


def angle_unit(mapping: LogMapping, scan: Scan, say: Say) -> str:
    """Guess the unit of a log's Euler angles. It goes without a word only if the engine's and their sizes agree."""
    columns = [column for pose in mapping.poses for column in pose.euler]
    if named := _unit_in_names(scan.samples.table, columns, ANGLE_UNITS_RAD):
        return named
    rows = (row for looks in scan.looks.values() for row in looks)
    largest = max((abs(a) for row in rows for a in scan.samples.numbers(row)[3:] if np.isfinite(a)), default=0.0)
    by_size = "deg" if largest > _LARGEST_RADIANS else "rad"
    engines = _ENGINE_ANGLE_UNITS.get(mapping.euler or "") or _ENGINE_ANGLE_UNITS.get(mapping.axes or "")
    unit = "deg" if engines == "deg" else by_size
    if 0.0 < largest <= 1.0 and scan.samples.table.width > len(set(mapping.columns)):
        say("its angles never pass 1. If they are three of a quaternion's four columns, name all four in a mapping")
    if by_size != engines:
        other = "rad" if unit == "deg" else "deg"
        say(f'its angles reach {largest:.3g}, and are taken as {unit}. A mapping can say angle_unit = "{other}"')
    return unit
