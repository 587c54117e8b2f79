"""`--merge livelink:PORT`: a face from Epic's Live Link Face, in its ARKit mode."""

import math
import struct
import time
from typing import NamedTuple

import numpy as np

from livetrack.body.face import ARKIT_SHAPES, EYE_BONES
from livetrack.formats.live_link.eyes import EYE_ANGLES, eyes_of
from livetrack.tracking.merge_source import MergeSource, Reading
from livetrack_drivers.inlet import Inlet

_VERSION = b"\x06"
_LENGTH = struct.Struct(">I")  # unsigned, so that a negative length is merely too large
_TIME_BYTES = 16  # the frame's number, the subframe and the rate
_ANGLES = tuple(part + angle for part in ("Head", "LeftEye", "RightEye") for angle in ("Yaw", "Pitch", "Roll"))
_VALUES = (*ARKIT_SHAPES, *_ANGLES)
_FLOATS = struct.Struct(f">{len(_VALUES)}f")
_EYE_COLUMNS = [_VALUES.index(angle) for angle in EYE_ANGLES]
_LOYALTY_S = 0.4  # for so long after one phone's packet, others are passed over: two faces would flicker
_NO_FACE = "The phone sees no face. Face it, in good light and with nothing over your eyes."
_STOPPED = "Check that the app is open and sees your face, and that the phone is on the network."
_NOT_ARKIT = "Packets arrive, but not of Live Link Face's ARKit mode. Choose that mode in the app."


class _Packet(NamedTuple):
    phone: bytes  # its id
    values: tuple[float, ...] | None  # in the order of _VALUES; None if it sees no face


def _counted_bytes(datagram: bytes, at: int) -> tuple[bytes, int]:
    """Return the bytes whose length stands at this place, and where they end."""
    (length,) = _LENGTH.unpack_from(datagram, at)
    start = at + _LENGTH.size
    return datagram[start : start + length], start + length


def _parsed(datagram: bytes) -> _Packet | None:
    """Return what a datagram says, or None if it is malformed."""
    if not datagram.startswith(_VERSION):
        return None
    try:
        phone, at = _counted_bytes(datagram, len(_VERSION))
        _, at = _counted_bytes(datagram, at)  # the subject's name
    except struct.error:
        return None
    if at > len(datagram):
        return None
    count_at = at + _TIME_BYTES
    if count_at >= len(datagram) or datagram[count_at] == 0:
        return _Packet(phone, None)
    floats = datagram[count_at + 1 :]
    if datagram[count_at] != len(_VALUES) or len(floats) < _FLOATS.size:
        return None
    values = _FLOATS.unpack_from(floats)
    return _Packet(phone, values) if math.isfinite(sum(values)) else None


class LiveLinkFace(MergeSource):
    """ARKit's 52 shapes and the eyes, from Live Link Face on an iPhone."""

    def __init__(self, port: str) -> None:
        self._inlet = Inlet(port)
        self.port = self._inlet.port
        self._phone = b""
        self._phone_heard_at = -math.inf
        if self._inlet.is_loopback:
            self.advice = (
                "It listens on loopback, which no phone can reach. To open the port to your network, "
                f"write livelink:0.0.0.0:{self.port}."
            )
        else:
            self.advice = (
                f"Check that the app is open, that its target is this computer's address with port {self.port}, "
                "and that the firewall lets that port in."
            )

    def poll(self) -> Reading:
        values = None
        for datagram in self._inlet.datagrams():
            packet = _parsed(datagram)
            if packet is None:
                self.advice = _NOT_ARKIT
            elif not self._follows(packet):
                continue
            elif packet.values is None:
                self.advice = _NO_FACE
            else:
                self.advice = _STOPPED
                values = packet.values
        if values is None:
            return {}
        weights = [0.0 if weight < 0.0 else 1.0 if weight > 1.0 else weight for weight in values[: len(ARKIT_SHAPES)]]
        eyes = eyes_of(np.array([values[column] for column in _EYE_COLUMNS])).tolist()
        return dict(zip(ARKIT_SHAPES + EYE_BONES, weights + eyes, strict=True))

    def close(self) -> None:
        self._inlet.close()

    def _follows(self, packet: _Packet) -> bool:
        """Return whether a packet that has just come is of the phone to listen to. A face makes it that phone."""
        now = time.monotonic()
        if packet.phone != self._phone and now - self._phone_heard_at < _LOYALTY_S:
            return False
        if packet.phone == self._phone or packet.values is not None:
            self._phone = packet.phone
            self._phone_heard_at = now
        return True
