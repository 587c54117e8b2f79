"""Twist joints, in rigs as several tools build them, against SciPy's rotations."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.twist import roll_rad
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.writer import write_bvh
from livetrack.offline.clips import clip_performance
from tests.figures import Figure, write_glb
from tests.support import livetrack, walk

ROLL = np.radians(np.linspace(0.0, 250.0, 26))
ARM = np.array([1.0, 0.0, 0.0])
NEXT = {"UpperArm": "LowerArm", "LowerArm": "Hand", "UpperLeg": "LowerLeg", "LowerLeg": "Foot"}
LEG = np.array([0.0, -1.0, 0.0])


def on_upper_arm(share):
    return (0.18 + 0.29 * share, 1.43, 0)


def on_forearm(share):
    return (0.47 + 0.25 * share, 1.43, 0)


# The joints that each rig adds, and for those that roll: their bone, and their place along it.
RIGS = {
    "leaves, as in Unreal": (
        {
            "*Arm_twist": ("*UpperArm", on_upper_arm(1 / 3)),
            "*Fore_twist_02": ("*LowerArm", on_forearm(1 / 3)),
            "*Fore_twist_01": ("*LowerArm", on_forearm(2 / 3)),
            "*Thigh_twist": ("*UpperLeg", (0.09, 0.72, 0)),
            "*Calf_twist": ("*LowerLeg", (0.09, 0.295, 0)),
        },
        {
            "Arm_twist": ("UpperArm", 1 / 3),
            "Fore_twist_02": ("LowerArm", 1 / 3),
            "Fore_twist_01": ("LowerArm", 2 / 3),
            "Thigh_twist": ("UpperLeg", 0.5),
            "Calf_twist": ("LowerLeg", 0.5),
        },
    ),
    "a row beside the limb, as in Character Creator": (
        {
            "*ArmTwist01": ("*UpperArm", on_upper_arm(0)),
            "*ArmTwist02": ("*ArmTwist01", on_upper_arm(0.5)),
            "*ElbowShareBone": ("*LowerArm", on_forearm(0)),
        },
        {"ArmTwist01": ("UpperArm", 0.0), "ArmTwist02": ("UpperArm", 0.5)},
    ),
    "a row on the bone above, as in 3ds Max": (
        {"*ForeTwist": ("*UpperArm", on_forearm(0)), "*ForeTwist1": ("*ForeTwist", on_forearm(0.5))},
        {"ForeTwist": ("LowerArm", 0.0), "ForeTwist1": ("LowerArm", 0.5)},
    ),
    "in the chain, as in Daz and MMD": (
        {
            "*ArmTwist": ("*UpperArm", on_upper_arm(0.2)),
            "*腕捩": ("*ArmTwist", on_upper_arm(0.6)),
            "*LowerArm": ("*腕捩", on_forearm(0)),
            "*ForearmTwist": ("*LowerArm", on_forearm(0.4)),
            "*Hand": ("*ForearmTwist", on_forearm(1)),
        },
        {
            "UpperArm": ("UpperArm", 0.0),
            "ArmTwist": ("UpperArm", 0.2),
            "腕捩": ("UpperArm", 0.6),
            "ForearmTwist": ("LowerArm", 0.4),
        },
    ),
    "by place, as in Rigify": (
        {
            "*LowerArm.001": ("*LowerArm", on_forearm(0.5)),
            "*Hand": ("*LowerArm.001", on_forearm(1)),
            "*Extra": ("*UpperLeg", (0.09, 0.72, 0)),
            "*Sleeve": ("*UpperArm", on_upper_arm(0.5)),
            "*Pocket": ("*UpperLeg", (0.16, 0.72, 0)),
        },
        {"LowerArm.001": ("LowerArm", 0.5), "Extra": ("UpperLeg", 0.5)},
    ),
}


def about(axis, angles):
    return Rotation.from_rotvec(np.outer(angles, axis))


def rolled(file):
    """Return world poses by name, with the left limbs bent and rolled: the avatar's, and those of its bones alone."""
    puppet = file.puppet()
    bend = about((0, 0, 1), 0.2 * ROLL)
    turns = {
        "UpperArm": bend * about(ARM, 0.3 * ROLL),
        "LowerArm": about((0, -1, 0), 0.3 * ROLL) * about(ARM, 0.1 * ROLL),
        "Hand": bend * about(ARM, ROLL),
        "UpperLeg": bend * about(LEG, -0.2 * ROLL),
        "Foot": about((1, 0, 0), 0.1 * ROLL) * about(LEG, 0.1 * ROLL),
    }
    rotations = np.tile([0.0, 0, 0, 1], (len(ROLL), len(puppet.leads), 1))
    for part, turn in turns.items():
        rotations[:, puppet.joints[f"Left{part}"]] = turn.as_quat()
    motion = Motion.rigid(puppet.skeleton, np.tile([0, 1.0, 0], (len(ROLL), 1)), rotations, 0.02)
    plain = replace(puppet, rigid=range(len(file.avatar.skeleton.names)))
    results = []
    for each in (puppet, plain):
        positions, world = each.own_motion(motion).world_poses()
        names = enumerate(file.avatar.skeleton.names)
        results.append({name: (positions[:, at], Rotation.from_quat(world[:, at])) for at, name in names})
    return results


@pytest.mark.parametrize("kind", ["glb", "bvh"])
@pytest.mark.parametrize("rig", RIGS)
def test_each_twist_joint_rolls_by_its_share_and_nothing_else_moves(rig, kind):
    joints, twists = RIGS[rig]
    figure = Figure().having(joints)
    driven, plain = rolled(load_avatar(getattr(figure, kind)()))
    own_and_end = {"UpperArm": (0.3, 0.0), "LowerArm": (0.1, 1.0), "UpperLeg": (-0.2, 0.0), "LowerLeg": (0.0, 0.1)}
    for name in figure.tree:
        place, wanted = plain[name]
        if name.startswith("Left") and name[4:] in twists:
            bone, share = twists[name[4:]]
            place = (1 - share) * plain[f"Left{bone}"][0] + share * plain[f"Left{NEXT[bone]}"][0]
            own, end = own_and_end[bone]
            if bone in twists:  # its own joint gives up its roll, and the last in its chain has it all
                share /= max(at for of, at in twists.values() if of == bone)
            wanted = plain[f"Left{bone}"][1] * about(
                ARM if "Arm" in bone else LEG, (share * end - (1 - share) * own) * ROLL
            )
        assert_allclose(driven[name][0], place, atol=1e-4, err_msg=name)
        assert (driven[name][1].inv() * wanted).magnitude().max() < 1e-5, name


def test_a_joint_in_the_chain_and_off_its_axis_leaves_the_hand_in_place():
    figure = Figure().having({"*Twist": ("*LowerArm", (0.6, 1.44, 0.02)), "*Hand": ("*Twist", on_forearm(1))})
    driven, plain = rolled(load_avatar(figure.glb()))
    assert_allclose(driven["LeftHand"][0], plain["LeftHand"][0], atol=1e-9)
    assert (driven["LeftTwist"][1].inv() * plain["LeftTwist"][1]).magnitude().max() > 1.5


DAZ = {
    "*ArmTwist": ("*UpperArm", (0.33, 1.435, 0.01)),
    "*LowerArm": ("*ArmTwist", on_forearm(0)),
    "*ThighTwist": ("*UpperLeg", (0.09, 0.72, 0)),
    "*LowerLeg": ("*ThighTwist", (0.09, 0.51, 0)),
}


@pytest.mark.parametrize("kind", ["glb", "bvh"])
def test_roll_that_is_on_the_chains_twist_joints_is_read_back(kind):
    motion = walk(300, 330)
    turns = motion.local_rotations.copy()
    for bone, axis in (("LeftUpperArm", ARM), ("RightUpperLeg", LEG)):
        own = Rotation.from_quat(turns[:, BONE_INDEX[bone]])
        turns[:, BONE_INDEX[bone]] = (own * about(axis, np.linspace(0.3, 0.9, len(turns)))).as_quat()
    write_bvh(Path("in.bvh"), Performance.of(replace(motion, local_rotations=turns)))
    without = {key: (key.replace("Lower", "Upper"), place) for key, (_, place) in DAZ.items() if "Lower" in key}
    read = []
    for name, joints in (("daz", DAZ), ("plain", without)):
        figure = Figure().having(joints).named({"Hips": "pelvis"})  # or the plain one is read as our own
        livetrack("retarget", "in.bvh", "--avatar", getattr(figure, kind)(), "-o", f"{name}.{kind}")
        said = []
        clip = clip_performance(Path(f"{name}.{kind}"), Hints(), Filters(), None, said.append)
        read.append((Rotation.from_quat(clip.motion.local_rotations.reshape(-1, 4)), len(said)))
    (daz, daz_notices), (plain, plain_notices) = read
    assert (daz.inv() * plain).magnitude().max() < 1e-3
    assert daz_notices == plain_notices


def test_twist_joints_in_the_chain_move_no_joint_and_may_be_driven_twice():
    file = load_avatar(Figure().having(DAZ).glb())
    driven, plain = rolled(file)
    for name in driven:
        assert_allclose(driven[name][0], plain[name][0], atol=1e-9, err_msg=name)
    puppet = file.puppet()
    turns = Rotation.from_rotvec(np.random.default_rng(0).normal(0, 0.4, (len(puppet.leads), 3))).as_quat()
    once = puppet.own_motion(Motion.rigid(puppet.skeleton, np.zeros((1, 3)), turns[None], 0.02))
    assert_allclose(puppet.completed(once).world_poses()[0], once.world_poses()[0], atol=1e-9)
    assert_allclose(abs(np.sum(puppet.completed(once).local_rotations * once.local_rotations, axis=-1)), 1, atol=1e-7)


def test_a_constraint_is_left_to_the_player():
    document = Figure().having({"*Twist": ("*LowerArm", on_forearm(0.5))}).document()
    (node,) = (node for node in document["nodes"] if node["name"] == "LeftTwist")
    node["extensions"] = {"VRMC_node_constraint": {"constraint": {"roll": {"source": 0, "rollAxis": "X"}}}}
    file = load_avatar(write_glb("a.glb", document))
    turning = {file.avatar.skeleton.names[joint] for joint in file.puppet().turning_joints}
    assert turning & {"LeftTwist", "RightTwist"} == {"RightTwist"}


def test_a_roll_may_begin_past_half_a_turn_and_does_not_stay_wound_up():
    assert_allclose(roll_rad(about(ARM, ROLL[::-1]).as_quat(canonical=True), ARM), ROLL[::-1], atol=1e-9)
    whole_turn = np.linspace(0.0, 2.0 * np.pi, 37)
    assert roll_rad(about(ARM, whole_turn).as_quat(), ARM)[-1] == pytest.approx(0.0, abs=1e-9)
