from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from livetrack import Editor, LivetrackError, ik
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.documents.layout_toml import load_layout
from livetrack.simulation.models import Model
from livetrack.tracking.frame import Device
from livetrack.viewer.playhead import Playhead
from tests.support import ROOT, SHARED, bvh_positions, livetrack, shared, walk, write_motion

DIALECTS = sorted(path.name for path in (SHARED / "data/bvh-dialects").glob("*.bvh")) or ["none"]


@pytest.fixture
def editor():
    write_motion(Path("walk.bvh"), walk())
    return Editor("walk.bvh")


@pytest.mark.parametrize("name", DIALECTS)
def test_any_bvh_is_saved_as_it_was_and_then_as_it_is_edited(name):
    editor = Editor(path := shared(f"data/bvh-dialects/{name}"))
    editor.save("same.bvh")
    original, same = read_bvh(path), read_bvh(Path("same.bvh"))
    assert same.hierarchy.split() == original.hierarchy.split()
    assert_allclose(same.values, original.values, atol=2e-3)
    frame, skeleton = len(editor.motion) // 2, editor.motion.skeleton
    joint = max(range(len(skeleton.names)), key=lambda at: skeleton.chain_to(at).sum())
    editor.drag(frame, skeleton.names[joint], goal := editor.motion.pose(frame).world_poses()[0][joint] + 0.03, 0.1)
    editor.save("edited.bvh")
    assert_allclose(editor.motion.pose(frame).world_poses()[0][joint], goal, atol=2e-3)
    saved, meant = read_bvh(Path("edited.bvh")).motion, editor.state.clip.as_in_file(editor.motion)
    in_units = 1e-4 / editor.state.clip.metres_per_unit
    assert_allclose(saved.world_poses()[0], meant.world_poses()[0][:, : len(saved.skeleton.names)], atol=in_units)


def test_a_take_opens_as_solve_gives_it():
    livetrack("solve", ROOT / "recordings/demo.mcap", "-o", "solved.bvh")
    Editor(ROOT / "recordings/demo.mcap").save("viewed.bvh")
    assert_allclose(bvh_positions("viewed.bvh"), bvh_positions("solved.bvh"), atol=1e-4)


def test_any_run_of_edits_is_undone_and_redone_exactly(editor):
    def snapshot():
        return editor.motion.local_poses(), editor.plants, editor.pins, editor.trackers, editor.unsaved

    edits = [
        editor.pin_feet,
        lambda: editor.drag(50, "Head", (0.1, 1.3, 0.2), 0.1),
        editor.detect_plants,
        lambda: editor.trim(20, 200),
        lambda: editor.drag(35, "LeftHand", (0.3, 1.3, 0.2), 0.1),
        lambda: editor.change_speed(0.7),
        lambda: editor.add_plant("LeftHand", 3, 30),
        editor.apply_plants,
        lambda: editor.place_tracker("Chest"),
        lambda: editor.drag(0, "Hips", (0.0, 0.8, 0.0), 0.1),
    ]
    states = [snapshot()]
    for edit in edits:
        edit()
        states.append(snapshot())
    assert states[0][-1] == [] and states[-1][-1] == ["motion", "footplants", "layout"]
    for move, expected in [*((editor.undo, s) for s in states[-2::-1]), *((editor.redo, s) for s in states[1:])]:
        move()
        assert_array_equal(snapshot()[0], expected[0])
        assert snapshot()[1:] == expected[1:]


def test_plants_follow_a_trim_and_a_change_of_speed(editor):
    for span in ((0, 5), (10, 40), (100, 140)):
        editor.add_plant("LeftFoot", *span)
    editor.trim(20, 120)
    editor.change_speed(2.0)
    assert [(plant.first_frame, plant.last_frame) for plant in editor.plants] == [(0, 10), (40, 50)]


def test_footplants_that_no_longer_fit_their_file_are_unsaved(editor):
    editor.add_plant("LeftFoot", 0, 5)
    editor.save_plants("plants.json")
    assert editor.unsaved == []
    editor.trim(0, 100)
    assert editor.unsaved == ["motion", "footplants"]


def test_a_drag_out_of_reach_leaves_the_pins_where_they_are(editor):
    before, feet = editor.motion.world_poses()[0], list(map(editor.motion.skeleton.index, ("LeftFoot", "RightFoot")))
    editor.pin_feet()
    editor.drag(30, "LeftHand", before[30, 0] + (1.0, 2.0, 0.5))
    after = editor.motion.world_poses()[0]
    assert_allclose(after[:, feet], before[:, feet], atol=2e-3)
    assert after[30, editor.motion.skeleton.index("LeftHand"), 1] > 1.8


def test_a_layout_is_saved_with_each_trackers_model(editor):
    editor.load_layout("3")
    first, second = (editor.place_tracker("Hips", (0.1, 0.0, 0.0), turn_degrees=(0, 90, 0)) for _ in range(2))
    editor.set_tracker_model(first, "vive")
    editor.set_tracker_model(second, [("noise", {"mm": [1, 2, 3]}), ("latency", {"ms": 30})])
    editor.save_layout("mine.toml")
    layout = load_layout("mine.toml")
    assert [tracker.serial for tracker in layout.trackers[3:]] == ["SIM-waist", "SIM-waist-2"]
    assert layout.models[first].name == "vive" and layout.trackers[4].turn_degrees.tolist() == [0, 90, 0]
    assert Model("", by_serial=layout.models).stages_for(Device(second)) == editor.state.layout.models[
        second
    ].stages_for(Device(""))


def test_two_motions_of_one_creature_are_compared():
    reference, estimate = (Editor(shared("data/bvh-dialects/blender_nonhuman.bvh")) for _ in range(2))
    estimate.trim(half := len(estimate.motion) // 2, len(estimate.motion) - 1)
    estimate.save("half.bvh")  # whose up axis is guessed differently
    comparison = Editor("half.bvh").compare(reference, offset_s=-half * estimate.motion.frame_time_s)
    assert max(curve.max() for curve in comparison.score("position").curves.values()) < 0.01
    with pytest.raises(LivetrackError, match="needs humanoids"):
        comparison.score("anatomic")


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda e: e.trim(5, 240), "0 to 239"),
        (lambda e: e.trim(50, 10), "first before the last"),
        (lambda e: e.drag(-1, "Head", (0, 0, 0)), "0 to 239"),
        (lambda e: setattr(e, "control", ik.Control({"Hed": 1.0})), "Did you mean 'Head'"),
        (lambda e: e.change_speed(0), "factor"),
        (lambda e: e.drag(0, "Hed", (0, 0, 0)), "Did you mean 'Head'"),
        (lambda e: e.place_tracker("Head", (0, 20, 0)), "no more than 2"),
        (lambda e: e.set_tracker_model("SIM-head", [("noise", {"mm": -1})]), "mm is -1"),
        (lambda e: e.save("walk.bvh"), "already exists.*overwrite=True"),
        (lambda e: e.save("walk.mcap", overwrite=True), "ends in .bvh"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(editor, attempt, complaint):
    with pytest.raises(LivetrackError, match=complaint):
        attempt(editor)
    assert not editor.history.done


def test_the_playhead_loops_within_its_range_or_stops_at_its_end():
    playhead = Playhead(100, 0.1)
    playhead.select(20, 29)
    playhead.rate = 2.0
    playhead.toggle()
    playhead.advance(0.66)
    assert playhead.frame == 23
    playhead.loops = False
    playhead.advance(1.0)
    assert (playhead.frame, playhead.is_playing) == (29, False)
