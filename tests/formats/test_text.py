"""Text opens the same in every encoding that people save it in, however its file ends."""

import tracemalloc
from pathlib import Path

import pytest

from livetrack.formats.kinds import kind_of
from livetrack.formats.text import open_text, read_text

PATH = Path("file")
ROW = "0.011111,LHR-1234,head,0.1,1.6,0.0,0,0,0,1\n"
WESTERN = {
    "ascii": "fps = 30\n",
    "one accent": 'folder = "Zoë"\n',
    "accent first": "é = 1\nfps = 30\n",
    "accent last": "fps = 30 # café",
    "no-break space": "fps\xa0= 30\n",
    "signs": "# 90° ±2 µs, 5 € \u2013 “Fuß”…\n",
    "false declaration": "# coding: utf-16\n# señor\n",
    "colours": "# \x1b[0m é\n" + ROW,
    "log": "# Étienne\n" + ROW * 200,
    "late accent": ROW * 5000 + "0.1,Fuß\n" + ROW,
}
OTHER = {"japanese": 'title = "日本語のタイトル"\n', "russian": 'title = "Привет"\n', "emoji": 'title = "😀"\n'}
# Each with the mark that the file starts with.
UNICODE = [
    (name, mark) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be") for mark in ("", "\ufeff")
]
SAVED = [
    pytest.param(text, encoding, mark, id=f"{name}, {encoding}{' with a mark' if mark else ''}")
    for texts, encodings in ((WESTERN, [*UNICODE, ("cp1252", "")]), (OTHER, UNICODE))
    for name, text in texts.items()
    for encoding, mark in encodings
]


def read_both_ways(data):
    PATH.write_bytes(data)
    whole = read_text(PATH, "settings")
    with open_text(PATH) as file:
        assert "".join(file).lstrip("\ufeff").rstrip("\0\x1a") == whole
    return whole


@pytest.mark.parametrize(("text", "encoding", "mark"), SAVED)
def test_text_is_read_as_it_was_written_whatever_pads_its_end(text, encoding, mark):
    for padding in ("", "\0", "\0" * 5000, "\x1a"):
        assert read_both_ways((mark + text + padding).encode(encoding)) == text


@pytest.mark.parametrize(("text", "encoding", "mark"), [case for case in SAVED if case.values[1] != "cp1252"])
def test_a_cut_in_the_middle_of_a_character_spoils_only_that_character(text, encoding, mark):
    whole = (mark + text + "é").encode(encoding)
    for lost in range(1, len("é".encode(encoding))):
        for padding in (b"", bytes(5000)):
            assert read_both_ways(whole[:-lost] + padding).startswith(text)


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\x1a", bytes(5000)], ids=len)
def test_an_empty_file_is_empty_text(data):
    assert read_both_ways(data) == ""


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("edge", [128, 128 + 65536])
def test_the_first_accent_may_lie_at_the_edge_of_a_block(encoding, edge):
    for before in range(edge - 3, edge + 2):
        text = "a" * before + "é€\n"
        assert read_both_ways(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("title", ["", "# Zoë\n"])
@pytest.mark.parametrize("rows_before", [5, 50, 500])
def test_a_log_that_was_carried_on_after_a_power_cut_is_read(encoding, title, rows_before):
    text = title + ROW * rows_before + "\0" * 512 + ROW * 5000 + "0.1,Fuß\n"
    assert read_both_ways(text.encode(encoding)) == text


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_line_added_in_another_encoding_spoils_none_of_the_others(mark):
    text = 'fps = 30\nfolder = "Zoë"\nmonitor = true\n'
    assert read_both_ways((mark + text).encode() + "# café\n".encode("cp1252")).startswith(text + "# caf")


@pytest.mark.parametrize(("encoding", "mark"), [*UNICODE, ("cp1252", "")])
def test_a_files_kind_is_told_in_any_encoding(encoding, mark):
    PATH.write_bytes((mark + "HIERARCHY\nROOT " + "é" * 5000).encode(encoding))
    assert kind_of(PATH) == "bvh"


def test_a_large_log_is_read_in_flat_memory():
    read_both_ways("é\n".encode("cp1252"))  # chardet loads its tables once
    PATH.write_bytes((ROW * 400_000 + "0.1,Fuß\n").encode("cp1252"))
    tracemalloc.start()
    with open_text(PATH) as file:
        longest = max(map(len, file))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert longest == len(ROW)
    assert peak_bytes < 1 << 20
