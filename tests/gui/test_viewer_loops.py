"""Making a loop in the viewer, with the keys."""

from pathlib import Path

import numpy as np
import pytest

from livetrack.animation.performance import Performance
from livetrack.formats.bvh.writer import write_bvh
from tests.gui.test_viewer import seek, settle
from tests.support import walk


@pytest.mark.slow
def test_a_loop_of_the_range_plays_on_without_a_leap_and_is_undone(user):
    from livetrack.viewer.qt.window import ViewerWindow

    write_bvh(Path("walk.bvh"), Performance.of(walk(240, 560)).retimed(1.0, 1 / 30))
    window = user.open(ViewerWindow([Path("walk.bvh")]))
    settle(user, window)
    bench = window.bench
    seek(user, window, 45)
    user.keys("i", "ctrl+l")
    user.wait_for(lambda: bench.playhead.is_playing)
    assert float(window.message.text().split()[4]) >= 1.5
    assert bench.playhead.frame_count == 33

    window.timer.stop()
    bench.playhead.seek(32)
    seen = []
    for elapsed_s in (0.0, 1.01 / 30):
        bench.advance(elapsed_s)
        seen.append(bench.motion.translations[bench.playhead.frame, 0] - bench.view3d.centre)
    assert bench.playhead.frame == 0
    assert np.ptp(bench.motion.translations[:, 0, 2]) > 0.7
    assert np.linalg.norm(seen[1] - seen[0]) < 0.04

    user.keys("ctrl+z")
    user.wait_for(lambda: bench.playhead.frame_count > 100)
