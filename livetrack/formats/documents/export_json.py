"""The note that an export leaves in its folder: which files it wrote, and from what."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.documents.json_files import check_format, read_json, write_json
from livetrack.formats.files import allow_replacing

NOTE_NAME = ".livetrack-export.json"  # hidden, so that an engine does not import it
_FORMAT = "livetrack-export"
_VERSION = 1


@dataclass(frozen=True)
class Exported:
    """One segment as it was exported."""

    recorded: str  # when its take began, which tells that from another of its name
    made_from: str  # a digest of all that the files depend on; empty while they are being written
    files: Mapping[str, Sequence[str]]  # by name, the SHA-256 of each; of the old and the new while it is written


def load_exported(folder: Path) -> dict[str, Exported]:
    """Return what has been exported to a folder, by the name of each segment's main file."""
    path = folder / NOTE_NAME
    if not path.exists():
        return {}
    try:
        document = read_json(path)
        check_format(document, _FORMAT, _VERSION, "livetrack retarget FOLDER")
        return {
            name: Exported(
                str(entry["recorded"]),
                str(entry["made_from"]),
                {file: list(map(str, digests)) for file, digests in entry["files"].items()},
            )
            for name, entry in document["exported"].items()
        }
    except (LivetrackError, KeyError, TypeError, AttributeError) as error:
        cause = error if isinstance(error, LivetrackError) else "It is damaged."
        raise LivetrackError(
            f"Cannot use {path}, which says what was exported before. {cause} To export everything again, delete it "
            "and pass --overwrite."
        ) from None


def note_exported(folder: Path, name: str, exported: Exported) -> None:
    """Add one segment to a folder's note, or replace it there."""
    entries = {key: asdict(each) for key, each in (load_exported(folder) | {name: exported}).items()}
    allow_replacing(folder / NOTE_NAME)
    write_json(folder / NOTE_NAME, {"format": _FORMAT, "version": _VERSION, "exported": entries})
