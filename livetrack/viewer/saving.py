"""Writing one performer's edited motion, and saying what the file leaves out."""

from dataclasses import replace
from pathlib import Path

from livetrack.body.details import DetailMotion
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.humanoid_clip import HumanoidClip
from livetrack.formats.omissions import Omissions
from livetrack.formats.performances import WRITERS
from livetrack.formats.saving import Saving
from livetrack.progress import Progress

SUFFIXES_WITH_A_FACE = (".glb", ".vrma")


def save_bvh(path: Path, clip: BvhClip, others: list[str], progress: Progress) -> list[str]:
    """Write a clip in its own hierarchy, and return the line that names what is left out, if anything is.

    `others` are the names of the other performers.
    """
    clip.save(path, progress)
    performance = clip.performance
    face = performance.actor.details
    omissions = Omissions(
        eyes=face.has_eyes,
        expressions=list(face.expressions),
        props=list(performance.props),
        performers=others,
        marker_count=len(performance.markers),
        timecode=performance.timecode is not None,
    )
    return omissions.notices(path, "BVH", "Save as .glb or .vrma to keep the face." if face else "")


def save_with_face(path: Path, clip: BvhClip, person: HumanoidClip, others: list[str]) -> list[str]:
    """Write a clip as `livetrack retarget` does without an avatar, and return what that says of the file.

    `others` are the names of the other performers.
    """
    body = person.actor()
    own = clip.performance.actor
    details = DetailMotion({**body.details.rotations, **own.details.rotations}, own.details.expressions)
    performance = replace(clip.performance, actors=(replace(body, details=details, name=own.name),))
    notices: list[str] = []
    WRITERS[path.suffix.lower()](path, performance, Saving(overwrite=True, say=notices.append))
    return notices + Omissions(performers=others).notices(path, "a file from the viewer", "Save each in turn.")
