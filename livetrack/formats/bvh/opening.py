"""Any BVH as a clip, with its rig if it is a person's."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from livetrack.body.rigs.rig import Hints, Rig
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.humanoid_clip import humanoid_clip
from livetrack.formats.bvh.reader import BvhFile


class OpenedBvh(NamedTuple):
    clip: BvhClip
    rig: Rig | None  # None if the skeleton is no person's
    notices: list[str]  # of what was guessed about it, or is in doubt


def open_bvh(bvh: BvhFile, path: Path, hints: Hints) -> OpenedBvh:
    """Return a BVH in metres with Y up, whether or not it is a person."""
    try:
        person = humanoid_clip(bvh, path, hints)
    except LivetrackError as error:
        clip = BvhClip.of(bvh, path, hints)
        guesses = (
            f"{path} is not seen as a person. Taking one unit as {clip.metres_per_unit:.4g} m and {clip.up_axis} "
            "as up; unit_m and up in a mapping file, for --mapping, overrule them."
        )
        return OpenedBvh(clip, None, [guesses, *bvh.warnings, *([str(error)] if hints.joints else [])])
    settled = replace(hints, metres_per_unit=person.rig.metres_per_unit, up_axis=person.rig.up_axis)
    return OpenedBvh(BvhClip.of(bvh, path, settled), person.rig, person.notices)
