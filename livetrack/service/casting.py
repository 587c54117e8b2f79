"""Who performs in a run, from its settings, its calibration files and its source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from livetrack.calibration.cast import CastMember
from livetrack.errors import LivetrackError
from livetrack.formats.performer_names import check_performer_names
from livetrack.formats.recordings import load_calibration, load_performers
from livetrack.outputs.target import Target
from livetrack.progress import Say
from livetrack.service.settings import RunSettings
from livetrack.tracking.naming import name_key, numbered_names
from livetrack.tracking.source import Source


def _names_in(settings: RunSettings) -> list[str]:
    """Return the performers that the settings ask for, if they do. Numbers make up for any that are not named."""
    names = [entry.name for entry in settings.performers]
    count = settings.performer_count or len(names)
    return (names + numbered_names()[len(names) :])[:count]


def read_calibrations(settings: RunSettings) -> Sequence[CastMember]:
    """Return what the run's calibration file holds: nothing, several performers, or one who has no name."""
    if not settings.calibration:
        return ()
    several = list(load_performers(settings.calibration, _names_in(settings) or numbered_names()))
    if not (settings.calibration.exists() or _names_in(settings)):  # a file each, for as many as there were
        while len(several) > 2 and not several[-1].calibration:
            several.pop()
    return several or [CastMember("", calibration=load_calibration(settings.calibration))]


def _recorded_cast(settings: RunSettings, source: Source) -> Sequence[CastMember]:
    """Return those who come with the source: several performers, or one who has no name."""
    several = getattr(source, "performers", ())  # which a plug-in need not have
    is_sorted_afresh = settings.recalibrate and settings.performer_count
    if several and settings.performer_count in (None, len(several)) and not is_sorted_afresh:
        return [replace(each, calibration=None) for each in several] if settings.recalibrate else several
    if several and not (settings.recalibrate or settings.calibration):
        raise LivetrackError(
            f"{settings.source} has {len(several)} performers, not {settings.performer_count}. Leave the number out, "
            "or pass --recalibrate to find them afresh."
        )
    return [CastMember("", calibration=None if settings.recalibrate else source.calibration)]


def _shared_out(given: Sequence[CastMember], names: Sequence[str], path: Path | None) -> Mapping[str, CastMember]:
    """Return whom the calibrations of a file are for: those of the same names, or else everyone in order."""
    by_name = {name_key(member.name): member for member in given}
    if namesakes := {name: by_name[name_key(name)] for name in names if name_key(name) in by_name}:
        return namesakes
    if len(given) > len(names):
        raise LivetrackError(
            f"{path} has the calibrations of {', '.join(by_name)}, but this run's performers are {', '.join(names)}. "
            f"Use those names, or pass --performers {len(given)}."
        )
    return dict(zip(names, given, strict=False))


def cast_of(settings: RunSettings, given: Sequence[CastMember], source: Source) -> list[CastMember]:
    """Return the run's performers, each with the calibration that they begin with, if any.

    That is the one that is `given` by `read_calibrations`, else the one in their own settings, else the source's. A
    take's performers keep their names.
    """
    recorded = _recorded_cast(settings, source)
    names_in_files = [member.name for member in given if member.name]
    names = [member.name for member in recorded if member.name] or _names_in(settings) or names_in_files or ["1"]
    check_performer_names(names)
    from_file = _shared_out(given, names, settings.calibration)
    chosen = []
    for name in names:
        own_path = settings.performer(name).calibration
        member = from_file.get(name, CastMember(name))
        calibration = member.calibration or (load_calibration(own_path) if own_path else None)
        chosen.append(CastMember(name, member.devices, calibration))
    _check_apart(settings, chosen)
    for index, member in enumerate(recorded):
        if not chosen[index].calibration:
            chosen[index] = replace(member, name=names[index])
    return chosen


def _check_apart(settings: RunSettings, cast: Sequence[CastMember]) -> None:
    """Refuse what two performers cannot share, and what would keep them from being told apart."""
    entries = [settings.performer(member.name) for member in cast]
    profiles = [settings.of(member.name, is_first=member is cast[0]).profile for member in cast]
    serials = [
        {*entry.devices, *entry.roles, *(member.calibration.roles if member.calibration else ())}
        for member, entry in zip(cast, entries, strict=True)
    ]
    for one, other in combinations(range(len(cast)), 2):
        both = f"performers {cast[one].name} and {cast[other].name}"
        if shared := sorted(serials[one] & serials[other]):
            raise LivetrackError(f"The settings or calibrations give {shared[0]} to both {both}. Give it to one.")
        if profiles[one] and profiles[one].casefold() == profiles[other].casefold():
            raise LivetrackError(f"The profile {profiles[one]} is given to both {both}. Give each their own.")
    if settings.no_tpose and len(cast) > 1 and not entries[0].devices:
        raise LivetrackError(
            "Without a T-pose, several performers cannot be told apart. Leave out --no-tpose, or list the first "
            "performer's devices in the settings file."
        )


def with_cast(settings: RunSettings, names: Sequence[str], announce: Say) -> RunSettings:
    """Return the settings with these performers' own streams, merged sources and devices among the run's."""
    entries = [settings.performer(name) for name in names]
    present = {name_key(name) for name in names}
    absent = [entry.name for entry in settings.performers if name_key(entry.name) not in present]
    if absent and not settings.performer_count:
        announce(f"The source has performers {', '.join(names)}, so the settings of {', '.join(absent)} are left out.")

    def of_performer(target: Target, name: str) -> Target:
        return Target(target.url, {**target.options, "performer": name})

    listed = tuple(serial for entry in entries for serial in entry.devices)
    uses_all_devices = not settings.devices and len(names) > 1
    return replace(
        settings,
        send=(*settings.send, *(of_performer(target, entry.name) for entry in entries for target in entry.send)),
        merge=(*settings.merge, *(of_performer(target, entry.name) for entry in entries for target in entry.merge)),
        devices=() if uses_all_devices else tuple(dict.fromkeys(settings.devices + listed)),
    )
