"""LTC from libltc's encoder, through the decoder and a simulated sound card, to a take's timecode."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

from livetrack.formats.take.reader import TakeReader
from livetrack.formats.take.writer import TakeWriter
from livetrack.outputs.tick import TakeStatus
from livetrack.service.sound.card_clock import CardClock
from livetrack.service.sound.ltc_decoder import LtcDecoder
from livetrack.service.sound.ltc_follower import LtcFollower
from livetrack.service.timekeeper import Timekeeper
from livetrack.tracking.frame import Frame, blank_samples
from livetrack.tracking.timecode import Timecode, TimecodeRate
from tests.sound import RATE, Generator, card, read_by_libltc

LTC_RATES = ["23.976", "24", "25", "29.97", "29.97df", "30"]


def generator(label, name, ppm=0.0):
    rate = TimecodeRate.parse(name)
    return Generator(label, float(rate.fps) * (1 + ppm * 1e-6), rate.is_drop_frame)


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def decoded(samples, piece=4801):
    decoder = LtcDecoder()
    frames = [each for at in range(0, len(samples), piece) for each in decoder.frames(samples[at : at + piece], at)]
    found = {str(frame.timecode).replace(";", ":"): frame.start for frame in frames}
    assert len(found) == len(frames)
    return found


SPOILERS = {
    "clean": lambda x: x,
    "wrong polarity": lambda x: -x,
    "60 dB down": lambda x: 0.001 * x,
    "DC offset": lambda x: 0.02 * x + 0.5,
    "noise at -10 dB": lambda x: x + 0.316 * x.std() * noise(len(x)),
    "hum as loud": lambda x: 0.4 * x + 0.4 * np.sin(2 * np.pi * 50 * np.arange(len(x)) / RATE),
    "clipped": lambda x: np.clip(20 * x, -1, 1),
    "thin microphone input": lambda x: lfilter([0.95, -0.95], [1, -0.95], x),
}


@pytest.mark.parametrize("name", LTC_RATES)
@pytest.mark.parametrize("spoiler", SPOILERS)
def test_a_spoilt_signal_gives_what_libltc_reads_in_the_clean_one(name, spoiler):
    clean = generator("10:00:59:00", name).read(2 * RATE)
    truth = read_by_libltc(clean, float(TimecodeRate.parse(name).fps))
    found = decoded(SPOILERS[spoiler](clean))
    inner = list(truth)[1:-1]
    assert len(inner) > 40
    assert [found.get(label, np.inf) for label in inner] == pytest.approx([truth[label] for label in inner], abs=5)
    assert len(found.keys() - truth.keys()) <= 1  # libltc holds the last back


@pytest.mark.parametrize("bits", [0xFFFFFFFF, 0x12345678])
@pytest.mark.parametrize("piece", [97, 480, 100_000])
def test_neither_user_bits_nor_the_size_of_the_pieces_matter(bits, piece):
    source = generator("23:59:59:10", "25")
    source.set_user_bits(bits)
    assert decoded(source.read(RATE), piece) == pytest.approx(decoded(generator("23:59:59:10", "25").read(RATE)), abs=2)


def test_other_sound_is_not_ltc():
    sweep = np.sin(np.cumsum(np.linspace(0.05, 0.5, 5 * RATE)))
    for samples in (np.zeros(RATE), np.ones(RATE), noise(5 * RATE), sweep):
        assert not decoded(samples)


def take_by_ltc(signal, seconds, asked=None, begins_s=1.5, **of_card):
    """Return the timecodes of a take with this input, by the seconds since the input began, and the notices."""
    clock = CardClock()
    follower = LtcFollower()
    keeper = Timekeeper(asked and TimecodeRate.parse(asked), follower)
    writer = None
    for now_s, blocks in card(signal, seconds, start_s=1000.0, **of_card):
        for stretch in clock.place(blocks):
            follower.hear(stretch)
        time = now_s - 1000.0
        if time >= begins_s:
            sync = keeper.sync(time, now_s, 1.7e9 + time, TakeStatus("recording", "take", time - begins_s))
            writer = writer or TakeWriter(Path("take.mcap"), "test", datetime.now(), sync=sync)
            writer.add_frame(Frame(time, (), blank_samples(0)))
            writer.follow_timecode(sync)
    writer.close()
    take = TakeReader(Path("take.mcap"))
    first, *_ = take.frames()
    return take.timecodes.from_time(-first.time), "\n".join(keeper.drain_notices())


def on_channel_two(source, silent=(0.0, 0.0), level=0.1):
    rng = np.random.default_rng(1)

    def signal(times):
        samples = rng.standard_normal((len(times), 2), np.float32) * np.float32(0.1 * level)
        samples[:, 1] -= level * source.read(len(times)) * ((times < silent[0]) | (times >= silent[1]))
        return samples

    return signal


def worst_error_s(track, start, times, ppm=0.0):
    return max(abs(track.at(time).seconds_since(start.later(time * (1 + ppm * 1e-6)))) for time in times)


@pytest.mark.parametrize("name", LTC_RATES)
@pytest.mark.parametrize("ppm", [-250, 250])
def test_the_rate_is_measured_though_the_clocks_differ(name, ppm):
    track, said = take_by_ltc(on_channel_two(generator("10:00:59:00", name, ppm)), 3)
    assert "Following LTC on channel 2" in said and f"at {name} frames" in said
    assert worst_error_s(track, Timecode.parse("10:00:59:00", TimecodeRate.parse(name)), [1.5, 3.0]) < 0.004


@pytest.mark.parametrize(("asked", "kept", "words"), [("50", "50", "at 50 frames a second."), ("30", "25", "not 30.")])
def test_only_a_double_rate_overrules_the_ltcs_own(asked, kept, words):
    track, said = take_by_ltc(on_channel_two(generator("10:00:00:00", "25")), 3, asked)
    assert str(track.start.rate) == kept and words in said
    assert track.at(2.0).seconds == pytest.approx(36002.0, abs=0.004)


def test_through_a_drop_out_it_runs_free_and_says_so():
    track, said = take_by_ltc(on_channel_two(generator("10:00:00:00", "25"), silent=(3, 7)), 10)
    assert [line.split(" at ")[0] for line in said.splitlines()[1:]] == ["LTC is LOST", "LTC is back"]
    assert {point.source for point in track.points if 4.5 < point.time < 7} == {"free run"}
    assert worst_error_s(track, Timecode.at(36000, track.start.rate), np.arange(1.5, 10, 0.1)) < 0.004


def test_samples_that_the_card_loses_do_not_move_the_timecode():
    signal = on_channel_two(generator("10:00:00:00", "25"))
    track, said = take_by_ltc(signal, 10, lost=[(3.0, 3.2), (5.0, 5.33)], stalls=[(7.0, 7.6)])
    assert "JUMPED" not in said
    assert worst_error_s(track, Timecode.at(36000, track.start.rate), np.arange(1.5, 10, 0.1)) < 0.004


def test_ltc_that_is_plugged_in_late_holds_for_the_whole_take():
    track, said = take_by_ltc(on_channel_two(generator("10:00:00:00", "25"), silent=(0, 4)), 6)
    assert said.startswith("NO LTC") and "Following LTC" in said
    assert track.at(1.5).seconds == pytest.approx(36001.5, abs=0.004)


def test_a_generator_that_is_set_is_followed():
    before = on_channel_two(generator("10:00:00:00", "25"))
    after = on_channel_two(generator("01:00:00:00", "25"))
    track, said = take_by_ltc(lambda times: before(times) if times[0] < 3 else after(times), 6)
    assert "JUMPED from 10:00:03" in said
    assert [track.at(time).seconds for time in (2.5, 5.0)] == pytest.approx([36002.5, 3602.0], abs=0.004)


def test_under_heavy_noise_no_wrong_frame_is_believed():
    source = generator("10:00:00:00", "30")
    rng = np.random.default_rng(2)

    def signal(times):
        return (source.read(len(times)) + rng.normal(0, 0.05 + 0.03 * times[0], len(times)))[:, None]

    track, said = take_by_ltc(signal, 40)
    assert "LOST" in said and "JUMPED" not in said
    assert worst_error_s(track, Timecode.at(36000, track.start.rate), np.arange(1.5, 40, 0.1)) < 0.004


@pytest.mark.slow
def test_an_hour_on_three_clocks_with_five_minutes_of_drop_out():
    card_ppm = -120
    generator_ppm = 150  # alone, it would be 16 frames out by the end
    against_card_ppm = 1e6 * ((1e6 + generator_ppm) / (1e6 + card_ppm) - 1)
    source = generator("23:30:00:00", "29.97df", against_card_ppm)
    track, _ = take_by_ltc(on_channel_two(source, silent=(2000, 2300)), 3602, ppm=card_ppm, stalls=[(900, 902)])
    start = Timecode.parse("23:30:00;00", TimecodeRate.parse("29.97df"))
    error_s = worst_error_s(track, start, np.arange(1.5, 3602, 0.7), generator_ppm)
    print(f"worst error: {1000 * error_s:.2f} ms")
    assert error_s < 0.005
