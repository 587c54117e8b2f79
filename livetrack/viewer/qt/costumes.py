"""Opening a file that may be a motion, a character, or both."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QMessageBox, QWidget

from livetrack.animation.retargeting.spacing import Spacing
from livetrack.drawing.skin import PosedSkin, Skin
from livetrack.drawing.textures import read_images
from livetrack.drawing.widgets import Action, button
from livetrack.errors import LivetrackError
from livetrack.formats.animation_names import NoAnimation
from livetrack.formats.gltf.root_bone import from_root_bone
from livetrack.formats.kinds import kind_of
from livetrack.progress import Progress, part_of_work
from livetrack.viewer.avatars import ChosenAvatar, choose_avatar
from livetrack.viewer.character import Character
from livetrack.viewer.editor import Editor
from livetrack.viewer.showing import warm_up

_POSE_FRAMES = 2  # exporters store a character's pose as an animation that is no longer


@dataclass(eq=False)
class Costume:
    """An avatar that is ready to be drawn. Several performers may wear one."""

    avatar: ChosenAvatar
    character: Character
    skin: Skin
    notices: list[str]
    has_root_bone: bool  # so that root motion can be chosen; a preset that was opened without its own has one too
    is_drawable: bool = True  # until OpenGL fails at it

    @property
    def name(self) -> str:
        return self.avatar.file.name

    @property
    def spacing(self) -> Spacing:
        return self.avatar.file.avatar.spacing

    @property
    def has_root_motion(self) -> bool:
        return self.avatar.file.avatar.has_root_motion

    def notices_beside(self, editor: Editor | None) -> list[str]:
        """Return what is to be said of it. Its own animation has already said how the file was read."""
        is_own = editor is not None and editor.path == self.avatar.path
        return [*self.notices, *(() if is_own else self.avatar.file.guesses)]

    def at_rest(self) -> PosedSkin:
        return PosedSkin(self.skin, self.character.skinning_at_rest(), self.character.weights_at_rest)


def open_costume(path: Path, mapping: Path | None, progress: Progress, root_motion: bool | None = None) -> Costume:
    """Open a character. `root_motion` is given only for one that is known to have a root bone."""
    avatar = choose_avatar(path, mapping, root_motion)
    progress(0.3)
    character = Character.of(avatar.file)
    notices = list(avatar.file.warnings)  # its spacing and root motion are in the window's own fields
    told = part_of_work(progress, 0.5, 0.9)
    images = read_images(character.glb, character.meshes, avatar.file.name, notices.append, told)
    skin = Skin(character.glb, character.meshes, images)
    warm_up(avatar.file)
    gltf = avatar.file.gltf
    has_root_bone = root_motion is not None or avatar.file.avatar.has_root_motion or bool(gltf and from_root_bone(gltf))
    return Costume(avatar, character, skin, notices, has_root_bone)


class Contents(NamedTuple):
    editor: Editor | None
    costume: Costume | None


def _with_own_costume(editor: Editor, mapping: Path | None, progress: Progress) -> Contents:
    """Return an animation, with the character that is in its file if that is more than one of our mannequins."""
    try:
        costume = open_costume(editor.path, mapping, progress)
    except LivetrackError as error:
        editor.warnings.append(f"Only the motion is shown. {error}")
        return Contents(editor, None)
    if not costume.character.has_own_look:
        return Contents(editor, None)
    return Contents(editor if len(editor.opened.clip.motion) > _POSE_FRAMES else None, costume)


def _without_animation(path: Path, error: LivetrackError, mapping: Path | None, progress: Progress) -> Contents:
    """Return the character of a file whose animation cannot be used, or raise that `error` if it has none."""
    with suppress(LivetrackError):
        costume = open_costume(path, mapping, progress)
        if costume.character.has_own_look:
            costume.notices.append(f"Only the character is shown. {error}")
            return Contents(None, costume)
    raise error


def open_contents(
    path: Path, open_editor: Callable[[Progress], Editor], mapping: Path | None, progress: Progress
) -> Contents:
    """Return a file's motion and its character, of which it has at least one. `mapping` is for the character."""
    suffix = path.suffix.lower()
    if kind_of(path) != "avatar" or suffix == ".vrma":
        return Contents(open_editor(progress), None)
    if suffix == ".vrm":
        return Contents(None, open_costume(path, mapping, progress))
    try:
        editor = open_editor(part_of_work(progress, 0.0, 0.5))
    except NoAnimation:
        return Contents(None, open_costume(path, mapping, part_of_work(progress, 0.5, 1.0)))
    except LivetrackError as error:
        return _without_animation(path, error, mapping, part_of_work(progress, 0.5, 1.0))
    if editor.performers:
        return Contents(editor, None)
    return _with_own_costume(editor, mapping, part_of_work(progress, 0.5, 1.0))


def ask_which_is_meant(window: QWidget, path: Path, wear: Action, play: Action) -> None:
    """Ask whether a file that has both is wanted for its character or for its animation."""
    text = f"{path.name} has a character, and an animation of its own."
    box = QMessageBox(QMessageBox.Icon.Question, "livetrack", text, QMessageBox.StandardButton.Cancel, window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for words, action in (("Put the motion on it", wear), ("Open its animation", play)):
        box.addButton(button(words, action), QMessageBox.ButtonRole.AcceptRole)
    box.finished.connect(box.deleteLater)
    box.open()
