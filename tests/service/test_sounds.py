"""The cues, followed through miniaudio to an ALSA output that writes what it is given to a file."""

import os
import subprocess
import sys
from ctypes.util import find_library
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from livetrack.service.sound import cues
from livetrack.service.sound.cues import NO_PLAYER, TUNES, Speaker, play_now, samples_of
from tests.support import COMMAND, livetrack, need, running

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs ALSA")


@pytest.fixture
def default_output(monkeypatch):
    """Call it to make a file the default output. Until then there is no output, whatever this computer has."""
    need(find_library("asound"), "libasound")
    configuration = Path("alsa.conf").absolute()
    configuration.write_text("")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(configuration))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{Path('no-server').absolute()}")

    def write_to(name):
        path = Path(name).absolute()
        draft = configuration.with_suffix(".new")  # ALSA reads its configuration again if the file is another
        draft.write_text(f'pcm.default {{ type file; file "{path}"; truncate false; slave.pcm {{ type null }} }}')
        draft.replace(configuration)

    return write_to


def cues_in(pattern):
    """Return the cues whose every sample is in these files, in order. ALSA numbers a file rather than replace one."""
    played = [path.read_bytes() for path in sorted(Path().glob(pattern))]
    return [cue for data in played for cue in TUNES if samples_of(cue).tobytes() in data]


def test_the_sounds_are_distinct():
    spectra = [abs(np.fft.rfft(samples_of(cue), 1 << 15)) for cue in TUNES]
    for a, b in combinations(spectra, 2):
        assert a @ b < 0.5 * np.linalg.norm(a) * np.linalg.norm(b)


@linux_only
def test_each_cue_reaches_whatever_is_the_default_output_at_the_time(default_output):
    assert not play_now("marker")
    for cue in TUNES:
        default_output(f"{cue}.raw")
        assert play_now(cue)
        assert cues_in(f"{cue}.raw*") == [cue]


@linux_only
def test_with_no_output_the_command_says_so_and_nothing_else(default_output):
    run = subprocess.run([*COMMAND, "sounds"], capture_output=True, text=True)
    assert run.returncode == 2
    (line,) = run.stderr.splitlines()
    assert NO_PLAYER in line


def test_a_speaker_tries_every_cue_and_complains_once(monkeypatch):
    tried = []
    said = []
    monkeypatch.setattr(cues, "play_now", tried.append)
    speaker = Speaker(said.append)
    speaker.play("started")
    speaker.play("stopped")
    speaker.close()
    assert tried == ["started", "stopped"]
    assert said == [NO_PLAYER]


def test_the_library_is_not_loaded_until_a_sound_is_played():
    check = "import sys, livetrack.service.sound.cues; sys.exit('miniaudio' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@linux_only
def test_keys_in_a_terminal_and_the_sounds_that_answer_them(default_output):
    import fcntl
    import termios

    default_output("played.raw")
    keyboard, terminal = os.openpty()
    usual = termios.tcgetattr(terminal)
    own = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}
    with running("--source", "demo", "--loop", "--sounds", "--countdown", 0, stdin=terminal, **own) as process:
        for awaited, key in (
            (b"Calibrated", b" "),
            (b"Recording recordings", b"5"),
            (b"mirror filter is on", b" "),
            (b"Wrote", b""),
        ):
            assert any(awaited in line for line in process.stdout)
            os.write(keyboard, key)
    assert cues_in("played.raw*") == ["calibrated", "started", "stopped"]
    assert termios.tcgetattr(terminal) == usual
    assert Path("recordings/take-001.bvh").exists()


def test_a_library_that_cannot_be_loaded_is_no_output(monkeypatch):
    monkeypatch.setitem(sys.modules, "miniaudio", None)
    assert "Cannot play sounds" in livetrack("sounds", code=2).stderr
