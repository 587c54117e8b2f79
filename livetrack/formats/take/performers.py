"""The performers of a take of several, who stand where a take of one has its calibration."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from livetrack.calibration.cast import CastMember
from livetrack.errors import LivetrackError
from livetrack.formats.documents.calibration_json import calibration_from_json, calibration_to_json
from livetrack.formats.performer_names import check_performer_names

_KEY = "performers"


def performers_to_json(members: Sequence[CastMember]) -> dict[str, Any]:
    entries = [
        {
            "name": member.name,
            "devices": list(member.devices),
            "calibration": member.calibration and calibration_to_json(member.calibration),
        }
        for member in members
    ]
    return {_KEY: entries}


def holds_performers(document: Any) -> bool:
    """Return whether a take's calibration message is of several performers."""
    return isinstance(document, dict) and _KEY in document


class PerformersDecoder:
    """Follows a take's performers. A calibration that has not changed stays the same object."""

    def __init__(self, path: Path) -> None:
        self.members: tuple[CastMember, ...] = ()
        self._path = path
        self._calibration_documents: list[Any] = []

    def read(self, document: dict[str, Any]) -> None:
        members = tuple(self._member(index, entry) for index, entry in enumerate(document[_KEY]))
        names = [member.name for member in members]
        if len(names) < 2 or (self.members and names != [member.name for member in self.members]):
            raise ValueError("these are not the take's performers")
        try:
            check_performer_names(names)
        except LivetrackError as error:
            raise LivetrackError(f"Cannot use the performers in {self._path}. {error}") from None
        self.members = members
        self._calibration_documents = [entry["calibration"] for entry in document[_KEY]]

    def _member(self, index: int, entry: dict[str, Any]) -> CastMember:
        stored = entry["calibration"]
        if [stored] == self._calibration_documents[index : index + 1]:
            calibration = self.members[index].calibration
        else:
            calibration = None if stored is None else calibration_from_json(stored, self._path)
        return CastMember(str(entry["name"]), tuple(map(str, entry["devices"])), calibration)
