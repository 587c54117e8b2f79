import json
import shutil
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from livetrack import LivetrackError
from livetrack.formats.documents.profile_folder import load_profile, profile_folder, profile_names, profile_path
from tests.performers import start_mistaken_profile
from tests.support import ROOT, livetrack

FIXTURE = ROOT / "tests/formats/profile-version-1/zoe.json"


@pytest.fixture
def zoe():
    """The file of a stored profile, whose best estimate has a thigh 3 cm longer and a shin 3 cm shorter."""
    profile_folder().mkdir(parents=True)
    return shutil.copy(FIXTURE, profile_path("Zoë"))


def thigh():
    return json.loads(livetrack("profile", "show", "ZOË", "--json").stdout)["lengths"]["thigh"]


def test_a_stored_profile_is_listed_and_shown_with_intervals(zoe):
    (row,) = json.loads(livetrack("profile", "--json").stdout)["profiles"]
    assert (row["name"], row["takes"]) == ("Zoë", 1)
    assert thigh() == {"in_use_m": 0.4, "best_m": 0.43, "interval_90_m": pytest.approx([0.4218, 0.4382], abs=1e-4)}
    shown = livetrack("profile", "show", "zoë").stdout
    assert "42.2 to  43.8" in shown and "thigh +3.0 cm" in shown and "livetrack profile accept Zoë" in shown


def test_a_better_body_is_accepted_and_that_can_be_undone(zoe):
    livetrack("profile", "undo", "Zoë")
    assert thigh()["in_use_m"] == 0.39
    livetrack("profile", "accept", "Zoë")
    assert thigh()["in_use_m"] == 0.43
    assert "best estimate so far" in livetrack("profile", "accept", "Zoë", code=2).stderr
    livetrack("profile", "undo", "Zoë")
    assert (thigh()["in_use_m"], thigh()["best_m"]) == (0.39, 0.43)


def test_a_profile_comes_back_as_it_was_saved():
    saved = start_mistaken_profile("李 / Ann: 2")
    loaded = load_profile("李  / ANN: 2")
    assert loaded.name == saved.name and loaded.previous is None
    assert_allclose(loaded.in_use.body.offsets, saved.in_use.body.offsets, atol=1e-12)
    assert_allclose(loaded.best.shape_covariance, saved.best.shape_covariance, atol=1e-7)
    assert profile_names() == ["李 / ann: 2"]


@given(st.text() | st.text("./\\: a%") | st.sampled_from(["..", "C:x", "nul", "CON.a", "com\u00b9", "a."]))
def test_any_name_has_a_file_that_windows_takes(name):
    try:
        path = profile_path(name)
    except LivetrackError:
        return
    assert path.parent == profile_folder() and len(path.name.encode()) < 200
    assert not set(path.stem) & set('<>:"/\\|?*. ') and PureWindowsPath(path.name).name == path.name
    assert path.stem not in ("nul", "con", "com1")


def test_only_spellings_of_one_name_share_a_file():
    assert profile_path("Zoë") == profile_path(" ZOE\u0308 ")
    assert len({profile_path(name) for name in ("Zoë", "Zoe", "a/b", "a b", "a%2fb", "a_b")}) == 6


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda text: text[:900], "not valid JSON"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade livetrack"),
        (lambda text: text.replace('"Hips"', '"Hip"'), "lacks Hips"),
    ],
)
def test_a_damaged_or_newer_profile_is_never_overwritten(zoe, demo_csv, harm, cause):
    text = harm(zoe.read_text("utf-8"))
    zoe.write_text(text, "utf-8")
    for command in (
        ("calibrate", demo_csv, "--profile"),
        ("run", "--source", "demo", "--profile"),
        ("profile", "undo"),
    ):
        refusal = livetrack(*command, "Zoë", code=2).stderr
        assert cause in refusal and "livetrack profile remove Zoë" in refusal
    listing = livetrack("profile")
    assert "zoë" in listing.stdout and cause in listing.stderr
    livetrack("profile", "remove", "Zoë")
    assert profile_names() == [] and [path.read_text("utf-8") for path in profile_folder().iterdir()] == [text]


def test_a_mistyped_name_is_told_with_its_near_matches(zoe, demo_csv):
    assert "Did you mean 'zoë'" in livetrack("solve", demo_csv, "-o", "a.bvh", "--profile", "Zoe", code=2).stderr
    said = livetrack("calibrate", demo_csv, "--profile", "Zoe", "--no-fit").stderr
    assert "Did you mean 'zoë'" in said and "start a new one" in said
    assert profile_names() == ["zoe", "zoë"]
