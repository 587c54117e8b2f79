"""The performers who share a run or a take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.printable import listed
from livetrack.tracking.naming import numbered_names


@dataclass(frozen=True)
class CastMember:
    """One of several performers. Those who have no name of their own are called 1, 2 and so on."""

    name: str
    devices: tuple[str, ...] = ()  # the serial numbers that they were given, whether or not they are calibrated
    calibration: Calibration | None = None
    hints: frozenset[str] = frozenset()  # until their devices are known, whoever poses with most of these is they

    @property
    def serials(self) -> frozenset[str]:
        """The serial numbers of the devices that they were given, and of those in their calibration."""
        return frozenset(self.devices).union(self.calibration.roles if self.calibration else ())


def roles_in(cast: Iterable[CastMember]) -> dict[str, str]:
    """Return the role of each device in anyone's calibration, by serial number."""
    return {serial: role for each in cast if each.calibration for serial, role in each.calibration.roles.items()}


def wearer_of(calibration: Calibration, cast: Sequence[CastMember], origin: object) -> str | None:
    """Return the name of the performer who has most of a calibration's devices.

    If nobody has any, it may be of someone whose devices are not known yet. Where there is no such one, it is refused.
    """
    wearer = max(cast, key=lambda member: len(member.serials & calibration.roles.keys()))
    if not wearer.serials.isdisjoint(calibration.roles):
        return wearer.name
    if all(member.serials for member in cast):
        raise LivetrackError(
            f"A calibration from {origin} is for {listed(list(calibration.roles))}, which no performer has. Use one "
            "made with these devices."
        )
    return None


def to_sort_afresh(stored: Sequence[CastMember], count: int) -> list[CastMember]:
    """Return so many performers with no devices, who take the names of a take's own by what those wore.

    Merged faces and fingers belong to a name, so they stay with their person. Those who never posed are dropped first.
    """
    kept = sorted(sorted(stored, key=lambda member: not member.serials)[:count], key=stored.index)
    numbers = numbered_names(count)
    named = [
        CastMember(number if member.name.isdecimal() else member.name, hints=member.serials)
        for member, number in zip(kept, numbers, strict=False)
    ]
    return named + [CastMember(number) for number in numbers[len(named) :]]
