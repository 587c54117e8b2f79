"""All that commit 684e720 released is still there, and is used in the same way. Additions are allowed."""

import json
import operator
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest

import livetrack
from tests.released import surface
from tests.support import ROOT

RELEASED = json.loads(Path(__file__).with_name("684e720.json").read_text("utf-8"))


@pytest.mark.parametrize("name", RELEASED["names"])
def test_a_name_can_be_imported(name):
    module, _, own = name.rpartition(".")
    home = livetrack.ik if module else livetrack
    assert own in home.__all__
    assert getattr(home, own) is not None


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_a_signature_has_at_most_gained_optional_parameters(name):
    released = RELEASED["signatures"][name]
    today = surface.signatures()[name]
    by_position = [each for each in released if "positional" in each]
    assert today[: len(by_position)] == by_position
    assert set(released) <= set(today)
    assert [each for each in today if each not in released and each.endswith("required")] == []


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_has_at_most_gained_optional_flags(name):
    released = RELEASED["commands"][name]
    today = surface.commands()[name]
    for flag, use in released.items():  # one that could be given once may since be given more often
        assert today.get(flag) in (use, use.replace("a value, once", "a value, repeatable")), flag
    assert [flag for flag in today.keys() - released.keys() if today[flag].endswith("required")] == []


@pytest.mark.parametrize("group", RELEASED["entry_points"])
def test_an_entry_point_group_has_its_members(group):
    for name in RELEASED["entry_points"][group]:
        assert callable(entry_points(group=group)[name].load())


def test_the_built_in_plug_ins_take_the_same_parameters():
    today = surface.plugin_parameters()
    for plugin, parameters in RELEASED["plugin_parameters"].items():
        assert {name: today[plugin].get(name) for name in parameters} == parameters, plugin


def test_the_documented_attributes_are_there():
    take = ROOT / "recordings/demo.mcap"
    pipeline = livetrack.Pipeline(livetrack.load_calibration(take))
    frame = next(livetrack.read_frames(take))
    editor = livetrack.Editor(ROOT / "recordings/demo.bvh")
    editor.trim(200, 260)
    editor.detect_plants()
    comparison = editor.try_rig()
    documented = [
        (pipeline, "calibration.body.names calibration.body.parents calibration.body.rest_positions"),
        (frame, "time devices positions rotations"),
        (frame.devices[0], "serial role kind"),
        (pipeline.step(frame), "time bones positions rotations"),
        (livetrack.Sample(0.0, (0, 0, 0), (0, 0, 0, 1), True), "time position rotation tracked"),
        (editor, "motion rest_pose markers warnings unsaved pins method control plants trackers"),
        (editor.motion, "frame_time_s skeleton local_rotations"),
        (editor.motion.pose(0), "skeleton translations local_rotations"),
        (editor.plants[0], "joint first_frame last_frame edited"),
        (editor.trackers["SIM-head"], "bone role offset_m turn_degrees model stages"),
        (comparison, "reference estimate first_frame notes metrics"),
        (comparison.score("position"), "unit curves summary"),
    ]
    for thing, names in documented:
        operator.attrgetter(*names.split())(thing)
    assert len(editor.motion) == 61
    assert np.shape(pipeline.step(frame).rotations) == (22, 4)
    assert issubclass(livetrack.SourceEnded, Exception)
    assert issubclass(livetrack.LivetrackError, Exception)
