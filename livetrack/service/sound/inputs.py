"""A run's audio inputs. Each has a thread that opens it, hands its sound on, and opens it again if it goes away."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Protocol

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.progress import Say
from livetrack.service.settings import RunSettings
from livetrack.service.sound.card import listening_to
from livetrack.service.sound.card_clock import Block, CardClock, Stretch
from livetrack.service.sound.library import NoSoundLibrary
from livetrack.service.sound.ltc_follower import LtcFollower
from livetrack.service.sound.microphone import Microphone

_ROUND_S = 0.05
_SILENT_ROUNDS = 40  # without a block, after which the device is taken to have gone
_RETRY_S = 2.0
_MOST_WAITING_BLOCKS = 6000  # a minute
_LONGEST_START_S = 3.0
_LONGEST_CLOSE_S = 2.0


class Listener(Protocol):
    is_ready: threading.Event  # set once a take could begin
    is_channel_missing: bool  # from the input, so that it hears nothing

    def hear(self, stretch: Stretch) -> None: ...


class _Input:
    def __init__(self, device: str, listeners: dict[str, Listener], now: Callable[[], float], say: Say) -> None:
        """`listeners` are by what the user calls them. `now` is the computer's clock."""
        self.own_name = ""  # of the device that was last opened, unless another has the same
        self._device = device
        self._listeners = listeners
        self._purpose = " and ".join(listeners)
        self._now = now
        self._say = say
        self._blocks: deque[Block] = deque(maxlen=_MOST_WAITING_BLOCKS)
        self._clock = CardClock()
        self._is_missing = False
        self._stop = threading.Event()
        # A daemon, since a driver can hang.
        self._thread = threading.Thread(target=self._work, name="audio input", daemon=True)
        self._thread.start()

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing more to wait for before a take."""
        return self._is_missing or all(listener.is_ready.is_set() for listener in self._listeners.values())

    def close(self) -> None:
        self._stop.set()
        self._thread.join(_LONGEST_CLOSE_S)

    def _receive(self, samples: Floats) -> None:
        self._blocks.append(Block(self._now(), samples))

    def _work(self) -> None:
        while not self._stop.is_set():
            try:
                with listening_to(self._device, self._receive) as card:
                    self.own_name = "" if card.has_namesake else card.name
                    if self._device and self.own_name:  # its number could be another's once it is unplugged
                        self._device = self.own_name
                    self._listen(card.name)
            except NoSoundLibrary as error:
                self._miss(f"{error} The run goes on without.")
                return
            except LivetrackError as error:
                self._miss(f"{error} The run goes on, and keeps trying.")
            except Exception as error:
                self._miss(f"It failed: {error!r}. The run goes on, and keeps trying.")
            self._blocks.clear()
            self._clock.drop_held_blocks()
            self._stop.wait(_RETRY_S)

    def _listen(self, name: str) -> None:
        """Hand the sound on until the run ends or the device stops."""
        silent_rounds = 0
        has_spoken = False
        while not self._stop.wait(_ROUND_S):
            blocks = [self._blocks.popleft() for _ in range(len(self._blocks))]
            silent_rounds = 0 if blocks else silent_rounds + 1
            if silent_rounds > _SILENT_ROUNDS:
                self._miss(f"Nothing comes from {name}. Plug it in. The run goes on, and keeps trying.")
                return
            stretches = self._clock.place(blocks)
            for stretch in stretches:
                for listener in self._listeners.values():
                    listener.hear(stretch)
            if stretches and not has_spoken:  # only now, or a failure that lasts would be told at every try
                has_spoken = True
                self._is_missing = False
                if served := [purpose for purpose, each in self._listeners.items() if not each.is_channel_missing]:
                    self._say(f"Listening to {name} for {' and '.join(served)}.")

    def _miss(self, cause: str) -> None:
        if not self._is_missing:
            self._say(f"NO INPUT for {self._purpose}. {cause}")
            self._is_missing = True


class SoundInputs:
    """The microphone and the LTC of a run, where it asks for them."""

    def __init__(self, settings: RunSettings, now: Callable[[], float]) -> None:
        """Open them, and wait a little for their sound, so that a take which starts at once has it."""
        self._notices: deque[str] = deque()
        self.microphone = Microphone(settings.audio_channel, self._notices.append) if settings.audio else None
        self.ltc = LtcFollower() if settings.ltc else None
        self._audio_channel = settings.audio_channel
        self._has_told_of_buzz = False
        by_device: dict[str, dict[str, Listener]] = {}
        if self.microphone:
            by_device.setdefault(settings.audio_device, {})["the microphone"] = self.microphone
        if self.ltc:
            by_device.setdefault(settings.ltc_device or settings.audio_device, {})["LTC"] = self.ltc
        self._inputs = [_Input(device, listeners, now, self._notices.append) for device, listeners in by_device.items()]
        deadline = time.perf_counter() + _LONGEST_START_S
        while not all(each.is_settled for each in self._inputs) and time.perf_counter() < deadline:
            time.sleep(_ROUND_S)

    def drain_notices(self) -> Iterator[str]:
        while self._notices:
            yield self._notices.popleft()
        if not self._has_told_of_buzz and self._is_ltc_recorded():
            self._has_told_of_buzz = True
            yield (
                f"The microphone's channel, {self._audio_channel}, carries the LTC, so its buzz is what is RECORDED. "
                "For a voice, give the microphone's own with --audio-channel, or its input with --audio-device."
            )

    def close(self) -> None:
        for each in self._inputs:
            each.close()

    def _is_ltc_recorded(self) -> bool:
        """Return whether the microphone's channel is the one on which LTC was found, of the same device."""
        reading = self.ltc.reading if self.ltc and self.microphone else None
        if not (reading and reading.channel == self._audio_channel):
            return False
        first, last = self._inputs[0], self._inputs[-1]
        return first is last or bool(first.own_name and first.own_name == last.own_name)
