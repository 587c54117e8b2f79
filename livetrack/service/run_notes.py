"""How a run solved and staged a take, as that take's metadata."""

import json
from dataclasses import asdict

from livetrack.outputs.tick import Tick
from livetrack.service.settings import RunSettings


def run_notes(first: Tick, settings: RunSettings) -> dict[str, str]:
    """Return the metadata of a take that begins with this tick."""
    filters = first.status.desk.filters
    idle = {name: asdict(values) for name, values in filters.parameters.items() if name not in filters.on}
    return {
        "preset": settings.preset,
        "filters": json.dumps(filters.describe()),
        "filters_off": json.dumps(idle),
        "fps": json.dumps(settings.fps),
        "recentre": json.dumps(settings.recentre),
        "in_place": json.dumps(settings.in_place),
    }
