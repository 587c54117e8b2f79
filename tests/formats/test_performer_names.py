"""Performers' names are users' text, and become part of files' names."""

from pathlib import Path

import pytest

from livetrack.errors import LivetrackError
from livetrack.formats.performer_names import check_performer_names, find_performer, performer_path


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        *(([name], "cannot name a performer") for name in ("", "../x", "a/b", "a\\b", "a:b", "con", "a\n", "é" * 25)),
        (["anna", "Anna"], "Two performers are named Anna"),
        (["Zo\u00eb", "Zoe\u0308"], "Two performers"),
        (["2", "1"], "Performer 1 is named 2"),
        (list("abcde"), "at most 4"),
    ],
)
def test_names_that_would_not_give_each_their_own_file_are_refused(names, cause):
    with pytest.raises(LivetrackError, match=cause):
        check_performer_names(names)


def test_a_performer_is_found_by_name_or_number():
    names = ["Anna Lee", "2", "さくら"]
    check_performer_names(names)
    assert [find_performer(text, names) for text in ("anna lee", "1", "2", "さくら", "3")] == [0, 0, 1, 2, 2]
    with pytest.raises(LivetrackError, match="Choose from: Anna Lee, 2"):
        find_performer("4", names)
    assert performer_path(Path("out/scene.4.bvh"), "Anna Lee") == Path("out/scene.4.Anna Lee.bvh")
