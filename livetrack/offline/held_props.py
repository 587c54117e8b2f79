"""Putting a retargeted performance's props in its avatars' hands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.animation.props.holds import find_handling
from livetrack.animation.props.palms import avatar_palm_offsets, palm_offsets, palm_paths
from livetrack.animation.props.reaching import Handler, handled
from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.animation.retargeting.retargeter import size_against
from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.formats.avatars import AvatarFile
from livetrack.geometry.axes import mirrored_poses


def _performers_palms(motion: Motion, is_mirrored: bool) -> Floats:
    palms = palm_paths(avatar_of_body(motion.skeleton), motion, palm_offsets(motion.skeleton))
    return mirrored_poses(palms[::-1]) if is_mirrored else palms


def with_props_in_hand(
    captured: Performance, shown: Performance, targets: Sequence[AvatarFile | None], is_mirrored: bool
) -> Performance:
    """Return `shown` with each prop in the hands that hold it in `captured`, whoever's they are.

    `shown` has each actor on their target, and its props are only staged, and scaled by the targets' mean size.
    """
    if not (captured.props and any(targets)):
        return shown
    handlers = []
    sizes = []
    for performer, actor, target in zip(captured.actors, shown.actors, targets, strict=True):
        body = performer.motion.skeleton
        avatar = target.avatar if target else avatar_of_body(body)
        sizes.append(size_against(body, avatar))
        handlers.append(Handler(avatar, actor.motion, avatar_palm_offsets(avatar, body, sizes[-1])))
    palms = np.concatenate([_performers_palms(actor.motion, is_mirrored) for actor in captured.actors])
    paths = [mirrored_poses(poses) if is_mirrored else poses for poses in captured.props.values()]
    size = float(np.mean(sizes))
    handlings = [find_handling(poses, palms, captured.frame_time_s).steadied().scaled(size) for poses in paths]
    motions, paths = handled(handlers, handlings, [shown.props[serial] for serial in captured.props])
    # An arm may have reached for a prop, and left its twist joints and IK bone behind.
    motions = [each.puppet().completed(own) if each else own for each, own in zip(targets, motions, strict=True)]
    actors = tuple(replace(actor, motion=motion) for actor, motion in zip(shown.actors, motions, strict=True))
    return replace(shown, actors=actors, props=dict(zip(captured.props, paths, strict=True)))
