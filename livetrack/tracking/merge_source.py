"""Where the fingers, eyes and expressions of other programs come from."""

from collections.abc import Mapping, Sequence
from typing import Protocol

# By name: an expression's weight, or a finger's or an eye's local rotation (xyzw), which a position may precede.
Reading = Mapping[str, float | Sequence[float]]


class MergeSource(Protocol):
    """What `run --merge` opens. Inherit from this to get the defaults. It is polled and closed on its own thread."""

    advice: str = "Check that it is running."  # told to the user when it is silent

    def poll(self) -> Reading:
        """Return what has come since the last call, which may be nothing. It may wait a moment for that."""
        ...

    def close(self) -> None:
        return
