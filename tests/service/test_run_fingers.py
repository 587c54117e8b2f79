"""`run --fingers`, from each source to the take and the BVH."""

from pathlib import Path

import numpy as np
import pytest

from livetrack import LivetrackError, read_frames
from livetrack.service.settings import RunSettings
from livetrack.service.settings_toml import load_settings
from livetrack.service.sources import open_source, source_options
from tests.calibration.test_grips import held
from tests.drivers.test_steamvr_fingers import KEYS, bends_in, bent
from tests.standin import runtime
from tests.support import livetrack


def test_the_settings_file_can_ask_for_fingers():
    Path("studio.toml").write_text("fingers = true")
    assert source_options(load_settings(Path("studio.toml"))) == {"fingers": True}
    assert not source_options(RunSettings())


def test_the_demo_gives_its_fingers_and_no_face():
    source = open_source("demo", source_options(RunSettings("demo", fingers=True)))
    assert list(source.poll(0.0).channels) == ["demo 1 left hand", "demo 1 right hand"]


def test_only_a_source_that_has_performers_is_told_how_many_unless_its_options_say():
    assert source_options(RunSettings("demo", performer_count=2)) == {"performers": 2}
    assert source_options(RunSettings("demo", source_options={"performers": 3}, performer_count=2)) == {"performers": 3}
    assert not source_options(RunSettings("steamvr", performer_count=2))


def test_a_source_without_hands_points_to_merge_unless_that_is_given():
    with pytest.raises(LivetrackError, match=r"source vmc has none.*--merge"):
        source_options(RunSettings("vmc:39539", fingers=True))
    Path("studio.toml").write_text('source = "vmc:39539"\nfingers = true\nmerge = ["vmc:39539"]')
    assert not source_options(load_settings(Path("studio.toml")))
    assert not source_options(RunSettings("replay:take.mcap", fingers=True))


@pytest.mark.slow
def test_fingers_are_in_the_take_and_the_bvh_only_when_asked_for(steamvr):
    steamvr(*runtime.script_of(held("vive_controller")), hand_steps=bent(*range(80)))
    for stem, flags in (("with", ["--fingers"]), ("without", ["--calibration", "with.mcap"])):
        livetrack("run", *runtime.ONCE, "--no-tpose", "--record", stem, "--rate", 90, "--no-sounds", *flags)
    frames = list(read_frames("with.mcap"))
    for side in KEYS:
        assert np.allclose(bends_in(frames, side), np.arange(len(frames)) % 80, atol=0.01)
    assert "LeftIndexDistal" in Path("with.bvh").read_text()
    assert not any(frame.channels for frame in read_frames("without.mcap"))
    assert "Index" not in Path("without.bvh").read_text()
