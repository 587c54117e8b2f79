"""What other programs send to `--merge`, built from their own descriptions, and a way to wait for it."""

import socket
import struct
import time

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

BONE, WEIGHT, APPLY = "/VMC/Ext/Bone/Pos", "/VMC/Ext/Blend/Val", "/VMC/Ext/Blend/Apply"


def osc(address, *values):
    message = OscMessageBuilder(address)
    for value in values:
        message.add_arg(value)
    return message.build()


def bundle(*messages):
    """One datagram of messages, each an address and its arguments."""
    builder = OscBundleBuilder(IMMEDIATELY)
    for message in messages:
        builder.add_content(osc(*message))
    return builder.build().dgram


def live_link(values=None, phone=b"0123-4567", subject="Añá's phone"):
    """A packet with these of its 61 values, by place. With None, the phone sees no face."""
    name = subject.encode()
    head = b"\x06" + struct.pack(">i", len(phone)) + phone + struct.pack(">i", len(name)) + name
    head += struct.pack(">ifii", 5_378_400, 0.25, 60, 1)
    return head if values is None else head + struct.pack(">B61f", 61, *(values.get(at, 0.0) for at in range(61)))


def send(port, *datagrams):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as line:
        for datagram in datagrams:
            line.sendto(datagram, ("127.0.0.1", port))


def until(condition):
    """Return what the condition gives once that is true, which another thread sees to."""
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result
