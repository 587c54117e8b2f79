"""The flags that set an avatar's stance width and arm spacing."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from livetrack.animation.retargeting.spacing import ARMS_DEG, STANCE_DEG
from livetrack.cli.options import within
from livetrack.progress import Say

if TYPE_CHECKING:
    from livetrack.formats.avatars import AvatarFile

StanceWidth = Annotated[
    float | None,
    typer.Option(
        metavar="DEGREES", callback=within(*STANCE_DEG), help="Turn the avatar's legs outwards. It is remembered."
    ),
]
ArmSpacing = Annotated[
    float | None,
    typer.Option(
        metavar="DEGREES", callback=within(*ARMS_DEG), help="Turn the avatar's arms outwards. It is remembered."
    ),
]


class SpacingFlags(NamedTuple):
    """The values that were given."""

    stance_deg: float | None
    arms_deg: float | None

    def given_to(self, avatar: "AvatarFile") -> "AvatarFile":
        return avatar.adjusted(self.stance_deg, self.arms_deg)

    def remember(self, avatars: list["AvatarFile"], say: Say) -> None:
        """Keep the avatars' spacing if a flag set it. This is for when a command has succeeded."""
        if self != (None, None):
            for avatar in avatars:
                avatar.remember_spacing_or_warn(say)
