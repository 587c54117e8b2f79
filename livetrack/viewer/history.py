"""Undo and redo."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from livetrack.arrays import Floats
from livetrack.body.motion import Motion

State = TypeVar("State")


@dataclass(frozen=True, eq=False)
class Patch:
    """Some frames that change in place, since a copy of a long take for each drag would soon fill the memory."""

    frames: Motion  # shares its arrays with the whole
    other: Motion  # what they will be, or were

    def swap(self) -> None:
        """Make the change, or take it back."""
        _exchange(self.frames.translations, self.other.translations)
        _exchange(self.frames.local_rotations, self.other.local_rotations)


def _exchange(a: Floats, b: Floats) -> None:
    kept = a.copy()
    a[:] = b
    b[:] = kept


@dataclass(frozen=True, eq=False)
class Step(Generic[State]):
    name: str
    other_state: State  # that taking the step leads to
    patch: Patch | None


class History(Generic[State]):
    def __init__(self, state: State) -> None:
        self.state = state
        self.done: list[Step[State]] = []
        self.undone: list[Step[State]] = []

    def do(self, name: str, state: State, patch: Patch | None = None) -> None:
        """Go to a new state by a step that can be undone. What could have been redone is forgotten."""
        self.undone = [Step(name, state, patch)]
        self.redo()

    def undo(self) -> None:
        self._move(self.done, self.undone)

    def redo(self) -> None:
        self._move(self.undone, self.done)

    def _move(self, source: list[Step[State]], target: list[Step[State]]) -> None:
        if source:
            step = source.pop()
            if step.patch:
                step.patch.swap()
            target.append(Step(step.name, self.state, step.patch))
            self.state = step.other_state
