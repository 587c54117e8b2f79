"""The sound against the playhead, on a clock that the tests move."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from livetrack import Editor
from livetrack.service.sound import player
from livetrack.service.sound.player import SoundPlayer
from livetrack.viewer.playhead import Playhead
from livetrack.viewer.soundtrack import Soundtrack
from tests.support import walk, write_motion
from tests.viewer.takes import SOUND_RATE_HZ, plug_in_card, write_sound

TICK_S = 0.016
BLOCK_S = 0.02
QUEUED_S = 0.04  # between a block's being asked for and its being heard
FRAME_S = 1 / 90
LEAD_S = 1.0  # of the sound, before the BVH began


class Session:
    """A BVH with sound beside it, being played. The card's clock runs `card_speed` times as fast as the window's."""

    def __init__(self, monkeypatch, seconds=2.0):
        count = round(seconds / FRAME_S) + 1
        write_motion(Path("take.bvh"), walk().part([at % 240 for at in range(count)]))
        write_sound("take.wav", LEAD_S + seconds)
        self.editor = Editor("take.bvh")
        self.outputs = plug_in_card(monkeypatch)
        self.said = []
        self.soundtrack = Soundtrack(SoundPlayer(self.editor.file.sound), self.said.append)
        self.playhead = Playhead(count, FRAME_S)
        self.card_speed = 1.0
        self.now = self._due = self._ticked_at = 0.0
        self._block = None
        monkeypatch.setattr(player, "time", SimpleNamespace(perf_counter=lambda: self.now))

    @property
    def heard_s(self):
        """When what comes out of the loudspeaker was recorded, from the BVH's first frame."""
        if not (self.outputs and self.outputs[-1].blocks):
            return None
        asked_at, recorded_s = self._block
        return recorded_s - LEAD_S + (self.now - asked_at) * self.card_speed - QUEUED_S

    def run(self, seconds):
        for _ in range(round(seconds / TICK_S)):
            tick_at = self._ticked_at + TICK_S
            while self.outputs and self.outputs[-1].blocks and self._due <= tick_at:
                self.now = self._due
                self._block = self.now, self.outputs[-1].take(round(BLOCK_S * SOUND_RATE_HZ))
                self._due += BLOCK_S / self.card_speed
            self.now = self._ticked_at = tick_at
            count = len(self.outputs)
            self.playhead.fit(len(self.editor.timeline.motion))
            self.soundtrack.advance(self.playhead, self.editor.timeline, TICK_S)
            if len(self.outputs) > count:
                self._due = self.now + 0.005

    def play_from(self, frame):
        self.playhead.seek(frame)
        self.playhead.is_playing = True

    def assert_in_step(self, first_frame=0, stride=1.0):
        assert self.heard_s == pytest.approx((first_frame + stride * self.playhead.place) * FRAME_S, abs=0.004)


@pytest.fixture
def session(monkeypatch):
    return Session(monkeypatch)


def test_it_follows_play_seek_and_pause(session):
    session.run(0.1)
    assert not session.outputs
    for frame in (45, 10):
        session.play_from(frame)
        session.run(0.6)
        session.assert_in_step()
        assert session.playhead.frame == pytest.approx(frame + 50, abs=2)
    session.playhead.toggle()
    session.run(TICK_S)
    assert session.heard_s is None and len(session.outputs) == 2


@pytest.mark.parametrize("loops", [True, False])
def test_it_loops_or_ends_with_the_range(session, loops):
    session.playhead.select(60, 149)
    session.playhead.loops = loops
    session.playhead.toggle()
    session.run(2.8)
    assert len(session.outputs) == (3 if loops else 1)
    if loops:
        session.assert_in_step()
    else:
        assert session.heard_s is None


def test_it_follows_a_trim_and_its_undoing_while_it_plays(session):
    session.play_from(0)
    session.run(0.3)
    session.editor.trim(70, 180)
    session.run(0.6)
    session.assert_in_step(first_frame=70)
    session.editor.undo()
    session.run(0.6)
    session.assert_in_step()


def test_it_is_heard_only_at_the_speed_at_which_it_was_recorded(session):
    session.play_from(0)
    session.run(0.1)
    session.playhead.rate = 0.5
    session.run(0.1)
    assert session.heard_s is None
    session.editor.change_speed(2.0)
    session.run(0.6)
    session.assert_in_step(stride=2.0)
    session.playhead.rate = 1.0
    session.run(0.1)
    assert session.heard_s is None


@pytest.mark.parametrize("card_speed", [0.99, 1.01])
def test_the_playhead_keeps_to_a_drifting_card_without_a_break_in_the_sound(monkeypatch, card_speed):
    """One part in a hundred is fifty times a poor card's drift, and would come to 0.3 s here."""
    session = Session(monkeypatch, seconds=31.0)
    session.card_speed = card_speed
    session.play_from(0)
    session.run(1.0)
    for _ in range(29):
        session.run(1.0)
        session.assert_in_step()
    assert len(session.outputs) == 1


def test_a_scrub_opens_the_output_at_its_ends_only(session):
    for frame in range(0, 60, 2):
        session.play_from(frame)
        session.run(2 * TICK_S)
    assert session.heard_s is None
    session.run(0.8)
    session.assert_in_step()
    assert len(session.outputs) == 2


def test_the_motion_goes_on_if_the_output_stops_asking(session):
    session.play_from(0)
    session.run(0.3)
    session.outputs[-1].blocks = None
    session.run(1.0)
    assert session.playhead.frame * FRAME_S == pytest.approx(1.3, abs=0.08)


def test_without_the_library_it_says_so_once_and_the_motion_plays(session, monkeypatch):
    monkeypatch.setitem(sys.modules, "miniaudio", None)
    session.play_from(0)
    session.run(0.8)
    assert session.playhead.place == pytest.approx(72.0)
    assert len(session.said) == 1 and "does not play" in session.said[0]


def test_past_the_end_of_a_sound_that_was_cut_short_nothing_is_amiss(session):
    Path("take.wav").unlink()
    write_sound("take.wav", LEAD_S + 0.5)
    session.play_from(90)
    session.run(0.8)
    assert session.playhead.place == pytest.approx(162.0, abs=1) and not session.said
