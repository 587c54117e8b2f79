"""What is said of faces, sound and performers where a user could go wrong."""

import json
import sys
from pathlib import Path

import pytest

from livetrack.formats.logs.tracker_csv import write_csv
from tests.duets import RATE_HZ, people, together
from tests.offline.test_merge_face import face_text
from tests.support import free_port, livetrack, livetrack_process

BRIEFLY = ("--duration", 0.05)


def test_merge_says_whose_face_it_is_and_what_it_covers_and_info_does_not_call_a_duet_uncalibrated():
    write_csv(Path("duet.csv"), together(*(frames[: 3 * RATE_HZ] for frames in people())))
    Path("f.csv").write_text(face_text(0))
    Path("g.csv").write_text(face_text(0))
    assert "--source replay:duet.csv --record" in livetrack("merge", "duet.csv", "f.csv", "-o", "a.mcap", code=2).stderr
    livetrack("run", "--source", "replay:duet.csv", "--record", "duet", "--speed", 20, "--performers", 2)
    assert "Give the .mcap" in livetrack("merge", "duet.1.bvh", "f.csv", "-o", "a.mcap", code=2).stderr
    described = livetrack("info", "duet.mcap").stdout
    assert "calibration: none" not in described and "=head" in described

    def merged(take, face, *flags):
        run = livetrack("merge", take, face, "-o", "b.mcap", "--overwrite", "--offset", 0, *flags)
        return run.stdout + run.stderr

    said = merged("duet.mcap", "f.csv")
    assert "names nobody" in said and "performer 1's" in said and "covers" not in said
    Path("b.mcap").rename("a.mcap")
    said = merged("a.mcap", "g.csv", "--performer", 2)
    assert "names nobody" not in said and "performer 2's" in said and "covers" not in said
    assert "covers the face that the take had" in merged("a.mcap", "g.csv", "--performer", 1)
    assert "covers" not in merged("a.mcap", "f.csv")  # which replaces itself
    assert livetrack("solve", "a.mcap", "-o", "a.bvh").stderr.count("Performer 1: A BVH holds no face") == 1


def test_a_replay_that_is_acted_over_says_that_it_leaves_the_sound_behind():
    livetrack("run", "--source", "demo", "--record", "t", "--duration", 0.3)

    def said(*flags):
        run = livetrack("run", "--source", "replay:t.mcap", *BRIEFLY, *flags)
        return run.stdout + run.stderr

    assert "sound" not in said("--merge", "livelink:0")
    Path("t.wav").write_bytes(b"its sound")
    assert "neither plays nor records the take's sound, t.wav" in said("--merge", "livelink:0", "--record", "dub")
    assert "sound" not in said()


@pytest.mark.parametrize("is_own_port", [True, False])
def test_a_run_that_sends_to_its_own_merge_is_warned(is_own_port):
    port = free_port()
    flags = ("--merge", f"vmc:{port if is_own_port else 0}", "--send", f"vmc://127.0.0.1:{port}")
    run = livetrack("run", "--source", "demo", *BRIEFLY, *flags)
    assert ("hears itself" in run.stdout + run.stderr) == is_own_port


@pytest.mark.parametrize(
    ("merge", "words"),
    [
        ("my face.CSV", "livetrack merge TAKE my face.CSV"),
        ("livelink", "'livelink' lacks its port"),
        ("livelink:0?performer=2", "--performers N"),
    ],
)
def test_a_wrong_merge_names_its_cause(merge, words):
    assert words in livetrack("run", "--source", "demo", "--merge", merge, code=2).stderr


def test_a_vrma_is_called_an_animation():
    Path("a.vrma").write_bytes(b"glTF" + bytes(8))
    assert "it is a VRM animation" in livetrack("solve", "a.vrma", "-o", "a.bvh", code=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs ALSA")
def test_alsas_null_device_and_jack_plug_in_are_neither_listed_nor_probed():
    Path("alsa.conf").write_text(
        "defaults.namehint.showall on\n"
        'pcm.null { type null hint.description "Discard all samples (playback) or generate zero samples" }\n'
        'pcm.jack { type null hint.description "JACK Audio Connection Kit" }\n'
        'pcm.voice { type null hint.description "Voice" }\n'
    )
    hidden = {"ALSA_CONFIG_PATH": str(Path("alsa.conf").absolute()), "PULSE_SERVER": f"unix:{Path.cwd()}/none"}
    listed = json.loads(livetrack_process("microphones", "--json", env=hidden).stdout)["microphones"]
    assert [card["name"] for card in listed] == ["Voice"]
