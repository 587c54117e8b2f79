"""Giving devices to the performers who wait for theirs, as they strike the pose."""

from collections import deque
from collections.abc import Iterable, Sequence

from livetrack.calibration.sorting.members import Member
from livetrack.calibration.sorting.watch import SortingWatch
from livetrack.service.performer.aside_sorting import AsideSorting
from livetrack.service.performer.ownership import Ownership
from livetrack.service.performer.performer import Performer
from livetrack.tracking.frame import Device, Frame, Status
from livetrack.tracking.roles import PROP

_LOOK_BACK_S = 5.0  # movement after the pose may be needed to tell people apart


def _worn_serials(frame: Frame) -> set[str]:
    """Return the devices that are tracked, and are no props."""
    statuses = frame.samples["status"].tolist()
    pairs = zip(frame.devices, statuses, strict=True)
    return {device.serial for device, status in pairs if status == Status.OK and device.role != PROP}


class Sorting:
    """Until a performer is sorted, their devices are only a guess. Whoever poses with their `hints` is they."""

    def __init__(
        self,
        performers: Sequence[Performer],
        ownership: Ownership,
        is_sorted: list[bool],
        hints: list[set[str]],
        *,
        is_live: bool,
    ) -> None:
        self.is_sorted = is_sorted  # whether each performer's devices have been known at some time
        self.watch: SortingWatch | AsideSorting | None = None
        self._is_live = is_live
        self._performers = performers
        self._ownership = ownership
        self._hints = hints
        self._devices: tuple[Device, ...] = ()  # of the last frame in which someone waited
        self._recent: deque[Frame] = deque()

    def observe(self, frame: Frame) -> list[int]:
        """Take in everyone's frame before it is solved. Return the performers to whom it gives other devices."""
        waiting = [performer.routine.late_watch is not None for performer in self._performers]
        if not any(waiting):
            self.start_afresh()
            return []
        if frame.devices is not self._devices and self._hints_in(frame.devices) != self._hints_in(self._devices):
            self.watch = None
        self._devices = frame.devices
        if not self.watch or waiting != [not member.is_sorted for member in self.watch.members]:
            if self._is_beyond_doubt(waiting, frame):
                self._release(waiting.index(True), ())
                return []
            watch = SortingWatch(self._members(waiting, frame), self._ownership.chosen_roles)
            self.watch = AsideSorting(watch) if self._is_live else watch
        names = [performer.name for performer in self._performers]
        changed = []
        for member in self.watch.observe(frame):
            index = names.index(member.name)
            if self._take_in(index, member, frame):
                changed.append(index)
        for performer in self._performers:
            if late_watch := performer.routine.late_watch:
                late_watch.waiting_prompt = self.watch.prompt()
        self._recent.append(frame)
        while frame.time - self._recent[0].time > _LOOK_BACK_S:
            self._recent.popleft()
        return changed

    def hint(self, index: int, serial: str) -> None:
        """Take whoever poses with this device for this performer."""
        for each in self._hints:
            each.discard(serial)
        self._hints[index].add(serial)

    def exchange(self, one: int, other: int) -> None:
        self.is_sorted[one], self.is_sorted[other] = self.is_sorted[other], self.is_sorted[one]
        self._hints[one] = set()
        self._hints[other] = set()
        self.start_afresh()

    def start_afresh(self) -> None:
        """Forget what has been seen, as when the user has changed a role or an owner."""
        self.watch = None
        self._recent.clear()

    def _is_beyond_doubt(self, waiting: list[bool], frame: Frame) -> bool:
        """Return whether one performer is calibrating again, and there is no device that they might have taken up."""
        if sum(waiting) > 1 or not self.is_sorted[waiting.index(True)]:
            return False
        owned = (_worn_serials(self._ownership.own(index, frame)) for index in range(len(waiting)))
        return not _worn_serials(frame).difference(*owned)

    def _hints_in(self, devices: tuple[Device, ...]) -> list[set[str]]:
        """Return each performer's hints that are among these devices. The others must not hold a place open."""
        return [hints.intersection(device.serial for device in devices) for hints in self._hints]

    def _members(self, waiting: list[bool], frame: Frame) -> list[Member]:
        members = []
        for index, performer in enumerate(self._performers):
            serials = self._hints_in(frame.devices)[index]
            if self.is_sorted[index] or not waiting[index]:
                serials = {*self._ownership.serials[index], *_worn_serials(self._ownership.own(index, frame))}
            members.append(Member(performer.name, frozenset(serials), is_sorted=not waiting[index]))
        return members

    def _take_in(self, index: int, member: Member, frame: Frame) -> bool:
        """Give a performer the devices that they posed in, and return whether those are news.

        They keep their props, and any device of theirs that is switched off.
        """
        before = set(self._ownership.serials[index])
        props = {device.serial for device in frame.devices if device.role == PROP}
        kept = before - _worn_serials(frame) if self.is_sorted[index] else before & props
        is_news = not self.is_sorted[index] or member.serials | kept != before
        self._ownership.give(index, member.serials | kept)
        self.is_sorted[index] = True
        self._release(index, self._ownership.each_own(index, self._recent))
        return is_news

    def _release(self, index: int, missed: Iterable[Frame]) -> None:
        late_watch = self._performers[index].routine.late_watch
        assert late_watch
        late_watch.look_back(missed)
