"""How much farther apart than the performer's an avatar holds its legs and its arms."""

from typing import NamedTuple

from livetrack.errors import LivetrackError

STANCE_DEG = (-10.0, 30.0)
ARMS_DEG = (-20.0, 45.0)


class Spacing(NamedTuple):
    """The angle by which each limb that hangs down is turned outwards. One that points sideways is not turned."""

    stance_deg: float = 0.0
    arms_deg: float = 0.0

    def checked(self) -> "Spacing":
        for name, degrees, (least, most) in zip(
            ("stance width", "arm spacing"), self, (STANCE_DEG, ARMS_DEG), strict=True
        ):
            if not least <= degrees <= most:
                raise LivetrackError(f"The {name} is {degrees:g}. Give degrees from {least:g} to {most:g}.")
        return self
