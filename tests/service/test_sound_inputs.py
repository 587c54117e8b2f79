"""A run's audio inputs, on devices that the test makes up: failing, changing, and carrying LTC."""

import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from livetrack.service.settings import RunSettings
from livetrack.service.sound import inputs
from livetrack.service.sound.card import Card, choose_card
from livetrack.service.sound.inputs import SoundInputs
from livetrack.service.sound.ltc_follower import LtcReading
from livetrack.tracking.timecode import DEFAULT_RATE, Timecode
from tests.face_senders import until

BLOCK = 480


@contextmanager
def sound_of(monkeypatch, cards, openings, **settings):
    """Each opening of a device raises an error, or gives a second of so many channels and then one late block."""
    clock = SimpleNamespace(now_s=0.0)
    told = []

    @contextmanager
    def listening_to(wanted, receive):
        card = choose_card(cards, wanted)
        opening = openings.pop(0) if openings else 0
        if isinstance(opening, Exception):
            raise opening
        for step_s in [0.01] * 100 + [0.1] if opening else []:
            clock.now_s += step_s
            receive(np.full((BLOCK, opening), 0.25 * opening, np.float32))
        clock.now_s += 3.0
        yield card

    def said(text):
        told.extend(sound.drain_notices())
        return sum(text in line for line in told)

    monkeypatch.setattr(inputs, "listening_to", listening_to)
    monkeypatch.setattr(inputs, "_ROUND_S", 0.001)
    monkeypatch.setattr(inputs, "_RETRY_S", 0.001)
    monkeypatch.setattr(inputs, "_LONGEST_START_S", 0.0)
    with closing(SoundInputs(RunSettings("demo", audio=True, **settings), lambda: clock.now_s)) as sound:
        yield sound, said


def last_sample(sound):
    pieces = sound.microphone.tap().pieces
    return round(float(pieces[-1].samples[-1]), 2) if pieces else None


def test_a_stereo_input_that_comes_back_as_mono_is_recorded(monkeypatch):
    with sound_of(monkeypatch, [], [2, 1]) as (sound, said):
        until(lambda: last_sample(sound) == 0.25)
        assert not said("It failed")


def test_an_unforeseen_failure_is_told_once_and_the_input_is_tried_again(monkeypatch):
    with sound_of(monkeypatch, [], [OSError("boom"), OSError("boom"), 1]) as (sound, said):
        until(lambda: last_sample(sound) == 0.25)
        assert said("NO INPUT for the microphone. It failed: OSError('boom')") == 1


def test_one_of_two_identical_interfaces_is_opened_again_by_its_number(monkeypatch):
    with sound_of(monkeypatch, [Card("Duo", 2, has_namesake=True)] * 2, [2, 1], audio_device="2") as (sound, _):
        until(lambda: last_sample(sound) == 0.25)


@pytest.mark.parametrize(
    ("ltc_device", "ltc_channel", "warnings"), [("", 1, 1), ("", 2, 0), ("duo", 1, 1), ("Line", 1, 0)]
)
def test_a_microphone_on_the_ltcs_channel_is_warned_of(monkeypatch, ltc_device, ltc_channel, warnings):
    cards = [Card("Duo", 2, is_default=True), Card("Line", 2)]
    with sound_of(monkeypatch, cards, [], ltc=True, ltc_device=ltc_device) as (sound, said):
        until(lambda: said("NO INPUT") == (2 if ltc_device else 1))
        sound.ltc.reading = LtcReading(time.monotonic(), Timecode.at(0.0, DEFAULT_RATE), 0.0, ltc_channel)
        assert [said("carries the LTC"), said("carries the LTC")] == [warnings] * 2


@pytest.mark.parametrize(("channel", "count"), [(2, 1), (3, 0)])
def test_the_microphone_is_said_to_be_listened_to_only_if_its_channel_is_there(monkeypatch, channel, count):
    with sound_of(monkeypatch, [], [2], audio_channel=channel) as (_, said):
        until(lambda: said("Nothing comes from"))
        assert [said("Listening to"), said("NO SOUND")] == [count, 1 - count]
