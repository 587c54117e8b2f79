"""Guessing which of a log's columns holds its times, and in which unit."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.formats.logs.mapping import Column, LogMapping
from livetrack.formats.logs.names import words_and_unit
from livetrack.formats.logs.options import TIME_UNITS_S
from livetrack.formats.logs.table import Table
from livetrack.progress import Say

_USUAL_NAME = "t|time|timestamp|times|seconds|secs?|elapsed(time)?|(sample|unix|epoch|rel|relative)time|datetime"
_TIME_WORD = re.compile(r"time(?!_?(scale|out|zone|code))|stamp|elapsed|clock|epoch|(^|_)(d?t|ts|ticks|utc)($|_)")
_STEP_WORD = re.compile("delta|(^|_)dt($|_)|frame_?time|interval")
_FRAME_NAME = "frame(number|no|nr|num|index|id|count)?|sample(number|index)?"

# Pairs are the least and the most.
_STEPS_S = (5e-5, 1.0)  # between a device's times, if those are to be taken as seconds
_SLOWEST_STEP_S = 0.11  # that goes without a word
_USUAL_STEPS_S = (1 / 999, 1 / 20)  # which another unit of time must give
_UNIX_TIMES_S = (1.2e9, 4e9)  # from 2008 to 2096
_DOTNET_TIMES_S = (6.3e10, 6.6e10)  # the same, from the year 1
_ONE_WAY = 0.8  # the mean sign of a time's changes
_ROUNDED_SHARE = 0.3  # times were rounded if more of their steps than this are zero
_STEPS_TO_TELL_ROUNDING = 10


class _Candidate(NamedTuple):
    """Columns of one name that may be the time. They sort from the likeliest."""

    is_unreadable: bool
    is_coarse: bool  # it goes up by whole seconds, or counts frames
    is_unusual: bool  # by its name
    is_step: bool
    repeats: float  # the rows for each of its values
    is_text: bool
    columns: list[int]


def _candidate(table: Table, words: str, columns: list[int]) -> _Candidate | None:
    is_usual = bool(re.fullmatch(_USUAL_NAME, words.replace("_", "")))
    cells = [cell for cell in table.first_cells(columns[0]) if cell.strip()]
    cells = cells[:-1] or cells  # the last may be cut short
    is_text = any(":" in cell for cell in cells)
    try:
        times = np.array([table.time(cell) for cell in cells])
    except (ValueError, OverflowError):
        return _Candidate(True, False, not is_usual, False, np.inf, True, columns) if is_usual or is_text else None
    distinct = len(set(times.tolist()))
    changes = np.diff(times)[np.diff(times) != 0.0]
    # One way, but for where another device's rows begin.
    runs = not cells or (distinct > 1 and abs(np.sign(changes).mean()) > _ONE_WAY)
    is_step = bool(_STEP_WORD.search(words)) and not (runs and distinct > 2)
    if not (is_usual or is_step or runs):
        return None
    is_coarse = distinct > 1 and bool(np.isin(np.diff(times), (0.0, 1.0)).all()) and not is_step
    return _Candidate(False, is_coarse, not is_usual, is_step, len(times) / max(distinct, 1), is_text, columns)


def guess_time(table: Table, mapping: LogMapping) -> LogMapping:
    """Return the mapping with the column that is named like a time and runs like one, if there is any.

    `delta_time` is the time since the start in some logs, and since the last frame in others: only its values tell.
    """
    taken = set(map(table.index, mapping.columns))
    prefixes = "|".join(re.escape(name) for pose in mapping.poses for name in pose.name) or "$^"
    by_name = defaultdict(list)
    for at, name in enumerate(table.names):
        words, unit = words_and_unit(name)
        words = re.sub(rf"^({prefixes})_|_?\d+", "", words)
        if at not in taken and (_TIME_WORD.search(words) or re.fullmatch(_USUAL_NAME, words.replace("_", ""))):
            by_name[words, unit].append(at)
    # ROS 2 gives whole seconds and the nanoseconds beyond them apart.
    fractions = {
        by_name[words, "s"][0]: by_name.pop((words, unit))[0]
        for words, unit in list(by_name)
        if unit == "ns" and (words, "s") in by_name and all(map(str.isdigit, table.first_cells(by_name[words, "s"][0])))
    }
    found = sorted(filter(None, (_candidate(table, words, columns) for (words, _), columns in by_name.items())))
    if fractions and (not found or found[0].is_unusual or found[0].columns[0] in fractions):
        whole = min(fractions)
        return mapping.but(time=table.column(whole), nanoseconds=table.column(fractions[whole]))
    if not found:
        return mapping
    best = found[0]
    if len(best.columns) == len(mapping.poses) > 1:
        pairs = zip(mapping.poses, best.columns, strict=True)
        poses = [pose.model_copy(update={"time": table.column(at)}) for pose, at in pairs]
        return mapping.but(poses=poses, time_is_step=best.is_step)
    return mapping.but(time=table.column(best.columns[0]), time_is_step=best.is_step)


def time_columns(mapping: LogMapping) -> list[Column]:
    return [column for column in (mapping.time, *(pose.time for pose in mapping.poses)) if column is not None]


def by_rate(table: Table, mapping: LogMapping, rate_hz: float | None) -> LogMapping:
    """Return the mapping without its times: it goes by a column that counts frames, or else by the rows' order."""
    counters = (
        table.column(at)
        for at, name in enumerate(table.names)
        if re.fullmatch(_FRAME_NAME, words_and_unit(name)[0].replace("_", ""))
        and all(re.search(r"\d", cell) for cell in table.first_cells(at)[:1])
    )
    poses = [pose.model_copy(update={"time": None}) for pose in mapping.poses]
    cleared = {"time": None, "nanoseconds": None, "time_format": None, "time_is_step": False, "time_unit": None}
    return mapping.but(poses=poses, frame=mapping.frame or next(counters, None), rate=rate_hz, **cleared)


def are_rounded(steps: Floats) -> bool:
    return len(steps) > _STEPS_TO_TELL_ROUNDING and bool(np.mean(steps == 0.0) > _ROUNDED_SHARE)


def is_in_seconds(step: float) -> bool:
    return _STEPS_S[0] <= step < _STEPS_S[1]


def guess_time_unit(first: float, step: float, say: Say) -> str:
    """Guess the unit of a log's times from the first, and from the usual step between one device's."""
    if is_in_seconds(step):
        if step > _SLOWEST_STEP_S:
            say(f"its times go up by {step:g}, which is slow for seconds. If they are not, give --input-time-unit")
        return "s"
    dates = {"ms": _UNIX_TIMES_S, "us": _UNIX_TIMES_S, "ns": _UNIX_TIMES_S, "ticks": _DOTNET_TIMES_S}
    fitting = [unit for unit, (least, most) in dates.items() if least < first * TIME_UNITS_S[unit] < most]
    fitting = [unit for unit in fitting if 1 / 2000 <= step * TIME_UNITS_S[unit] < 1.0]
    fitting += [
        unit for unit in ("ms", "us", "ns") if _USUAL_STEPS_S[0] <= step * TIME_UNITS_S[unit] <= _USUAL_STEPS_S[1]
    ]
    if not fitting:
        raise LivetrackError(
            f"Its times go up by {step:g}, which is no usual rate. Give --input-time-unit ({', '.join(TIME_UNITS_S)}), "
            "or --input-rate if they count frames."
        )
    say(f"its times go up by {step:g}, so they are taken as {fitting[0]}. --input-time-unit says otherwise")
    return fitting[0]
