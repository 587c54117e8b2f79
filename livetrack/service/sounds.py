"""Sounds for a performer who cannot see the screen."""

import io
import shutil
import subprocess
import sys
import threading
import wave
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Full, Queue
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

Cue = Literal["countdown", "calibrated", "not calibrated", "started", "stopped", "marker", "lost", "battery", "disk"]
# Notes as pitches in Hz and lengths in seconds; 0 Hz is a rest. Good news rises and bad news falls.
TUNES: dict[Cue, tuple[tuple[int, float], ...]] = {
    "countdown": ((660, 0.09),),
    "calibrated": ((523, 0.1), (659, 0.1), (784, 0.1), (1047, 0.25)),
    "not calibrated": ((392, 0.2), (330, 0.2), (262, 0.4)),
    "started": ((1320, 0.45),),
    "stopped": ((880, 0.15), (440, 0.3)),
    "marker": ((1760, 0.04), (0, 0.04), (1760, 0.04)),
    "lost": ((311, 0.1), (0, 0.05)) * 3,
    "battery": ((988, 0.3), (0, 0.2), (494, 0.1), (0, 0.2), (494, 0.1)),
    "disk": ((1175, 0.15), (831, 0.15)) * 4,
}
_RATE_HZ, _FADE_S = 22050, 0.008
_PLAYERS = ("afplay", "pw-play", "paplay", "aplay")
_LONGEST_WAIT_S = 3.0
NO_PLAYER = "Cannot play sounds. Check the audio output; on Linux, install pw-play, paplay or aplay."


def wav_of(cue: Cue) -> bytes:
    notes = []
    for hz, seconds in TUNES[cue]:
        times = np.arange(round(seconds * _RATE_HZ)) / _RATE_HZ
        fade = np.minimum(np.minimum(times, seconds - times) / _FADE_S, 1.0)
        notes.append(fade * (np.sin(2 * np.pi * hz * times) + 0.3 * np.sin(4 * np.pi * hz * times)))
    with wave.open(whole := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, _RATE_HZ, 0, "NONE", ""))
        file.writeframes((12000 * np.concatenate(notes)).astype("<i2").tobytes())
    return whole.getvalue()


def play_now(cue: Cue) -> bool:
    """Return whether anything could play it. This waits until it has."""
    with suppress(OSError, RuntimeError, subprocess.TimeoutExpired):
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(wav_of(cue), winsound.SND_MEMORY)
            return True
        with TemporaryDirectory() as folder:
            (path := Path(folder, f"{cue}.wav")).write_bytes(wav_of(cue))
            for player in filter(None, map(shutil.which, _PLAYERS)):
                run = subprocess.run(
                    [player, path], input=b"", capture_output=True, timeout=_LONGEST_WAIT_S, check=False
                )
                if not run.returncode:
                    return True
    return False


class Speaker:
    """Plays cues in turn, on a thread of its own."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._waiting: Queue[Cue | None] = Queue(6)
        self._thread = threading.Thread(target=self._work, name="sounds", daemon=True)
        self._thread.start()

    def play(self, cue: Cue | None) -> None:
        with suppress(Full):
            self._waiting.put_nowait(cue)

    def close(self) -> None:
        self.play(None)
        self._thread.join(_LONGEST_WAIT_S)

    def _work(self) -> None:
        has_complained = False
        while cue := self._waiting.get():
            if not play_now(cue) and not has_complained:
                has_complained = True
                self._say(NO_PLAYER)
