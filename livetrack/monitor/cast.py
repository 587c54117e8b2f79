"""Everyone whom a monitor shows, and whom its commands can be for."""

from collections.abc import Sequence
from typing import NamedTuple

from livetrack.monitor.performer import SeenPerformer
from livetrack.monitor.scene import Scene


class Member(NamedTuple):
    scene: Scene
    performer: SeenPerformer
    label: str  # nothing for someone who is alone
    colour: str

    @property
    def has_details(self) -> bool:
        details = self.performer.details.latest
        return bool(details.bones or details.expressions)


class Choice(NamedTuple):
    """One of the runs, or one of a run's several performers."""

    title: str
    scene: Scene
    performer: SeenPerformer | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The arguments that name whom a command is for."""
        return (self.performer.name,) if self.performer else ()

    @property
    def pair(self) -> tuple[str, ...]:
        """The arguments that exchange this performer with the next."""
        if not self.performer:
            return ()
        performers = self.scene.performers
        return self.performer.name, performers[(performers.index(self.performer) + 1) % len(performers)].name


def label_of(performer: SeenPerformer, scene: Scene, scenes: Sequence[Scene]) -> str:
    """Return what tells a performer from all others. A partner, who is alone in their run, goes by its number."""
    if len(scenes) == 1:
        return performer.name
    number = scenes.index(scene) + 1
    return f"{performer.name} in run {number}" if performer.name else str(number)


def choices_in(scenes: Sequence[Scene]) -> list[Choice]:
    choices = []
    for number, scene in enumerate(scenes, 1):
        if len(scene.performers) == 1:
            choices.append(Choice(f"Performer {number}, on {scene.host}", scene))
        else:
            run = f" in run {number}, on {scene.host}" if len(scenes) > 1 else ""
            choices.append(Choice(f"Everyone{run}", scene))
            choices += [Choice(f"Performer {each.name}{run}", scene, each) for each in scene.performers]
    return choices
