"""A model that nobody rigged is called that, and is not blamed on the names of its bones."""

from pathlib import Path

import pytest

from livetrack.errors import LivetrackError
from livetrack.formats.avatars import load_avatar
from tests.figures import write_glb


def test_a_scene_of_several_things_without_bones_has_no_skeleton():
    things = [{"name": name} for name in ("Cube", "Camera", "Light")]
    write_glb("scene.glb", {"nodes": [*things, {"name": "Scene", "children": [0, 1, 2]}]})
    with pytest.raises(LivetrackError, match="no skeleton") as refusal:
        load_avatar(Path("scene.glb"))
    assert "mapping" not in str(refusal.value)
