"""Writing edited motion with `retarget`'s writers, and saying what the files leave out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from livetrack.animation.performance import Performance
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.props import prop_paths
from livetrack.formats.files import check_output
from livetrack.formats.omissions import Omissions
from livetrack.formats.performances import SUFFIXES, WRITERS, files_for
from livetrack.formats.saving import Saving
from livetrack.offline.bvh_props import save_props_beside
from livetrack.progress import Progress
from livetrack.viewer.avatars import Part, avatars_in, retargeted

FACE_ALONE = ".csv"


def _save_in_own_hierarchy(
    path: Path, clip: BvhClip, timeline: Performance, others: list[str], overwrite: bool, progress: Progress
) -> list[str]:
    """Write a BVH with the joints, channels, unit and axes that the file had, and each prop in a file beside it."""
    beside = prop_paths(path, timeline.props)
    for each in beside.values():
        check_output(each, ".bvh", overwrite)
    clip.save(path, progress)
    save_props_beside(beside, clip.edited(replace(clip.performance, props=timeline.props)))
    face = clip.performance.actor.details
    omissions = Omissions(
        eyes=face.has_eyes,
        expressions=list(face.expressions),
        performers=others,
        marker_count=len(timeline.markers),
        timecode=timeline.timecode is not None,
    )
    return omissions.notices(path, "BVH", "Save as .glb or .vrma to keep the face." if face else "")


def save_parts(
    path: Path, everyone: Sequence[Part], saved: Sequence[int], overwrite: bool, progress: Progress
) -> list[str]:
    """Write some of the performers, each on their avatar, and return the lines that name what is left out."""
    parts = [everyone[index] for index in saved]
    others = [part.name for index, part in enumerate(everyone) if index not in saved]
    timeline = everyone[0].clip.performance  # which has the props
    suffix = path.suffix.lower()
    inputs = [part.avatar.path for part in parts if part.avatar]
    if suffix == FACE_ALONE:  # a log of trackers is a .csv too
        inputs.append(parts[0].clip.path)
    check_output(path, SUFFIXES, overwrite, *inputs)
    if suffix == ".bvh" and len(parts) == 1 and not parts[0].avatar:
        return _save_in_own_hierarchy(path, parts[0].clip, timeline, others, overwrite, progress)
    files = files_for(path, retargeted(parts, timeline))
    for own, _ in files:
        check_output(own, suffix, overwrite, *inputs)
    progress(0.5)  # the last chance to cancel
    notices: list[str] = []
    saving = Saving(avatars=avatars_in(parts), overwrite=overwrite, say=notices.append)
    for own, performance in files:
        WRITERS[suffix](own, performance, saving)
    remedy = "Save everyone, to have them all."
    return notices + Omissions(performers=others).notices(path, "one performer's file", remedy)
