"""The viewer's list of takes, driven with the mouse and the keys. What it saves is read as plain TOML."""

import tomllib
from pathlib import Path

import pytest

from livetrack import Take
from tests.support import bvh_positions, demo
from tests.takes.made import make_take

pytestmark = pytest.mark.slow


def saved(name):
    return tomllib.loads(Path(f"recordings/{name}.edits.toml").read_text("utf-8"))


def settle(user, window):
    for _ in range(2):
        user.wait_for(lambda: not window.bench.jobs.is_busy)
        user.pause(0.05)


def click_row(user, table, row):
    user.click(table.viewport(), (30, table.visualItemRect(table.topLevelItem(row)).center().y()))


@pytest.fixture
def window(user):
    from livetrack.viewer.qt.window import ViewerWindow

    make_take("recordings/walk.mcap", 0, markers={2.0: "step"}, frames=demo()[1][:271])
    make_take("recordings/walk-002.mcap", 1)
    Path("recordings/junk.mcap").write_text("junk")
    window = user.open(ViewerWindow([Path("recordings")]))
    settle(user, window)
    return window


def test_takes_are_rated_annotated_and_renamed(user, window):
    panel = window.takes
    assert [panel.table.topLevelItem(at).text(0) for at in range(3)] == ["walk", "walk-002", "junk"]
    assert "junk.mcap is not a" in panel.form.problems.text()
    click_row(user, panel.table, 1)
    user.click(panel.form.keep)
    user.choose(panel.form.rating, "★★★")
    user.click(panel.form.notes)
    user.do("type", "--delay", 2, "too slow")
    Take("recordings/walk-002.mcap").notes = "from the run"
    click_row(user, panel.table, 0)
    assert saved("walk-002").items() >= {"keep": True, "rating": 3, "notes": "too slow\nfrom the run"}.items()
    assert not panel.form.notes.toPlainText() and not Path("recordings/walk.edits.toml").exists()

    click_row(user, panel.table, 1)
    user.enter(panel.form.name, "walk")
    assert "already exists" in user.answer("OK")
    user.enter(panel.form.name, "stroll")
    assert saved("stroll")["rating"] == 3
    assert [panel.table.topLevelItem(1).text(at) for at in (0, 7, 8)] == ["stroll", "★★★", "keep"]
    user.keys("ctrl+t")
    assert panel.isHidden()


def test_the_kept_segments_are_exported(user, window):
    Take("recordings/walk.mcap").cut("step", 1.0, 2.0)
    Take("recordings/junk.mcap").keep = True
    user.click(window.takes.export)
    dialog = user.dialog()
    user.choose(dialog.format, "bvh")
    user.click(dialog.export)
    user.wait_for(lambda: "Files written" in user.dialog_text())
    said = user.answer("OK")
    assert "Files written: 1." in said and "junk.mcap" in said
    assert len(bvh_positions("recordings/export/walk_step.bvh")) == 61


def test_segments_are_in_the_takes_time_even_after_a_trim_and_a_change_of_speed(user, window):
    panel = window.takes
    bench = window.bench
    click_row(user, panel.table, 0)
    assert not panel.parts.cut_range.isEnabled()
    user.click(panel.form.open)
    settle(user, window)
    bench.seek(150)
    user.click(panel.parts.mark)
    assert bench.editor.markers == [(120, "step"), (150, "")] and not bench.editor.unsaved
    user.click(panel.parts.cut_at_markers)
    bench.edit(lambda: bench.editor.trim(60, 180))
    bench.edit(lambda: bench.editor.change_speed(2.0))
    for frame, key in ((15, "i"), (45, "o")):
        bench.seek(frame)
        user.keys(key)
    user.enter(panel.parts.name, "middle")
    assert saved("walk")["segment"] == [
        {"name": "step", "start_s": 2.0, "end_s": 2.5},
        {"name": "part-1", "start_s": 2.5},
        {"name": "middle", "start_s": 1.5, "end_s": 2.5},
    ]
    click_row(user, panel.parts.table, 1)
    assert (bench.playhead.first, bench.playhead.last) == (30, 45)
    user.click(panel.parts.remove)
    user.tick(panel.parts.table, 1, column=3)
    assert [(each["name"], each.get("keep")) for each in saved("walk")["segment"]] == [
        ("part-1", False),
        ("middle", None),
    ]

    user.enter(panel.form.name, "march")
    user.answer("Discard")
    settle(user, window)
    assert [editor.path.name for editor in bench.editors] == ["march.mcap"] and len(bench.editor.markers) == 2
