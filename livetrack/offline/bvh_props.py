"""The props that lie beside a BVH, as `retarget` writes them, and taking them through an edit of it."""

import glob
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from livetrack.animation.props.carrying import with_props_carried
from livetrack.animation.props.palms import rig_palm_paths
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints, find_rig
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.bvh.layout import CM_PER_M
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.bvh.skeletons import save_skeleton_bvh


def props_beside(path: Path, frame_count: int) -> dict[str, Motion]:
    """Return, by name and as its file has it, each `STEM.NAME.bvh` beside a BVH with one joint and as many frames."""
    props = {}
    for each in sorted(path.parent.glob(f"{glob.escape(path.stem)}.*.bvh")):
        name = each.stem.removeprefix(f"{path.stem}.")
        if "." in name:  # `STEM.1.sword.bvh` goes with `STEM.1.bvh`
            continue
        with suppress(LivetrackError):  # then it is no prop of ours
            motion = read_bvh(each).motion
            if len(motion.skeleton.names) == 1 and len(motion) == frame_count:
                props[name] = motion
    return props


def with_props_beside(clip: BvhClip) -> BvhClip:
    """Return a whole clip with the props that lie beside its file."""
    motions = props_beside(clip.path, len(clip.motion))
    props = {name: clip.from_file(motion).local_poses()[:, 0] for name, motion in motions.items()}
    return clip.edited(replace(clip.performance, props=props))


def with_props_following(old: BvhClip, new: BvhClip) -> BvhClip:
    """Return an edited clip with its held props carried along. If it is no person, they stay on their paths."""
    if not new.performance.props:
        return new
    try:
        rig = find_rig(old.as_in_file(old.motion), Hints(old.metres_per_unit, old.up_axis))
    except LivetrackError:
        return new
    palms = (rig_palm_paths(rig, clip.motion) for clip in (old, new))
    return new.edited(with_props_carried(new.performance, *palms))


def save_props_beside(paths: Mapping[str, Path], clip: BvhClip) -> None:
    """Write each of a clip's props in the clip's own unit and axes."""
    for name, path in paths.items():
        poses = clip.performance.props[name]
        skeleton = Skeleton((name,), (-1,), np.zeros((1, 3)))
        motion = clip.as_in_file(Motion.rigid(skeleton, poses[:, :3], poses[:, None, 3:], clip.motion.frame_time_s))
        save_skeleton_bvh(path, replace(motion, translations=motion.translations / CM_PER_M), {})  # which scales back
