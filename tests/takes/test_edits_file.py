"""The file beside a take: as it was released, as people edit it, and with two writers."""

import math
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from livetrack import LivetrackError, Take
from livetrack.formats import files as writing
from livetrack.formats.documents.edits_toml import WHOLE_TAKE, Segment, TakeEdits, kept_segments, load_edits
from livetrack.formats.recordings import Recording
from livetrack.offline.batch.export import kept_takes
from livetrack.offline.takes.take import change_take
from tests.offline.test_merge_face import face_text
from tests.support import ROOT, livetrack
from tests.takes.made import files, make_take

TAKE = Path("take.mcap")
EDITS = Path("take.edits.toml")
BY_HAND = """# Tuesday's
rating = 2 # so far
notes = "Zoë"

# the good part
[[segment]]
name = "walk"
start_s = 1 # after the stumble

# the bad part
[[segment]]
name = "fall"
start_s = 2

# the end
[[segment]]
name = "bow"
start_s = 3
"""


def test_version_1_is_read_whole_and_written_alike():
    fixture = ROOT / "tests/formats/edits-version-1/take.edits.toml"
    shutil.copy(ROOT / "tests/formats/version-1/take.mcap", TAKE)
    shutil.copy(fixture, EDITS)
    segments = (Segment("attack", 0.05, 0.25), Segment("rest", 0.25, math.inf, keep=False))
    edits = TakeEdits(4, True, "Zoë's best\nthe sword slips", ((0.25, "hit"), (0.3, "")), segments)
    assert load_edits(TAKE) == edits
    assert Recording(TAKE).provenance.markers == [(0.1, "héllo"), (0.25, "hit"), (0.3, "")]
    EDITS.unlink()
    change_take(Take(TAKE), lambda _: edits)
    assert tomllib.loads(EDITS.read_text("utf-8")) == tomllib.loads(fixture.read_text("utf-8"))


def test_what_is_kept():
    cut = (Segment("a"), Segment("b", keep=False))
    assert [kept_segments(TakeEdits(keep=keep)) for keep in (True, None, False)] == [(WHOLE_TAKE,), (), ()]
    assert [kept_segments(TakeEdits(keep=keep, segments=cut)) for keep in (True, None, False)] == [cut[:1], cut[:1], ()]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_a_file_edited_by_hand_keeps_its_comments_in_their_places(encoding, line_end):
    make_take(TAKE)
    EDITS.write_text(BY_HAND, encoding, newline=line_end)
    take = Take(TAKE)
    take.rating = 5
    take.cut("walk", end=1.5)
    take.remove_segment("fall")
    change_take(take, lambda edits: TakeEdits(5, None, edits.notes, (), (edits.segments[0], Segment("curtsy", 3.0))))
    data = EDITS.read_bytes()
    assert data.count(b"\n") == data.count(line_end.encode())
    text = EDITS.read_text("utf-8")
    for kept in ("# Tuesday's\n", "5 # so far", '# the good part\n[[segment]]\nname = "walk"', "1 # after the stumble"):
        assert kept in text
    assert '# the end\n[[segment]]\nname = "curtsy"' in text and "# the bad part" not in text
    assert (Take(TAKE).notes, Take(TAKE).segments) == ("Zoë", [Segment("walk", 1.0, 1.5), Segment("curtsy", 3.0)])


@pytest.mark.parametrize(
    "text",
    [
        'segment = [{name = "a"}]',
        '[segment]\nname = "a"',
        'segment.name = "a"',
        'notes = """\n# a\n"""\n[[segment]]\nname = "a"',
    ],
)
def test_any_way_to_write_a_segment_can_be_added_to(text):
    make_take(TAKE)
    EDITS.write_text(text)
    notes = Take(TAKE).notes
    Take(TAKE).cut("b", 1.0)
    Take(TAKE).keep = True
    assert load_edits(TAKE) == TakeEdits(keep=True, notes=notes, segments=(Segment("a"), Segment("b", 1.0)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2\nstars = 3", "Upgrade livetrack"),
        ("ratting = 3", "Did you mean 'rating'"),
        ("rating = 7", "Give 1 to 5"),
        ("keep = True", "lower case"),
        ("[[marker]]\ntime_s = 1,5", "decimal point"),
        ('notes = "one\\ntwo"\n[[segment]]\nname = "a"\nend_s = 5,5', "decimal point"),
        ('[[marker]]\ntext = "a"', "has no time"),
        ('[[segment]]\nname = "a"\nrating = 3', "goes above the first"),
        ('[[segment]]\nname = "a"\nstart_s = 2\nend_s = 1', "a later end"),
        ('[[segment]]\nname = "a"\n[[segment]]\nname = "A"', "Two segments"),
        ('[[segment]]\nname = "../a"', "cannot name a segment"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone_and_the_take_still_opens(text, cause):
    make_take(TAKE, markers={1.0: "own"})
    EDITS.write_text(text)
    with pytest.raises(LivetrackError, match=rf"take\.edits\.toml.*{cause}"):
        Take(TAKE).rating = 1
    provenance = Recording(TAKE).provenance
    assert EDITS.read_text() == text and cause in Take(TAKE).problems[0]
    assert provenance.markers == [(1.0, "own")] and cause in provenance.warnings[0]


def test_another_take_of_the_same_name_gets_no_edits_until_the_remedy_is_followed():
    make_take(TAKE)
    Take(TAKE).add_marker(1.0, "old")
    TAKE.unlink()
    make_take(TAKE, minute=1)
    assert Take(TAKE).markers == Recording(TAKE).provenance.markers == []
    with pytest.raises(LivetrackError, match=r"another take of that name.*remove its line that begins with recorded"):
        Take(TAKE).keep = True
    EDITS.write_text("\n".join(line for line in EDITS.read_text().splitlines() if not line.startswith("recorded")))
    Take(TAKE).keep = True
    assert (Take(TAKE).markers, Take(TAKE).keep) == ([(1.0, "old")], True)


def test_writers_at_once_lose_nothing_of_each_others():
    make_take(TAKE)
    writers = [Take(TAKE) for _ in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda take, number: take.add_marker(number / 4), writers, range(12)))
    assert Take(TAKE).markers == [(number / 4, "") for number in range(12)]


def test_a_save_that_is_interrupted_leaves_the_old_file(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    make_take(TAKE)
    Take(TAKE).rating = 2
    before = files(".")
    monkeypatch.setattr(writing, "sync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Take(TAKE).rating = 3
    assert files(".") == before


def test_a_take_that_is_given_a_face_keeps_its_edits():
    make_take(TAKE)
    Take(TAKE).cut("walk", 1.0, 2.0)
    Path("face.csv").write_text(face_text(3 * 3600 + 4 * 60 + 6))
    livetrack("merge", TAKE, "face.csv", "-o", "out.mcap")
    assert Take("out.mcap").segments == [Segment("walk", 1.0, 2.0)]


def test_a_merge_says_that_both_takes_are_exported_and_that_older_edits_stay():
    make_take(TAKE)
    Take(TAKE).keep = True
    Path("face.csv").write_text(face_text(3 * 3600 + 4 * 60 + 6))
    merge = ("merge", TAKE, "face.csv", "-o", "out.mcap")
    assert 'livetrack take "take.mcap" --reject' in livetrack(*merge).stdout
    livetrack("take", TAKE, "--reject")
    assert "Left out.edits.toml as it was" in livetrack(*merge, "--overwrite").stdout
    assert kept_takes(Path()) == ([Path("out.mcap")], [])
