"""What every command tells the user of a rig that it has read."""

from collections.abc import Sequence
from pathlib import Path

from livetrack.body.guessing import is_usual_unit
from livetrack.body.rigs.doubts import Doubt, UnclearRig
from livetrack.body.rigs.rig import Hints, Rig
from livetrack.errors import LivetrackError
from livetrack.printable import listed


def how_it_was_read(path: Path, rig: Rig, hints: Hints, mapping_option: str) -> str:
    """Return one line with the unit, the axes and the source of the bones, and the way to overrule them."""
    unit = f"one unit as {rig.metres_per_unit:.4g} m, which makes it {rig.stature_m:.2f} m tall"
    if not (hints.metres_per_unit or is_usual_unit(rig.metres_per_unit)):
        unit += " (no usual unit gives it a person's size)"
    axes = f"{rig.up_axis} as up{', mirrored' if rig.is_mirrored else ''}"
    if rig.joints.keys() <= hints.joints.keys():
        bones = "its bones as they are listed"
    else:
        bones = f"its bones by their {'shape' if rig.is_by_shape else 'names'}"
    unused = f" The motion of {listed(rig.unmapped_motion)} is not used." if rig.unmapped_motion else ""
    return (
        f"{path}: taking {unit}, {axes}, and {bones}.{unused} livetrack rig shows them, and drafts a mapping file "
        f"for {mapping_option}, whose unit_m, up and [bones] overrule them."
    )


def as_warnings(path: Path, doubts: Sequence[Doubt], mapping_option: str) -> list[str]:
    where = f" That goes in a mapping file, for {mapping_option}."
    return [f"{path}: {doubt.text}.{where if doubt.needs_mapping else ''}" for doubt in doubts]


def refusal(subject: str, error: LivetrackError, mapping_option: str) -> LivetrackError:
    """Return an error about a rig with the file that it is about, and with where any mapping goes."""
    where = f" Pass the mapping file as {mapping_option}." if isinstance(error, UnclearRig) else ""
    return LivetrackError(f"Cannot use {subject}. {error}{where}")
