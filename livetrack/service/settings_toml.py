"""A studio's set-up as TOML."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from livetrack.animation.filters.settings import Filters
from livetrack.errors import LivetrackError
from livetrack.formats.documents.model_toml import BUILT_IN
from livetrack.formats.documents.toml_files import Table, one, reading_toml, several
from livetrack.outputs.target import Target
from livetrack.plugins import Declared, Parameter
from livetrack.service.settings import COUNTDOWNS_S, FRAME_RATES, RATES_HZ, RunSettings
from livetrack.tracking.roles import parse_roles

_SWITCHES = ("monitor", "last_calibration", "no_tpose", "fit_body", "recentre", "in_place", "long_press", "sounds")
_NUMBERS = {
    "rate": ("rate_hz", float, RATES_HZ),
    "fps": ("fps", float, FRAME_RATES),
    "countdown": ("countdown_s", float, COUNTDOWNS_S),
    "seed": ("seed", int, (0, 2**63)),
}
_TEXTS, _PATHS = ("source", "preset", "model"), ("calibration", "folder")
_KEYS = (
    *_SWITCHES,
    *_NUMBERS,
    *_TEXTS,
    *_PATHS,
    "control",
    "devices",
    "smoothing",
    "send",
    "roles",
    "options",
    "filters",
)


def _beside(folder: Path, name: str) -> str:
    return str(folder / Path(name).expanduser())


def _target(entry: str | Table, folder: Path) -> Target:
    table = {"url": entry} if isinstance(entry, str) else dict(entry)
    if not (url := one(table, "url", str)):
        raise LivetrackError('A [[send]] has no url. Add one, such as url = "vmc://127.0.0.1:39539".')
    options = {key: ",".join(several(table, key, str)) if isinstance(table[key], list) else table[key] for key in table}
    options |= {key: _beside(folder, one(table, key, str)) for key in ("avatar", "mapping") if key in table}
    return Target(url, {key: value for key, value in options.items() if key != "url"})


def _filters(table: Table) -> Filters:
    filters, entries = (
        Filters().smoothed(one(table, "smoothing", str, default="off")),
        one(table, "filters", dict, default={}),
    )
    for name in entries:
        if name in _KEYS:
            raise LivetrackError(f"{name} is under [filters]. Move it above the first [table].")
        entry = one(entries, name, bool, dict)
        values = {"on": entry} if isinstance(entry, bool) else entry
        filters = filters.changed(
            name, one(values, "on", bool, default=True), {k: v for k, v in values.items() if k != "on"}
        )
    return filters


def load_settings(path: Path) -> RunSettings:
    folder = path.parent
    with reading_toml(path, "settings", _KEYS) as table:
        given: dict[str, Any] = {key: one(table, key, bool) for key in _SWITCHES if key in table}
        given |= {key: one(table, key, str) for key in _TEXTS if key in table}
        given |= {key: Path(_beside(folder, one(table, key, str))) for key in _PATHS if key in table}
        for key, (name, kind, span) in _NUMBERS.items():
            if key in table:
                given[name] = Declared(key, kind, None, Parameter("", "", *span)).checked(table[key])
        if given.get("model", "ideal") not in BUILT_IN:
            given["model"] = _beside(folder, given["model"])
        kind, _, file = given.get("source", "").partition(":")
        if kind in ("replay", "sim") and file:
            given["source"] = f"{kind}:{_beside(folder, file)}"
        roles = one(table, "roles", dict, default={})
        return replace(
            RunSettings(**given),
            source_options=one(table, "options", dict, default={}),
            send=tuple(_target(entry, folder) for entry in several(table, "send", str, dict)),
            roles=parse_roles((serial, one(roles, serial, str)) for serial in roles),
            devices=tuple(several(table, "devices", str)),
            control=str(one(table, "control", int, str, default="")),
            filters=_filters(table),
        )
