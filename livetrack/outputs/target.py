"""Where a stream is to go."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    url: str
    options: Mapping[str, object] = field(default_factory=dict)  # beside those after its "?"
