"""A performance on an avatar."""

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.details import with_details
from livetrack.animation.retargeting.retargeter import Retargeter
from livetrack.animation.staging import Staging, staged
from livetrack.formats.avatars import AvatarFile
from livetrack.offline.held_props import with_props_in_hand


def followed(
    performance: Performance, target: AvatarFile | None, staging: Staging, filters: Filters, hands: bool = False
) -> Performance:
    """Return a performance of the humanoid, staged, on the target's own skeleton or else on the performer's body.

    Props' paths only shrink with the avatar. With `hands`, its hands keep touching what the performer's touch. Its
    fingers and eyes are in its motion; on the performer's body they stay among the details.
    """
    if not target:
        return staged(performance, staging, filters)
    puppet = target.puppet()
    on_puppet = staged(performance, staging, filters, Retargeter(performance.motion.skeleton, puppet, hands))
    motion = with_details(puppet.avatar, puppet.own_motion(on_puppet.motion), on_puppet.actor.details)
    return on_puppet.with_motion(motion)


def retarget(
    performance: Performance, target: AvatarFile | None, staging: Staging, filters: Filters, hands: bool = False
) -> Performance:
    """Return one actor's performance as `followed` does, with the props that they hold in the target's hands."""
    shown = followed(performance, target, staging, filters, hands)
    return with_props_in_hand(performance, shown, [target], staging.mirrors(filters))
