"""Drafting a log's mapping for the user to correct."""

from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.files import whole_file
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.logs.survey import Surveyor
from livetrack.formats.logs.wording import draft_text, how_to_map


def write_draft(log: Path, options: LogOptions, output: Path) -> str:
    """Write all that is given or guessed about a log as a mapping. Return why the log is refused, if it is."""
    surveyor = Surveyor(log, options)
    refusal = ""
    try:
        surveyor.survey()
    except LivetrackError as error:
        refusal = str(error).removesuffix(how_to_map(log)).strip()
    mapping = surveyor.mapping.but(axes=surveyor.mapping.axes or "openvr")
    remarks = [f"Note: {note}." for note in surveyor.notes] + ([f"To put right: {refusal}"] if refusal else [])
    with whole_file(output) as scratch:
        scratch.write_text(draft_text(surveyor.table, mapping, remarks), "utf-8")
    return refusal
