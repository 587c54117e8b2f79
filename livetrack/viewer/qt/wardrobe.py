"""Which character each performer in the window wears, and putting those into the picture."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livetrack.animation.retargeting.spacing import Spacing
from livetrack.body.motion import Pose
from livetrack.drawing.picture import Dot, Picture
from livetrack.drawing.skin import PosedSkin, Skin
from livetrack.viewer.avatars import require_people
from livetrack.viewer.editor import Editor
from livetrack.viewer.qt.costumes import Costume
from livetrack.viewer.showing import Showing

_PROP_PIXELS = 12


class Wardrobe:
    def __init__(self) -> None:
        self.chosen: list[Costume] = []  # for the performers who are opened next, in turn; the last serves the rest
        self._worn: dict[Editor, list[Costume | None]] = {}
        self._showings: dict[Editor, Showing] = {}
        self._working: Showing | None = None
        self._awaited: Showing | None = None  # that was drawn last, before it was ready

    @property
    def next_costume(self) -> Costume | None:
        return self.chosen[0] if self.chosen else None

    @property
    def is_settled(self) -> bool:
        """Whether what was drawn last is final."""
        return self._awaited is None

    def admit(self, editor: Editor, own: Costume | None) -> None:
        """Dress the people of a file that has just been opened, and that may have a character of its `own`."""
        if own:
            self.chosen[:] = [own]
        self._worn[editor] = [None] * len(editor.roster.names)
        for at, opened in enumerate(editor.file.performers):
            if opened.rig:
                self._give(editor, at, self.next_costume)
                if len(self.chosen) > 1:
                    del self.chosen[0]

    def forget(self, editor: Editor) -> None:
        self._worn.pop(editor, None)
        self._showings.pop(editor, None)

    def put_on(self, editor: Editor | None, costume: Costume | None) -> None:
        """Give a costume, or none, to a file's chosen performer or else to all, and to whoever is opened next."""
        if editor:
            if costume:
                require_people(editor.parts)
            for at in editor.roster.meant:
                self._give(editor, at, costume)
        self.chosen[:] = [costume] if costume else []

    def space(self, costume: Costume, spacing: Spacing) -> None:
        """Give a costume another stance width and arm spacing, for all who wear it and for whenever it is opened."""
        costume.avatar = costume.avatar._replace(file=costume.avatar.file.spaced(spacing))
        self._give_instead(costume, costume)
        costume.avatar.file.remember_spacing()

    def exchange(self, old: Costume, new: Costume) -> None:
        """Give a character that was opened again, with the spacing that it had, to all who wear it or are to."""
        new.avatar = new.avatar._replace(file=new.avatar.file.spaced(old.spacing))
        self._give_instead(old, new)
        self.chosen[:] = [new if each is old else each for each in self.chosen]

    def costumes_of(self, editor: Editor | None) -> list[Costume]:
        """Return those of a file's chosen performer, or else of all of them. With no file, it is the one at rest."""
        worn = [self._worn[editor][at] for at in editor.roster.meant] if editor else [self.next_costume]
        return list(dict.fromkeys(filter(None, worn)))

    def give_up_drawing(self, skin: Skin, cause: str) -> None:
        for costume in {self.next_costume, *(each for worn in self._worn.values() for each in worn)}:
            if costume and costume.skin is skin and costume.is_drawable:
                costume.is_drawable = False
                costume.notices.insert(0, f"{costume.name} cannot be drawn: {cause}. Motion is still saved on it.")

    def at_rest(self) -> Picture:
        """Return the picture of a window in which no motion is open."""
        return Picture(skins=[each.at_rest() for each in self.costumes_of(None) if each.is_drawable])

    def has_news(self) -> bool:
        """Keep the retargeting going, one take at a time, and return whether there is something new to draw."""
        awaited = self._awaited
        if awaited and awaited.is_ready:
            self._awaited = None
            return True
        if awaited and not (self._working and self._working.is_working):
            self._working = awaited
            awaited.start()
        return False

    def dress(self, picture: Picture, editor: Editor, frame: int, poses: Sequence[Pose | None]) -> None:
        """Cover a picture's figures with their characters, in any of these `poses`, and move the props to match.

        All is scaled about the origin by 1 / the avatars' size, so that a character walks where its performer did.
        """
        worn = [each if each and each.is_drawable else None for each in self._worn[editor]]
        if not any(worn):
            return
        try:
            showing = self._showing(editor)
            self._awaited = None if showing.is_ready else showing
            moment = showing.at(min(frame, len(showing.parts[0].clip.motion) - 1), poses)
        except Exception:  # or it would come again with every frame
            for each in filter(None, worn):
                self.give_up_drawing(each.skin, "the motion could not be put on it")
            raise
        shown_from_saved = np.diag([*[1.0 / showing.size] * 3, 1.0])
        shown_from_saved[1, 3] = -showing.parts[0].opened.lift_m
        for at, costume in enumerate(worn):
            if costume:
                skinning = shown_from_saved @ costume.character.skinning(moment.poses[at])
                picture.skins.append(
                    PosedSkin(costume.skin, skinning, costume.character.morph_weights(moment.faces[at]))
                )
                picture.figures[at] = replace(picture.figures[at], is_covered=True)
        for at, (box, pose) in enumerate(zip(picture.boxes, moment.props, strict=True)):
            position = shown_from_saved[:3] @ np.append(pose[:3], 1.0)
            picture.boxes[at] = box._replace(pose=np.append(position, pose[3:]))
            picture.dots.append(Dot(position, _PROP_PIXELS, box.colour))  # a thick arm may hide the box

    def _give(self, editor: Editor, at: int, costume: Costume | None) -> None:
        self._worn[editor][at] = costume
        editor.roster.avatars[at] = costume.avatar if costume else None

    def _give_instead(self, old: Costume, new: Costume) -> None:
        for editor, worn in self._worn.items():
            for at in (at for at, each in enumerate(worn) if each is old):
                self._give(editor, at, new)

    def _showing(self, editor: Editor) -> Showing:
        parts = editor.parts
        if editor not in self._showings or not self._showings[editor].is_of(parts):
            self._showings[editor] = Showing(parts)
        return self._showings[editor]
