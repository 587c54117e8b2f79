"""Root motion and spacing, chosen from Python."""

from pathlib import Path

import numpy as np
import pybvh
import pytest

from livetrack import Editor, Take, export_takes
from tests.support import demo, walk, write_motion
from tests.takes.made import make_take

pytestmark = pytest.mark.slow


def root_of(path):
    return Path(path).read_text().split()[2]


def positions_m(path):
    return pybvh.read_bvh_file(path).joint_positions() / 100


def test_an_editor_saves_with_the_root_motion_and_the_spacing_that_it_is_given():
    write_motion(Path("walk.bvh"), walk(300, 320))
    editor = Editor("walk.bvh")
    for name, choices in {
        "rooted.bvh": {},
        "stock.bvh": {"root_motion": False},
        "wide.bvh": {"root_motion": False, "stance_width": 10},
    }.items():
        editor.use_avatar("mixamo", **choices)
        editor.save(name)
    assert root_of("rooted.bvh") == "Root" and root_of("stock.bvh").endswith("Hips")
    assert np.abs(positions_m("wide.bvh") - positions_m("stock.bvh")).max() > 0.05
    assert "stance width of 10" in " ".join(Editor("walk.bvh").use_avatar("mixamo"))


def test_so_does_the_export_of_a_folder():
    make_take("takes/walk.mcap", 0, frames=demo()[1][:271])
    Take("takes/walk.mcap").cut("step", 2.0, 2.2)
    export_takes("takes", "stock", format="bvh", avatar="mixamo", root_motion=False, jobs=1)
    export_takes("takes", "wide", format="bvh", avatar="mixamo", root_motion=False, arm_spacing=20, jobs=1)
    assert root_of("stock/walk_step.bvh").endswith("Hips")
    assert np.abs(positions_m("wide/walk_step.bvh") - positions_m("stock/walk_step.bvh")).max() > 0.05
    assert export_takes("takes", "wide", format="bvh", avatar="mixamo", root_motion=False, jobs=1).up_to_date
