"""Broadcast WAV, as wavinfo, libsndfile and the standard library read it."""

import json
import sys
import wave
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import soundfile
from wavinfo import WavInfoReader

from livetrack.formats.growing_file import GrowingFile
from livetrack.formats.wav.broadcast import WavWriter, read_wav_times
from livetrack.tracking.timecode import Timecode, TimecodeRate
from tests.support import livetrack

START = Timecode.parse("01:00:00;00.5", TimecodeRate.parse("29.97df"))
SAMPLES = np.random.default_rng(0).uniform(-1, 1, 1001)


def writer_of(file):
    return WavWriter(file, "scène 4", datetime(2025, 3, 1, 1, 0, 0), START)


def test_the_samples_and_the_timecode_come_back():
    writer = writer_of(file := GrowingFile(Path("a.wav")))
    writer.add(SAMPLES)
    writer.add(np.array([2.0, -2.0]))
    file.close()
    info = WavInfoReader("a.wav")
    assert info.bext.time_reference == round(107_892.5 * 1001 / 30000 * 48000)
    assert (info.bext.description, info.bext.originator_date) == ("sc?ne 4", "2025-03-01")
    assert [each.text for each in info.ixml.raw_xml.find("SPEED")] == ["30000/1001", "DF"]
    samples, rate_hz = soundfile.read("a.wav")
    assert rate_hz == 48000 and samples == pytest.approx([*SAMPLES, 1.0, -1.0], abs=2e-7)
    assert read_wav_times(Path("a.wav")) == pytest.approx((START.seconds, 1003 / 48000), abs=2e-5)


def test_it_is_whole_after_every_write():
    counts = []

    class Watched(GrowingFile):
        def patch(self, offset, piece):
            super().patch(offset, piece)
            with wave.open(str(self.path)) as read:
                counts.append(count := read.getnframes())
                assert len(read.readframes(count)) == 3 * count
            assert soundfile.read(self.path)[0] == pytest.approx(SAMPLES[:count], abs=2e-7)
            assert WavInfoReader(str(self.path)).data.frame_count == count

    writer = writer_of(file := Watched(Path("a.wav")))
    for part in np.split(SAMPLES, [100, 201, 201, 301, 402]):
        writer.add(part)
    file.close()
    assert sorted(set(counts)) == [100, 201, 301, 402, 1001]
    whole = Path("a.wav").read_bytes()
    assert int.from_bytes(whole[4:8], "little") == len(whole) - 8


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
def test_past_four_gigabytes_it_goes_on_as_rf64():
    writer = writer_of(file := GrowingFile(Path("a.wav")))
    writer.add(SAMPLES[:2])
    skipped = 2 * ((2**32 - file.size) // 6) - 1500
    writer.sample_count = skipped  # eight hours of silence, which take no room on the disk
    file.size += 3 * (skipped - 2)
    for count, form in ((1, "WAV"), (2, "RF64")):
        writer.add(SAMPLES)
        info = soundfile.info("a.wav")
        assert (info.format, info.frames) == (form, skipped + 1001 * count)
        assert soundfile.read("a.wav", start=-1001)[0] == pytest.approx(SAMPLES, abs=2e-7)
        assert WavInfoReader("a.wav").bext.originator == "livetrack"
        assert read_wav_times(Path("a.wav")).duration_s == pytest.approx(info.duration)
    file.close()
    Path("a.wav").unlink()


def test_info_describes_it_and_other_commands_ask_for_the_take():
    writer_of(file := GrowingFile(Path("a.wav"))).add(np.zeros(24000))
    file.close()
    described = json.loads(livetrack("info", "a.wav", "--json").stdout)
    assert described.items() >= {"format": "sound", "frames": 24000, "duration_s": 0.5}.items()
    assert "Give the take" in livetrack("solve", "a.wav", "-o", "a.bvh", code=2).stderr


def test_another_programs_file_has_no_times_of_ours():
    soundfile.write("a.wav", SAMPLES, 48000)
    assert read_wav_times(Path("a.wav")) is None
