"""The real window, on a virtual screen."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from livetrack import read_frames
from tests.standin.runtime import script_of
from tests.support import COMMAND, free_port, livetrack, need, real_recording


@pytest.fixture
def screen(tmp_path, monkeypatch):
    """Call it for the screen's pixels, as RGB."""
    need(shutil.which("Xvfb"), "Xvfb")
    arguments = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x700x24", "-fbdir", tmp_path, "-nolisten", "tcp"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        monkeypatch.setenv("DISPLAY", ":" + server.stdout.readline().strip())
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")

        def pixels():
            dump = np.fromfile(tmp_path / "Xvfb_screen0", np.uint8)
            return dump[-700 * 1024 * 4 :].reshape(700, 1024, 4)[60:, :770, 2::-1].astype(int)  # the 3D view alone

        yield pixels
        server.terminate()


def wait_for(screen, test):
    deadline = time.monotonic() + 60
    while not test(pixels := screen()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return pixels


def figure(pixels):
    red, _, blue = np.moveaxis(pixels, -1, 0)
    return blue > red + 70  # its left side


def dots(pixels, colour):
    return (abs(pixels - colour).max(axis=-1) < 12).sum()


def test_a_late_monitor_shows_a_real_recording_moving_and_can_close(screen, steamvr):
    frames = real_recording("squats")
    hardware, steps = script_of(frames)
    steps["poses"]["valid"][100:, 4] = 0
    steamvr(hardware, steps)
    port = free_port()
    arguments = ["run", "--rate", "90", "--record", "take", "--send", f"osc://127.0.0.1:{port}"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL) as service:
        wait_for(screen, lambda _: Path("take.bvh").exists())
        with subprocess.Popen([*COMMAND, "monitor", "--port", str(port)], stderr=subprocess.PIPE) as monitor:
            try:
                first = wait_for(screen, lambda p: figure(p).sum() > 400 and dots(p, (255, 77, 77)) > 30)
                assert dots(first, (61, 220, 132)) > 300
                wait_for(screen, lambda p: (figure(p) & ~figure(first)).sum() > 300)
                assert "choose another" in livetrack("monitor", "--port", port, code=2).stderr
            finally:
                monitor.terminate()
            assert b"Traceback" not in monitor.stderr.read()
    assert service.returncode == 0 and len(list(read_frames("take.mcap"))) == len(frames)


def test_the_demo_opens_the_monitor_and_closes_it(screen):
    with subprocess.Popen([*COMMAND, "demo", "--duration", "600"], stdout=subprocess.DEVNULL) as demo:
        try:
            wait_for(screen, lambda pixels: figure(pixels).sum() > 400)
        finally:
            demo.terminate()
    wait_for(screen, lambda pixels: not figure(pixels).any())
    assert demo.returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="needs X11")
def test_a_display_that_does_not_work_is_explained():
    run = livetrack("monitor", "--port", free_port(), code=2, env={"DISPLAY": ":0", "QT_QPA_PLATFORM": "none"})
    assert "cannot open" in run.stderr
