"""Drafting a log's mapping for the user to correct."""

from pathlib import Path

from livetrack.formats.files import whole_file
from livetrack.formats.logs.guesser import Guesser
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.logs.refusals import Refusal, blaming
from livetrack.formats.logs.survey import survey_with
from livetrack.formats.logs.wording import draft_text


def write_draft(log: Path, options: LogOptions, output: Path) -> str:
    """Write all that is given or guessed about a log as a mapping. Return why the log is refused, if it is."""
    with blaming(log, has_mapping=True):
        guesser = Guesser(log, options)
    try:
        refusals = survey_with(guesser).questions()
    except Refusal as error:
        refusals = [error]
    refusal = " ".join(each.in_full(log, has_mapping=True) for each in refusals)
    proposed = {key: value for each in refusals for key, value in each.proposed.items()}
    mapping = guesser.mapping.but(axes=guesser.mapping.axes or "openvr", **proposed)
    remarks = [f"Note: {note}." for note in dict.fromkeys(guesser.notes)]
    if refusal:
        remarks.append(f"To put right: {refusal}")
    if any(value != getattr(guesser.mapping, key) for key, value in proposed.items()):
        remarks.append("What is below proposes an answer.")
    if not mapping.poses:  # so nothing else has been guessed yet
        mapping = mapping.but(separator=guesser.table.separator)
        remarks.append("Give time or rate too, unless a column is named like a time.")
    with whole_file(output) as scratch:
        scratch.write_text(draft_text(guesser.table, mapping, guesser.left_out, remarks), "utf-8")
    return refusal
