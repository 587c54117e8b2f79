"""Characters in the viewer's window: what reaches the screen, and that a bad one costs no work."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack import Editor
from livetrack.body.humanoid import BONE_INDEX
from livetrack.formats.gltf.glb import read_glb
from testkit.characters import add_accessor, add_texture, character, png
from tests.gui.test_viewer import joint_pixel, settle
from tests.support import bvh_positions, livetrack, walk, write_motion
from tests.viewer.takes import write_duet

RED, GREEN, BLUE, CLEAR = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255, 255, 255, 0)


@pytest.fixture
def view(user):
    from livetrack.viewer.qt.window import ViewerWindow

    def opened(*names, avatars=()):
        window = user.open(ViewerWindow([Path(name) for name in names], avatars=[Path(name) for name in avatars]))
        rest(user, window)
        return window

    write_motion(Path("walk.bvh"), walk(300, 360))
    character().save(Path("me.glb"))
    return opened


def rest(user, window):
    settle(user, window)
    user.wait_for(lambda: window.bench.wardrobe.is_settled)


def drop(user, window, name):
    from PyQt5.QtCore import QMimeData, QPoint, Qt, QUrl
    from PyQt5.QtGui import QDragEnterEvent, QDropEvent

    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(Path(name).absolute()))])
    for kind in (QDragEnterEvent, QDropEvent):
        user.application.sendEvent(window, kind(QPoint(99, 99), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier))
    rest(user, window)


def colours_at(window, points):
    view3d = window.bench.view3d
    picture = view3d.grabFramebuffer()
    return np.array([picture.pixelColor(*map(round, at)).getRgb() for at in view3d.pixels_of(np.array(points))])


def add_card(glb, x, z, material, colour=None, is_facing=True):
    """Stand an unlit square of 0.4 m in front of the character, with its lower left corner at x and 0.8 m up."""
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    corners = np.column_stack([x + 0.4 * uvs[:, 0], 1.2 - 0.4 * uvs[:, 1], [z] * 4])
    attributes = {"POSITION": add_accessor(glb, corners), "TEXCOORD_0": add_accessor(glb, uvs)}
    if colour:
        attributes["COLOR_0"] = add_accessor(glb, [colour] * 4)
    primitive = {
        "attributes": attributes,
        "indices": add_accessor(glb, [0, 1, 2, 0, 2, 3][:: 1 if is_facing else -1], "uint8"),
        "material": glb.append("materials", material | {"extensions": {"KHR_materials_unlit": {}}}),
    }
    glb.add_root({"mesh": glb.append("meshes", {"primitives": [primitive]})})


def coloured(*factor, **more):
    return {"pbrMetallicRoughness": {"baseColorFactor": list(factor)}, **more}


def test_materials_reach_the_screen_and_a_take_opened_next_plays_on_the_character(user, view):
    glb = character()
    quarters = np.array([(RED, GREEN), (BLUE, CLEAR)]).repeat(8, axis=0).repeat(8, axis=1)
    textured = {"pbrMetallicRoughness": {"baseColorTexture": {"index": add_texture(glb, png(quarters))}}}
    add_card(glb, -0.2, 0.51, coloured(1, 0, 0, 0.5, alphaMode="BLEND"))  # before what it covers
    for x in (-0.7, -0.2):
        add_card(glb, x, 0.5, coloured(1, 1, 0, 0.1))
    add_card(glb, -0.7, 0.51, textured | {"alphaMode": "MASK"})
    add_card(glb, 0.3, 0.5, coloured(1, 1, 0.2158, 1, doubleSided=True), colour=(0, 1, 1), is_facing=False)
    add_card(glb, 0.3, 0.51, coloured(1, 0, 0, 1), is_facing=False)
    glb.save(Path("cards.glb"))
    window = view("cards.glb")
    assert not window.bench.editors and window.character.name.text() == "cards.glb"
    places = [(-0.6, 1.1), (-0.4, 1.1), (-0.6, 0.9), (-0.4, 0.9), (0.0, 1.0), (0.5, 1.0)]
    wanted = [RED, GREEN, BLUE, (255, 255, 0, 255), (255, 128, 0, 255), (0, 255, 128, 255)]
    assert_allclose(colours_at(window, [(x, y, 0.5) for x, y in places]), wanted, atol=3)
    drop(user, window, "walk.bvh")
    assert window.bench.editor.parts[0].avatar.file.name == "cards.glb" and window.bench.view3d.picture.skins


@pytest.mark.slow
def test_a_dropped_character_follows_a_drag_and_its_undo_and_is_saved(user, view):
    window = view("walk.bvh")
    view3d = window.bench.view3d
    drop(user, window, "me.glb")

    def gap_at_wrist_m():
        figure = view3d.picture.figures[0]
        wrist = figure.positions[figure.names.index("RightHand")]
        return np.linalg.norm(view3d.picture.skins[0].points() - wrist, axis=1).min()

    before = view3d.picture.skins[0].points()
    wrist = np.rint(joint_pixel(window, "RightHand"))
    user.drag(view3d, wrist, wrist - (70, 120), release=False)
    user.wait_for(lambda: abs(view3d.picture.skins[0].points() - before).max() > 0.15)
    assert gap_at_wrist_m() < 0.07
    user.do("mouseup", 1)
    rest(user, window)
    assert abs(view3d.picture.skins[0].points() - before).max() > 0.15 and gap_at_wrist_m() < 0.07
    user.keys("ctrl+z")
    rest(user, window)
    assert_allclose(view3d.picture.skins[0].points(), before, atol=1e-5)
    user.keys("ctrl+s")
    user.give_file("out.glb")
    rest(user, window)
    assert {"Hat", "Body"} <= {node["name"] for node in read_glb(Path("out.glb")).document["nodes"]}
    drop(user, window, "out.glb")
    assert "an animation of its own" in user.answer("Open its animation")
    rest(user, window)
    assert window.bench.editor.path.name == "out.glb"
    user.click(window.character.take_off)
    rest(user, window)
    assert not view3d.picture.skins and not view3d.picture.figures[0].is_covered


@pytest.mark.slow
def test_each_performer_has_their_own_and_an_animated_file_wears_itself(user, view):
    window = view(write_duet(), avatars=["me.glb", "mixamo"])
    assert window.character.name.text() == "me.glb, mixamo" and len(window.bench.view3d.picture.skins) == 2
    user.keys("ctrl+shift+s")
    user.give_file("both.glb")
    rest(user, window)
    assert {"Anna_Hat", "Ben_mixamorig:Hips"} <= {node["name"] for node in read_glb(Path("both.glb")).document["nodes"]}
    editor = Editor("walk.bvh")
    editor.save("plain.glb")
    editor.use_avatar("me.glb")
    editor.save("dressed.glb")
    assert not view("plain.glb").bench.costumes
    assert view("me.glb", "dressed.glb").character.name.text() == "dressed.glb"
    assert view("dressed.glb", avatars=["unreal"]).character.name.text() == "unreal"
    glb = read_glb(Path("dressed.glb"))
    glb.document["animations"][0]["channels"] = []
    glb.save(Path("stiff.glb"))
    window = view("stiff.glb")
    assert window.bench.view3d.picture.skins and "it moves no node" in window.warnings.text()


@pytest.mark.slow
def test_bad_characters_are_refused_by_their_cause_and_the_work_stays(user, view):
    window = view("walk.bvh", avatars=["me.glb"])
    editor = window.bench.editor
    window.bench.edit(lambda: editor.trim(10, 40))
    broken, creature, painted = character(), character(), character()
    broken.document["meshes"][0]["primitives"][0]["indices"] = add_accessor(broken, [0, 1, 60000], "uint16")
    broken.save(Path("broken.glb"))
    creature.document["nodes"][0]["children"] = [1]
    creature.save(Path("creature.glb"))
    Path("cut.vrm").write_bytes(Path("me.glb").read_bytes()[:5000])
    for name, cause in (("broken.glb", "vertex 60000"), ("creature.glb", "Cannot use the avatar"), ("cut.vrm", "cut")):
        drop(user, window, name)
        assert cause in user.answer("OK")
        assert window.character.name.text() == "me.glb" and window.bench.view3d.picture.skins
    for file, cause in (
        (png(np.zeros((1, 1, 4)), claimed_side=30_000), "30,000 × 30,000 pixels"),
        (png(np.zeros((64, 64, 4)))[:45], "is damaged"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "is no PNG"),
    ):
        painted.document["textures"][0]["source"] = add_texture(painted, file)
        painted.save(Path("painted.glb"))
        drop(user, window, "painted.glb")
        assert cause in window.warnings.text() and window.bench.view3d.picture.skins
    assert window.bench.editors == [editor] and editor.unsaved == ["motion"] and len(editor.motion) == 31


def test_when_opengl_fails_the_skeleton_is_shown_and_the_avatar_is_still_saved(user, view, monkeypatch):
    from livetrack.drawing import skin_layer

    monkeypatch.setattr(skin_layer, "_VERTEX_SHADER", "what a poor driver makes of it")
    window = view("walk.bvh", avatars=["me.glb"])
    user.wait_for(lambda: "me.glb cannot be drawn: OpenGL failed" in window.warnings.text())
    rest(user, window)
    picture = window.bench.view3d.picture
    assert not picture.skins and not picture.figures[0].is_covered
    window.bench.editor.save("out.glb")
    assert "Hat" in [node["name"] for node in read_glb(Path("out.glb")).document["nodes"]]


@pytest.mark.slow
def test_stance_width_and_arm_spacing_are_shown_saved_and_remembered(user, view):
    window = view("walk.bvh", avatars=["me.glb"])
    window.bench.editor.save("before.bvh")
    before = window.bench.view3d.picture.skins[0].points()
    user.enter(window.character.stance, "10")
    user.enter(window.character.arms, "20")
    rest(user, window)
    assert abs(window.bench.view3d.picture.skins[0].points() - before).max() > 0.1
    window.bench.editor.save("after.bvh")
    livetrack("retarget", "walk.bvh", "--avatar", "me.glb", "-o", "later.bvh")
    assert_allclose(bvh_positions("after.bvh"), bvh_positions("later.bvh"), atol=1e-5)
    for part in ("Foot", "Hand"):
        left, right = (BONE_INDEX[side + part] for side in ("Left", "Right"))
        narrow, wide = (
            np.linalg.norm(each[:, left] - each[:, right], axis=1).mean()
            for each in map(bvh_positions, ("before.bvh", "after.bvh"))
        )
        assert wide > narrow + 0.1
