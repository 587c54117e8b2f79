"""livetrack's JSON files, which people also read and edit."""

import json
from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError
from livetrack.formats.files import whole_file
from livetrack.formats.text import check_nesting, read_text


def read_json(path: Path) -> Any:
    text = read_text(path, "settings")
    try:
        check_nesting(text)
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise LivetrackError(f"{path} is not valid JSON: {error}. Mend it.") from None


def check_format(document: Any, name: str, version: int, how_to_make: str) -> None:
    """Refuse a document that does not state this format's name and version."""
    if not isinstance(document, dict) or document.get("format") != name:
        raise LivetrackError(f'Its "format" is not "{name}". Make one with {how_to_make}.')
    check_version(document.get("version"), version)


def check_version(found: object, version: int) -> None:
    if found not in (version, str(version)):
        remedy = "Upgrade livetrack" if isinstance(found, int) and found > version else f"Make it {version}"
        raise LivetrackError(f"Its version is {found!r}, not {version}. {remedy}.")


def _laid_out(value: Any) -> str:
    """Return a top-level value as JSON, with each entry of a list or table on a line of its own."""
    if value and isinstance(value, dict):
        entries = [f"    {json.dumps(key)}: {json.dumps(item)}" for key, item in value.items()]
        return "{\n" + ",\n".join(entries) + "\n  }"
    if value and isinstance(value, list):
        entries = [f"    {json.dumps(item)}" for item in value]
        return "[\n" + ",\n".join(entries) + "\n  ]"
    return json.dumps(value)


def write_json(path: Path, document: dict[str, Any]) -> None:
    fields = ",\n".join(f"  {json.dumps(key)}: {_laid_out(value)}" for key, value in document.items())
    with whole_file(path) as draft:
        draft.write_text(f"{{\n{fields}\n}}\n", "utf-8")
