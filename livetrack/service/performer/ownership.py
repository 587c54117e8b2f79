"""Which of a run's devices are whose, and the roles that the user chose for them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from livetrack.service.performer.performer import Performer
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.selection import DeviceChoice, PerformerChoice


class Ownership:
    """A device has at most one owner, who is known by their index. Its chosen role goes with it to the next."""

    def __init__(
        self, performers: Sequence[Performer], serials: Sequence[Collection[str]], roles: Mapping[str, str]
    ) -> None:
        """`roles` are all that the user chose, by serial number."""
        self.serials: list[tuple[str, ...]] = [() for _ in performers]
        self._performers = performers
        self._choices = [self._new_choice(index) for index in range(len(performers))]
        self._loose_roles = dict(roles)  # of the devices that are nobody's
        self._given: tuple[Device, ...] | None = None
        self._with_roles: tuple[Device, ...] = ()
        self._share_out(serials)

    @property
    def chosen_roles(self) -> dict[str, str]:
        """Every role that the user chose, by serial number."""
        return self._loose_roles | {
            serial: role for performer in self._performers for serial, role in performer.chosen_roles.items()
        }

    def owner_of(self, serial: str) -> int | None:
        return next((index for index, own in enumerate(self.serials) if serial in own), None)

    def own(self, index: int, frame: Frame) -> Frame:
        """Return the frame with only one performer's devices and channels."""
        return self._choices[index](frame)

    def each_own(self, index: int, frames: Sequence[Frame]) -> Iterator[Frame]:
        """Give earlier frames as they would have been if the performer had had their present devices."""
        return map(self._new_choice(index), tuple(frames))

    def with_roles(self, frame: Frame) -> Frame:
        """Return the frame with the chosen roles. One performer's waist takes that role from nobody else's."""
        if frame.devices is not self._given:
            self._given = frame.devices
            self._with_roles = self._devices_with_roles(frame)
        return frame if self._with_roles is frame.devices else frame.with_samples(frame.samples, self._with_roles)

    def give(self, index: int, serials: Collection[str]) -> None:
        """Make these all of one performer's devices, taking them from anyone else."""
        shares = [[serial for serial in own if serial not in serials] for own in self.serials]
        shares[index] = list(serials)
        self._share_out(shares)

    def add(self, index: int, serials: Collection[str]) -> None:
        """Give a performer these devices as well."""
        self.give(index, {*self.serials[index], *serials})

    def exchange(self, one: int, other: int) -> None:
        shares = list(self.serials)
        shares[one], shares[other] = shares[other], shares[one]
        self._share_out(shares)

    def choose_role(self, serial: str, role: str) -> str:
        """Give a device a role, or with an empty one leave it to its source again. Return what comes of that."""
        self._given = None
        owner = self.owner_of(serial)
        if owner is not None:
            return self._performers[owner].choose_role(serial, role)
        self._loose_roles.pop(serial, None)
        if not role:
            return f"{serial} takes its role from its source, or from the T-pose."
        self._loose_roles[serial] = role
        return f"{serial} is {role}."

    def _new_choice(self, index: int) -> PerformerChoice:
        return PerformerChoice(self._performers[index].name, self.serials[index], is_first=index == 0)

    def _share_out(self, shares: Sequence[Collection[str]]) -> None:
        """Give each performer these devices. Nothing is touched of someone whose devices stay the same."""
        roles = self.chosen_roles
        for index, (performer, share) in enumerate(zip(self._performers, shares, strict=True)):
            if set(share) != set(self.serials[index]):
                self.serials[index] = tuple(sorted(share))
                self._choices[index] = self._new_choice(index)
                performer.use_roles({serial: role for serial, role in roles.items() if serial in share})
        self._loose_roles = {serial: role for serial, role in roles.items() if self.owner_of(serial) is None}
        self._given = None

    def _devices_with_roles(self, frame: Frame) -> tuple[Device, ...]:
        changed = {
            device.serial: replace(device, role=self._loose_roles[device.serial])
            for device in frame.devices
            if device.serial in self._loose_roles
        }
        for performer, serials in zip(self._performers, self.serials, strict=True):
            if performer.chosen_roles:
                own = performer.with_roles(DeviceChoice(serials)(frame))
                changed |= {device.serial: device for device in own.devices}
        return tuple(changed.get(device.serial, device) for device in frame.devices) if changed else frame.devices
