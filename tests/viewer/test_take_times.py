"""An editor's frames, placed in the time of its take."""

import re
from pathlib import Path

import pytest

from livetrack import Editor, LivetrackError
from livetrack.formats.documents.edits_toml import Segment
from livetrack.viewer.takes import frames_of, take_time_s
from tests.support import demo
from tests.takes.made import make_take


@pytest.mark.slow
def test_a_loop_has_no_time_in_its_take_but_a_part_that_is_in_order_has():
    make_take("walk.mcap", 0, frames=demo()[1][:560])
    editor = Editor(Path("walk.mcap"))
    said = editor.loop(300)[0]
    start_s, end_s = map(float, re.findall(r"\d+\.\d+", said)[:2])
    with pytest.raises(LivetrackError, match="Undo the loop"):
        take_time_s(editor, 0)
    with pytest.raises(LivetrackError, match="Undo the loop"):
        frames_of(editor, Segment("walk", 5.5, 6.5))
    last = len(editor.motion) - 2
    editor.trim(last - 1, last)
    assert start_s <= take_time_s(editor, 1) <= end_s, said
    editor.undo()
    editor.undo()
    assert take_time_s(editor, 330) == pytest.approx(5.5)
