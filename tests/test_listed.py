"""The phrase that lists names in a message."""

import pytest

from livetrack.printable import listed


@pytest.mark.parametrize(
    ("items", "phrase"),
    [
        ([], ""),
        (["a"], "a"),
        (["a", 2], "a and 2"),
        (list("abc"), "a, b and c"),
        (list("abcdefghij"), "a, b, c and 7 more"),
        (["\x1b[2J", "x" * 1000], "\\x1b[2J and " + "x" * 60),
    ],
)
def test_a_list_is_short_and_safe(items, phrase):
    assert listed(items, most=3) == phrase
