"""`--merge babble:PORT`: the lower face from Project Babble, whose camera works under a headset."""

import math

from livetrack.body.face import ARKIT_SHAPES
from livetrack.osc.listening import messages_in
from livetrack.tracking.merge_source import MergeSource, Reading
from livetrack_drivers.inlet import Inlet

_PUFFS = ("CheekPuffLeft", "CheekPuffRight")
_TONGUE = ("Up", "Down", "Left", "Right", "Roll", "BendDown", "CurlUp", "Squish", "Flat", "TwistLeft", "TwistRight")
_OWN_SHAPES = (*_PUFFS, "CheekSuckLeft", "CheekSuckRight", *(f"Tongue{how}" for how in _TONGUE))
_SHARED_SHAPES = tuple(shape for shape in ARKIT_SHAPES if shape.startswith(("Jaw", "Mouth", "Nose", "Tongue")))
_SHAPES = {shape.casefold(): shape for shape in _SHARED_SHAPES + _OWN_SHAPES}
_NO_SHAPES = "Packets arrive, but none is a shape such as /jawOpen. Have Babble send its own OSC to this port."


class Babble(MergeSource):
    """The lower face, from Project Babble's OSC."""

    def __init__(self, port: str) -> None:
        self._inlet = Inlet(port)
        self.port = self._inlet.port
        self._weights = dict.fromkeys(_SHAPES.values(), 0.0)
        self._advice_in_silence = f"Check that Babble is tracking, and that it sends to port {self.port}."
        self.advice = self._advice_in_silence

    def poll(self) -> Reading:
        datagrams = self._inlet.datagrams()
        heard = {}
        for datagram in datagrams:
            for address, values in messages_in(datagram) or ():
                shape = _SHAPES.get(address.rpartition("/")[2].casefold())  # the user may have set any prefix
                if shape and values and type(values[0]) in (float, int) and math.isfinite(values[0]):
                    heard[shape] = min(max(values[0], 0.0), 1.0)
        if datagrams:
            self.advice = self._advice_in_silence if heard else _NO_SHAPES
        if not heard:
            return {}
        self._weights |= heard
        both_cheeks = sum(self._weights[puff] for puff in _PUFFS) / len(_PUFFS)
        return self._weights | {"CheekPuff": both_cheeks}

    def close(self) -> None:
        self._inlet.close()
