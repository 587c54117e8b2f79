"""The OSC reader, on whole and on damaged datagrams, against a second reading of the OSC 1.0 specification."""

import io
import struct
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from livetrack.osc.listening import messages_in

# ---- The second reading. python-osc cannot be it, since it hangs on some damage and makes up values for other.


class Malformed(Exception):
    pass


def take(stream, count):
    taken = stream.read(max(count, 0))
    if len(taken) != count:
        raise Malformed
    return taken


def take_string(stream):
    """Read words of four bytes up to one that holds a zero. livetrack lets the padding after that zero be anything."""
    words = take(stream, 4)
    while 0 not in words:
        words += take(stream, 4)
    return words.partition(b"\0")[0].decode()


def take_blob(stream):
    blob = take(stream, int.from_bytes(take(stream, 4), "big", signed=True))
    take(stream, -len(blob) % 4)
    return blob


ARGUMENT_READERS = {
    "i": lambda stream: int.from_bytes(take(stream, 4), "big", signed=True),
    "h": lambda stream: int.from_bytes(take(stream, 8), "big", signed=True),
    "f": lambda stream: struct.unpack("!f", take(stream, 4))[0],
    "d": lambda stream: struct.unpack("!d", take(stream, 8))[0],
    "s": take_string,
    "S": take_string,
    "b": take_blob,
    **dict.fromkeys("crm", lambda stream: take(stream, 4)),
    "t": lambda stream: take(stream, 8),
    "N": lambda stream: None,
    "I": lambda stream: float("inf"),
    "T": lambda stream: True,
    "F": lambda stream: False,
}


def read_packet(packet):
    if len(packet) % 4:
        raise Malformed
    stream = io.BytesIO(packet)
    head = take_string(stream)
    if head == "#bundle":
        take(stream, 8)  # the time tag
        messages = []
        while stream.tell() < len(packet):
            size = ARGUMENT_READERS["i"](stream)
            messages += read_packet(take(stream, size))
        return messages
    tags = take_string(stream) if stream.tell() < len(packet) else ","  # the specification lets old senders omit them
    tags = tags[:1] + tags[1:].replace("[", "").replace("]", "")
    if head[:1] != "/" or tags[:1] != "," or not set(tags[1:]) <= set(ARGUMENT_READERS):
        raise Malformed
    values = [ARGUMENT_READERS[tag](stream) for tag in tags[1:]]
    return [(head, values)]


def by_the_specification(datagram):
    try:
        return read_packet(datagram)
    except (Malformed, UnicodeDecodeError):
        return None


def same(ours, theirs):
    """Compare as text, in which NaN equals NaN and True is not 1."""
    return repr(ours) == repr(theirs)


# ---- Whole datagrams, written by python-osc. A message is (address, [(tag, value), ...]), and a bundle is a list.


def built(content):
    if isinstance(content, list):
        builder = OscBundleBuilder(IMMEDIATELY)
        for element in content:
            builder.add_content(built(element))
    else:
        address, arguments = content
        builder = OscMessageBuilder(address)
        for tag, value in arguments:
            builder.add_arg(value, tag)
    return builder.build()


def messages_of(content):
    if isinstance(content, list):
        return [message for element in content for message in messages_of(element)]
    address, arguments = content
    return [(address, [value for _, value in arguments])]


ARGUMENTS = st.one_of(
    st.tuples(st.just("i"), st.integers(-(2**31), 2**31 - 1)),
    st.tuples(st.just("h"), st.integers(-(2**63), 2**63 - 1)),
    st.tuples(st.just("f"), st.floats(width=32)),
    st.tuples(st.just("d"), st.floats()),
    st.tuples(st.just("s"), st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=9)),
    st.tuples(st.just("b"), st.binary(min_size=1, max_size=9)),
    st.sampled_from([("T", True), ("F", False), ("N", None)]),
)
MESSAGES = st.tuples(st.text("abc/", max_size=8).map("/{}".format), st.lists(ARGUMENTS, max_size=6))
CONTENTS = st.recursive(MESSAGES, lambda elements: st.lists(elements, max_size=4), max_leaves=6)

BONE = ("/VMC/Ext/Bone/Pos", [("s", "Hips"), *[("f", number) for number in (0.25, 1.0, -0.5, 0.0, 0.0, 0.0, 1.0)]])
EVERY_TYPE = ("/all", [("i", -2), ("T", True), ("s", "é"), ("h", -(2**40)), ("d", 0.1), ("F", False), ("s", "")])
NESTED = [BONE, [("/a", []), [EVERY_TYPE], []], ("/end", [("i", 7)])]


@given(CONTENTS)
def test_a_whole_datagram_is_read_as_it_was_written(content):
    datagram = built(content).dgram
    assert same(messages_in(datagram), messages_of(content))
    assert same(by_the_specification(datagram), messages_of(content))


def test_a_message_may_lack_type_tags_or_be_padded_carelessly():
    assert messages_in(b"/go\0") == [("/go", [])]
    assert messages_in(b"/go\0,T\0\0" + bytes(8)) == [("/go", [True])]
    assert messages_in(b"/g\0x,T\0xjunk") == [("/g", [True])]


def test_unwanted_messages_are_passed_over_whatever_their_types():
    datagram = built([("/picture", [("b", b"blob")]), BONE]).dgram
    assert messages_in(datagram, (b"/VMC/",)) == messages_of(BONE)


def test_no_type_of_argument_costs_the_rest_of_its_datagram():
    rare = b"/rare\0\0\0,crmtI[iS]\0\0" + b"\0\0\0c" + b"rgba" + b"midi" + b"time tag" + b"\0\0\0\7" + b"sym\0"
    datagram = built([("/picture", [("b", b"12345"), ("i", 6)]), BONE]).dgram + struct.pack(">i", len(rare)) + rare
    assert messages_in(datagram) == [
        ("/picture", [b"12345", 6]),
        *messages_of(BONE),
        ("/rare", [b"\0\0\0c", b"rgba", b"midi", b"time tag", float("inf"), 7, "sym"]),
    ]


# ---- Damage


def cuts(whole):
    for at in range(len(whole)):
        yield whole[:at]
        yield whole[at:]
        yield whole[:at] + whole[at + 4 :]


def changed_bytes(whole):
    for at, byte in enumerate(whole):
        flipped = [byte ^ (1 << bit) for bit in range(8)]
        for other in {*flipped, *b"\0/#,ifhdsTFb"} - {byte}:
            yield whole[:at] + bytes([other]) + whole[at + 1 :]


def wrong_sizes(whole):
    """Take each word for an element's size, which some of them are, and make it a little or very wrong."""
    for at in range(0, len(whole), 4):
        size = int.from_bytes(whole[at : at + 4], "big")
        to_the_end = len(whole) - at - 4
        for other in {*range(size - 8, size + 9), 0, -4, 2**31, to_the_end, to_the_end + 4} - {size}:
            yield whole[:at] + (other % 2**32).to_bytes(4, "big") + whole[at + 4 :]


def insertions(whole):
    for at in range(len(whole) + 1):
        for extra in (b"\0", bytes(4), b"junk", b"#bundle\0"):
            yield whole[:at] + extra + whole[at:]


@pytest.mark.parametrize("damage", [cuts, changed_bytes, wrong_sizes, insertions])
def test_any_damaged_datagram_is_read_or_refused(damage):
    outcomes = Counter()
    for content in (BONE, EVERY_TYPE, [BONE, EVERY_TYPE], NESTED):
        for datagram in damage(built(content).dgram):
            messages = messages_in(datagram)
            assert same(messages, by_the_specification(datagram)), datagram
            outcomes["refused" if messages is None else "read"] += 1
    assert outcomes["refused"] > 100
    assert outcomes["read"] > 5


@given(CONTENTS, st.data())
def test_a_datagram_that_is_damaged_several_times_is_read_or_refused(content, data):
    datagram = bytearray(built(content).dgram)
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(datagram)))
        datagram[at : at + 4] = data.draw(st.binary(min_size=4, max_size=4) | st.binary(max_size=8))
    assert same(messages_in(bytes(datagram)), by_the_specification(bytes(datagram)))


def test_bundles_may_be_nested_as_deeply_as_a_datagram_allows():
    datagram = built(BONE).dgram
    for _ in range(3000):
        datagram = built([]).dgram + struct.pack(">i", len(datagram)) + datagram
    assert messages_in(datagram) == messages_of(BONE)
