"""What every command tells the user of a rig that it has read."""

from collections.abc import Sequence
from pathlib import Path

from livetrack.body.details import DetailMotion
from livetrack.body.guessing import is_usual_unit
from livetrack.body.rigs.doubts import Doubt, UnclearRig
from livetrack.body.rigs.hinges import Y
from livetrack.body.rigs.rig import Hints, Rig
from livetrack.errors import LivetrackError
from livetrack.geometry.axes import UP_AXES, y_up_points
from livetrack.geometry.rotations import rotate
from livetrack.printable import listed


def unit_and_size(rig: Rig, hints: Hints) -> str:
    """Return a rig's unit and the height that follows, and say so if the unit was made up to fit."""
    text = f"{rig.metres_per_unit:.4g} m, which makes it {rig.stature_m:.2f} m tall"
    if hints.metres_per_unit or is_usual_unit(rig.metres_per_unit):
        return text
    return f"{text} (no usual unit gives it a person's size)"


def how_it_was_read(path: Path, rig: Rig, hints: Hints, mapping_option: str) -> str:
    """Return one line with the unit, the axes and the source of the bones, and the way to overrule them."""
    axes = f"{rig.up_axis} as up{', mirrored' if rig.is_mirrored else ''}"
    if rig.joints.keys() <= hints.joints.keys():
        bones = "its bones as they are listed"
    else:
        bones = f"its bones by their {'shape' if rig.is_by_shape else 'names'}"
    if guessed := rig.details.joints.keys() - hints.joints.keys():
        bones += f", with {len(guessed)} joints of fingers or eyes that were guessed"
    unused = f" The motion of {listed(rig.unmapped_motion)} is not used." if rig.unmapped_motion else ""
    return (
        f"{path}: taking one unit as {unit_and_size(rig, hints)}, {axes}, and {bones}.{unused} livetrack rig "
        f"shows them, and drafts a mapping file for {mapping_option}, whose unit_m, up and [bones] overrule them."
    )


def how_its_fingers_were_read(path: Path, rig: Rig, details: DetailMotion) -> list[str]:
    """Return a line if a clip has fingers, and the details that it gave have none."""
    if details.has_fingers or not rig.details.finger_count:
        return []
    return [
        f"{path}: its fingers never leave their rest pose, so they are left out. To keep them, give fingers = true "
        "in a mapping file, for --mapping."
    ]


def how_it_lies(path: Path, rig: Rig) -> list[str]:
    """Return a line if a rig that has only a rest pose is not upright in it, as a glTF with Z up is not."""
    towards_head = rotate(rig.axes["Hips"], Y)
    axis = max(UP_AXES, key=lambda axis: y_up_points(towards_head, axis)[1])
    if axis == rig.up_axis:
        return []
    return [f"{path} rests with its head towards {axis}, though {rig.up_axis} is up. It is stood upright."]


def as_warnings(path: Path, doubts: Sequence[Doubt], mapping_option: str) -> list[str]:
    """Return a line for each doubt. The last that needs a mapping file says where one goes."""
    warnings = [f"{path}: {doubt.text}." for doubt in doubts]
    if mendable := [at for at, doubt in enumerate(doubts) if doubt.needs_mapping]:
        subject = "That goes" if len(mendable) == 1 else "Those go"
        warnings[mendable[-1]] += f" {subject} in a mapping file, for {mapping_option}."
    return warnings


def refusal(subject: str, error: LivetrackError, mapping_option: str) -> LivetrackError:
    """Return an error about a rig with the file that it is about, and with where any mapping goes."""
    where = f" Pass the mapping file as {mapping_option}." if isinstance(error, UnclearRig) else ""
    return LivetrackError(f"Cannot use {subject}. {error}{where}")
