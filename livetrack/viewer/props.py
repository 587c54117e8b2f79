"""Carrying props along with an edit that moves a performer's hands."""

from collections.abc import Sequence

import numpy as np

from livetrack.animation.props.carrying import with_props_carried
from livetrack.animation.props.palms import rig_palm_paths
from livetrack.arrays import Floats
from livetrack.body.rigs.rig import Rig
from livetrack.formats.bvh.clip import BvhClip
from livetrack.viewer.history import Patch


def _palms(clips: Sequence[BvhClip], rigs: Sequence[Rig | None]) -> Floats:
    """Return the poses (hands, frames, 7) of the palms of all who are people."""
    return np.concatenate([rig_palm_paths(rig, clip.motion) for clip, rig in zip(clips, rigs, strict=True) if rig])


def with_props_moved(
    old: Sequence[BvhClip], new: Sequence[BvhClip], patch: Patch | None, rigs: Sequence[Rig | None]
) -> BvhClip:
    """Return the first of the new clips, which has the props, with those where the hands are once the patch is made."""
    performance = new[0].performance
    if not performance.props:
        return new[0]
    old_palms = _palms(old, rigs)
    if patch:
        patch.swap()
    new_palms = _palms(new, rigs)
    if patch:
        patch.swap()
    carried = with_props_carried(performance, old_palms, new_palms)
    if all(abs(carried.props[serial] - poses).max() < 1e-9 for serial, poses in performance.props.items()):
        return new[0]  # or the first performer would seem to have something to save
    return new[0].edited(carried)
