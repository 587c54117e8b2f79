import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from livetrack import read_frames
from livetrack.formats.bvh.writer import BvhWriter
from livetrack.service.settings import RunSettings
from livetrack.service.startup import open_service
from tests.support import COMMAND, INTERRUPTIBLE, Listener, bvh_positions, decode, interrupt, livetrack

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def interrupted_run(stop, after_s):
    """Return its exit code, and the time of the last pose that it streamed."""
    with Listener() as engine:
        arguments = ["run", "--source", "demo", "--loop", "--record", "take", "--send", f"vmc://{engine.address}"]
        process = subprocess.Popen([*INTERRUPTIBLE, *arguments], stdout=subprocess.PIPE)
        try:
            process.stdout.close()  # as when the terminal has gone
            deadline = time.monotonic() + 120
            while not Path("take.bvh").exists() and time.monotonic() < deadline and process.poll() is None:
                time.sleep(0.005)
            time.sleep(after_s)
            stop(process)
            code = process.wait(30)
        finally:
            process.kill()
    return code, [values[0] for address, values in decode(engine.datagrams[-4:]) if address == "/VMC/Ext/T"][-1]


@pytest.mark.parametrize("after_s", [0.15, 1.68])
def test_after_a_kill_both_files_open_and_little_is_missing(after_s):
    _, streamed_s = interrupted_run(subprocess.Popen.kill, after_s)
    take = json.loads(livetrack("info", "take.mcap", "--json").stdout)
    assert not take["finished"] and take["duration_s"] > streamed_s - 0.5
    assert 0.2 + len(bvh_positions("take.bvh")) / 60 > streamed_s - 0.5
    assert "cut short" in livetrack("solve", "take.mcap", "-o", "again.bvh").stderr


@pytest.mark.parametrize("name", ["SIGINT", *(pytest.param(name, marks=posix_only) for name in ("SIGTERM", "SIGHUP"))])
def test_ctrl_c_finishes_the_files(name):
    code, streamed_s = interrupted_run(
        interrupt if name == "SIGINT" else lambda run: run.send_signal(getattr(signal, name)), 0.3
    )
    take = json.loads(livetrack("info", "take.mcap", "--json").stdout)
    assert code == 0 and take["finished"] and take["duration_s"] == pytest.approx(streamed_s, abs=1e-4)
    assert len(bvh_positions("take.bvh")) == pytest.approx(60 * (streamed_s - 0.2) + 1, abs=1)


@posix_only
def test_when_the_disk_fills_both_files_stay_readable():
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (90_000, 90_000))

    livetrack("demo", "--no-monitor", "--duration", 0.3)  # the compiler's cache needs room too
    arguments = [*COMMAND, "run", "--source", "demo", "--speed", "4", "--record", "take"]
    run = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=small_disk)
    assert run.returncode == 1 and run.stdout.count("FAILED") == 2
    with pytest.warns(UserWarning, match="cut short"):
        assert len(bvh_positions("take.bvh")) > 60 and len(list(read_frames("take.mcap"))) > 90


@pytest.mark.parametrize("existing", ["my.take.mcap", "my.take.bvh"])
def test_an_existing_take_is_never_overwritten(existing):
    Path(existing).write_text("precious")
    assert "already exists" in livetrack("run", "--source", "demo", "--record", "my.take", code=2).stderr
    assert Path(existing).read_text() == "precious" and list(Path().iterdir()) == [Path(existing)]


class Counter:
    name = "counter"

    def __init__(self, target):
        self.count, self.reached, self._target = 0, threading.Event(), target

    def send(self, tick):
        self.count += 1
        if self.count == self._target:
            self.reached.set()


class Broken:
    name = "broken"

    def send(self, tick):
        raise RuntimeError("no luck")


def run_demo(*outputs):
    said = []
    settings = RunSettings("demo", {"speed": 20}, Path("take"))
    with open_service(settings, said.append, said.append) as service:
        for output in outputs:
            service.outputs.append(output)
        return service.run(), "\n".join(said)


def test_a_failing_file_or_target_is_reported_once_and_stops_nothing_else(monkeypatch):
    def full(self):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(BvhWriter, "flush", full)
    counter = Counter(0)
    whole, said = run_demo(Broken(), counter)
    assert not whole and said.count("take.bvh FAILED") == 1 and said.count("no luck") == 1
    assert counter.count == len(list(read_frames("take.mcap"))) == 1350


def test_a_stalled_disk_holds_up_nothing_and_loses_nothing(monkeypatch):
    counter, flush, outran = Counter(1350), BvhWriter.flush, []

    def stalled(self):
        outran.append(counter.reached.wait(60))
        flush(self)

    monkeypatch.setattr(BvhWriter, "flush", stalled)
    whole, _ = run_demo(counter)
    assert whole and all(outran) and len(bvh_positions("take.bvh")) == 888
