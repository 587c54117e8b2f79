"""Runs with a microphone and LTC, through miniaudio and a PulseAudio server of their own, whose input is a pipe."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from wavinfo import WavInfoReader

from livetrack.formats.recordings import Recording
from livetrack.service.settings import RunSettings
from livetrack.service.settings_toml import load_settings
from livetrack.service.startup import open_service
from tests.audio_interface import RAMP_S, Interface
from tests.scripted import Script
from tests.sound import RATE
from tests.support import COMMAND, Listener, decode, livetrack, need

LTC_START_S = 36000.0
ALLOWED_S = 1 / 30
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="cannot hide the sound hardware")


@pytest.fixture
def no_hardware(monkeypatch):
    """Hide whatever this computer has, and give the folder in which a server's socket is looked for."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("ALSA_CONFIG_PATH", os.devnull)
        monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/socket")
        yield Path(folder)


@pytest.fixture
def interface(no_hardware):
    need(shutil.which("pulseaudio"), "pulseaudio")
    livetrack("run", "--source", "demo", "--duration", 0.05)  # anything to compile is done before the ramp starts
    interface = Interface(no_hardware)
    try:
        interface.plug_in()
        yield interface
    finally:
        interface.unplug()


def heard_late_s(stem, interface):
    """Return by how much each sample of a take's sound is later than the take, or NaN where it is silent."""
    samples, _ = soundfile.read(f"{stem}.wav")
    began_s = Recording(Path(f"{stem}.mcap")).started.timestamp() - interface.began_at
    return np.where(samples > 0.0, began_s + np.arange(len(samples)) / RATE - samples * RAMP_S, np.nan)


def info(path):
    return json.loads(livetrack("info", path, "--json").stdout)


@pytest.mark.slow
def test_each_take_of_a_run_has_its_sound_and_the_ltc_of_the_same_device(interface):
    assert json.loads(livetrack("microphones", "--json").stdout)["microphones"] == [
        {"number": 1, "name": "Duetto", "channels": 2, "default": True}
    ]
    Path("studio.toml").write_text('source = "demo"\naudio = true\nltc = true\naudio_device = "duet"\ncountdown = 0')
    Path("recordings").mkdir()
    Path("recordings/take-001.wav").write_text("someone's own")
    said = []
    settings = replace(load_settings(Path("studio.toml")), record=Path("first"), duration_s=4.0, background_fit=False)
    with open_service(settings, said.append, said.append) as service:
        service.outputs.append(Script(service, [(1.0, "stop"), (2.0, "start"), (3.5, "stop")]))
        assert service.run()
    assert any("Following LTC on channel 2" in line for line in said)
    assert Path("recordings/take-001.wav").read_text() == "someone's own"
    for stem in ("first", "recordings/take-002"):
        take = Recording(Path(f"{stem}.mcap")).provenance
        late_s = heard_late_s(stem, interface)
        assert len(late_s) / RATE == pytest.approx(info(f"{stem}.mcap")["duration_s"], abs=ALLOWED_S)
        assert abs(np.nanmedian(late_s)) < ALLOWED_S and not np.isnan(late_s[[0, -1]]).any()
        true_start_s = LTC_START_S + take.started.timestamp() - interface.began_at
        assert take.timecodes.start.seconds == pytest.approx(true_start_s, abs=ALLOWED_S)
        assert WavInfoReader(f"{stem}.wav").bext.time_reference == pytest.approx(
            take.timecodes.start.seconds * RATE, abs=1
        )
        assert info(f"{stem}.mcap")["timecode"].items() >= {"rate": "25", "source": "LTC"}.items()


@pytest.mark.slow
def test_an_interface_that_is_unplugged_and_plugged_in_again(interface):
    said = []
    is_lost = threading.Event()
    is_back = threading.Event()

    def hear(line):
        said.append(line)
        if line.startswith("NO INPUT"):
            is_lost.set()
        if line.startswith("LTC is back"):
            is_back.set()

    def meddle():
        try:
            time.sleep(1.0)
            interface.unplug()
            is_lost.wait(20)
            interface.plug_in()
            is_back.wait(20)
            time.sleep(1.0)
        finally:
            service.stop.set()

    settings = RunSettings("demo", {"loop": True}, Path("take"), audio=True, ltc=True, background_fit=False)
    with open_service(settings, hear, hear) as service:
        (meddler := threading.Thread(target=meddle)).start()
        assert service.run()
    meddler.join()
    assert is_lost.is_set() and is_back.is_set() and "were LOST and are silent" in said[-1]
    assert any("NO INPUT" in event["text"] for event in info("take.mcap")["events"])
    late_s = heard_late_s("take", interface)
    assert np.isnan(late_s[3 * RATE])
    assert abs(np.median(late_s[: RATE // 2])) < ALLOWED_S and abs(np.median(late_s[-RATE // 2 :])) < ALLOWED_S


@pytest.mark.slow
@pytest.mark.parametrize("after_s", [0.15, 1.68])
def test_a_kill_loses_under_half_a_second_of_sound(interface, after_s):
    with Listener() as engine:
        arguments = ["--source", "demo", "--loop", "--record", "take", "--audio", "--send", f"vmc://{engine.address}"]
        with subprocess.Popen([*COMMAND, "run", *arguments], stdout=subprocess.DEVNULL) as process:
            while not Path("take.bvh").exists() and process.poll() is None:
                time.sleep(0.005)
            time.sleep(0.3 + after_s)
            process.kill()
    streamed_s = [values[0] for address, values in decode(engine.datagrams[-4:]) if address == "/VMC/Ext/T"][-1]
    late_s = heard_late_s("take", interface)
    assert len(late_s) / RATE > streamed_s - 0.5
    assert WavInfoReader("take.wav").data.frame_count == len(late_s)
    assert abs(np.nanmedian(late_s)) < ALLOWED_S


@pytest.mark.slow
def test_a_run_that_is_frozen_until_the_buffer_overflows(interface):
    arguments = ["--source", "demo", "--loop", "--rate", "90", "--duration", "6", "--record", "take", "--audio"]
    with subprocess.Popen([*COMMAND, "run", *arguments], stdout=subprocess.PIPE, text=True) as process:
        while not Path("take.wav").exists() and process.poll() is None:
            time.sleep(0.005)
        time.sleep(1.0)
        process.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        process.send_signal(signal.SIGCONT)
        said, _ = process.communicate()
    assert "Silence keeps its place" in said
    late_s = heard_late_s("take", interface)
    assert np.mean(np.abs(late_s) > ALLOWED_S) < 0.03  # what the buffer kept is from before the loss
    assert abs(np.median(late_s[: RATE // 2])) < ALLOWED_S and abs(np.median(late_s[-RATE:])) < ALLOWED_S


@pytest.mark.parametrize(
    ("flags", "has_library", "cause"),
    [
        pytest.param([], True, "Cannot open the default input", marks=linux_only),
        (["--audio-device", "No Such Microphone"], True, "No audio input is called"),
        ([], False, "pip install"),
    ],
)
def test_without_a_device_or_the_library_the_run_says_so_and_goes_on(
    no_hardware, monkeypatch, flags, has_library, cause
):
    if not has_library:
        monkeypatch.setitem(sys.modules, "miniaudio", None)
    said = livetrack("run", "--source", "demo", "--duration", 0.3, "--record", "a", "--audio", "--ltc", *flags).stdout
    assert cause in said and "NO LTC" in said and "Did not write a.wav" in said
    assert info("a.mcap")["timecode"]["source"] == "time of day"
    assert Path("a.bvh").exists() and not Path("a.wav").exists()


def test_a_wav_is_never_overwritten_and_is_in_the_way_only_of_sound():
    Path("a.wav").write_text("someone's own")
    run = ["run", "--source", "demo", "--duration", 0.3, "--record", "a"]
    assert "a.wav already exists" in livetrack(*run, "--audio", code=2).stderr
    livetrack(*run)
    assert Path("a.wav").read_text() == "someone's own"


@pytest.mark.parametrize(("flag", "remedy"), [("--audio-device", "Add --audio"), ("--ltc-device", "Add --ltc")])
def test_a_device_that_nothing_would_use_is_refused(flag, remedy):
    assert remedy in livetrack("run", "--source", "demo", flag, "Yeti", code=2).stderr


def test_a_run_without_sound_does_not_load_the_library(monkeypatch):
    monkeypatch.delitem(sys.modules, "miniaudio", raising=False)
    livetrack("run", "--source", "demo", "--duration", 0.3, "--record", "a")
    assert "miniaudio" not in sys.modules
