"""A sword goes from a recording through solving, editing and streaming, and stays in the hand."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack import Editor
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.motion import Motion
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.outputs.tick import PerformerResult, RunStatus, Tick
from livetrack.outputs.vmc.encoder import VmcEncoder
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.tracking.frame import Device, Frame
from tests.animation.test_held_props import character, in_hand, spread
from tests.support import decode, demo, livetrack, unity_positions, with_noise


@pytest.fixture(autouse=True)
def recorded():
    """The demo's pose and first steps, with a tracker on a sword, 25 cm from the right controller."""
    frames = []
    devices = (*demo()[1][0].devices, Device("sword", "prop"))
    hand = [device.role for device in devices].index("right_hand")
    for frame in demo()[1][:420]:
        sword = frame.positions[hand] + Rotation.from_quat(frame.rotations[hand]).apply((0.0, 0.1, -0.23))
        rotations = np.vstack([frame.rotations, frame.rotations[hand]])
        frames.append(Frame.from_poses(frame.time, devices, np.vstack([frame.positions, sword]), rotations))
    frames = with_noise(frames)
    write_csv(Path("take.csv"), frames)
    return frames


def grips_cm(stem):
    body, sword = (read_bvh(Path(name)).motion for name in (f"{stem}.bvh", f"{stem}.sword.bvh"))
    return in_hand(body, "Right", sword.local_poses()[:, 0])


def save_hero():
    hero = character(0.8)
    skeleton = hero.avatar.skeleton
    hero.save_bvh(Path("hero.bvh"), Motion.rigid(skeleton, skeleton.offsets[:1], hero.avatar.tpose[None], 0.1))


def test_a_stream_has_the_sword_in_its_avatars_hand(recorded):
    save_hero()
    encoder = VmcEncoder(avatar="hero.bvh", mirror=True, recentre=True)
    steps = map(PerformerPipeline(demo()[0]).step, recorded)
    ticks = (Tick(step.frame, [PerformerResult("1", step)], RunStatus(step.frame.time)) for step in steps)
    messages = decode(datagram for tick in ticks for datagram in encoder.encode(tick))
    sword = np.array(
        [values[1:4] for address, values in messages if address.endswith("Tra/Pos") and values[0] == "sword"]
    )
    distances_m = np.linalg.norm(sword - unity_positions(messages)[:, BONE_INDEX["LeftHand"]], axis=1)
    assert np.ptp(distances_m[-150:]) < 0.01 and 0.2 < distances_m[-1] < 0.35


def test_a_recorded_sword_keeps_its_place_in_an_avatars_hand():
    save_hero()
    livetrack("retarget", "take.csv", "--avatar", "hero.bvh", "-o", "out.bvh")
    assert spread(grips_cm("out")) < 0.5


def test_solve_says_that_it_leaves_props_out():
    assert livetrack("solve", "take.csv", "-o", "out.bvh").stderr.count("without sword") == 1


def test_footplants_takes_the_props_beside_a_bvh_along():
    livetrack("retarget", "take.csv", "-o", "walk.bvh")
    frame_count = len(grips_cm("walk"))
    plant = '{"joint": "LeftFoot", "first_frame": 150, "last_frame": 260}'  # through a step, which drags the body
    Path("p.json").write_text(
        f'{{"format": "livetrack-footplants", "version": 1, "frames": {frame_count}, "plants": [{plant}]}}'
    )
    Path("clean.sword.bvh").write_text("mine")
    assert (
        "clean.sword.bvh" in livetrack("footplants", "walk.bvh", "--apply", "p.json", "-o", "clean.bvh", code=2).stderr
    )
    assert not Path("clean.bvh").exists()
    livetrack("footplants", "walk.bvh", "--apply", "p.json", "-o", "clean.bvh", "--overwrite")
    before, after = (read_bvh(Path(f"{stem}.sword.bvh")).motion.translations for stem in ("walk", "clean"))
    assert abs(after - before).max() > 2.0
    assert abs(grips_cm("clean") - grips_cm("walk")).max() < 0.05


def test_the_editors_edits_carry_a_held_prop_and_can_be_undone():
    editor = Editor("take.csv")

    def path():
        return np.array([editor.props(frame)["sword"] for frame in range(len(editor.motion))])

    captured = path()
    grips = in_hand(editor.motion, "Right", captured)
    wrist = editor.motion.world_poses()[0][200, editor.motion.skeleton.index("RightHand")]
    editor.drag(200, "RightHand", wrist + np.array([0.0, 0.25, 0.1]), fade_s=0.2)
    dragged = path()
    assert np.linalg.norm(dragged[200, :3] - captured[200, :3]) > 0.15
    editor.add_plant("LeftFoot", 150, 260)
    editor.apply_plants()
    assert abs(path() - dragged).max() > 0.02
    assert abs(in_hand(editor.motion, "Right", path()) - grips).max() < 1e-6
    for _ in range(3):
        editor.undo()
    assert np.array_equal(path(), captured)
    editor.redo()
    editor.trim(180, 220)
    editor.save("cut.bvh")
    assert abs(grips_cm("cut") - 100.0 * grips[180:221]).max() < 0.05
