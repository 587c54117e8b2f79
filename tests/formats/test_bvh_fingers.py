"""Fingers in the BVH that livetrack writes, as other readers see it."""

from dataclasses import replace
from pathlib import Path

import bvhio
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.performance import Actor, Performance
from livetrack.body.curls import curled
from livetrack.body.details import DetailMotion
from livetrack.body.hands import FINGER_BONES, HAND_BONES, with_fingers
from livetrack.body.humanoid import BONES
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.bvh.orders import ROTATION_ORDERS
from livetrack.formats.bvh.writer import BvhWriter, write_bvh, write_bvh_in_parts
from tests.finger_figures import positions_by_name
from tests.support import bvh_positions, livetrack, walk

PATH = Path("out.bvh")
FRAMES = 40
BODY = walk(240, 240 + FRAMES)
CURLS = np.linspace(0.0, 1.0, FRAMES)[:, None] * (1.0, 0.9, 1.1, 1.05, 1.0)
FINGERS = np.concatenate([curled("Left", CURLS), curled("Right", CURLS[::-1])], axis=1)
REST = np.tile((0.0, 0.0, 0.0, 1.0), (FRAMES, 30, 1))


def performance(fingers=FINGERS, **details):
    rotations = dict(zip(FINGER_BONES, fingers.transpose(1, 0, 2), strict=False))
    return Performance((Actor(BODY, details=replace(DetailMotion(rotations), **details)),))


def true_positions(fingers):
    """Return where each of the 52 joints is, by SciPy's rotations."""
    skeleton = with_fingers(BODY.skeleton)
    local = np.concatenate([BODY.local_rotations, fingers], axis=1)
    at = [BODY.translations[:, 0]]
    turned = [Rotation.from_quat(local[:, 0])]
    for joint, parent in list(enumerate(skeleton.parents))[1:]:
        at.append(at[parent] + turned[parent].apply(skeleton.offsets[joint].copy()))
        turned.append(turned[parent] * Rotation.from_quat(local[:, joint]))
    return dict(zip(skeleton.names, at, strict=True))


def check(fingers, path=PATH):
    found = positions_by_name(path)
    for bone, truth in true_positions(fingers).items():
        assert_allclose(found[bone] / 100, truth, atol=2e-5, err_msg=bone)


def count_and_rows():
    head, rows = PATH.read_text().split("Frame Time:")
    return int(head.split()[-1]), [row.split() for row in rows.splitlines()[1:]]


@pytest.mark.parametrize("order", [None, *ROTATION_ORDERS])
def test_other_readers_find_the_fingers_where_they_are(order):
    write_bvh(PATH, performance(), order)
    check(FINGERS)
    root = bvhio.readAsHierarchy(str(PATH))
    root.loadPose(30)
    theirs = {joint.Name: list(joint.PositionWorld) for joint, *_ in root.layout()}
    assert theirs.keys() == {*BONES, *FINGER_BONES}
    for bone, truth in true_positions(FINGERS).items():
        assert_allclose(np.divide(theirs[bone], 100), truth[30], atol=2e-4)
    turns = {line.split(maxsplit=2)[2][-29:] for line in PATH.read_text().splitlines() if "CHANNELS" in line}
    assert order is None or turns == {" ".join(f"{axis}rotation" for axis in order)}


def test_no_finger_comes_near_gimbal_lock_on_the_way_to_a_fist():
    write_bvh(PATH, performance())
    assert abs(np.array(count_and_rows()[1], float)[:, 4::3]).max() < 75


def test_one_hand_alone_leaves_the_other_at_rest():
    write_bvh(PATH, performance(FINGERS[:, :15]))
    check(np.concatenate([FINGERS[:, :15], REST[:, 15:]], axis=1))


def test_a_face_alone_changes_nothing_in_the_file_and_is_named():
    write_bvh(Path("plain.bvh"), Performance.of(BODY))
    said = []
    face = performance(rotations={"LeftEye": FINGERS[:, 0]}, expressions={"JawOpen": np.ones(FRAMES)})
    write_bvh_in_parts(PATH, [face], say=said.append)
    assert PATH.read_bytes() == Path("plain.bvh").read_bytes()
    assert said == ["A BVH holds no face: livetrack retarget writes it as .vrma, .glb or .csv."]


def test_fingers_that_begin_in_a_later_part_give_the_file_that_had_them_at_rest_before():
    late = np.concatenate([REST[:25], FINGERS[25:]])
    write_bvh(Path("whole.bvh"), performance(late))
    write_bvh_in_parts(PATH, [Performance.of(BODY).trimmed(0, 24), performance().trimmed(25, FRAMES - 1)])
    assert PATH.read_bytes() == Path("whole.bvh").read_bytes()


def test_the_file_is_whole_at_every_step_while_it_gains_fingers(monkeypatch):
    def check_whole(joint_counts):
        count, rows = count_and_rows()
        assert count == len(rows)
        assert {len(row) for row in rows} in [{3 + 3 * joints} for joints in joint_counts]

    replace_file = Path.replace

    def watched(draft, path):
        check_whole([22])
        assert writer._file._file.closed  # or Windows would refuse
        replace_file(draft, path)
        check_whole([52])

    monkeypatch.setattr(Path, "replace", watched)
    writer = BvhWriter(PATH, BODY.skeleton, 90, 0.0)
    for frame, poses in enumerate(BODY.local_poses()):
        writer.add(frame / 90, poses, FINGERS[frame] if frame >= 25 else None)
        if frame % 7 == 0:  # some rows are on disk, and some wait
            writer.flush()
        check_whole([22, 52] if frame >= 25 else [22])
    writer.close()
    check(np.concatenate([REST[:25], FINGERS[25:]]))
    assert list(Path().glob("*.part")) == []


def test_our_own_fingers_are_read_back_as_they_were_even_if_they_are_held():
    for fingers in (FINGERS, FINGERS[[-1] * FRAMES]):
        write_bvh(PATH, performance(fingers))
        clip = read_humanoid_clip(PATH)
        assert clip.rig.is_own and clip.notices == []
        rotations = clip.actor().details.rotations_of(FINGER_BONES, FRAMES)
        assert_allclose(abs(np.sum(rotations * fingers, axis=-1)), 1.0, atol=1e-8)


def test_retarget_keeps_them_and_the_mirror_exchanges_the_hands():
    write_bvh(PATH, performance())
    livetrack("retarget", PATH, "-o", "same.bvh", "--rotation-order", "ZXY")
    check(FINGERS, "same.bvh")
    livetrack("retarget", PATH, "-o", "mirror.bvh", "--filter", "mirror")
    before, after = positions_by_name(PATH), positions_by_name("mirror.bvh")
    for left, right in zip(HAND_BONES["Left"], HAND_BONES["Right"], strict=True):
        assert_allclose(after[left], before[right] * (-1, 1, 1), atol=0.01)


def test_commands_that_take_a_body_give_the_same_with_fingers_as_without():
    write_bvh(Path("with.bvh"), performance())
    write_bvh(Path("without.bvh"), Performance.of(BODY))
    for name in ("with", "without"):
        livetrack("simulate", f"{name}.bvh", "-o", f"{name}.csv")
        livetrack("rig", f"{name}.bvh", "-o", f"{name}-rig.bvh")
    assert Path("with.csv").read_text() == Path("without.csv").read_text()
    assert_allclose(bvh_positions("with-rig.bvh"), bvh_positions("without-rig.bvh"))
