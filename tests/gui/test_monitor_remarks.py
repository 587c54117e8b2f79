"""What the monitor's keys and fields send about a take."""

from contextlib import closing

import pytest

from livetrack import Monitor


@pytest.mark.slow
def test_a_take_is_kept_rated_annotated_and_renamed_by_keys(user):
    from livetrack.monitor.qt.window import MonitorWindow

    sent = []
    with closing(Monitor(port=0)) as monitor:
        monitor.send = lambda *words, to=None: sent.append(words)
        window = user.open(MonitorWindow(monitor))
        window.timer.stop()  # or it would find that there is no run
        window.controls.setEnabled(True)
        user.keys("k", "d", "r", "4", "m", "w", "k", "space", "d", "Return", "g", "m", "Return", "1")
        user.choose(window.controls.remarks.rating, "No rating")
    assert sent == [
        *[("keep",), ("reject",), ("rate", "4"), ("marker",), ("note", "k d"), ("rename", "m")],
        *[("filter", "weak_limbs"), ("rate", "0")],
    ]
