"""What the viewer's window offers to save, what it asks before it replaces, and what its export includes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from livetrack import Device, Editor, Take
from testkit.characters import character
from tests.gui.test_viewer_characters import rest
from tests.support import demo, walk, write_motion
from tests.takes.made import make_take
from tests.viewer.takes import write_duet
from tests.viewer.test_avatar_choices import root_of

pytestmark = pytest.mark.slow


def view(user, *names, avatars=()):
    from livetrack.viewer.qt.window import ViewerWindow

    window = user.open(ViewerWindow([Path(name) for name in names], avatars=[Path(name) for name in avatars]))
    rest(user, window)
    return window


def with_sword(frame):
    samples = np.append(frame.samples, frame.samples[-1:])
    return replace(frame, devices=(*frame.devices, Device("sword", role="prop")), samples=samples)


def test_each_performers_file_is_replaced_only_when_that_is_agreed(user):
    window = view(user, write_duet())
    Path("both.Ben.bvh").write_text("mine")
    for answer in ("Cancel", "Replace"):
        assert Path("both.Ben.bvh").read_text() == "mine" and not Path("both.Anna.bvh").exists()
        user.keys("ctrl+shift+s")
        user.give_file("both.bvh")
        user.wait_for(lambda: "Replace these" in user.dialog_text())
        assert user.answer(answer).endswith("\n\n• both.Ben.bvh")
        rest(user, window)
    assert root_of("both.Anna.bvh") == root_of("both.Ben.bvh") == "Hips"


def test_a_characters_format_is_offered_and_its_root_motion_is_saved_and_exported_as_ticked(user):
    make_take("takes/walk.mcap", 0, frames=list(map(with_sword, demo()[1][:271])))
    Take("takes/walk.mcap").cut("step", 2.0, 2.2)
    window = view(user, "takes/walk.mcap", "takes", avatars=["mixamo"])
    assert window.mode is window.pose  # a folder is nothing to compare with
    assert [window.takes.table.header().logicalIndex(at) for at in range(3)] == [0, 7, 8]  # name, rating, keep
    picture = window.bench.view3d.picture
    assert any(np.allclose(dot.position, picture.boxes[0].position) for dot in picture.dots)  # seen through the skin
    tick = window.character.root_motion
    assert tick.isChecked() and "--no-root-motion" not in window.warnings.text()
    user.click(tick, (8, tick.height() // 2))
    rest(user, window)
    assert tick.isVisible() and not tick.isChecked()
    user.keys("ctrl+s")
    assert Path(user.dialog().selectedFiles()[0]).name == "walk-edited.fbx"
    user.give_file("stock.bvh")
    rest(user, window)
    assert root_of("takes/stock.bvh").endswith("Hips")

    user.click(window.takes.export)
    dialog = user.dialog()
    assert "not included" in dialog.source.text() and dialog.character.text() == "mixamo, for every performer"
    user.choose(dialog.format, "bvh")
    user.click(dialog.export)
    user.wait_for(lambda: "Files written" in user.dialog_text())
    user.answer("OK")
    assert root_of("takes/export/walk_step.bvh").endswith("Hips")


def test_an_fbx_that_is_opened_alone_says_its_unit_once(user):
    write_motion(Path("walk.bvh"), walk(300, 320))
    character().save(Path("me.glb"))
    editor = Editor("walk.bvh")
    editor.use_avatar("me.glb")
    editor.save("hero.fbx")
    window = view(user, Path("hero.fbx").absolute())
    assert window.bench.editors and window.bench.costumes
    assert window.warnings.text().count("taking one unit as") == 1
    assert window.warnings.text().startswith("hero.fbx: ")
