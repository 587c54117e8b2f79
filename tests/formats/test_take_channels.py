"""Fingers, eyes and expressions in a take."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros1.decoder import DecoderFactory
from numpy.testing import assert_array_equal

from livetrack.formats.recordings import Recording
from livetrack.formats.take.reader import TakeReader
from livetrack.simulation.layouts import PRESETS
from livetrack.simulation.troupe import troupe_frames
from livetrack.tracking.frame import MOST_CHANNEL_NAMES, Channel
from testkit.damaged_takes import BLOCK_BYTES, KINDS, damaged, write_take
from tests.support import demo

PATH = Path("take.mcap")


def contents(frame):
    return [
        (key, c.time, c.names, c.values.tobytes(), c.device, c.performer, c.is_mirrored, c.strength, str(c.neutral))
        for key, c in frame.channels.items()
    ]


def changing_frames():
    """A face that comes late, is held between updates, gets a neutral pose, fades, and goes."""
    frames = []
    face = None
    for number, frame in enumerate(troupe_frames(PRESETS["6"], has_details=True)[300:570]):
        if number % 3 == 0:
            face = replace(
                frame.channels["demo 1 face"],
                performer="Zoë",
                is_mirrored=number > 60,
                neutral=np.linspace(0, 0.3, 52) if number > 90 else None,
                strength=min(1.0, (270 - number) / 100),
            )
        hand = frame.channels["demo 1 left hand"]
        channels = (
            {} if number < 20 or number > 240 else {"hand": hand} if number < 40 else {"face": face, "hand": hand}
        )
        frames.append(replace(frame, channels=channels))
    return frames


def test_channels_come_back_bit_for_bit_in_the_frames_that_had_them():
    frames = changing_frames()
    write_take(PATH, frames, demo()[0])
    take = Recording(PATH)
    assert list(map(contents, take.frames())) == list(map(contents, frames))
    assert take.provenance.finished and sorted(take.provenance.channels) == ["face", "hand"]


def test_mcaps_own_tools_decode_the_values():
    frames = changing_frames()
    write_take(PATH, frames, demo()[0])
    with PATH.open("rb") as file:
        first = next(make_reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages(["/values"]))
    hand = frames[20].channels["hand"]
    assert (first.decoded_message.time_s, first.decoded_message.strength) == (hand.time, 1.0)
    assert_array_equal(first.decoded_message.values, hand.values.ravel())


@pytest.mark.parametrize("kind", KINDS)
def test_every_frame_that_survives_damage_has_its_own_channels(kind):
    frames = changing_frames()
    whole = write_take(PATH, frames, demo()[0])
    expected = {frame.time: contents(frame) for frame in frames}
    for offset in range(0, len(whole), BLOCK_BYTES):
        PATH.write_bytes(damaged(whole, offset, kind))
        left = list(TakeReader(PATH).frames())
        assert len(left) >= len(frames) - 90
        assert all(contents(frame) == expected[frame.time] for frame in left)


def test_the_largest_and_most_repetitive_channel_does_not_make_a_take_unreadable():
    names = tuple(f"{number:a>256}" for number in range(MOST_CHANNEL_NAMES))
    still = Channel(0.0, names, np.zeros(len(names)))
    write_take(PATH, [replace(frame, channels={"face": still}) for frame in demo()[1][:40]], demo()[0])
    assert [frame.channels["face"].names for frame in TakeReader(PATH).frames()] == [names] * 40


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"values": np.zeros(3)}, "for each name"),
        ({"values": np.array([0.0, np.nan])}, "must be numbers"),
        ({"names": ("A", "A")}, "must differ"),
        ({"names": ("A", "é" * 129)}, "256 bytes"),
        ({"neutral": np.zeros(3)}, "neutral"),
        ({"strength": 1.5}, "strength"),
    ],
)
def test_a_channel_that_a_take_could_not_hold_cannot_be_made(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Channel(**{"time": 0.0, "names": ("A", "B"), "values": np.zeros(2)} | arguments)
