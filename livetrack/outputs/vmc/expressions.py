"""Which expressions a VMC stream sends for those that were captured."""

from collections.abc import Mapping

from livetrack.arrays import Floats
from livetrack.body.details import Details
from livetrack.body.expressions import expression_map, with_presets
from livetrack.errors import unknown_name
from livetrack.formats.avatars import AvatarFile
from livetrack.tracking.frame import Channel

CHOICES = ("auto", "given", "arkit", "presets", "presets1", "none")
_FROM_VMC = "vmc:"  # with which the keys of the channels of `--merge vmc:PORT` begin


class SentExpressions:
    def __init__(self, choice: str, avatar: AvatarFile | None) -> None:
        if choice.lower() not in CHOICES:
            raise unknown_name("choice of expressions", choice, CHOICES)
        self._choice = choice.lower()
        self._own = avatar.expressions if avatar else ()
        is_vrm = bool(avatar and avatar.is_vrm)
        self._knows_the_face = is_vrm or bool(self._own)

    def of(self, details: Details, channels: Mapping[str, Channel]) -> tuple[tuple[str, ...], Floats]:
        """Return the names and the weights to send for the details that these channels show."""
        held = self._held(details.expressions, channels)
        if held is None:
            return details.expressions, details.weights
        way = expression_map(details.expressions, held)
        return way.names, way.weights(details.weights)

    def _held(self, captured: tuple[str, ...], channels: Mapping[str, Channel]) -> tuple[str, ...] | None:
        """Return the names that the receiver is taken to have, or None if all are sent as they were given."""
        match self._choice:
            case "none":
                return ()
            case "arkit":
                return captured
            case "presets" | "presets1":
                return with_presets((), captured, vrm_version=int(self._choice == "presets1"))
            case "auto" if self._knows_the_face:
                if not all(channel.holds_bones or key.startswith(_FROM_VMC) for key, channel in channels.items()):
                    return with_presets(self._own, captured, vrm_version=0)  # receivers of 1.0 translate these
        return None
