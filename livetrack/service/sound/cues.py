"""Sounds for a performer who cannot see the screen."""

import threading
from contextlib import suppress
from queue import Full, Queue
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from livetrack.arrays import Floats
from livetrack.progress import Say
from livetrack.service.sound.library import NoSoundLibrary, backends, load_miniaudio

Cue = Literal[
    "countdown", "calibrated", "not calibrated", "started", "stopped", "marker", "lost", "misfit", "battery", "disk"
]
# Notes as pitches in Hz and lengths in seconds; 0 Hz is a rest. Good news rises and bad news falls.
TUNES: dict[Cue, tuple[tuple[int, float], ...]] = {
    "countdown": ((660, 0.09),),
    "calibrated": ((523, 0.1), (659, 0.1), (784, 0.1), (1047, 0.25)),
    "not calibrated": ((392, 0.2), (330, 0.2), (262, 0.4)),
    "started": ((1320, 0.45),),
    "stopped": ((880, 0.15), (440, 0.3)),
    "marker": ((1760, 0.04), (0, 0.04), (1760, 0.04)),
    "lost": ((311, 0.1), (0, 0.05)) * 3,
    "misfit": ((740, 0.25), (554, 0.12), (0, 0.08)) * 2,
    "battery": ((988, 0.3), (0, 0.2), (494, 0.1), (0, 0.2), (494, 0.1)),
    "disk": ((1175, 0.15), (831, 0.15)) * 4,
}
NO_PLAYER = "Cannot play sounds: no audio output opens. Check the default one; Linux also needs libpulse or libasound."

CUE_RATE_HZ = 22050
_FADE_S = 0.008  # at each end of a note, which would click without it
_OVERTONE = 0.3  # the strength of the octave above a note
_AMPLITUDE = 12000  # of the 32767 that a sample can hold
_PERIOD_MS = 30  # how much sound the output asks for at a time
_SILENCE_AFTER_S = 0.2  # pushes a cue's end through the output's buffers before they are closed
_LONGEST_WAIT_S = 3.0
_MOST_WAITING_CUES = 6


def _note(pitch_hz: float, length_s: float) -> Floats:
    times = np.arange(round(length_s * CUE_RATE_HZ)) / CUE_RATE_HZ
    from_nearest_end_s = np.minimum(times, length_s - times)
    fade = np.minimum(from_nearest_end_s / _FADE_S, 1.0)
    phase = 2 * np.pi * pitch_hz * times
    return fade * (np.sin(phase) + _OVERTONE * np.sin(2 * phase))


def samples_of(cue: Cue) -> NDArray[np.int16]:
    """Return a cue's sound as one channel of samples at CUE_RATE_HZ."""
    notes = [_note(pitch_hz, length_s) for pitch_hz, length_s in TUNES[cue]]
    return (_AMPLITUDE * np.concatenate(notes)).astype(np.int16)


def play_now(cue: Cue) -> bool:
    """Play a cue to its end on whatever is the default output at this moment, and return whether that worked."""
    try:
        miniaudio = load_miniaudio()
    except NoSoundLibrary:
        return False

    samples = np.pad(samples_of(cue), (0, round(_SILENCE_AFTER_S * CUE_RATE_HZ)))
    has_ended = threading.Event()
    chunks = miniaudio.stream_raw_pcm_memory(samples, nchannels=1, sample_width=samples.itemsize)
    stream = miniaudio.stream_with_callbacks(chunks, end_callback=has_ended.set)
    next(stream)  # miniaudio takes a generator that has been started
    try:
        with miniaudio.PlaybackDevice(
            output_format=miniaudio.SampleFormat.SIGNED16,
            nchannels=1,
            sample_rate=CUE_RATE_HZ,
            buffersize_msec=_PERIOD_MS,
            backends=backends(),
            app_name="livetrack",
        ) as output:
            output.start(stream)
            return has_ended.wait(_LONGEST_WAIT_S)
    except miniaudio.MiniaudioError:
        return False


class Speaker:
    """A speaker plays cues in turn, on a thread of its own, and says once if it cannot."""

    def __init__(self, say: Say) -> None:
        self._say = say
        self._waiting: Queue[Cue | None] = Queue(_MOST_WAITING_CUES)
        self._thread = threading.Thread(target=self._work, name="sounds", daemon=True)
        self._thread.start()

    def play(self, cue: Cue | None) -> None:
        """Queue a cue, unless too many are waiting. None ends the thread."""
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
