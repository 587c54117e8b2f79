"""livetrack loop. testkit/loops.py reads and measures what it writes."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Editor, LivetrackError
from livetrack.animation.performance import Performance
from livetrack.body.humanoid import BONE_INDEX
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.characters import read_character
from livetrack.formats.gltf.accessors import numbers_in
from livetrack.formats.gltf.glb import read_glb
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.tracking.frame import Status
from testkit.loops import greatest_jolt, play_bvh, seam_ratio, slide_m_s
from tests.engines.fbx.readers import in_ufbx, job
from tests.figures import Figure
from tests.support import copied, demo, demo_motion, held_pose, livetrack, walk

STRIDE_FRAMES = 33  # the demo takes a step each 0.55 s, round a circle, from 1.9 to 8.5 s
Z_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])


@cache
def whole_demo():
    return Performance.of(demo_motion()).retimed(1.0, 1 / 30)


def written(motion=None):
    write_bvh(Path("in.bvh"), Performance.of(motion) if motion else whole_demo())
    return "in.bvh"


def circling():
    return whole_demo().trimmed(90, 200).motion


def times_in(said):
    return [float(each) for each in re.search(r"from (\S+) to (\S+) s", said.stdout).groups()]


def feet_of(played):
    return [at for at, name in enumerate(played.names) if name.endswith(("Foot", "Toes"))]


def told_travel_m(said, loop):
    speed, sign, axis = re.search(r"([\d.]+) m/s .*, along (.)(.)", said.stdout).groups()
    return float(sign + speed) * len(loop.positions) * loop.frame_time_s * np.eye(3)["XYZ".index(axis)]


def leftwards(played):
    across = played.positions[:, [played.names.index(f"{side}UpperLeg") for side in ("Left", "Right")]].mean(axis=0)
    return (across[0] - across[1]) / np.linalg.norm(across[0] - across[1])


def assert_seamless(loop, travel_m):
    for order in (1, 2, 3):
        assert seam_ratio(loop, travel_m, order) < 1.05


def both_kinds(path, *flags, **dialect):
    """Return a loop with root motion, the same in place, their travel in one round, and what was said."""
    said = livetrack("loop", path, "-o", "moving.bvh", *flags)
    livetrack("loop", path, "-o", "staying.bvh", "--in-place", *flags)
    moving, staying = play_bvh("moving.bvh", **dialect), play_bvh("staying.bvh", **dialect)
    count = len(moving.positions)
    travel_m = (moving.positions - staying.positions)[-1, -1] * count / (count - 1)
    assert_allclose(travel_m, told_travel_m(said, moving), atol=0.01)
    return moving, staying, travel_m, said


def test_a_walk_round_a_circle_gives_one_straight_stride_with_its_sway():
    moving, staying, travel_m, said = both_kinds(written())
    start_s, end_s = times_in(said)
    assert start_s > 1.9 and end_s < 8.6 and "was straightened" in said.stdout
    assert len(moving.positions) == STRIDE_FRAMES
    assert_allclose(travel_m, (0.0, 0.0, 2 * np.pi * 0.8 / 5.5), atol=0.01)  # eleven steps make the circle
    assert leftwards(moving)[0] > 0.99
    assert_seamless(moving, travel_m)
    assert_seamless(staying, np.zeros(3))
    source = play_bvh("in.bvh").part(start_s, STRIDE_FRAMES + 1)
    assert slide_m_s(moving.repeated(travel_m), feet_of(moving)) < slide_m_s(source, feet_of(source)) + 0.005
    assert greatest_jolt(moving.repeated(travel_m)) < 1.2 * greatest_jolt(source)
    assert_allclose(staying.positions[:, 0].mean(axis=0)[[0, 2]], 0.0, atol=1e-3)
    assert np.ptp(staying.positions[:, 0], axis=0)[[0, 2]].max() > 0.002


@pytest.mark.slow
def test_a_loop_loops_again_with_every_frame():
    livetrack("loop", written(circling()), "-o", "once.bvh")
    livetrack("loop", "once.bvh", "-o", "twice.bvh")
    assert len(play_bvh("twice.bvh").positions) == STRIDE_FRAMES


@pytest.mark.slow
def test_a_backward_walk_faces_forward_and_travels_back():
    moving, _, travel_m, said = both_kinds(written(circling().part(slice(None, None, -1))))
    assert "backwards" in said.stdout and travel_m[2] < -0.8
    assert leftwards(moving)[0] > 0.99


@pytest.mark.slow
def test_a_walk_on_the_spot_gets_the_travel_that_plants_its_feet():
    *_, travel_m, _ = both_kinds(written(circling()))
    said = livetrack("loop", "staying.bvh", "-o", "again.bvh")
    again = play_bvh("again.bvh")
    assert "made on the spot" in said.stdout
    assert_allclose(told_travel_m(said, again), travel_m, atol=0.02)
    assert slide_m_s(again.repeated(told_travel_m(said, again)), feet_of(again)) < 0.03


def test_a_bvh_keeps_its_hierarchy_unit_and_axes_and_its_still_root():
    livetrack("retarget", written(circling()), "--avatar", Figure(axes=Z_UP, unit_m=0.0254).bvh(), "-o", "z.bvh")
    head, rows = re.split(r"(?<=Frame Time: )", Path("z.bvh").read_text())
    frame_time, *rows = rows.splitlines()
    head = head.replace("ROOT", "ROOT Floor\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\nJOINT", 1)
    Path("z.bvh").write_text(head.replace("MOTION", "}\nMOTION") + "\n1 2 0 ".join([frame_time, *rows]))
    moving, _, travel_m, _ = both_kinds("z.bvh", unit_m=0.0254, is_z_up=True)
    assert Path("moving.bvh").read_text().split("MOTION")[0] == Path("z.bvh").read_text().split("MOTION")[0]
    assert travel_m[2] > 0.7 and leftwards(moving)[0] > 0.99
    assert not np.ptp(moving.positions[:, 0], axis=0).any()
    assert_seamless(replace(moving, positions=moving.positions[:, 1:]), travel_m)


@pytest.mark.slow
def test_the_loop_is_closed_on_the_avatar():
    avatar = Figure().bvh()
    moving, _, travel_m, _ = both_kinds(written(circling()), "--avatar", avatar)
    assert_seamless(moving, travel_m)
    assert slide_m_s(moving.repeated(travel_m), feet_of(moving)) < 0.02


@pytest.mark.slow
def test_a_gltf_clip_stays_on_its_nodes():
    livetrack("retarget", written(circling()), "--avatar", Figure().named({"Hips": "pelvis"}).glb(), "-o", "in.glb")
    glb = read_glb(Path("in.glb"))
    pelvis = [node["name"] for node in glb.document["nodes"]].index("pelvis")
    glb.document["nodes"].append({"name": "Armature", "children": [pelvis], "scale": [0.9] * 3})
    glb.document["nodes"][-1]["rotation"] = Rotation.from_euler("y", 90, degrees=True).as_quat().tolist()
    glb.document["scenes"] = [{"nodes": [len(glb.document["nodes"]) - 1]}]
    glb.save(Path("turned.glb"))
    said = livetrack("loop", "turned.glb", "-o", "out.glb")
    out = read_glb(Path("out.glb"))
    assert out.document["nodes"] == glb.document["nodes"]
    (animation,) = out.document["animations"]
    (moves,) = (each for each in animation["channels"] if each["target"]["path"] == "translation")
    assert moves["target"]["node"] == pelvis
    path = numbers_in(out, animation["samplers"][moves["sampler"]]["output"])
    speed_m_s = float(re.search(r"([\d.]+) m/s", said.stdout)[1])
    assert len(path) == STRIDE_FRAMES
    assert_allclose(0.9 * (path[-1] - path[0]), (-speed_m_s * 32 / 30, 0.0, 0.0), atol=0.02)  # the Armature's -X is +Z


@pytest.mark.slow
def test_an_fbx_clip_keeps_its_nodes_its_mesh_and_its_rate():
    livetrack("retarget", written(circling()), "--avatar", "unreal", "-o", "in.fbx")
    said = livetrack("loop", "in.fbx", "-o", "out.fbx")
    before, after = (read_character(Path(name)).glb.document for name in ("in.fbx", "out.fbx"))
    for key in ("name", "children", "extras", "mesh"):
        assert [node.get(key) for node in after["nodes"]] == [node.get(key) for node in before["nodes"]]
    (played,) = in_ufbx(job("out.fbx", np.arange(STRIDE_FRAMES) / 30))
    (clip,) = played["clips"].values()
    assert clip["seconds"] == pytest.approx(32 / 30, abs=1e-3)
    speed_m_s = float(re.search(r"([\d.]+) m/s", said.stdout)[1])
    for bone in ("root", "pelvis"):
        path = np.array(clip["places"][bone])
        assert_allclose(path[-1] - path[0], (0.0, 0.0, speed_m_s * 32 / 30), atol=0.02)
    assert 0.7 < path[:, 1].min() < 1.1


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "flags"), [(".glb", ()), (".fbx", ("--in-place",))])
def test_a_clips_own_root_goes_straight_and_its_ik_bones_stay_on_the_body(suffix, flags):
    livetrack("retarget", written(circling()), "--avatar", "unreal", "-o", f"in{suffix}")
    livetrack("loop", f"in{suffix}", "-o", "out.fbx", *flags)
    (played,) = in_ufbx(job("out.fbx", np.arange(STRIDE_FRAMES) / 30))
    (clip,) = played["clips"].values()
    at = {name: np.array(places) for name, places in clip["places"].items()}
    assert_allclose(at["root"], np.outer(np.linspace(0, at["root"][-1, 2], STRIDE_FRAMES), (0, 0, 1)), atol=1e-4)
    assert (at["root"][-1, 2] > 0.7) != bool(flags)
    assert_allclose((at["pelvis"] - at["root"]).mean(axis=0)[[0, 2]], 0.0, atol=0.002)
    assert_allclose(at["ik_foot_root"], at["root"], atol=1e-4)
    for bone in ("foot_l", "foot_r", "hand_l", "hand_r"):
        assert_allclose(at[f"ik_{bone}"], at[bone], atol=1e-4)


def swaying(seconds):
    """A T-pose for two seconds, and then a wandering sway of the trunk with the arms down."""
    motion = held_pose(seconds=seconds).part(slice(None, None, 3))
    times = np.arange(len(motion)) / 30
    lowered = np.clip((times - 2.0) / 0.6, 0.0, 1.0)
    rotations = motion.local_rotations.copy()
    for bone, degrees in {
        "LeftUpperArm": -78 * lowered,
        "RightUpperArm": 78 * lowered,
        "Spine": lowered * (3 * np.sin(1.9 * times) + np.sin(3.1 * times) + 0.2 * times),
    }.items():
        rotations[:, BONE_INDEX[bone]] = Rotation.from_euler("z", degrees[:, None], degrees=True).as_quat()
    rotations[:, 0] = Rotation.from_euler("y", 130, degrees=True).as_quat()
    return replace(motion, local_rotations=rotations, frame_time_s=1 / 30)


def test_an_idle_faces_forward_with_still_feet_and_no_t_pose():
    said = livetrack("loop", written(swaying(10.0)), "-o", "out.bvh")
    loop = play_bvh("out.bvh")
    start_s, end_s = times_in(said)
    assert "the idle" in said.stdout and start_s >= 2.6 and end_s - start_s >= 2.0
    assert leftwards(loop)[0] > 0.999
    assert np.ptp(loop.positions[:, feet_of(loop)], axis=0).max() < 1e-4
    assert np.ptp(loop.positions[:, loop.names.index("Head"), 0]) > 0.03
    assert_seamless(loop, np.zeros(3))


def test_a_range_is_kept_to_and_times_are_the_files():
    start_s, end_s = times_in(livetrack("loop", written(), "--start", 6, "--end", 7.6, "-o", "out.bvh"))
    assert start_s >= 6.0 and end_s <= 7.65


def test_less_than_a_stride_is_said_to_loop_badly():
    said = livetrack("loop", written(), "--start", 4, "--end", 4.6, "-o", "out.bvh")
    assert "Nothing in that part of in.bvh loops well" in said.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--end 1.2", "only a T-pose"),
        ("--start 4 --end 4.1", "too little to loop"),
        ("--refine", "solved already"),
        ("--performer 2", "2"),
    ],
)
def test_what_cannot_be_looped_is_refused(flags, cause):
    assert cause in livetrack("loop", written(), "-o", "out.bvh", *flags.split(), code=2).stderr
    assert not Path("out.bvh").exists()


@pytest.mark.slow
def test_a_takes_loop_keeps_clear_of_its_faults():
    frames = copied(demo()[1][:800])
    write_csv(Path("clean.csv"), frames)
    start_s, end_s = times_in(livetrack("loop", "clean.csv", "-o", "clean.bvh"))
    lost_s = 0.5 * (start_s + end_s)
    for frame in frames:
        if abs(frame.time - frames[0].time - lost_s) < 0.05:
            frame.samples["status"][1] = Status.LOST
    write_csv(Path("faulty.csv"), frames)
    start_s, end_s = times_in(livetrack("loop", "faulty.csv", "-o", "faulty.bvh"))
    assert not start_s - 0.2 < lost_s < end_s + 0.2
    assert end_s - start_s == pytest.approx(1.1, abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize("in_place", [False, True])
def test_the_editors_loop_is_still_closed_on_an_avatar(in_place):
    editor = Editor(written(circling()))
    editor.loop(in_place=in_place)
    editor.use_avatar(Figure().bvh())
    editor.save("out.bvh")
    loop = play_bvh("out.bvh")
    hips_z = loop.positions[:, 0, 2]
    travel_m = 0.0 if in_place else hips_z[-1] - hips_z[0] + 0.5 * (hips_z[1] - hips_z[0] + hips_z[-1] - hips_z[-2])
    assert len(hips_z) == STRIDE_FRAMES and (np.ptp(hips_z) < 0.1) == in_place
    assert_seamless(loop, (0.0, 0.0, travel_m))


@pytest.mark.slow
def test_the_editor_makes_the_same_loop_and_undoes_it():
    said = livetrack("loop", written(walk(300, 500)), "-o", "command.bvh", "--in-place")
    editor = Editor("in.bvh")
    assert editor.loop(in_place=True) == said.stdout.splitlines()[:1]
    editor.save("editor.bvh")
    assert_allclose(play_bvh("editor.bvh").positions, play_bvh("command.bvh").positions, atol=1e-5)
    editor.undo()
    with pytest.raises(LivetrackError, match="too little"):
        editor.loop(10, 12)
    assert len(editor.motion) == 200
