"""Stand-ins for sound hardware: libltc as a generator and a reader, and a sound card with a clock of its own."""

import ctypes
from ctypes import POINTER, c_double, c_int, c_int64, c_size_t, c_void_p
from ctypes.util import find_library
from functools import cache

import numpy as np

from livetrack.service.sound.card_clock import Block
from tests.support import need

RATE = 48000
BLOCK = 480


@cache
def libltc():
    need(find_library("ltc"), "libltc")
    library = ctypes.CDLL(find_library("ltc"))
    library.ltc_encoder_create.restype = library.ltc_decoder_create.restype = c_void_p
    library.ltc_encoder_create.argtypes = [c_double, c_double, c_int, c_int]
    library.ltc_decoder_write_float.argtypes = [c_void_p, POINTER(ctypes.c_float), c_size_t, c_int64]
    return library


class Generator:
    """libltc's encoder, from a label on. Its frames come at `fps` by the clock of whatever samples it."""

    def __init__(self, label, fps, is_drop_frame=False):
        self._library = libltc()
        self._encoder = c_void_p(self._library.ltc_encoder_create(RATE, fps, int(round(fps) == 25), 0))
        self._library.ltc_encoder_set_timecode(self._encoder, b"+0000\0\0\1\1" + bytes(map(int, label.split(":"))))
        frame = ctypes.create_string_buffer(16)
        self._library.ltc_encoder_get_frame(self._encoder, frame)
        frame[1] = frame.raw[1] & ~4 | 4 * is_drop_frame
        self._library.ltc_encoder_set_frame(self._encoder, frame)
        self._buffer = ctypes.create_string_buffer(4096)
        self._made = bytearray()
        self.given = 0

    def set_user_bits(self, bits):
        self._library.ltc_encoder_set_user_bits(self._encoder, ctypes.c_ulong(bits))

    def read(self, count):
        while len(self._made) < count:
            self._library.ltc_encoder_encode_frame(self._encoder)
            size = self._library.ltc_encoder_copy_buffer(self._encoder, self._buffer)
            self._made += self._buffer.raw[:size]
            self._library.ltc_encoder_inc_timecode(self._encoder)
        samples = (np.frombuffer(self._made[:count], np.uint8).astype(np.float32) - 128) / 128
        del self._made[:count]
        self.given += count
        return samples


def read_by_libltc(samples, fps):
    """Return the first sample of each frame that libltc's decoder finds, by its label."""
    library = libltc()
    decoder = c_void_p(library.ltc_decoder_create(round(RATE / fps), 1000))
    samples = np.ascontiguousarray(samples, np.float32)
    library.ltc_decoder_write_float(decoder, samples.ctypes.data_as(POINTER(ctypes.c_float)), len(samples), 0)
    record = ctypes.create_string_buffer(512)
    time = ctypes.create_string_buffer(16)
    found = {}
    while library.ltc_decoder_read(decoder, record):
        library.ltc_frame_to_time(time, record, 0)
        found[":".join(f"{part:02}" for part in time.raw[9:13])] = int.from_bytes(
            record.raw[16:24], "little", signed=True
        )
    library.ltc_decoder_free(decoder)
    return found


def card(signal, seconds, ppm=0.0, lost=(), stalls=(), start_s=1000.0):
    """Give, ten times a second, the time and the blocks that have come from a card whose clock is `ppm` fast.

    `signal` makes samples (samples, channels) from their true times. Each block comes a few milliseconds late, and now
    and then far later. Those of the spans `lost` never come, and those of the `stalls` come at the span's end.
    """
    rng = np.random.default_rng(0)
    latest_s = 0.0
    for first in range(0, round(seconds * RATE * (1 + ppm * 1e-6)), 10 * BLOCK):
        times = (first + np.arange(10 * BLOCK)) / (RATE * (1 + ppm * 1e-6))
        delays_s = 0.001 + rng.exponential(0.002, 10) + np.where(rng.random(10) < 0.005, 0.08, 0.0)
        blocks = []
        for samples, end_s, delay_s in zip(
            np.split(signal(times), 10), times[BLOCK - 1 :: BLOCK], delays_s, strict=True
        ):
            if not any(start <= end_s < stop for start, stop in lost):
                held_s = [stop for start, stop in stalls if start <= end_s < stop]
                latest_s = max(latest_s, end_s + delay_s, *held_s)
                blocks.append(Block(start_s + latest_s, samples.astype(np.float32)))
        yield start_s + max(times[-1], latest_s), blocks
