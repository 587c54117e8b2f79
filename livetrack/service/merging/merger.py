"""Adding the channels of a run's merged sources to its frames."""

from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote

from livetrack.errors import LivetrackError
from livetrack.formats.performer_names import find_performer
from livetrack.service.merging.feed import Feed
from livetrack.service.merging.neutral import NeutralCapture
from livetrack.service.performer.place import label_of
from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import MOST_CHANNELS, Channel, Frame
from livetrack.tracking.merged_part import MergedPart
from livetrack.tracking.naming import name_key

_NOTICE_INTERVAL_S = 0.1


class Merger:
    def __init__(self, feeds: Sequence[Feed] = ()) -> None:
        self._feeds = feeds
        self._feeds_by_key = {key: feed for feed in feeds for key in feed.keys}
        self._has_told_of_crowding = False
        self._channels: Mapping[str, Channel] = {}  # of the latest frame
        self._performers: Sequence[str] = ()
        self._is_source_live = False
        self._told_overruled: set[Feed] = set()
        self._captures: list[NeutralCapture] = []
        self._notices: list[str] = []
        self._now_s = 0.0
        self._notices_due_s = 0.0

    def meet(self, performers: Sequence[str], *, is_source_live: bool = False) -> None:
        """Take the names of the run's performers, and refuse a source that belongs to somebody else."""
        self._is_source_live = is_source_live
        self._performers = performers
        for feed in self._feeds:
            if feed.performer:
                feed.performer = self._owner_named_by(feed)
            if len(performers) == 1:
                continue
            feed.told_owner = feed.performer or performers[0]
            if not feed.performer:
                self._notices.append(
                    f"{feed.name} names nobody, so it is merged for performer {performers[0]}. "
                    f"To choose, write {feed.name}?performer={quote(performers[-1])}."
                )

    def merged(self, frame: Frame, elapsed_s: float) -> Frame:
        """Return the frame with the merged channels. They cover a replay's own, and a live source's cover them.

        A program that tracks only a face may still send a whole skeleton, whose fingers rest.
        """
        if not self._feeds:
            return frame
        self._now_s = elapsed_s
        if self._captures:
            self._advance_captures()
        channels: dict[str, Channel] = {}
        for feed in self._feeds:
            channels |= feed.channels(frame.time, elapsed_s)
        if frame.channels:
            channels = self._with_own(channels, frame.channels)
        self._channels = channels
        return Frame(frame.time, frame.devices, frame.samples, channels)

    def drain_notices(self) -> list[str]:
        if self._now_s < self._notices_due_s:
            return []
        self._notices_due_s = self._now_s + _NOTICE_INTERVAL_S
        for feed in self._feeds:
            feed.may_cover = self._may_cover(feed)
        notices = self._notices + [notice for feed in self._feeds for notice in feed.notices(self._now_s)]
        self._notices = []
        return notices

    def overruled(self, channels_of_each: Iterable[Mapping[str, Channel]]) -> list[str]:
        """Return a notice, once, of each source whose fingers a live source's cover in one performer's channels."""
        notices = []
        for channels in channels_of_each if self._is_source_live else ():
            for feed in self._feeds:
                if feed not in self._told_overruled and self._are_hands_tracked(feed, channels):
                    self._told_overruled.add(feed)
                    notices.append(
                        f"{feed.name} gives fingers too, but those that this run tracks are shown. "
                        "To show the merged ones, pass --no-fingers."
                    )
        return notices

    def warnings(self) -> list[str]:
        """Return what is still untold when the run is over."""
        return [notice for feed in self._feeds for notice in feed.notices()]

    def labelled(self, performer: str, text: str) -> str:
        """Return something that is said of a face, with the performer's name if one of several was named."""
        is_singled_out = performer and len(self._performers) > 1
        return f"{label_of(self._performer_named(performer))}: {text}" if is_singled_out else text

    def check_face(self, performer: str) -> None:
        """Refuse to capture a neutral pose if this performer, or with no name everybody, has given no face."""
        if not self._face_parts(performer):
            whose = f" for {performer}" if performer else ""
            raise LivetrackError(f"No merged source has given a face{whose}. Start its sender, or add one by --merge.")

    def capture_neutral(self, performer: str) -> None:
        """Begin to capture the neutral pose of this performer's face and eyes, or with no name of everybody's."""
        parts = [part for part in self._face_parts(performer) if not part.is_silent]
        if not parts:
            refusal = "The face is silent, so its neutral pose is as before. Try again when it is back."
            raise LivetrackError(self.labelled(performer, refusal))
        self._captures.append(NeutralCapture(parts, self._now_s, performer))

    def clear_neutral(self, performer: str) -> None:
        """Show the face of this performer, or with no name everybody's, as its source gives it."""
        for part in self._face_parts(performer):
            part.set_neutral(None)
            for capture in self._captures:
                capture.leave_out(part)

    def _with_own(self, merged: dict[str, Channel], given: Mapping[str, Channel]) -> dict[str, Channel]:
        """Return the merged channels and the source's own. Only one of the same key and performer is replaced."""
        own: dict[str, Channel] = {}
        for given_key, channel in given.items():
            key = self._key_apart(given_key, channel)
            if key not in merged:
                own.pop(key, None)  # an earlier pass of that performer's, whose place in the order would be too early
                own[key] = channel
        room = max(MOST_CHANNELS - len(own), 0)
        if len(merged) > room:
            merged = dict(list(merged.items())[:room])
            self._tell_of_crowding()
        return merged | own if self._is_source_live else own | merged

    def _key_apart(self, key: str, channel: Channel) -> str:
        """Return the key for a channel of the source's own: a new one, if a feed has it for another performer.

        This does not wait for that feed to be heard, so a key means one channel all through the new take.
        """
        feed = self._feeds_by_key.get(key)
        if feed is None or self._owner_key(feed.performer) == self._owner_key(channel.performer):
            return key
        return f"{key} for {channel.performer or 'the first performer'}"

    def _owner_key(self, performer: str) -> str:
        """Return what is equal for two names of one performer. An empty name is the first's."""
        return name_key(performer or next(iter(self._performers), ""))

    def _may_cover(self, feed: Feed) -> bool:
        """Return whether a feed's performer may have another channel. That of a device may be anybody's."""
        owner = self._owner_key(feed.performer)
        others = (channel for key, channel in self._channels.items() if key not in feed.keys)
        return any(channel.device or self._owner_key(channel.performer) == owner for channel in others)

    def _tell_of_crowding(self) -> None:
        if not self._has_told_of_crowding:
            self._has_told_of_crowding = True
            self._notices.append(
                f"Some of what is merged is LEFT OUT: a take has room for {MOST_CHANNELS} channels. "
                "Merge fewer sources, or replay the take as it was first recorded."
            )

    def _are_hands_tracked(self, feed: Feed, channels: Mapping[str, Channel]) -> bool:
        """Return whether the run's own source, whose channels go with a device, has fingers that a feed has."""
        merged = {key: channels[key] for key in feed.hand_keys if key in channels}
        tracked = {bone for channel in channels.values() if channel.device for bone in channel.names}
        return bool(merged and tracked) and not tracked.isdisjoint(details_in(merged).bones)

    def _advance_captures(self) -> None:
        for capture in self._captures:
            self._notices += [self.labelled(capture.performer, text) for text in capture.advance(self._now_s)]
        self._captures = [capture for capture in self._captures if not capture.is_over]

    def _owner_named_by(self, feed: Feed) -> str:
        try:
            return self._performer_named(feed.performer)
        except LivetrackError as error:
            hint = " --performers N gives a run several." if len(self._performers) == 1 else ""
            raise LivetrackError(f"Cannot merge {feed.name}. {error}{hint}") from None

    def _performer_named(self, name: str) -> str:
        return self._performers[find_performer(name, self._performers)]

    def _face_parts(self, performer: str) -> list[MergedPart]:
        feeds = self._feeds
        if performer:
            wanted = self._performer_named(performer)
            feeds = [feed for feed in feeds if (feed.performer or self._performers[0]) == wanted]
        return [part for feed in feeds for part in feed.face_parts()]
