"""One merged source as the loop sees it: delayed, turned into channels, and reported on."""

import math
from collections import deque
from collections.abc import Collection

from livetrack.printable import listed
from livetrack.service.merging.parts import EYES, FACE, HANDS, LONGEST_NAME_BYTES, MOST_OWN_NAMES
from livetrack.service.merging.poller import Poller
from livetrack.tracking.frame import Channel
from livetrack.tracking.merge_source import MergeSource
from livetrack.tracking.merged_part import MergedPart, PartReading

_PATIENCE_S = 3.0  # for a source's first word


class Feed:
    def __init__(
        self,
        source: MergeSource,
        name: str,
        *,
        delay_s: float,
        is_mirrored: bool,
        performer: str,
        left_out: Collection[str] = (),
    ) -> None:
        """`left_out` are the labels of the parts that are not to be merged."""
        self.name = name
        self.performer = performer
        self.told_owner = ""  # whose it is said to be, where there are several performers
        self.may_cover = False  # whether a take or another source may give its performer the same parts
        self.hand_keys = [f"{name} {label}" for label in HANDS]  # of the channels that it may give
        self.keys = [*self.hand_keys, f"{name} {FACE}", f"{name} {EYES}"]
        self._left_out = left_out
        self._delay_s = delay_s
        self._is_mirrored = is_mirrored
        self._poller = Poller(source, name)
        self._seen: dict[str, PartReading] = {}
        self._delayed: deque[tuple[float, dict[str, PartReading]]] = deque()  # each with the time at which it is due
        self._shown: dict[str, MergedPart] = {}
        self._told_silent: dict[str, bool] = {}  # what the user has heard of each part
        self._told_once: set[str] = set()

    def channels(self, frame_time: float, elapsed_s: float) -> dict[str, Channel]:
        """Return the channels at this time of the run, for a frame that has this time on its own clock."""
        latest = self._poller.parts.latest
        if latest is not self._seen:
            self._seen = latest
            self._delayed.append((elapsed_s + self._delay_s, latest))
        while self._delayed and self._delayed[0][0] <= elapsed_s:
            _, parts = self._delayed.popleft()
            self._hear(parts, elapsed_s)
        return {f"{self.name} {label}": shown.channel(frame_time, elapsed_s) for label, shown in self._shown.items()}

    def face_parts(self) -> list[MergedPart]:
        """Return the face and the eyes, if they have been heard."""
        return [shown for label, shown in self._shown.items() if label in (FACE, EYES)]

    def notices(self, elapsed_s: float = math.inf) -> list[str]:
        """Return what is new for the user to hear by this time of the run, or by its end."""
        new = {cause: text for cause, text in self._troubles(elapsed_s).items() if cause not in self._told_once}
        self._told_once.update(new)
        return [*self._changes(), *new.values()]

    def close(self) -> None:
        self._poller.close()

    def _hear(self, parts: dict[str, PartReading], elapsed_s: float) -> None:
        for label, part in parts.items():
            if label in self._shown:
                self._shown[label].hear(part, elapsed_s)
            elif label not in self._left_out:
                self._shown[label] = MergedPart(
                    part, elapsed_s, performer=self.performer, is_mirrored=self._is_mirrored
                )

    def _changes(self) -> list[str]:
        """Return a notice of the parts that have come, of those that have fallen silent, and of those that are back."""
        before = self._told_silent
        self._told_silent = now = {label: shown.is_silent for label, shown in self._shown.items()}
        if now == before:
            return []
        notices = []
        if come := [label for label in now if label not in before]:
            whose = f" for performer {self.told_owner}" if self.told_owner else ""
            notices.append(f"Merging the {listed(come)} from {self.name}{whose}.")
        if gone := [label for label in now if now[label] and not before.get(label)]:
            end = "whatever the take or another source gives, or else to neutral" if self.may_cover else "neutral"
            notices.append(f"{self.name} is silent, so the {listed(gone)} will fade to {end}. {self._poller.advice}")
        if back := [label for label in now if before.get(label) and not now[label]]:
            notices.append(f"{self.name} is back, with the {listed(back)}.")
        return notices

    def _troubles(self, elapsed_s: float) -> dict[str, str]:
        """Return what is wrong, by its cause."""
        poller = self._poller
        troubles = {}
        if poller.failure:
            troubles["failure"] = f"{self.name} failed: {poller.failure}. Still trying. If it is a plug-in, mend it."
        if self._seen.keys() <= set(self._left_out) and elapsed_s > _PATIENCE_S:
            troubles["silence"] = f"{self.name} is silent: nothing has come from it to merge. {poller.advice}"
        if poller.parts.has_left_out_names:
            troubles["names"] = (
                f"Some expressions from {self.name} are left out. Have it send at most {MOST_OWN_NAMES} besides "
                f"ARKit's, with names of plain text up to {LONGEST_NAME_BYTES} bytes."
            )
        if poller.parts.has_left_out_values:
            troubles["values"] = (
                f"Some values from {self.name} are left out: they are no weights, nor poses of fingers or eyes. "
                "Check the sender."
            )
        return troubles
