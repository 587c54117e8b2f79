"""What every writer of performances is given: the avatars, the user's choices, and a way to tell what is left out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from livetrack.animation.faces import shown_face
from livetrack.animation.performance import Actor
from livetrack.arrays import Floats
from livetrack.body.expressions import with_presets
from livetrack.formats.avatars import AvatarFile
from livetrack.formats.gltf.clip_list import Clips
from livetrack.formats.omissions import Omissions
from livetrack.progress import Say

Avatars = Mapping[str, AvatarFile | None]  # by each actor's name; None for their own body


@dataclass(frozen=True, kw_only=True)
class Saving:
    """How performances are to be saved."""

    avatars: Avatars = field(default_factory=dict)  # whose skeletons the actors are on
    overwrite: bool = False  # whether files may be replaced
    rotation_order: str | None = None  # one for all Euler angles
    as_presets: bool = False  # where there is no avatar, whether ARKit's shapes become VRM's presets
    clips: Clips = ()  # if the performance is several end to end, each of which becomes an animation
    say: Say = field(default=lambda _: None)  # told what each file leaves out

    def target_of(self, actor: Actor) -> AvatarFile | None:
        return self.avatars.get(actor.name)

    def tell(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.say(line)

    def naming(self, actor: Actor) -> Self:
        """Return the same, but that all it says names this one of several actors."""
        return replace(self, say=lambda line: self.say(f"Performer {actor.name}: {line}"))


def portable_face(path: Path, actor: Actor, saving: Saving) -> Mapping[str, Floats]:
    """Return the expressions for a file that has no mesh, and keeps the gaze apart.

    They are as captured. But ARKit's shapes become presets if the user asks, or names an avatar that lacks them.
    """
    target = saving.target_of(actor)
    if not (target or saving.as_presets):
        return actor.details.expressions
    held = with_presets(target.expressions if target else (), tuple(actor.details.expressions), vrm_version=1)
    face = shown_face(actor.details, held, turns_eyes=True)
    saving.tell(Omissions(expressions=face.lost).notices(path, target.name if target else "VRM's set of presets"))
    return face.weights
