"""The BVH reader gives the values that were written, and names the cause when it refuses."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.formats.gltf.glb import read_glb
from tests.figures import Figure, person
from tests.formats.test_parsers import chain
from tests.support import livetrack

PATH = Path("clip.bvh")
WORDS = ["Hips", "ROOT", "JOINT", "OFFSET", "End Site", "Bip01 L Foot", "a{1}", "MOTION", "=cmd", "左足", "Fuß", "x #2"]
NUMBERS = st.integers(-179_000, 179_000).map(lambda thousandths: thousandths / 1000)


@st.composite
def clips(draw):
    """Return a BVH's text as any tool might lay it out, its names, and the world positions that it means."""
    count, frames = draw(st.integers(1, 6)), draw(st.integers(2, 4))
    names = [draw(st.sampled_from(WORDS)) for _ in range(count)]
    gap, style = draw(st.sampled_from([" ", "\t", "   "])), draw(st.sampled_from(["{:.3f}", "{:+.6e}", "{:g}"]))
    lines, columns, positions, open_joints = ["HIERARCHY"], [], [], []
    for index, name in enumerate(names):
        while len(open_joints) > 1 and draw(st.booleans()):
            lines.append("}")
            open_joints.pop()
        offset = draw(st.tuples(NUMBERS, NUMBERS, NUMBERS))
        shifts = draw(st.sampled_from([[], ["Xposition", "Yposition", "Zposition"], ["Yposition"]]))
        turns = [f"{axis}rotation" for axis in draw(st.permutations("XYZ"))[: draw(st.integers(not index, 3))]]
        channels = draw(st.permutations(shifts + turns))
        lines += [f"{'JOINT' if index else 'ROOT'}{gap}{name}", "{", gap.join(["OFFSET", *map(style.format, offset)])]
        lines.append(gap.join(["CHANNELS", str(len(channels)), *channels]))
        local = np.tile(np.eye(4), (frames, 1, 1))
        local[:, :3, 3] = offset
        for channel in channels:
            columns.append(np.array(draw(st.lists(NUMBERS, min_size=frames, max_size=frames))))
            if channel.endswith("position"):
                local[:, "XYZ".index(channel[0]), 3] = columns[-1]
            else:
                local[:, :3, :3] @= Rotation.from_euler(channel[0], columns[-1][:, None], degrees=True).as_matrix()
        open_joints.append(open_joints[-1] @ local if open_joints else local)
        positions.append(open_joints[-1][:, :3, 3])
    lines += ["}"] * len(open_joints) + ["MOTION", f"Frames:{gap}{frames}", f"Frame Time:{gap}0.025"]
    lines += [gap.join(map(style.format, row)) for row in np.transpose(columns)]
    return "\n".join(lines) + "\n", names, np.stack(positions, axis=1)


@given(clips(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n", "\r", " \n\n"]))
def test_what_was_written_is_read(clip, encoding, line_end):
    text, names, positions = clip
    PATH.write_bytes(text.replace("\n", line_end).encode(encoding))
    bvh = read_bvh(PATH)
    assert_allclose(bvh.motion.world_poses()[0], positions, atol=1e-6)
    assert bvh.motion.frame_time_s == 0.025
    read = bvh.motion.skeleton.names
    assert len(set(read)) == len(names)
    assert all(re.fullmatch(rf"{re.escape(name)}( #\d)?", own) for name, own in zip(names, read, strict=True))
    assert ["several joints called" in each for each in bvh.warnings] == [True] * (len(set(names)) < len(names))


@given(clips(), st.data())
def test_a_spoiled_value_is_refused_with_its_frame(clip, data):
    head, mark, rows = re.split(r"(Frame Time.*\n)", clip[0])
    rows = [row.split() for row in rows.splitlines()]
    frame = data.draw(st.integers(0, len(rows) - 1))
    scrap = data.draw(st.sampled_from(["nan", "-inf", "1.#QNAN", "1e30", "x", "1 2"]))
    width = len(rows[frame])
    rows[frame][data.draw(st.integers(0, width - 1))] = scrap
    PATH.write_text(head + mark + "\n".join(map(" ".join, rows)), "utf-8")
    cause = f"has {width + 1} values" if " " in scrap else f"must have finite numbers, unlike {scrap!r}"
    with pytest.raises(LivetrackError, match=re.escape(f"frame {frame} {cause}")):
        read_bvh(PATH)


TEXT = person().bvh_text()
TOO_MUCH = {
    "spaces after Frames": (lambda: TEXT.replace("Frames:", "Frames" + " " * 200_000 + ":"), "from Frames on"),
    "only spaces after Frames": (lambda: TEXT.partition(": 24")[0] + " " * 900_000, "from Frames on"),
    "lines after Frames": (lambda: TEXT.replace("Frames:", "Frames" + "\n" * 2_000_000), "from Frames on"),
    "a long row": (lambda: TEXT + "0 " * 25_000_000, f"Line {len(TEXT.splitlines()) + 1} of clip.bvh is longer than 1"),
    "a long name": (lambda: TEXT.replace("Neck", "N" * 5000), "longer than 1000 characters"),
    "a long hierarchy": (lambda: TEXT.replace("MOTION", "End Site\n" * 100_000 + "MOTION"), "more lines than"),
    "hours a frame": (lambda: TEXT.replace("Time: 0.04", "Time: 7200"), "Frame Time is 7200"),
    "hours in one frame": (lambda: "\n".join(TEXT.replace("Time: 0.04", "Time: 7200").split("\n")[:-24]), "is 7200"),
    "no frame time": (lambda: TEXT.replace("Time: 0.04", "Time: fast"), "'fast', which is no number"),
    "joints without channels": (lambda: chain(1500, rows=30_000, channels="", nested=False), "fewer channels than"),
    "days": (lambda: TEXT.replace("Time: 0.04", "Time: 1") + "0\n" * 1_000_000, "more than 24 hours"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_what_is_too_much_is_refused_in_little_memory(name):
    make, cause = TOO_MUCH[name]
    PATH.write_text(make())
    tracemalloc.start()
    with pytest.raises(LivetrackError, match=cause):
        read_bvh(PATH)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 40 << 20


def test_a_tail_of_zeros_is_no_long_line():
    PATH.write_bytes(TEXT.encode() + bytes(3 << 20))
    assert len(read_bvh(PATH).motion) == 24


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp932", "センター ボーン マント 上半身 首 頭"),  # the second bytes of two of these are braces
        ("gbk", "臀部 脊柱 胸部 上胸 脖子 头"),
        ("cp949", "엉덩이 척추 가슴 윗가슴 목 머리"),
        ("big5", "臀部 脊椎 胸部 上胸 頸部 頭"),
        ("cp1251", "Таз Позвоночник Грудь Плечи Шея Голова"),
        ("cp1252", "Hüfte Rücken Brust Brüstung Hals Schädel"),
    ],
)
def test_names_in_a_windows_code_page_are_kept_and_the_guess_is_told(encoding, words):
    names = dict(zip(("Hips", "Spine", "Chest", "UpperChest", "Neck", "Head"), words.split(), strict=True))
    avatar = person().named(names).bvh("avatar.bvh", encoding)
    run = livetrack("retarget", Figure().bvh(), "--avatar", avatar, "-o", "out.bvh")
    assert re.findall(r"(?:ROOT|JOINT) (.*)", Path("out.bvh").read_text("utf-8"))[:6] == words.split()
    assert "avatar.bvh is not in UTF-8" in run.stderr
    assert read_bvh(person().named(names).bvh()).warnings == []  # as the message advises


def test_joints_that_share_a_name_are_told_and_can_be_mapped():
    figure = person().named({"Spine": "Back", "Chest": "Back", "UpperChest": "Back #2"})
    run = livetrack("rig", figure.bvh(), "-o", "draft.toml")
    assert "several joints called Back. livetrack tells them apart as Back #3" in run.stderr
    assert load_mapping(Path("draft.toml")).joints["Chest"] == "Back #3"
    livetrack("retarget", "figure.bvh", "--avatar", "figure.bvh", "--avatar-mapping", "draft.toml", "-o", "out.glb")
    names = [node["name"] for node in read_glb(Path("out.glb")).document["nodes"]]
    assert len(set(names)) == len(names)


def test_a_gltfs_names_stay_distinct_and_harmless_in_a_bvh():
    names = {"Spine": "a b", "Chest": "a_b", "UpperChest": "a{b", "Neck": "x\x1b[2J\nJOINT y", "*Toes": "toe"}
    figure = person().named(names | {"Hips": "\ud800"})
    run = livetrack("retarget", Figure().bvh(), "--avatar", figure.glb(), "-o", "out.bvh")
    written = read_bvh(Path("out.bvh"))
    assert written.motion.skeleton.names[1:5] == ("a_b", "a_b_2", "a_b_3", "x_[2J_JOINT_y")
    assert len(written.joints) == 22 and written.warnings == []
    assert "several joints called toe" in run.stderr


def test_a_name_with_a_terminal_escape_is_shown_harmlessly_and_survives_a_mapping_file():
    name = 'Neck\x1b[2J"\\'
    run = livetrack("rig", person().named({"Neck": name}).bvh(), "-o", "draft.toml")
    assert "\x1b" not in run.stdout + run.stderr
    assert load_mapping(Path("draft.toml")).joints["Neck"] == name
