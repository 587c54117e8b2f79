"""An open hand, a fist and a pointing finger are those on any avatar, as its animated glTF shows."""

import re
from pathlib import Path

import numpy as np
import pytest
from livetrack_drivers.steamvr.skeleton import HandSkeleton
from scipy.spatial.transform import Rotation

from livetrack.animation.performance import Actor, Performance
from livetrack.body.curls import curled
from livetrack.body.details import DetailMotion
from livetrack.body.hands import HAND_BONES
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.gltf.glb import read_glb
from tests.animation.test_retargeting import gltf_positions
from tests.figures import SIDES
from tests.finger_figures import FINGERS, with_hands
from tests.standin.skeletons import valve_hand, valve_pointing
from tests.support import held_pose, livetrack, shared

OPEN, FIST, POINTING = range(3)  # frames
CRYPTOVOXELS = {"Thumb": ("Thumb0_{s}", "Thumb2_{s}_end"), "Index": ("IndexFinger1_{s}", "IndexFinger3_{s}_end")}
CRYPTOVOXELS |= {finger: (f"{finger}Finger1_{{s}}", f"{finger}Finger3_{{s}}_End") for finger in FINGERS[2:]}
HUMAN_MALE = {
    finger: (f"{own}_01_{{l}}", f"{own}_04_leaf_{{l}}")
    for finger, own in zip(FINGERS, ("thumb", "index", "middle", "ring", "pinky"), strict=True)
}
FIGURE = {finger: (f"{{S}}Hand{finger}1", f"{{S}}Hand{finger}4") for finger in FINGERS}
# Each avatar's file, the name of its wrist, and the names of each finger's first joint and tip.
AVATARS = {
    "cryptovoxels": (lambda: shared("data/avatars/cryptovoxels.vrm"), "{S} wrist", CRYPTOVOXELS),
    "human_male": (lambda: shared("data/performance/avatars/human_male.glb"), "hand_{l}", HUMAN_MALE),
    "clawed": (with_hands(bent_deg=35.0, metacarpals=True, palm_deg=(40, 0, -20)).glb, "{S}Hand", FIGURE),
}


def from_curls(side):
    return curled(side, [(0, 0, 0, 0, 0), (1, 1, 1, 1, 1), (1, 0, 1, 1, 1)])


def steamvr_pose(name):
    """Return the left hand of one of SteamVR's reference poses as the humanoid's, by where each bone points.

    In these files the fingers lie along +Z with the thumb at +Y, and each bone runs along its X and bends about its -Z.
    """
    text = shared(f"data/performance/hands/ReferencePose_{name}.asset").read_text()
    rows = re.findall(r"- \{(.*)\}", text)[31:62]
    local = Rotation.from_quat([[float(part[3:]) for part in row.split(", ")] for row in rows])
    rotations = []
    for finger, metacarpal in zip(FINGERS, (None, 6, 11, 16, 21), strict=True):
        hand_from_bone = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
        if metacarpal:
            hand_from_bone *= local[metacarpal]
        at_rest = [(1, 0, 1), (0, 1, 0)] if finger == "Thumb" else [(1, 0, 0), (0, 0, -1)]
        bone_from_ours, _ = Rotation.align_vectors([(1, 0, 0), (0, 0, -1)], at_rest)
        above = Rotation.identity()
        for bone in np.arange(3) + (metacarpal or 1) + 1:
            hand_from_bone *= local[bone]
            rotations.append((above.inv() * hand_from_bone * bone_from_ours).as_quat())
            above = hand_from_bone * bone_from_ours
    return np.array(rotations)


def from_steamvr(side):
    open_hand, fist = steamvr_pose("OpenHand"), steamvr_pose("Fist")
    poses = np.array([open_hand, fist, np.concatenate([fist[:3], open_hand[3:6], fist[6:]])])
    return poses if side == "Left" else poses * (1, -1, -1, 1)


def from_the_driver(side):
    hands = valve_hand(side, "OpenHand"), valve_hand(side, "Fist"), valve_pointing(side)
    return np.array([HandSkeleton(side).finger_poses(hand.astype(np.float32))[:, 3:] for hand in hands], float)


def write_clip(poses_of):
    rotations = {bone: poses_of(side)[:, at] for side in SIDES for at, bone in enumerate(HAND_BONES[side])}
    body = held_pose({"LeftUpperArm": (20, -30, -40), "RightHand": (50, 0, 20)}).part(slice(3))
    write_bvh(Path("clip.bvh"), Performance((Actor(body, details=DetailMotion(rotations)),)))


def in_the_palm(at, side, wrist, fingers):
    """Return each finger's first joint and tip in each frame, seen from the wrist in lengths of the palm.

    The axes are along the palm, out of its hollow, and towards the thumb.
    """

    def seen(name):
        spelling = {"S": side, "s": side[0], "l": side[0].lower()}
        return at[name.format(**spelling).lower()] - at[wrist.format(**spelling).lower()]

    knuckles = np.array([seen(fingers[finger][0])[0] for finger in FINGERS[1:]])
    along = knuckles.mean(axis=0)
    hollow = SIDES[side] * np.cross(along, knuckles[0] - knuckles[-1])
    axes = np.array([along, hollow, SIDES[side] * np.cross(hollow, along)])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True) * np.linalg.norm(along)
    return [{finger: seen(names[end]) @ axes.T for finger, names in fingers.items()} for end in (0, 1)]


@pytest.mark.parametrize("poses_of", [from_curls, from_steamvr, from_the_driver])
@pytest.mark.parametrize("name", AVATARS)
def test_an_open_hand_a_fist_and_a_pointing_finger(name, poses_of):
    avatar, wrist, fingers = AVATARS[name]
    write_clip(poses_of)
    livetrack("retarget", "clip.bvh", "--avatar", avatar(), "-o", "out.glb")
    at = {node.lower(): places for node, places in gltf_positions(Path("out.glb"), 3).items()}
    for side in SIDES:
        knuckles, tips = in_the_palm(at, side, wrist, fingers)
        for finger in FINGERS[1:]:
            reach = tips[finger] - knuckles[finger]
            shares = np.linalg.norm(reach, axis=1) / np.linalg.norm(reach[OPEN])
            is_straight = (reach[:, 0] > 0.7) & (abs(reach[:, 1]) < 0.4 * reach[:, 0])
            is_in_the_palm = (reach[:, 0] < 0.0) & (shares < 0.4) & (reach[:, 1] > -0.05)
            assert is_straight.tolist() == [True, False, finger == "Index"], (side, finger, reach)
            assert is_in_the_palm.tolist() == [False, True, finger != "Index"], (side, finger, reach)
        thumb = tips["Thumb"]
        assert thumb[OPEN, 2] > knuckles["Index"][OPEN, 2] + 0.4  # spread
        for frame in (FIST, POINTING):  # across the fingers, and outside them
            assert knuckles["Little"][frame, 2] < thumb[frame, 2] < knuckles["Index"][frame, 2]
            assert thumb[frame, 0] > 0.5
            assert thumb[frame, 1] > tips["Middle"][frame, 1] + 0.1


@pytest.mark.parametrize("side", SIDES)
def test_the_driver_also_twists_each_bone_as_steamvr_does(side):
    assert abs((from_the_driver(side) * from_steamvr(side)).sum(axis=-1)).min() > 1 - 1e-6


@pytest.mark.parametrize("name", ["sphere_cc0", "vrm1_rig"])
def test_an_avatar_without_fingers_is_driven_as_before_and_says_what_it_lacks(name):
    write_clip(from_curls)
    Path("none.toml").write_text("fingers = false")
    avatar = shared(f"data/avatars/{name}.vrm")
    run = livetrack("retarget", "clip.bvh", "--avatar", avatar, "-o", "with/out.glb")
    livetrack("retarget", "clip.bvh", "--avatar", avatar, "-o", "without/out.glb", "--mapping", "none.toml")
    assert "leaves out the fingers" in run.stderr
    assert read_glb(Path("with/out.glb")).binary == read_glb(Path("without/out.glb")).binary
