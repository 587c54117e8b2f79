"""A loop on an avatar. Retargeting remembers earlier frames and would open a closed seam, so it comes first."""

import math
from dataclasses import replace

from livetrack.animation.filters.settings import Filters
from livetrack.animation.loops.closing import Loop, close_cycle
from livetrack.animation.loops.figure import Figure
from livetrack.animation.loops.laps import Lap, over_the_ground
from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.root_motion import with_root_motion
from livetrack.animation.spaces import in_world
from livetrack.animation.staging import Staging
from livetrack.formats.avatars import AvatarFile
from livetrack.geometry.rotations import inverse
from livetrack.offline.avatars import retarget_all

RUN_UP_S = 3.0  # that is retargeted before a cycle, for the avatar's feet to settle


def closed_on_avatar(
    run_up: Performance, frame_count: int, target: AvatarFile, in_place: bool, was_a_loop: bool = False
) -> Loop:
    """Return the loop, on a target's own skeleton, of the humanoid's last `frame_count` + 1 frames."""
    avatar = target.avatar
    rigid_root = replace(target, avatar=replace(avatar, has_root_motion=False))  # so that one joint travels
    shown = retarget_all(run_up, {run_up.actor.name: rigid_root}, Staging(), Filters(), False)
    motion = in_world(shown.motion, avatar.metres_per_unit, avatar.upright)
    cycle = shown.with_motion(motion).trimmed(len(shown) - 1 - frame_count, len(shown) - 1)
    loop = close_cycle(cycle, Figure.of(motion, avatar.joints, shiftable=[0]), in_place, was_a_loop)
    own_motion = in_world(loop.performance.motion, 1.0 / avatar.metres_per_unit, inverse(avatar.upright))
    if avatar.has_root_motion:
        own_motion = with_root_motion(avatar, own_motion, is_loop=True)
    return replace(loop, performance=loop.performance.with_motion(own_motion))


def retargeted_loop(loop: Performance, lap: Lap, target: AvatarFile, in_place: bool = False) -> Performance:
    """Return a closed loop of the humanoid on a target's own skeleton, frame for frame, and closed again.

    It is in place if it was so, or if that is asked for.
    """
    rounds = 1 + math.ceil(RUN_UP_S / (len(loop) * loop.frame_time_s))
    run_up = over_the_ground(loop, lap, rounds * len(loop) + 1)
    return closed_on_avatar(run_up, len(loop), target, in_place or lap.in_place, was_a_loop=True).performance
