"""Acting a face over a replayed take."""

import numpy as np
import pytest

from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import MOST_CHANNELS, Channel
from livetrack.tracking.selection import PerformerChoice
from tests.service.test_merging import scripted


def face(weight, performer):
    return Channel(0.0, ("JawOpen",), np.array([weight]), performer=performer)


def jaws(frame):
    """Return the weights that Anna and Ben show."""
    shares = [PerformerChoice(name, (), is_first=name == "Anna")(frame) for name in ("Anna", "Ben")]
    return [list(details_in(share.channels).weights) for share in shares]


@pytest.mark.parametrize(
    ("recorded", "merged", "shown", "channel_count"),
    [
        ("", "2", [[0.25], [1.0]], 2),
        ("anna", "Ben", [[0.25], [1.0]], 2),
        ("Ben", "", [[1.0], [0.25]], 2),
        ("", "Anna", [[1.0], []], 1),
        ("ANNA", "", [[1.0], []], 1),
        ("ben", "2", [[], [1.0]], 1),
    ],
)
def test_a_pass_on_the_same_port_replaces_only_that_performers_face(recorded, merged, shown, channel_count):
    with scripted({"performer": merged}) as (run, phone):
        run.own = {"s0 face": face(0.25, recorded)}
        run.tick()
        keys_before = set(run.frame.channels)
        phone.give({"JawOpen": 1.0})
        run.tick()
    assert jaws(run.frame) == shown
    assert len(run.frame.channels) == channel_count
    assert keys_before <= set(run.frame.channels)


def test_passes_by_turns_keep_the_latest_face_of_each():
    channels = {}
    for number in range(1, 7):
        with scripted({"performer": "Anna" if number % 2 else "Ben"}) as (run, phone):
            run.own = channels
            phone.give({"JawOpen": number / 8})
            run.tick()
        channels = run.frame.channels
    assert jaws(run.frame) == [[5 / 8], [6 / 8]]
    assert len(channels) <= 3


def test_a_full_take_loses_nobodys_channel_and_the_run_says_that_there_is_no_room():
    with scripted({"performer": "Ben"}) as (run, phone):
        run.own = {f"old {number}": face(0.25, "Anna") for number in range(MOST_CHANNELS)}
        phone.give({"JawOpen": 1.0})
        run.tick(0.25)
    assert list(run.frame.channels) == list(run.own)
    assert sum("LEFT OUT" in text for text in run.told) == 1


def test_a_performers_latest_pass_still_covers_their_others():
    with scripted({"performer": "Ben"}) as (run, _):
        run.own = {"s0 face for Anna": face(0.25, "Anna"), "csv face": face(0.5, "Anna"), "s0 face": face(0.75, "Anna")}
        run.tick()
    assert jaws(run.frame) == [[0.75], []]


@pytest.mark.parametrize(("recorded", "end"), [("Ben", "whatever the take or another source gives"), ("", "neutral.")])
def test_a_silent_source_is_said_to_fade_to_what_lies_beneath_it(recorded, end):
    with scripted({"performer": "Ben"}) as (run, phone):
        run.own = {"old face": face(0.25, recorded)}
        phone.give({"JawOpen": 1.0})
        run.tick(1.25)
    assert jaws(run.frame)[1] == [0.25 if recorded else 0.0]
    assert f"s0 is silent, so the face will fade to {end}" in run.told[-1]


def test_what_is_said_of_one_performers_face_names_them():
    with scripted({}) as (run, _):
        assert [run.merger.labelled(name, "Done.") for name in ("2", "anna", "")] == [
            "Ben: Done.",
            "Anna: Done.",
            "Done.",
        ]
        run.merger.meet(["1", "2"])
        assert run.merger.labelled("2", "Done.") == "Performer 2: Done."
        run.merger.meet(["1"])
        assert run.merger.labelled("1", "Done.") == "Done."
