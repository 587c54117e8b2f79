"""Finding plug-ins through entry points."""

from importlib.metadata import entry_points
from typing import Any

from livetrack.errors import unknown_name


def load_plugin(kind: str, name: str) -> Any:
    """The object registered as `name` in the entry-point group `livetrack.<kind>s`."""
    found = entry_points(group=f"livetrack.{kind}s")
    if name not in found.names:
        raise unknown_name(kind, name, sorted(found.names))
    return found[name].load()
