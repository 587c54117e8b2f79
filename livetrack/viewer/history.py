"""Undo and redo."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from livetrack.body.motion import Motion

State = TypeVar("State")


@dataclass(frozen=True, eq=False)
class Patch:
    """Some frames that change in place, since a copy of a long take for each drag would soon fill the memory."""

    frames: Motion  # shares its arrays with the whole
    other: Motion  # what they will be, or were

    def swap(self) -> None:
        for name in ("translations", "local_rotations"):
            ours, theirs = getattr(self.frames, name), getattr(self.other, name)
            ours[:], theirs[:] = theirs.copy(), ours.copy()


@dataclass(frozen=True, eq=False)
class _Step(Generic[State]):
    name: str
    other_state: State
    patch: Patch | None


class History(Generic[State]):
    def __init__(self, state: State) -> None:
        self.state = state
        self.done: list[_Step[State]] = []
        self.undone: list[_Step[State]] = []

    def do(self, name: str, state: State, patch: Patch | None = None) -> None:
        self.undone = [_Step(name, state, patch)]
        self.redo()

    def undo(self) -> None:
        self._move(self.done, self.undone)

    def redo(self) -> None:
        self._move(self.undone, self.done)

    def _move(self, source: list[_Step[State]], target: list[_Step[State]]) -> None:
        if source:
            step = source.pop()
            if step.patch:
                step.patch.swap()
            target.append(_Step(step.name, self.state, step.patch))
            self.state = step.other_state
