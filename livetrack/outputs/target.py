"""Where a stream is to go, or where one that is merged comes from."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    url: str
    options: Mapping[str, object] = field(default_factory=dict)  # beside those after its "?"
