"""The computer's audio inputs: listing them, choosing one by name, and opening it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.formats.wav.broadcast import SAMPLE_RATE_HZ
from livetrack.printable import listed
from livetrack.service.settings import AUDIO_CHANNELS
from livetrack.service.sound.library import backends, load_miniaudio

_PERIOD_MS = 10  # how much sound comes at a time, which is how finely its arrival can be timed
_PERIODS = 50  # that the system keeps for us while we are busy
_USUAL_CHANNELS = 2  # of a device that takes any number
# ALSA lists these plug-ins among its inputs. Its null device gives only zeros, and merely asking after the one for JACK
# prints five lines where no server runs.
_LEFT_OUT = ("Discard all samples", "JACK Audio Connection Kit")


class Card(NamedTuple):
    name: str
    channels: int
    is_default: bool = False
    id: Any = None  # miniaudio's
    has_namesake: bool = False  # as each of two identical interfaces has


def list_cards() -> list[Card]:
    """Return the audio inputs. This goes below miniaudio's `Devices`, which does not say which is the default."""
    miniaudio = load_miniaudio()
    ffi = miniaudio.ffi
    lib = miniaudio.lib
    context = ffi.new("ma_context*")
    systems = [backend.value for backend in backends()]
    if lib.ma_context_init(systems, len(systems), ffi.NULL, context) != lib.MA_SUCCESS:
        return []
    try:
        infos = ffi.new("ma_device_info**")
        count = ffi.new("ma_uint32*")
        lib.ma_context_get_devices(context, ffi.NULL, ffi.NULL, infos, count)
        cards = []
        for index in range(count[0]):
            info = infos[0][index]
            name = ffi.string(info.name).decode(errors="replace")
            if name.startswith(_LEFT_OUT):
                continue
            identity = ffi.new("ma_device_id*", info.id)
            details = ffi.new("ma_device_info*")
            if lib.ma_context_get_device_info(context, lib.ma_device_type_capture, identity, details) == lib.MA_SUCCESS:
                counts = [details.nativeDataFormats[at].channels for at in range(details.nativeDataFormatCount)]
                channels = max(counts) if counts and all(counts) else _USUAL_CHANNELS
                cards.append(Card(name, min(channels, AUDIO_CHANNELS[1]), bool(info.isDefault), identity))
        names = [card.name for card in cards]
        return [card._replace(has_namesake=names.count(card.name) > 1) for card in cards]
    finally:
        lib.ma_context_uninit(context)


def choose_card(cards: Sequence[Card], wanted: str) -> Card:
    """Return the input that has this name, this number in the list or this part of a name. Empty is the default."""
    if not wanted:
        return next((card for card in cards if card.is_default), Card("the default input", _USUAL_CHANNELS))
    by_number = [card for number, card in enumerate(cards, start=1) if str(number) == wanted.strip()]
    by_name = [card for card in cards if card.name.casefold().split() == wanted.casefold().split()]
    by_part = [card for card in cards if wanted.strip().casefold() in card.name.casefold()]
    found = by_name or by_number or by_part
    if len(found) > 1:
        names = listed([card.name for card in found])
        raise LivetrackError(f"{wanted!r} could be {names}. Give its number in the list of livetrack microphones.")
    if not found:
        raise LivetrackError(f"No audio input is called {wanted!r}. Plug it in, or see livetrack microphones.")
    return found[0]


def _receiver(channels: int, receive: Callable[[Floats], None]) -> Generator[None, Any, None]:
    while True:
        receive(np.frombuffer((yield), np.float32).reshape(-1, channels))


@contextmanager
def listening_to(wanted: str, receive: Callable[[Floats], None]) -> Iterator[Card]:
    """Have `receive` called, on the library's thread, with each block (samples, channels) that an input gives."""
    miniaudio = load_miniaudio()
    card = choose_card(list_cards(), wanted)
    receiver = _receiver(card.channels, receive)
    next(receiver)  # miniaudio takes a generator that has been started
    with ExitStack() as stack:
        try:
            device = miniaudio.CaptureDevice(
                input_format=miniaudio.SampleFormat.FLOAT32,
                nchannels=card.channels,  # all of them, or miniaudio would mix them together
                sample_rate=SAMPLE_RATE_HZ,
                buffersize_msec=_PERIOD_MS,
                callback_periods=_PERIODS,
                device_id=card.id,
                backends=backends(),
                app_name="livetrack",
            )
            stack.enter_context(device).start(receiver)
        except miniaudio.MiniaudioError:
            raise LivetrackError(
                f"Cannot open {card.name}. Plug it in, check that programs may use it, or see livetrack microphones."
            ) from None
        yield card
