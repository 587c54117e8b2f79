"""Guessing which of a log's columns holds its times."""

import re
from collections import defaultdict

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.logs.mapping import LogMapping
from livetrack.formats.logs.names import words_and_unit
from livetrack.formats.logs.options import TIME_UNITS_S
from livetrack.formats.logs.table import Table

_USUAL_NAME = "t|time|timestamp|times|seconds|secs?|elapsed(time)?|(sample|unix|epoch|rel|relative)time|datetime"
_TIME_WORD = re.compile(r"time(?!_?(scale|out|zone|code))|stamp|elapsed|clock|epoch|(^|_)(d?t|ts|ticks|utc)($|_)")
_STEP_WORD = re.compile("delta|(^|_)dt($|_)|frame_?time|interval")
_FRAME_NAME = "frame(number|no|nr|num|index|id|count)?|sample(number|index)?"
_ONE_WAY = 0.8  # the mean sign of a time's changes, which turn only where another device's rows begin

Name = tuple[str, str]  # words and a unit


def _is_usual(words: str) -> bool:
    return bool(re.fullmatch(_USUAL_NAME, words.replace("_", "")))


def has_usual_name(table: Table, mapping: LogMapping) -> bool:
    """Return whether a mapping's times are in a column whose name leaves no doubt."""
    return _is_usual(words_and_unit(table.name(mapping.time_columns[0]))[0])


def _named_like_times(table: Table, mapping: LogMapping) -> dict[Name, list[int]]:
    """Return the free columns that are named like a time, with the usual names first. Each pose may have its own."""
    taken = set(map(table.index, mapping.columns))
    prefixes = "|".join(re.escape(name) for pose in mapping.poses for name in pose.name) or "$^"
    by_name = defaultdict(list)
    for at, name in enumerate(table.names):
        words, unit = words_and_unit(name)
        words = re.sub(rf"^({prefixes})_|_?\d+", "", words)
        if at not in taken and (_TIME_WORD.search(words) or _is_usual(words)):
            by_name[words, unit].append(at)
    return {name: by_name[name] for name in sorted(by_name, key=lambda n: (n[0] != "time", not _is_usual(n[0])))}


def _first_times(table: Table, at: int) -> Floats:
    """Return the first times in a column, or none if it holds something else."""
    cells = [cell for cell in table.first_cells(at) if cell.strip()]
    try:
        return np.array([table.time(cell) for cell in cells[:-1] or cells])  # the last may be cut short
    except (ValueError, OverflowError):
        return np.zeros(0)


def _runs(times: Floats) -> bool:
    signs = np.sign(np.diff(times))
    return bool(abs(signs.sum()) > _ONE_WAY * np.count_nonzero(signs))


def _is_a_clock(words: str, times: Floats) -> bool:
    """Return whether a column's first values may be the times of frames, and no whole seconds or count of them."""
    changes = np.diff(times)[np.diff(times) != 0.0]
    is_coarse = len(changes) > 0 and bool((changes == 1.0).all())
    is_constant = len(changes) == 0 and not (times % 1.0).any()
    if _STEP_WORD.search(words) and len(changes) < 2:  # a first step of 0 is common
        return False
    return not (is_coarse or is_constant) and (_is_usual(words) or _runs(times))


def _is_a_fraction(words: str, unit: str, times: dict[Name, Floats]) -> bool:
    """Return whether a column has the rest of the whole seconds in its namesake, as ROS's nanosec has."""
    whole = times.get((words, "s"), np.zeros(0))
    is_small = unit in TIME_UNITS_S.keys() - {"s"} and (times[words, unit] * TIME_UNITS_S[unit] < 1.0).all()
    return bool(is_small and len(whole) and len(times[words, unit]) and not (whole % 1.0).any())


def guess_time(table: Table, mapping: LogMapping) -> LogMapping:
    """Return the mapping with the first column that is named like a time and runs like one, or else holds steps.

    `delta_time` is the time since the start in some logs, and since the last frame in others: only its values tell.
    """
    named = _named_like_times(table, mapping)
    times = {name: _first_times(table, columns[0]) for name, columns in named.items()}
    fractions = {(words, "s"): named[words, unit][0] for words, unit in named if _is_a_fraction(words, unit, times)}
    named = {name: columns for name, columns in named.items() if columns[0] not in fractions.values()}
    clocks = [name for name in named if name in fractions or _is_a_clock(name[0], times[name])]
    steps = [name for name in named if _STEP_WORD.search(name[0]) and len(times[name])]
    # These are too coarse or cannot be read, and the refusal should say so.
    dates = [name for name, (at, *_) in named.items() if ":" in "".join(table.first_cells(at))]
    others = [name for name in named if _is_usual(name[0]) or _runs(times[name]) or name in dates]
    if not (clocks or steps or others):
        return mapping
    best = (clocks or steps or others)[0]
    columns = list(map(table.column, named[best]))
    if best in fractions:
        return mapping.but(time=columns[0], fraction=table.column(fractions[best]))
    if "time_is_step" not in mapping.model_fields_set:
        mapping = mapping.but(time_is_step=bool(steps and not clocks))
    if len(columns) == len(mapping.poses) > 1:
        pairs = zip(mapping.poses, columns, strict=True)
        return mapping.but(poses=[pose.model_copy(update={"time": column}) for pose, column in pairs])
    return mapping.but(time=columns[0])


def by_rate(table: Table, mapping: LogMapping, rate_hz: float | None) -> LogMapping:
    """Return the mapping without its times: it goes by a column that counts frames, or else by the rows' order."""
    counters = (
        table.column(at)
        for at, name in enumerate(table.names)
        if re.fullmatch(_FRAME_NAME, words_and_unit(name)[0].replace("_", ""))
        and all(re.search(r"\d", cell) for cell in table.first_cells(at)[:1])
    )
    poses = [pose.model_copy(update={"time": None}) for pose in mapping.poses]
    cleared = {"time": None, "fraction": None, "time_format": None, "time_is_step": False, "time_unit": None}
    return mapping.but(poses=poses, frame=mapping.frame or next(counters, None), rate=rate_hz, **cleared)
