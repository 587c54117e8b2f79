"""A microphone on a simulated sound card, through to a take's WAV."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from livetrack.errors import LivetrackError
from livetrack.outputs.tick import RunStatus, Tick
from livetrack.service.recording.live_file import LiveFile
from livetrack.service.recording.wav_output import WavOutput
from livetrack.service.sound.card import Card, choose_card
from livetrack.service.sound.card_clock import CardClock
from livetrack.service.sound.microphone import Microphone
from livetrack.tracking.frame import Frame, blank_samples
from tests.sound import RATE, card

TONE_HZ = 1000
BEGINS_S = 1.0


def tone_and_claps(times):
    """A steady tone, and a smooth thump at a quarter past each second."""
    thumps = np.exp(-(((times % 1.0 - 0.25) / 0.002) ** 2))
    return np.stack([np.zeros(len(times)), 0.25 * np.sin(2 * np.pi * TONE_HZ * times) + 0.5 * thumps], axis=1)


def record(seconds, signal=tone_and_claps, channel=2, **of_card):
    """Record a take of so many seconds to take.wav, and return what was said."""
    said = []
    clock = CardClock()
    microphone = Microphone(channel, said.append)
    output = None

    def tick(time):
        return Tick(Frame(time, (), blank_samples(0)), [], RunStatus(time, 1.7e9, clock_s=1000.0 + time))

    for now_s, blocks in card(signal, BEGINS_S + seconds + 0.5, start_s=1000.0, **of_card):
        for stretch in clock.place(blocks):
            microphone.hear(stretch)
        if now_s - 1000.0 > BEGINS_S + 0.3:  # as when the first tick is slow
            output = output or WavOutput(LiveFile(Path("take.wav"), said.append), tick(BEGINS_S), microphone.tap())
            output.write(tick(min(now_s - 1000.0, BEGINS_S + seconds)))
            output.flush()
    output.close()
    return "\n".join([*said, output.summary()])


def each_second():
    """Return how late each second's thump is, or NaN, and the largest sample that is neither tone nor thump."""
    late_s = []
    clicks = []
    for second in soundfile.blocks("take.wav", RATE):
        thump = second.reshape(-1, RATE // TONE_HZ).mean(axis=1)
        centres_s = (np.arange(len(thump)) + 0.5) / TONE_HZ
        weights = np.where(thump > 0.15, thump, 0.0)
        late_s.append(centres_s @ weights / weights.sum() - 0.25 if weights.any() else np.nan)
        clicks.append(
            np.abs(np.diff(np.convolve(second, [1, -2 * np.cos(2 * np.pi * TONE_HZ / RATE), 1], "valid"))).max()
        )
    return np.array(late_s), max(clicks)


@pytest.mark.parametrize("ppm", [-1000, 1000])
def test_it_keeps_to_the_take_with_no_click(ppm):
    assert record(30, ppm=ppm, stalls=[(10.0, 11.5)]) == "Wrote take.wav: 30.0 s of sound."
    assert soundfile.info("take.wav").frames == 30 * RATE
    late_s, click = each_second()
    assert np.abs(late_s).max() < 0.008  # it would be 0.03 s by the end
    assert click < 0.001  # one sample left out would make 0.06


@pytest.mark.parametrize("tone_hz", [100, 5000, 15000])
def test_the_resampling_is_clean(tone_hz):
    record(2, lambda times: 0.5 * np.sin(2 * np.pi * tone_hz * times)[:, None], channel=1, ppm=100)
    part = soundfile.read("take.wav")[0][-RATE // 2 :]
    assert part.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.002)
    power = np.abs(np.fft.rfft(part * np.blackman(len(part)))) ** 2
    is_far = np.abs(np.fft.rfftfreq(len(part), 1 / RATE) - tone_hz) > 80
    assert 10 * np.log10(power[is_far].sum() / power.sum()) < -60


def test_silence_keeps_the_place_of_what_is_lost():
    said = record(20, lost=[(3.5, 3.6), (6.5, 6.53), (15.0, 17.7)], stalls=[(3.4, 3.6)], ppm=100)
    assert "lost 0.10 s" in said and "lost 2.70 s" in said and "2.83 s were LOST" in said
    late_s, click = each_second()
    assert np.flatnonzero(np.isnan(late_s)).tolist() == [14, 15, 16]
    assert np.nanmax(np.abs(late_s)) < 0.004
    assert click < 0.002


def test_a_loss_too_short_to_notice_is_taken_up():
    record(20, lost=[(3.5, 3.51)])
    late_s, _ = each_second()
    assert np.abs(late_s).max() < 0.012 and abs(late_s[-1]) < 0.004


@pytest.mark.parametrize(("lost", "heard"), [((0.0, 3.0), [2, 3, 4]), ((3.0, 9.0), [0, 1])])
def test_a_device_that_comes_late_or_goes_early_leaves_the_file_as_long_as_the_take(lost, heard):
    assert "LOST" in record(5, lost=[lost])
    late_s, _ = each_second()
    assert soundfile.info("take.wav").frames == 5 * RATE
    assert np.flatnonzero(np.abs(late_s) < 0.004).tolist() == heard


def test_a_muted_microphone_is_reported():
    assert record(4, channel=1).count("only silence") == 1


def test_a_channel_that_the_device_lacks_is_reported():
    said = record(1, channel=3)
    assert said.count("no channel 3") == 1 and "Did not write" in said
    assert not Path("take.wav").exists()


CARDS = [Card("Microphone (Index HMD)", 1), Card("Line (2i2 USB)", 2, is_default=True), Card("Line (2i2 USB) #2", 2)]


@pytest.mark.parametrize(("wanted", "index"), [("", 1), ("index", 0), ("3", 2), ("2", 1), (" line (2I2  usb)", 1)])
def test_a_device_is_chosen_by_name_part_or_number(wanted, index):
    assert choose_card(CARDS, wanted) == CARDS[index]


@pytest.mark.parametrize(("wanted", "cause"), [("line", "could be Line"), ("Yeti", "No audio input is called")])
def test_a_name_that_fits_none_or_several(wanted, cause):
    with pytest.raises(LivetrackError, match=cause):
        choose_card(CARDS, wanted)


@pytest.mark.slow
@pytest.mark.parametrize("ppm", [-200, 200])
def test_an_hour_on_a_drifting_card(ppm):
    assert record(3600, ppm=ppm, stalls=[(900.0, 902.0)]) == "Wrote take.wav: 3600.0 s of sound."
    late_s, click = each_second()
    Path("take.wav").unlink()
    print(f"worst error: {1000 * np.abs(late_s).max():.2f} ms; click: {click:.5f}")
    assert len(late_s) == 3600 and np.abs(late_s).max() < 0.004  # it would be 0.72 s by the end
    assert click < 0.001
