"""What a studio does to a running service."""

import errno
import shutil
import socket
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from livetrack_drivers.playback import Playback
from numpy.testing import assert_allclose

from livetrack import LivetrackError, Source, limits, read_frames
from livetrack.formats.growing_file import GrowingFile
from livetrack.offline.describe import describe_file
from livetrack.osc.packing import pack_message
from livetrack.pipeline.body_solver import BodySolver
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.service.control.remote import RemoteControl
from livetrack.service.recording import disk, live_file
from livetrack.service.recording import session as recording_session
from livetrack.service.recording import take as take_module
from livetrack.service.service import Service
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from livetrack.simulation.displacements import Noise
from livetrack.simulation.models import Model, Stage
from livetrack.simulation.stream import VirtualStream
from livetrack.tracking.frame import Frame, Status
from testkit.long_session import SimulatedClock, run_session
from tests.standin.runtime import script_of
from tests.support import bvh_positions, copied, demo, running


class LiveDemo(Source):
    """Live devices that do the demo. `script` is called before each poll."""

    def __init__(self, script):
        self.script, self.polls, self.ahead_s = script, 0, 0.0

    def poll(self, elapsed_s):
        self.script(elapsed_s)
        frame, self.polls = demo()[1][round(elapsed_s * 90) % 1350], self.polls + 1
        samples = frame.samples.copy()
        samples["time"] = elapsed_s + self.ahead_s
        return Frame(elapsed_s + self.ahead_s, frame.devices, samples)


class Session:
    """On a simulated clock. `self.script` can act at each poll."""

    def __init__(self, duration_s, model=None):
        self.said, self.played, self.clock, self.script = [], [], SimulatedClock(), lambda _: None
        self.source = LiveDemo(lambda elapsed_s: self.script(elapsed_s))
        settings = RunSettings(record=Path("takes/take"), rate_hz=90, duration_s=duration_s)
        voice = Voice(self.said.append, self.played.append)
        self.service = Service(settings, self.source, voice, calibration=demo()[0], model=model)
        self.service.clock = self.clock

    def heard(self, text):
        return sum(text in line for line in self.said)

    def once(self, at_s, action):
        def script(elapsed_s):
            if elapsed_s >= at_s:
                self.script = lambda _: None
                action()

        self.script = script

    def once_both_files_exist(self, action, then):
        """The simulated clock waits for the disk's threads, which keep real time."""

        def script(elapsed_s):
            wait_until(lambda: elapsed_s < 0.1 or self.heard("Recording takes"))
            if elapsed_s >= 1.0:
                wait_until(Path("takes/take.bvh").exists)
                self.script = then
                action()

        self.script = script

    def stop_on(self, text, times):
        return lambda _: self.heard(text) >= times and self.service.stop.set()

    def stall(self, seconds):
        self.clock.time += seconds


def wait_until(test):
    deadline = time.monotonic() + 60
    while not test():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_session_with_standby_a_reset_and_a_spare_needs_no_restart():
    checks, _ = run_session(Path(), 10, 30.0)
    assert [name for name, passed in checks.items() if not passed] == []


def test_a_stall_is_a_marked_gap_in_which_the_bvh_holds_still():
    session = Session(7.0)
    session.once(3.0, lambda: session.stall(2.0))
    assert session.service.run()
    take, hips = describe_file(Path("takes/take.mcap")), bvh_positions("takes/take.bvh")[:, 0]
    assert_allclose([list(gap.values()) for gap in take["gaps"]], [[3.0, 5.0]], atol=0.03)
    assert any("No samples from 3.0" in event["text"] for event in take["events"])
    assert len(hips) == 421 and np.ptp(hips[183:299], axis=0).max() == 0 < np.ptp(hips[303:], axis=0).max()


def test_a_clock_that_steps_back_loses_nothing():
    session = Session(2.0)
    session.once(1.0, lambda: session.stall(-500.0))
    assert session.service.run()
    assert_allclose(np.diff([frame.time for frame in read_frames("takes/take.mcap")]), 1 / 90, atol=1e-6)


def test_after_a_nights_sleep_the_recording_goes_on_in_another_take():
    session = Session(30_002.0)
    session.once(1.0, lambda: session.stall(30_000.0))
    assert session.service.run()
    assert [round(describe_file(path)["duration_s"]) for path in sorted(Path("takes").iterdir())] == [1] * 4


def test_a_take_goes_on_in_the_next_before_its_bvh_is_too_long_to_read(monkeypatch):
    for module in (recording_session, limits):
        monkeypatch.setattr(module, "MOST_JOINT_FRAMES", 22 * 100)
    assert Session(3.0).service.run()
    assert [describe_file(path)["frames"] for path in sorted(Path("takes").glob("*.bvh"))] == [82, 99]


def test_a_source_whose_own_clock_steps_back_loses_nothing():
    session = Session(2.0)
    session.once(1.0, lambda: setattr(session.source, "ahead_s", -0.5))
    assert session.service.run() and session.heard("clock went back") == 1
    frames = list(read_frames("takes/take.mcap"))
    assert_allclose([[each.time, each.samples["time"][0]] for each in frames], np.c_[:181, :181] / 90, atol=1e-6)
    assert not any(frame.samples["status"].any() for frame in frames)


@pytest.mark.parametrize("kind", [RuntimeError, LivetrackError])
def test_a_source_that_raises_is_a_spell_of_lost_devices(kind):
    def script(elapsed_s):
        if 1.0 < elapsed_s < 1.5 or 7.0 < elapsed_s < 7.5:
            raise kind("cable")

    session = Session(8.0)
    session.script = script
    assert session.service.run() and session.heard("cable") == 2
    lost = [frame.time for frame in read_frames("takes/take.mcap") if frame.samples["status"][0] == Status.DISCONNECTED]
    assert len(lost) == pytest.approx(90, abs=2) and len(bvh_positions("takes/take.bvh")) == 481


def test_a_virtualizer_that_raises_is_left_out_live_and_is_an_error_offline(monkeypatch):
    monkeypatch.setattr(Noise, "step", lambda *_: 1 / 0)
    session = Session(1.0, model := Model("mine", ((Stage("noise", devices=("head",)),),)))
    assert session.service.run() and session.heard("ZeroDivisionError") == 1
    assert len(bvh_positions("takes/take.bvh")) == 61
    with pytest.raises(LivetrackError, match="Mend its plug-in"):
        list(VirtualStream(model, 0).frames(demo()[1][:2]))


def test_a_solver_that_raises_leaves_the_raw_take_whole(monkeypatch):
    session = Session(2.0)
    session.once(1.0, lambda: monkeypatch.setattr(PerformerPipeline, "step", lambda *_: 1 / 0))
    assert not session.service.run() and session.played.count("disk") == 1
    assert session.heard("Solving FAILED") == 1 and len(list(read_frames("takes/take.mcap"))) == session.source.polls
    assert any("Solving FAILED" in event["text"] for event in describe_file(Path("takes/take.mcap"))["events"])


def test_while_the_solver_raises_the_gate_still_judges_and_a_calibration_is_still_told(monkeypatch):
    monkeypatch.setattr(BodySolver, "step", lambda *_: 1 / 0)
    frames, said = copied(demo()[1][:90]), []
    for frame in frames[60:]:
        frame.positions[5] = np.inf
    service = Service(RunSettings(), Playback(lambda: frames, None, (), 50, False), Voice(said.append))
    assert not service.run()
    assert [line.split(":")[0] for line in said[1:4]] == ["Solving FAILED", "Calibrated", "SIM-waist (waist)"]
    assert service.latest.lead.step.health[5] == Status.INVALID


@pytest.mark.parametrize("room", [60_000, 200])
def test_a_disk_that_stops_is_announced_and_memory_stays_bounded(monkeypatch, room):
    session, is_answering, append = Session(1e6), threading.Event(), GrowingFile.append
    is_answering.set()
    monkeypatch.setattr(GrowingFile, "append", lambda *arguments: is_answering.wait(60) and append(*arguments))
    monkeypatch.setattr(disk, "MOST_WAITING", room)
    monkeypatch.setattr(disk, "SLOW_S", 0.2)

    def until_noticed(elapsed_s):
        if elapsed_s > 8.0 and session.heard("SLOW" if room > 200 else "FAILED"):
            is_answering.set()
            if room == 200 or session.heard("caught up"):
                session.service.stop.set()

    session.once_both_files_exist(is_answering.clear, then=until_noticed)
    assert session.service.run() == (room > 200) and "disk" in session.played
    kept = len(list(read_frames("takes/take.mcap")))
    assert kept == session.source.polls if room > 200 else 90 < kept < 500 < session.source.polls, (kept, session.said)
    assert len(bvh_positions("takes/take.bvh")) > 60


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to delete an open file")
def test_a_take_whose_folder_is_deleted_goes_on_elsewhere():
    def until_noticed(_):
        if session.heard("VANISHED") == 2 and "disk" in session.played:
            session.service.stop.set()

    session = Session(1e6)
    session.once_both_files_exist(lambda: shutil.rmtree("takes"), then=until_noticed)
    assert not session.service.run()
    take, bvh = (Path(line.split(": ")[0].removeprefix("Wrote ")) for line in session.said if line.startswith("Wrote"))
    assert len(list(read_frames(take))) == session.source.polls
    assert len(bvh_positions(bvh)) == pytest.approx(session.source.polls * 60 / 90, abs=1)


@pytest.mark.skipif(sys.platform != "linux", reason="Windows refuses to move an open file")
def test_a_take_whose_folder_is_renamed_goes_on_in_it():
    session = Session(1e6)
    session.once_both_files_exist(lambda: Path("takes").rename("day 1"), then=session.stop_on("was moved", 2))
    assert session.service.run() and session.heard("day 1/take.mcap: the raw take")
    assert len(list(read_frames("day 1/take.mcap"))) == session.source.polls


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to delete an open file")
@pytest.mark.parametrize("is_mended", [False, True])
def test_a_rescue_that_fails_is_tried_again(monkeypatch, is_mended):
    def until_noticed(_):
        if session.heard("cannot be copied") == 2:
            Path("state").unlink() if is_mended else None
            session.script = lambda _: session.service.stop.set()

    Path("state").touch()
    monkeypatch.setattr(live_file, "user_state_path", lambda *_, **__: Path("state"))
    session = Session(1e6)
    session.once_both_files_exist(lambda: shutil.rmtree("takes"), then=until_noticed)
    assert not session.service.run() and session.heard("no copy could be made") == (0 if is_mended else 2)
    assert [len(list(read_frames(path))) for path in Path().rglob("*.mcap")] == [session.source.polls] * is_mended


@pytest.mark.parametrize("fails", [False, True])
def test_a_sync_that_hangs_is_announced_and_so_is_its_error_at_the_very_end(monkeypatch, fails):
    def sync(_):
        session.service.stop.wait(60)
        if fails:
            time.sleep(0.5)
            raise OSError(errno.EIO, "Input/output error")

    session = Session(1e6)
    monkeypatch.setattr(live_file, "sync", sync)
    monkeypatch.setattr(live_file, "_SLOW_SYNC_S", 0.1)
    monkeypatch.setattr(disk, "SLOW_S", 60.0)
    session.once_both_files_exist(lambda: session.said.clear(), then=session.stop_on("SLOW", 1))
    assert session.service.run() != fails and bool(session.heard("FAILED: Input/output error")) == fails


def test_any_failure_to_open_a_take_is_announced(monkeypatch):
    monkeypatch.setattr(take_module, "Recorder", lambda *_: 1 / 0)
    session = Session(0.2)
    assert not session.service.run() and session.heard("Recording FAILED") == 1


def test_a_control_port_is_taken_once_it_is_free_and_a_flood_is_rationed():
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        remote = RemoteControl(str(port := other.getsockname()[1]))
        assert "OFF until its port is free" in remote.drain_notices()[0] and remote.commands(2.0, bytes) == []
    with socket.socket(type=socket.SOCK_DGRAM) as flooder:
        obeyed = len(remote.commands(4.0, bytes))
        for tick in range(500):
            for _ in range(10):
                flooder.sendto(pack_message("/livetrack/recentre", []), ("127.0.0.1", port))
            obeyed += len(remote.commands(4.0 + tick / 250, bytes))
    remote.close()
    assert obeyed == pytest.approx(300, abs=6) and "listening" in remote.drain_notices()[0]


def test_steamvr_quits_and_comes_back_within_one_take(steamvr):
    hardware, steps = script_of(demo()[1][:120])
    steamvr(hardware, steps)
    with running("--record", "take", "--rate", 90, "--no-sounds", text=True, encoding="utf-8") as run:
        next(line for line in run.stdout if "SteamVR is quitting" in line)
        steamvr(hardware, steps, errors=(121, 0))
        wait_until(lambda: Path("standin.log").read_text().count("init") == 2)
        steamvr(hardware[::-1], script_of([Frame(f.time, f.devices, f.samples[::-1]) for f in demo()[1]])[1])
        next(line for line in run.stdout if "SteamVR is back" in line)
        time.sleep(0.3)
    frames = list(read_frames("take.mcap"))
    away = [frame.time for frame in frames if frame.samples["status"].all()]
    assert (
        run.returncode == 0 and away[-1] - away[0] > 2.5 and Path("standin.log").read_text().count("acknowledged") == 1
    )
    assert not frames[-1].samples["status"].any()
    assert_allclose(frames[-1].positions, frames[0].positions, atol=0.02)
    assert len(bvh_positions("take.bvh")) == pytest.approx(60 * (frames[-1].time - 0.2), abs=30)
