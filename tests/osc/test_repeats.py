"""Bundles that are read from a remembered form give what reading them afresh does."""

import random
import struct

from livetrack.osc import repeats
from livetrack.osc.listening import messages_in
from livetrack.osc.repeats import RepeatReader
from tests.face_senders import APPLY, BONE, WEIGHT, bundle, osc

WANTED = (BONE.encode(), WEIGHT.encode(), APPLY.encode())


def frame(level, shape="JawOpen"):
    return bundle(("/VMC/Ext/T", level), (BONE, "LeftEye", *[level] * 7), (WEIGHT, shape, level), (APPLY,))


def taught(datagram):
    reader = RepeatReader(WANTED)
    for _ in range(20):
        reader.messages_in(datagram)
    return reader


def test_a_known_bundle_is_not_parsed_again_whatever_its_floats_and_time_tag(monkeypatch):
    reader = taught(frame(0.5))
    monkeypatch.setattr(repeats, "messages_in", None)
    later = frame(0.25)[:8] + struct.pack(">Q", 123456789) + frame(0.25)[16:]
    assert reader.messages_in(later) == [(BONE, ["LeftEye", *[0.25] * 7]), (WEIGHT, ["JawOpen", 0.25]), (APPLY, [])]


def test_another_name_of_the_same_length_is_noticed():
    assert taught(frame(0.5)).messages_in(frame(0.5, "JawLeft"))[1] == (WEIGHT, ["JawLeft", 0.5])


def test_any_changed_byte_gives_what_a_fresh_reading_does():
    odd = [
        osc(WEIGHT, "A", 0.5).dgram + b"junk",
        osc(WEIGHT, "B", 1).dgram,
        b"/x\0\0,ffff\0\0\0",
        osc(WEIGHT, 1.5, "C").dgram,
    ]
    original = frame(0.5) + b"".join(struct.pack(">i", len(packet)) + packet for packet in odd)
    chance = random.Random(0)
    for at in range(len(original)):
        changed = original[:at] + bytes([chance.choice(b"\0,f/A\x40")]) + original[at + 1 :]
        assert repr(taught(original).messages_in(changed)) == repr(messages_in(changed, WANTED))
        assert repr(taught(changed).messages_in(original)) == repr(messages_in(original, WANTED))
