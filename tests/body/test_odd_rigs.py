"""Rigs that are built in other ways are understood, or the user is told; and each remedy works when it is followed."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack import Editor, LivetrackError
from livetrack.body.face import EYE_BONES
from livetrack.body.humanoid import BONES
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.documents.mapping_toml import load_mapping
from tests.animation.test_retargeting import gltf_positions
from tests.figures import FRAMES, PERSON, PHASE, SIDES, Figure, person, write_glb
from tests.support import Listener, bvh_positions, livetrack, shared

Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
X_UP = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
BLENDER = {"*Shoulder": "shoulder.{s}", "*UpperArm": "upper_arm.{s}", "*LowerArm": "forearm.{s}", "*Hand": "hand.{s}"}
BLENDER |= {"*UpperLeg": "thigh.{s}", "*LowerLeg": "shin.{s}", "*Foot": "foot.{s}", "*Toes": "toe.{s}"}
NUMBERED = {"*UpperLeg": "Leg1_{s}", "*LowerLeg": "Leg2_{s}", "*UpperArm": "Arm1_{s}", "*LowerArm": "Arm2_{s}"}
MMD = {"Hips": "センター", "Neck": "首", "Head": "頭"} | {
    side + bone: letter + name
    for side, letter in (("Left", "左"), ("Right", "右"))
    for bone, name in {"UpperArm": "腕", "LowerArm": "ひじ", "Hand": "手首", "UpperLeg": "足", "Foot": "足首"}.items()
}
HOCKS = {
    "*LowerLeg": ("*UpperLeg", (0.09, 0.62, 0.12)),
    "*Hock": ("*LowerLeg", (0.09, 0.33, -0.12)),
    "*Foot": ("*Hock", (0.09, 0.05, 0)),
}
BIRD = {"*LowerLeg": ("*UpperLeg", (0.09, 0.51, -0.16))}
HALVES = {
    "*ThighB": ("*UpperLeg", (0.09, 0.72, 0)),
    "*LowerLeg": ("*ThighB", (0.09, 0.51, 0)),
    "*ShinB": ("*LowerLeg", (0.09, 0.3, 0)),
    "*Foot": ("*ShinB", (0.09, 0.08, 0)),
    "*ArmB": ("*UpperArm", (0.33, 1.43, 0)),
    "*LowerArm": ("*ArmB", (0.47, 1.43, 0)),
    "*ForeB": ("*LowerArm", (0.6, 1.43, 0)),
    "*Hand": ("*ForeB", (0.72, 1.43, 0)),
}
MAKEHUMAN = {"*UpperLeg": "upperleg01.{s}", "*ThighB": "upperleg02.{s}", "*LowerLeg": "lowerleg01.{s}"}
MAKEHUMAN |= {"*ShinB": "lowerleg02.{s}", "*UpperArm": "upperarm01.{s}", "*ArmB": "upperarm02.{s}"}
MAKEHUMAN |= {"*LowerArm": "lowerarm01.{s}", "*ForeB": "lowerarm02.{s}", "*Hand": "wrist.{s}"}
KNEECAPS = {"*Knee": ("*UpperLeg", (0.09, 0.56, 0)), "*LowerLeg": ("*Knee", (0.09, 0.51, 0))}
PELVIS = {"*Pelvis": ("Hips", (0.04, 0.99, 0)), "*UpperLeg": ("*Pelvis", (0.09, 0.93, 0))}
SCAPULAS = {"*Scapula": ("*Shoulder", (0.1, 1.44, -0.03)), "*UpperArm": ("*Scapula", (0.18, 1.43, 0))}
TAIL = {f"Tail{n}": (f"Tail{n - 1}" if n else "Hips", (0, 0.95, -0.1 - 0.4 * n)) for n in range(7)}
WINGS = {f"*Wing{n}": (f"*Wing{n - 1}" if n else "UpperChest", (0.1 + 0.6 * n, 1.4 + 0.2 * n, -0.2)) for n in range(3)}
SPEAR = {
    "Spear": ("RightHand", (-0.8, 1.4, 0)),
    "Blade": ("Spear", (-0.8, 1.4, 0.9)),
    "Flag": ("Blade", (-0.8, 1.4, 1.8)),
}
FACE = {"*Eye": ("Head", (0.03, 1.65, 0.08)), "Jaw": ("Head", (0, 1.58, 0.04))}
LONG_ARMS = {"*LowerArm": ("*UpperArm", (0.66, 1.43, 0)), "*Hand": ("*LowerArm", (1.12, 1.43, 0))}
NO_HEAD = {"Neck": "lowerneck", "Head": "upperneck"}


def under_a_root(figure, start_m, walks=True):
    """Return the figure with a root that stays at the origin, and hips that start elsewhere."""
    shifts = {"Hips": figure.shifts["Hips"] * walks + start_m}
    return figure.having({"Root": (None, (0, 0, 0)), "Hips": ("Root", PERSON["Hips"][1])}, shifts=shifts)


GOOD = {
    "mixamo": person(),
    "mmd": Figure().named(MMD),
    "backwards": replace(person(), shifts={"Hips": -person().shifts["Hips"]}),
    "far from its root": under_a_root(person(), (0, 0, -4)),
    "very far from its root": under_a_root(person(), (60, 0, -40)),
    "still and far from its root": under_a_root(person(), (2, 0, 0.5), walks=False),
    "far, Z up, inches": replace(under_a_root(person(), (9, 0, -4)), axes=Z_UP, unit_m=0.0254),
    "far, with a camera": under_a_root(person(), (0, 0, -4)).having({"Camera": ("Root", (0, 2, 6))}),
    "X up, millimetres": replace(person(), axes=X_UP, unit_m=0.001),
    "Z up, hips at the origin": replace(person(), axes=Z_UP, shifts={"Hips": np.tile((0, -0.98, 0), (FRAMES, 1))}),
    "our names in inches": replace(Figure(), unit_m=0.0254),
    "our names, Z up": replace(Figure(), axes=Z_UP),
    "halves by name": Figure().having(HALVES).named(MAKEHUMAN),
    "halves by shape": Figure().having(HALVES).named(NUMBERED),
    "kneecaps": Figure().having(KNEECAPS).named(BLENDER),
    "pelvis": Figure().having(PELVIS).named(NUMBERED),
    "scapulas": person().having(SCAPULAS).named({"*Shoulder": "clavicle_{l}"}),
    "hocks by name": Figure().having(HOCKS).named(BLENDER),
    "hocks below a thigh": person().having(HOCKS),
    "hocks by shape": Figure().having(HOCKS).named(NUMBERED),
    "tail": person().having(TAIL),
    "wings and no word for head": person().having(WINGS).named({"Neck": "Hals", "Head": "Kopf"}),
    "spear": person().having(SPEAR),
    "two necks": person().named(NO_HEAD),
    "skull with a face": person().having(FACE).named({"Head": "Skull"}).turning("Jaw"),
    "three necks": person()
    .having({"Middle": ("Neck", (0, 1.52, 0)), "Head": ("Middle", (0, 1.57, 0))})
    .named({"Neck": "neck_1", "Middle": "neck_2", "Head": "neck_3"}),
    "rigify": Figure()
    .having(
        {"Neck2": ("Neck", (0, 1.52, 0)), "Head": ("Neck2", (0, 1.57, 0)), "*Breast": ("UpperChest", (0.1, 1.35, 0.1))}
    )
    .named(BLENDER | {key: f"spine.{n:03}" for n, key in enumerate((*BONES[:5], "Neck2", "Head"))}),
    "smpl": Figure().named(
        {"*UpperLeg": "{s}_Hip", "*LowerLeg": "{s}_Knee", "*Foot": "{s}_Ankle", "*Toes": "{s}_Foot"}
        | {"*Shoulder": "{s}_Collar", "*UpperArm": "{s}_Shoulder", "*LowerArm": "{s}_Elbow", "*Hand": "{s}_Wrist"}
    ),
    "unreal": under_a_root(Figure(), (0, 0, 3))
    .having({"*Twist": ("*UpperArm", (0.3, 1.43, 0)), "IK": ("Root", (0, 0, 0)), "*IK": ("IK", (0.09, 0.08, 0))})
    .named({"*UpperLeg": "thigh_{l}", "*LowerLeg": "calf_{l}", "*Foot": "foot_{l}", "*Toes": "ball_{l}"})
    .named({"*Twist": "upperarm_twist_01_{l}", "IK": "ik_foot_root", "*IK": "ik_foot_{l}"})
    .turning("LeftTwist"),
    "a hock called ankle": Figure().having(HOCKS).named(BLENDER | {"*Hock": "ankle.{s}"}),
    "a hock called lower leg": Figure()
    .having(HOCKS)
    .named(BLENDER | {"*LowerLeg": "knee.{s}", "*Hock": "lowerleg.{s}"}),
    "four bones a leg": Figure()
    .having(HOCKS | {"*Pastern": ("*Hock", (0.09, 0.15, -0.06)), "*Foot": ("*Pastern", (0.09, 0.05, 0))})
    .named(BLENDER),
    "few bones": person().having(
        {"Head": ("Spine", (0, 1.57, 0)), "*UpperArm": ("Spine", (0.18, 1.43, 0))},
        without=("Chest", "UpperChest", "Neck", "*Shoulder", "*Toes"),
    ),
}


def true_bones(figure):
    eyes = [eye for eye in EYE_BONES if figure.name(eye) == eye]  # only their names tell them
    return {bone: figure.name(bone) for bone in (*BONES, *eyes) if bone in figure.tree}


def bones_of_clip(clip):
    return {bone: name for bone, name in clip.hints().joints.items() if name}


def bones_of_avatar(file):
    joints = {**file.avatar.joints, **file.avatar.details.joints}
    return {bone: file.avatar.skeleton.names[joint] for bone, joint in joints.items()}


def check_motion(clip, figure, atol=0.002):
    """The joints lie as they truly do, seen from the hips, whose height and travel are true too."""
    found = clip.motion().world_poses()[0]
    truth = figure.positions()
    bones = [bone for bone in BONES if bone in truth]
    true = np.stack([truth[bone] for bone in bones], axis=1)
    assert_allclose(found[:, [BONES.index(bone) for bone in bones]], true, atol=atol)


def following(message):
    """Write the mapping file that a message spells out, and return what it says."""
    text = re.search(r'\[bones\] \w+ = "[^"]*"|unit_m = [\d.e-]*\d|mirrored = true', message)[0]
    Path("mapping.toml").write_text(text.replace("] ", "]\n"), "utf-8")
    return load_mapping(Path("mapping.toml"))


@pytest.mark.parametrize("name", GOOD)
def test_a_good_clip_gives_its_true_bones_size_and_motion_without_a_warning(name):
    figure = GOOD[name]
    clip = read_humanoid_clip(figure.bvh())
    assert bones_of_clip(clip) == true_bones(figure)
    assert clip.rig.metres_per_unit == figure.unit_m
    assert clip.warnings == []
    assert f"one unit as {figure.unit_m:g} m" in clip.guesses[0]
    check_motion(clip, figure)
    assert_allclose(
        Editor("figure.bvh").motion.world_poses()[0][:, 1], figure.positions()[list(figure.tree)[1]], atol=1e-4
    )


@pytest.mark.parametrize("name", [name for name, figure in GOOD.items() if figure.unit_m == 0.01])
def test_a_good_gltf_gives_its_true_bones_without_a_warning(name):
    file = load_avatar(GOOD[name].glb())
    assert bones_of_avatar(file) == true_bones(GOOD[name])
    assert file.warnings == []


@pytest.mark.parametrize(
    "name",
    [
        "mixamo",
        "far from its root",
        "far, Z up, inches",
        "tail",
        "skull with a face",
        "hocks by shape",
        "halves by shape",
        "pelvis",
    ],
)
def test_a_rig_without_names_is_found_by_its_shape_and_says_so(name):
    figure = GOOD[name].nameless()
    clip = read_humanoid_clip(figure.bvh())
    assert bones_of_clip(clip) == true_bones(figure)
    assert len(clip.warnings) == 1 and "by their shape" in clip.warnings[0]
    check_motion(clip, figure)


@pytest.mark.parametrize(
    "name",
    ["training/accad/Female1_B05_WalkBackwards", "training/accad/Female1_A12_CrawlBackwards", "validation/02_01"],
)
def test_real_people_raise_no_alarm(name):
    clip = read_humanoid_clip(shared(f"data/motion/{name}.bvh"))
    assert clip.warnings == [] and clip.rig.up_axis == "y"


def test_the_head_turns_though_no_joint_is_called_that():
    livetrack("rig", GOOD["two necks"].bvh(), "-o", "out.bvh")
    motion = read_bvh(Path("out.bvh")).motion
    turns = 2 * np.degrees(np.arcsin(motion.local_rotations[:, motion.skeleton.index("Head"), 1]))
    assert_allclose(turns, 25 * np.sin(PHASE), atol=0.01)


@pytest.mark.parametrize(
    ("joints", "bone"),
    [
        ({"Extra": ("Head", (0, 1.6, 0))}, "Head"),
        ({"Extra": ("LeftHand", (0.75, 1.43, 0))}, "LeftHand"),
        ({"Extra": ("LeftFoot", (0.06, 0.025, 0.13)), "*Toes": ("*Foot", (0.12, 0.025, 0.13))}, "LeftToes"),
    ],
)
def test_a_moving_joint_that_no_bone_has_is_named_with_the_mapping_that_keeps_it(joints, bone):
    path = person().having(joints).named({"*Toes": "{S}Zehe"}).turning("Extra").bvh()
    (warning,) = read_humanoid_clip(path).warnings
    assert "the motion of Extra is left out" in warning
    clip = read_humanoid_clip(path, following(warning))
    assert bones_of_clip(clip)[bone] == "Extra" and clip.warnings == []


def test_a_hock_that_bends_and_a_tail_that_wags_are_told():
    warnings = read_humanoid_clip(person().having(HOCKS | TAIL).turning("LeftHock", 50).turning("Tail1").bvh()).warnings
    assert "Tail1 is left out" in warnings[0] and "within LeftLowerLeg," in warnings[1]


@pytest.mark.parametrize("axes", [np.diag([-1, 1, 1]), np.diag([1, 1, -1]), Z_UP @ np.diag([-1, 1, 1])], ids=str)
@pytest.mark.parametrize("figure", [person(), Figure()], ids=["mixamo", "our names"])
def test_a_mirrored_clip_never_walks_with_its_knees_reversed_and_can_be_mirrored_back(figure, axes):
    path = replace(figure, axes=axes).bvh()
    clip = read_humanoid_clip(path)
    assert bones_of_clip(clip)["LeftHand"] == "RightHand" and "swapped" in clip.warnings[0]
    mended = read_humanoid_clip(path, following(clip.warnings[1]))
    assert bones_of_clip(mended) == true_bones(figure) and mended.warnings == []
    found = mended.motion().world_poses()[0]
    half_turn = np.sign(found[-1, 0, 2])  # which of the level axes was mirrored cannot be known
    truth = np.stack([figure.positions()[bone] for bone in BONES], axis=1)
    assert_allclose(found * (half_turn, 1, half_turn), truth, atol=0.002)


def test_swapped_sides_are_kept_only_if_a_side_is_named_and_then_with_a_warning():
    path = replace(person(), axes=np.diag([-1, 1, 1])).bvh()
    kept = read_humanoid_clip(path, following(read_humanoid_clip(path).warnings[0]))
    assert bones_of_clip(kept) == true_bones(person()) and "point backwards" in kept.warnings[0]
    again = read_humanoid_clip(path, following(kept.warnings[0]))
    assert bones_of_clip(again)["LeftHand"] == "RightHand" and again.warnings == []
    Path("head.toml").write_text('[bones]\nHead = "Head"')
    assert bones_of_clip(read_humanoid_clip(path, load_mapping(Path("head.toml"))))["LeftHand"] == "RightHand"


@pytest.mark.parametrize(
    "parts", [("Shoulder", "UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot", "Toes")]
)
def test_one_pair_of_limbs_that_is_named_left_for_right_is_put_right(parts):
    figure = Figure().named(
        {side + part: f"{other}_{part}" for side, other in zip(SIDES, "RL", strict=True) for part in parts}
    )
    clip = read_humanoid_clip(figure.bvh())
    assert "named left for right" in clip.warnings[0]
    check_motion(clip, figure)


def test_a_vrm_that_lists_its_sides_wrongly_is_told_and_can_be_mended():
    listing = {bone: bone.replace("Left", "R").replace("Right", "Left").replace("R", "Right") for bone in BONES}
    path = Figure().vrm(listing=listing)
    (warning,) = load_avatar(path).warnings
    file = load_avatar(path, following(warning))
    assert bones_of_avatar(file) == true_bones(Figure()) and file.warnings == []


@pytest.mark.parametrize(
    "figure",
    [
        GOOD["hocks by name"],
        person().having(BIRD),
        *(replace(person(), unit_m=unit) for unit in (0.29, 0.1, 8, 0.005, 100)),
    ],
    ids=["hocks", "bird", "6 m", "18 m", "22 cm", "350 m", "2 cm"],
)
def test_an_odd_avatar_faces_the_way_that_it_walks_and_keeps_its_feet_on_the_floor(figure):
    run = livetrack("retarget", person().bvh(), "--avatar", figure.glb(), "-o", "out.glb")
    assert "figure.glb: taking one unit as" in run.stderr and "--avatar-mapping" in run.stderr
    at = gltf_positions(Path("out.glb"), FRAMES)
    at = {key: at[figure.name(key)] * (1 if figure.unit_m == 0.01 else figure.unit_m) for key in figure.tree}
    assert (at["LeftUpperLeg"] - at["RightUpperLeg"])[:, 0].min() > 0.17
    assert (at["LeftToes"] - at["LeftFoot"])[:, 2].min() > 0.03
    assert at["Hips"][-1, 2] - at["Hips"][0, 2] == pytest.approx(0.96, abs=0.1)
    lowest = np.minimum(at["LeftToes"][:, 1], at["RightToes"][:, 1])
    assert np.percentile(lowest, 20) == pytest.approx(0.025, abs=0.015)


@pytest.mark.parametrize(("unit_m", "words"), [(0.004, "0.70 m tall, which no performer is"), (10, "must be from")])
def test_a_unit_that_makes_no_person_is_told_with_the_one_that_does(unit_m, words):
    Path("wrong.toml").write_text(f"unit_m = {unit_m}")
    run = livetrack("simulate", person().bvh(), "--mapping", "wrong.toml", "-o", "a.csv", code=2 * (unit_m > 1))
    assert words in run.stderr.replace("0.71", "0.70")
    clip = read_humanoid_clip(Path("figure.bvh"), following(run.stderr))
    assert clip.rig.metres_per_unit == 0.01 and clip.warnings == []


def test_what_no_person_is_or_does_is_told():
    assert "as long as its legs" in read_humanoid_clip(person().having(LONG_ARMS).bvh()).warnings[0]
    racing = replace(person(), shifts={"Hips": 100 * person().shifts["Hips"]})
    assert "travels at 104 m/s" in read_humanoid_clip(racing.bvh()).warnings[0]
    assert "knees bend backwards" in load_avatar(person().having(BIRD).glb()).warnings[0]


@pytest.mark.parametrize(
    "command",
    [
        "simulate figure.bvh -o out.csv",
        "curves figure.bvh -o out.csv",
        "retarget figure.bvh -o out.glb",
        "retarget ours.bvh --avatar figure.bvh -o out.glb",
        "retarget ours.bvh --avatar figure.glb -o out.glb",
        "evaluate ours.bvh figure.bvh --metric position",
        pytest.param("run --source sim:figure.bvh --speed 50", marks=pytest.mark.slow),
        pytest.param("study figure.bvh --jobs 1", marks=pytest.mark.slow),
    ],
)
def test_every_command_shows_the_guesses_and_the_doubts(command):
    figure = replace(person(), axes=np.diag([-1, 1, 1]))
    figure.bvh(), figure.glb(), Figure().bvh("ours.bvh")
    run = livetrack(*command.split())
    said = run.stdout + run.stderr
    assert re.search(r"figure\.\w+: taking one unit as (0.01|1) m, which makes it 1.77 m tall, y as up", said)
    assert "swapped" in said and "ours.bvh" not in said


@pytest.mark.parametrize("suffix", ["bvh", "glb"])
def test_info_and_rig_show_them_too_and_the_drafted_mapping_settles_them(suffix):
    path = getattr(replace(person(), axes=np.diag([-1, 1, 1])), suffix)()
    described = json.loads(livetrack("info", path, "--json").stdout)
    assert described["up"] == "y" and described["bones"]["LeftHand"] == "RightHand"
    assert described["stature_m"] == pytest.approx(1.77, abs=0.01) and "swapped" in described["warnings"][0]
    assert "swapped" in livetrack("rig", path, "-o", "draft.toml").stderr
    assert livetrack("rig", path, "--mapping", "draft.toml").stderr == ""


@pytest.mark.slow
def test_a_stream_to_an_avatar_shows_them_too():
    avatar = replace(person(), axes=np.diag([-1, 1, 1])).glb()
    with Listener() as listener:
        run = livetrack(
            "run", "--source", "demo", "--duration", 0.1, "--send", f"vmc://{listener.address}?avatar={avatar}"
        )
    assert "figure.glb: taking one unit as 1 m" in run.stdout and "swapped" in run.stdout and "mapping=" in run.stdout


def test_the_viewer_shows_them_too():
    guesses, *warnings = Editor(replace(person(), axes=np.diag([-1, 1, 1])).bvh()).warnings
    assert "one unit as 0.01 m" in guesses and "swapped" in warnings[0]


@pytest.mark.parametrize("suffix", ["bvh", "glb"])
def test_naming_the_missing_bones_mends_a_rig_that_was_not_understood(suffix):
    figure = Figure().having(LONG_ARMS).nameless()
    path = getattr(figure, suffix)()
    with pytest.raises(LivetrackError, match=r"nothing was found for .* \[bones\].*--avatar-mapping"):
        load_avatar(path)
    ends = "".join(f'{side}{end} = "{figure.name(side + end)}"\n' for side in SIDES for end in ("Hand", "Foot"))
    Path("mapping.toml").write_text(f"[bones]\n{ends}")
    assert bones_of_avatar(load_avatar(path, load_mapping(Path("mapping.toml")))) == true_bones(figure)


def test_a_limb_of_odd_proportions_is_taken_once_its_joints_are_named():
    path = person().having({"*LowerLeg": ("*UpperLeg", (0.09, 0.8, 0))}).glb()
    with pytest.raises(LivetrackError, match="too short: LeftUpLeg as LeftUpperLeg"):
        load_avatar(path)
    legs = {bone: name for bone, name in true_bones(person()).items() if bone.endswith(("Leg", "Foot"))}
    Path("mapping.toml").write_text("[bones]\n" + "".join(f'{bone} = "{name}"\n' for bone, name in legs.items()))
    assert bones_of_avatar(load_avatar(path, load_mapping(Path("mapping.toml")))) == true_bones(person())


def test_a_fault_of_the_file_is_not_blamed_on_its_mapping():
    document = person().document()
    document["nodes"][0]["scale"] = [-1, 1, 1]
    write_glb("negative.glb", document)
    write_glb("statue.glb", {"nodes": [{"mesh": 0}]})
    Path("text.gltf").write_text(json.dumps(document))
    Path("model.fbx").write_bytes(b"Kaydara FBX Binary  \0")
    causes = {
        "negative.glb": "Apply the scale",
        "statue.glb": "no skeleton",
        "text.gltf": "Apply the scale",
        "model.fbx": "cut short",
    }
    for name, words in causes.items():
        with pytest.raises(LivetrackError, match=words) as refusal:
            load_avatar(Path(name))
        assert "mapping" not in str(refusal.value)


def test_only_a_remedy_that_needs_a_new_mapping_file_says_where_to_pass_one():
    racing = replace(person(), shifts={"Hips": 100 * person().shifts["Hips"]})
    assert "mapping" not in read_humanoid_clip(racing.bvh()).warnings[0]
    assert "for --mapping" in read_humanoid_clip(person().having(LONG_ARMS).bvh()).warnings[0]
    Path("typo.toml").write_text('[bones]\nHead = "Haed"')
    with pytest.raises(LivetrackError, match=r"nearest that it has are Head") as refusal:
        read_humanoid_clip(person().bvh(), load_mapping(Path("typo.toml")))
    assert "Pass the mapping" not in str(refusal.value)


def test_brackets_and_dots_in_names_nest_nothing():
    figure = person().named({"Hips": "a." * 300, "Spine": '"[{' * 150})
    assert bones_of_avatar(load_avatar(figure.glb())) == true_bones(figure)


def test_the_body_is_found_beside_a_camera_and_a_skinned_prop():
    document = person().document()
    count = len(document["nodes"])
    document["nodes"] += [{"name": "Camera"}, {"name": "Whip", "children": [count + 2]}, {"name": "Lash"}]
    document["skins"] = [{"joints": [count + 1, count + 2]}, {"joints": list(range(count))}]
    assert bones_of_avatar(load_avatar(write_glb("scene.glb", document))) == true_bones(person())


def test_a_bvh_avatar_with_a_static_root_keeps_it_and_travels_in_its_hips():
    avatar = under_a_root(Figure(), (0, 0, -4)).bvh("avatar.bvh")
    Figure().bvh()
    livetrack("retarget", "figure.bvh", "--avatar", avatar, "-o", "out.bvh")
    written = read_bvh(Path("out.bvh"))
    assert written.hierarchy == read_bvh(avatar).hierarchy
    hips = written.motion.world_poses()[0][:, 1] / 100
    assert_allclose(hips, Figure().positions()["Hips"], atol=0.02)


def test_a_bvh_avatar_with_too_few_channels_gets_them():
    hierarchy = replace(Figure(), shifts={}).bvh_text().partition("MOTION")[0]
    hinged = re.sub(r"(LowerLeg\n.*\n.*\nCHANNELS) .*", r"\1 1 Xrotation", hierarchy)
    Path("avatar.bvh").write_text(f"{hinged}MOTION\nFrames: 0\nFrame Time: 0.04\n")
    run = livetrack("retarget", Figure().bvh(), "--avatar", "avatar.bvh", "-o", "out.bvh")
    assert "too few channels to be driven, in Hips, LeftLowerLeg and RightLowerLeg" in run.stderr
    truth = np.stack([Figure().positions()[bone] for bone in BONES], axis=1)
    assert_allclose(bvh_positions("out.bvh"), truth, atol=0.02)


def test_position_channels_that_are_measured_from_the_offsets_are_added_to_them():
    figure = replace(person(), shifts=dict.fromkeys(person().tree, np.zeros((FRAMES, 3))) | person().shifts)
    head, _, rows = figure.bvh_text().partition("Frame Time: 0.04\n")
    values = np.loadtxt(rows.splitlines()).reshape(FRAMES, -1, 6)
    values[:, :, :3] -= values[0, :, :3]
    np.savetxt("shifts.bvh", values.reshape(FRAMES, -1), header=f"{head}Frame Time: 0.04", comments="")
    clip = read_humanoid_clip(Path("shifts.bvh"))
    assert "the two were added" in clip.warnings[0]
    check_motion(clip, figure)


def test_a_first_row_of_zeros_does_not_double_the_bones():
    figure = replace(person(), shifts=dict.fromkeys(person().tree, np.zeros((FRAMES, 3))) | person().shifts)
    head, _, rows = figure.bvh_text().partition("Frame Time: 0.04\n")
    values = np.loadtxt(rows.splitlines())
    values[0] = 0.0
    np.savetxt("zeros.bvh", values, header=f"{head}Frame Time: 0.04", comments="")
    bvh = read_bvh(Path("zeros.bvh"))
    truth = np.stack([figure.positions()[key] for key in figure.tree], axis=1)
    assert_allclose(bvh.motion.world_poses()[0][1:] / 100, truth[1:], atol=1e-4)
    clip = read_humanoid_clip(Path("zeros.bvh"))
    assert clip.rig.metres_per_unit == 0.01 and clip.warnings == []


def test_a_gltf_that_was_exported_with_z_up_is_stood_on_the_floor():
    livetrack("retarget", person().bvh(), "--avatar", replace(person(), axes=Z_UP).glb(), "-o", "out.glb")
    at = gltf_positions(Path("out.glb"), FRAMES)
    assert np.percentile(np.minimum(at["LeftToes"], at["RightToes"])[:, 1], 20) == pytest.approx(0.025, abs=0.015)
    assert at["Head"][:, 1].min() > 1.4


def test_the_head_is_found_above_a_neck_that_carries_the_arms():
    figure = person().having({"*Shoulder": ("Neck", (0.03, 1.42, 0))}).named({"Head": "Skull"})
    assert bones_of_clip(read_humanoid_clip(figure.bvh()))["Head"] == "Skull"
