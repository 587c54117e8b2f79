"""Finding a take's sound, and playing it through miniaudio to an ALSA output that writes to a file."""

import sys
import time
from ctypes.util import find_library
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import soundfile

from livetrack.animation.performance import Performance
from livetrack.formats.growing_file import GrowingFile
from livetrack.formats.wav.broadcast import WavWriter
from livetrack.service.sound.player import SoundFile, SoundPlayer, sound_beside
from livetrack.tracking.timecode import DEFAULT_RATE, Timecode
from livetrack.tracking.timecode_track import SyncPoint, TimecodeTrack
from tests.support import need, walk

START = Timecode.at(86399.5, DEFAULT_RATE)
RAMP = np.linspace(0.1, 0.9, 3 * 48000, endpoint=False)


def write_wav(name):
    file = GrowingFile(Path(name))
    WavWriter(file, "", datetime.now(), START).add(RAMP)
    file.close()
    return file.path


def of_take(start):
    return replace(Performance.of(walk(0, 91)), timecodes=TimecodeTrack((SyncPoint(0.0, start),), 0.0))


def test_the_sound_beside_a_take_is_placed_by_timecode():
    wav = write_wav("scène 1.5.wav")
    assert sound_beside(Path("scène 1.5.mcap"), of_take(START)) == (wav, 0.0)
    assert sound_beside(Path("scène 1.5.mcap"), of_take(START.later(0.75))) == (wav, pytest.approx(0.75))


@pytest.mark.parametrize("name", ["take.bvh", "take.Ana.bvh"])
def test_a_bvh_that_began_once_calibrated_ends_with_the_sound(name):
    wav = write_wav("take.wav")
    assert sound_beside(Path(name), Performance.of(walk(0, 91))) == (wav, pytest.approx(2.0))


def test_a_take_without_sound_does_not_borrow_anothers():
    write_wav("take.wav")
    Path("take.2.mcap").touch()
    for name in ("take.2.mcap", "take.2.bvh", "other.bvh"):
        assert sound_beside(Path(name), of_take(START)) is None


def test_sound_from_another_program_begins_with_the_motion():
    soundfile.write("take.wav", RAMP, 44100)
    assert sound_beside(Path("take.bvh"), Performance.of(walk(0, 91))) == (Path("take.wav"), 0.0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs ALSA")
def test_it_plays_from_the_time_given_and_is_silent_without_an_output(monkeypatch):
    need(find_library("asound"), "libasound")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{Path('no-server').absolute()}")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(Path("none.conf").absolute()))
    Path("none.conf").touch()
    player = SoundPlayer(SoundFile(write_wav("テイク.wav"), offset_s=0.5))
    assert not player.play(0.0)

    played = Path("played.raw").absolute()
    Path("file.conf").write_text(f'pcm.default {{ type file; file "{played}"; slave.pcm {{ type null }} }}')
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(Path("file.conf").absolute()))
    assert player.play(1.0)
    while played.stat().st_size < 4 * len(RAMP):
        time.sleep(0.001)
    player.stop()
    heard = np.fromfile(played, np.float32, len(RAMP))
    played.unlink()
    assert np.trim_zeros(heard) == pytest.approx(RAMP[72000:], abs=1e-6)

    Path("テイク.wav").write_text("not sound")
    assert not player.play(0.0)


def test_without_the_library_nothing_plays(monkeypatch):
    monkeypatch.setitem(sys.modules, "miniaudio", None)
    assert not SoundPlayer(SoundFile(write_wav("take.wav"))).play(0.0)
