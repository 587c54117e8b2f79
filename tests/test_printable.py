import pytest

from livetrack.printable import printable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jred", r"\x1b[2Jred"),
        ("\x9b31m\x07", r"\x9b31m\x07"),
        ("two\r\nlines\t", r"two\r\nlines\t"),
        ("walk\u202evsc.exe", r"walk\u202evsc.exe"),
        ("caf\udce9", r"caf\udce9"),
    ],
)
def test_what_could_steer_a_terminal_is_spelled_out(text, shown):
    assert printable(text) == shown
    assert printable(shown) == shown


@pytest.mark.parametrize("text", ["क्\u200dषत्रिय", "เดินเร็ว", "நடை", "می\u200cروم", "e\u0301", r"C:\takes\[red]", "\xa0"])
def test_real_text_is_untouched(text):
    assert printable(text) == text


def test_a_message_may_keep_its_lines():
    assert printable("one\ntwo\r", keep="\n") == "one\ntwo\\r"
