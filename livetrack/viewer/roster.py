"""The performers of one open file: what edits have made of each, under one history, and who is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from livetrack import ik
from livetrack.animation.footplants import Plant
from livetrack.animation.loops.laps import Lap
from livetrack.body.rigs.rig import Rig
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.clip import BvhClip
from livetrack.formats.performer_names import find_performer
from livetrack.printable import listed
from livetrack.simulation.layouts import PRESETS, Layout
from livetrack.viewer.avatars import ChosenAvatar
from livetrack.viewer.dragging import Pin, usual_control
from livetrack.viewer.history import History, Patch
from livetrack.viewer.props import with_props_moved


@dataclass(frozen=True, eq=False)
class State:
    """All that edits change of one performer."""

    clip: BvhClip  # another object after every change to the motion
    control: ik.Control
    pins: Mapping[str, Pin] = field(default_factory=dict)
    plants: Sequence[Plant] = ()
    layout: Layout = PRESETS["6"]
    lap: Lap | None = None  # if the clip is a loop

    def savable(self) -> dict[str, object]:
        """Return what saving each thing would write. A file of footplants fits only a motion of its length."""
        plants = (list(self.plants), len(self.clip.motion)) if self.plants else None
        return {"motion": self.clip, "footplants": plants, "layout": self.layout}


class Roster:
    """A lone performer is always chosen. Of several, nobody is until the user says who."""

    def __init__(self, path: Path, clips: Sequence[BvhClip]) -> None:
        self.names = [clip.performance.actor.name for clip in clips]  # empty for the person of a file of one
        self.chosen: int | None = None
        self.avatars: list[ChosenAvatar | None] = [None] * len(clips)  # a choice, and no edit
        self._path = path
        self.begin_with(clips)
        self.choose(None)

    def begin_with(self, clips: Sequence[BvhClip]) -> None:
        """Make these everyone's motions as the file has them, with nothing to undo or to save."""
        self.history = History(tuple(State(clip, usual_control(clip)) for clip in clips))
        self._saved = [state.savable() for state in self.states]

    @property
    def states(self) -> tuple[State, ...]:
        return self.history.state

    @property
    def clips(self) -> list[BvhClip]:
        """Everyone's motion, on the same frames. The first has the props."""
        return [state.clip for state in self.states]

    @property
    def has_several(self) -> bool:
        return len(self.names) > 1

    @property
    def index(self) -> int:
        """That of the chosen performer, for whatever needs one."""
        if self.chosen is None:
            raise LivetrackError(f"{self._path} has the performers {listed(self.names)}. Choose a performer first.")
        return self.chosen

    @property
    def meant(self) -> list[int]:
        """The index of the chosen performer, or else everyone's."""
        return list(range(len(self.names))) if self.chosen is None else [self.chosen]

    def choose(self, name: str | None) -> None:
        """Choose a performer by name or number, or nobody."""
        if not self.has_several:
            self.chosen = 0
        else:
            self.chosen = None if name is None else find_performer(name, self.names)

    def do(self, step: str, state: State, patch: Patch | None = None, rigs: Sequence[Rig | None] = ()) -> None:
        """Give the chosen performer a new state, by a step that can be undone.

        A step that may move their hands gives everyone's `rigs`, so that held props go along.
        """
        states = list(self.states)
        states[self.index] = state
        if any(rigs):
            with_props = with_props_moved(self.clips, [each.clip for each in states], patch, rigs)
            states[0] = replace(states[0], clip=with_props)
        self.history.do(f"{step} ({self.names[self.index]})" if self.has_several else step, tuple(states), patch)

    def unsaved(self, index: int) -> list[str]:
        """Return which of a performer's "motion", "footplants" and "layout" have changed since they were saved."""
        return [what for what, now in self.states[index].savable().items() if now != self._saved[index][what]]

    def note_saved(self, what: str, indices: Sequence[int] = ()) -> None:
        """Note that something was saved of these performers, or else of the chosen one."""
        for index in indices or [self.index]:
            self._saved[index][what] = self.states[index].savable()[what]
