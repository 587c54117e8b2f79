"""miniaudio, loaded on demand."""

import ctypes
from contextlib import suppress
from functools import cache
from typing import Any

from livetrack.errors import LivetrackError

# Left out are miniaudio's null device, which nobody hears, and JACK, which complains on the console.
_BACKENDS = ("WASAPI", "DSOUND", "WINMM", "COREAUDIO", "PULSEAUDIO", "ALSA")
_IGNORE_ALSA_ERROR = ctypes.CFUNCTYPE(None)(lambda: None)


class NoSoundLibrary(LivetrackError):
    """A broken install, which must not end a take."""


@cache
def _quieten_alsa() -> None:
    """Keep ALSA, where there is one, from printing dozens of lines whenever it finds no sound card."""
    with suppress(OSError):
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(_IGNORE_ALSA_ERROR)


def load_miniaudio() -> Any:
    try:
        import miniaudio
    except (ImportError, OSError):
        raise NoSoundLibrary("The sound library does not load. Run pip install --force-reinstall miniaudio.") from None
    _quieten_alsa()
    return miniaudio


def backends() -> list[Any]:
    """Return the sound systems to try, in order."""
    return [load_miniaudio().Backend[name] for name in _BACKENDS]
