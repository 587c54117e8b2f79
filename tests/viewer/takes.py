"""A take of two people with fingers, faces and sound, and a sound card that is asked for each block by hand."""

from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np

from livetrack.calibration.cast import CastMember
from livetrack.formats.growing_file import GrowingFile
from livetrack.formats.take.writer import TakeWriter
from livetrack.formats.wav.broadcast import WavWriter
from livetrack.simulation.layouts import PRESETS
from livetrack.simulation.troupe import troupe_frames
from livetrack.tracking.frame import Channel
from livetrack.tracking.timecode import Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint

START = Timecode.parse("10:00:00:00", TimecodeRate.parse("30"))
SOUND_RATE_HZ = 48000
LEVEL_A_SECOND = 0.01  # so that a sample of the sound says when it was recorded
_ANNAS = tuple(tracker.serial for tracker in PRESETS["6"].trackers)


@cache
def duet_frames():
    """Three seconds at 30 a second, in which both pose and make fists. Ben's jaw opens by a quarter each second."""
    frames = troupe_frames(PRESETS["6"], 2, has_details=True, rate_hz=30.0)[:91]
    return [
        replace(frame, channels=frame.channels | {"jaw": _bens_jaw(frame.time, at)}) for at, frame in enumerate(frames)
    ]


def _bens_jaw(time, frame):
    return Channel(time, ("JawOpen",), np.array([frame / 120]), f"{_ANNAS[0]}-2")


def write_duet(name="duet.mcap"):
    cast = [CastMember("Anna", _ANNAS), CastMember("Ben", tuple(f"{serial}-2" for serial in _ANNAS))]
    sync = SyncPoint(duet_frames()[0].time, START)
    writer = TakeWriter(Path(name), "test", datetime.now().astimezone(), sync=sync, performers=cast)
    for frame in duet_frames():
        writer.add_frame(frame)
    writer.close()
    return name


def write_sound(name, seconds):
    file = GrowingFile(Path(name))
    times_s = np.arange(round(seconds * SOUND_RATE_HZ)) / SOUND_RATE_HZ
    WavWriter(file, "", datetime.now(), START).add(LEVEL_A_SECOND * times_s)
    file.close()


def plug_in_card(monkeypatch):
    """Stand in for miniaudio's output. Return a list that gains each one that is started."""
    import miniaudio

    started = []

    class Output:
        def __init__(self, **_):
            self.blocks = None

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.blocks = None

        def start(self, blocks):
            self.blocks = blocks
            started.append(self)

        def take(self, count=960):
            """Ask for a block, and return when its first sample was recorded, or None after the last."""
            try:
                return self.blocks.send(count)[0] / LEVEL_A_SECOND
            except StopIteration:
                self.blocks = None

    monkeypatch.setattr(miniaudio, "PlaybackDevice", Output)
    return started
