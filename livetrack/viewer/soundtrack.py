"""Keeping a take's sound and the playhead in step. Time is handed in, so it needs no clock."""

import math
from collections.abc import Callable

from livetrack.formats.bvh.clip import BvhClip
from livetrack.service.sound.player import SoundPlayer
from livetrack.viewer.playhead import Playhead

_HALF_LIFE_S = 0.1  # of the playhead's distance from the sound
_LOST_S = 1.0  # sound that is this far from the playhead is started again
_SCRUB_S = 0.2  # jumps that follow one another sooner are a scrub, and opening the output for each would slow it


class Soundtrack:
    """Starts the sound wherever the playhead jumps to. Between jumps the playhead follows the sound card's clock."""

    def __init__(self, player: SoundPlayer, say: Callable[[str], None]) -> None:
        self._player = player
        self._say = say
        self._stretch: tuple[int, float] | None = None  # the playhead's count of jumps, and the clip's start
        self._since_jump_s = math.inf
        self._wait_s: float | None = None  # after the jump, until the sound starts; None once it has

    def stop(self) -> None:
        self._player.stop()
        self._stretch = None
        self._since_jump_s = math.inf
        self._wait_s = None

    def advance(self, playhead: Playhead, clip: BvhClip, elapsed_s: float) -> None:
        """Move the playhead on through a clip, which may be trimmed or retimed, with the sound if that can play."""
        if self._stretch and self._stretch == _stretch_of(playhead, clip):
            elapsed_s = self._by_the_sound(_file_time_s(playhead, clip), elapsed_s)
        playhead.advance(elapsed_s)
        self._since_jump_s += elapsed_s
        stretch = _stretch_of(playhead, clip)
        if not stretch:
            self.stop()
        elif stretch != self._stretch:
            self._player.stop()
            self._stretch = stretch
            self._wait_s = _SCRUB_S if self._since_jump_s < _SCRUB_S else 0.0
            self._since_jump_s = 0.0
        if self._wait_s is not None and self._since_jump_s >= self._wait_s:
            self._wait_s = None
            if not self._player.play(_file_time_s(playhead, clip)):
                self._say("The sound does not play: there is no output, or the WAV cannot be read.")

    def _by_the_sound(self, time_s: float, elapsed_s: float) -> float:
        """Return how far to go on from a time of the file, so as to close in on the sound and never go back."""
        heard_s = self._player.time_s
        if heard_s is None:
            return elapsed_s
        ahead_s = heard_s - (time_s + elapsed_s)
        if abs(ahead_s) > _LOST_S + elapsed_s:
            self._stretch = None
            return elapsed_s
        return max(elapsed_s + ahead_s * (1.0 - 0.5 ** (elapsed_s / _HALF_LIFE_S)), 0.0)


def _stride(clip: BvhClip) -> float:
    """Return how many of the file's frames there are to each of the clip's. A loop's may be out of order."""
    return float(clip.rows[-1] - clip.rows[0]) / (len(clip.rows) - 1) if len(clip.rows) > 1 else 0.0


def _file_time_s(playhead: Playhead, clip: BvhClip) -> float:
    """Return the playhead's time in the file as it was opened, which is the time that the player goes by."""
    return float(clip.rows[0] + _stride(clip) * playhead.place) * clip.motion.frame_time_s


def _stretch_of(playhead: Playhead, clip: BvhClip) -> tuple[int, float] | None:
    """Return what stays the same while the sound runs on, or None unless the file plays at its own speed."""
    if playhead.is_playing and math.isclose(playhead.rate * _stride(clip), 1.0, rel_tol=1e-6):
        return playhead.jumps, float(clip.rows[0])
    return None
