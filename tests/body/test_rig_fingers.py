"""The fingers and eyes of other tools' rigs are found, shown and checked, and a mapping file overrules them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from livetrack import LivetrackError
from livetrack.body.humanoid import BONES
from livetrack.body.rigs.rig import Hints
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.documents.mapping_toml import load_mapping, save_mapping
from livetrack.offline.describe_rigs import describe_avatar, describe_bvh
from tests.figures import PHASE, person, write_glb
from tests.finger_figures import FINGERS, SEGMENTS, WRIST, hand_joints, true_fingers, with_hands

SHORT = {"Middle": "Mid", "Little": "Pinky"}
PINKY = {"Little": "Pinky"}
JAPANESE = dict(zip(FINGERS, ("親指", "人指", "中指", "薬指", "小指"), strict=True))


def mixamo(finger, number):
    return f"mixamorig:{{S}}Hand{PINKY.get(finger, finger)}{number}"


def unity(finger, number):
    return f"{{S}} {finger} {('Metacarpal', *SEGMENTS, 'Tip')[number]}".replace(" ", "_")


def unreal(finger, number):
    return f"{PINKY.get(finger, finger).lower()}_{('metacarpal', '01', '02', '03', '04_leaf')[number]}_{{l}}"


def neuron(finger, number):
    return f"{{S}}Hand{PINKY.get(finger, finger)}{number}" if number else f"{{S}}InHand{PINKY.get(finger, finger)}"


def daz(finger, number):
    return f"{{l}}{SHORT.get(finger, finger)}{number}" if number else f"{{l}}Carpal{FINGERS.index(finger)}"


def biped(finger, number):
    return f"Bip01_{{s}}_Finger{FINGERS.index(finger)}{('Base', '', '1', '2', 'Nub')[number]}"


def rigify(finger, number):
    own = "thumb" if finger == "Thumb" else f"f_{PINKY.get(finger, finger).lower()}"
    return f"DEF-{own}.0{number}.{{s}}" if number else f"DEF-palm.0{FINGERS.index(finger)}.{{s}}"


def makehuman(finger, number):
    return f"finger{FINGERS.index(finger) + 1}-{number}.{{s}}" if number else f"metacarpal{FINGERS.index(finger)}.{{s}}"


def xsens(finger, number):
    return f"{{S}}{('First', 'Second', 'Third', 'Fourth', 'Fifth')[FINGERS.index(finger)]}{'MPIDE'[number]}P"


def mmd(finger, number):
    return f"{{s}}{JAPANESE[finger]}{'０１２３先'[number]}"


def one_word(finger, number):
    return f"{{l}}{finger.lower()}{number}"


def by_place(finger, number):
    return f"{finger}{('Palm', 'Base', 'Mid', 'Tip', 'End')[number]}_{{s}}"


def shuffled(figure):
    """Return a figure whose fingers are in no order in its file."""
    keys = sorted(figure.joints, key=lambda key: ("Ring" not in key, "Thumb" not in key, "Little" not in key))
    return replace(figure, joints={key: figure.joints[key] for key in keys})


SWORD = {"Sword": ("RightHand", (-0.8, 1.41, 0)), "Blade": ("Sword", (-0.8, 1.41, 0.9))}
SOCKET = {"*Weapon": ("*Hand", (0.8, 1.41, 0)), "*WeaponEnd": ("*Weapon", (0.86, 1.41, 0))}
KNUCKLE_HELPERS = {
    "*Mcp": ("*IndexProximal", WRIST + np.array([0.093, 0.001, 0.025])),
    "*Bulge": ("*Mcp", WRIST + np.array([0.093, 0.008, 0.025])),
}
TRAPEZIUM = {
    "*Trapezium": ("*Hand", WRIST + np.array([0.012, -0.008, 0.012])),
    "*ThumbProximal": ("*Trapezium", hand_joints()["*ThumbProximal"][1]),
}
AT_THE_WRIST = {f"*{finger}Palm": ("*Hand", WRIST) for finger in FINGERS[1:]}
CONTROLS = {
    f"*Control{at}": (f"*Control{at - 1}" if at else "*IndexPalm", WRIST + np.array([0.092 + 0.02 * at, 0, 0.025]))
    for at in range(5)
}
HANDS = {
    "mixamo": with_hands(mixamo),
    "unity": with_hands(unity),
    "unreal 4": with_hands(unreal),
    "unreal 5": with_hands(unreal, metacarpals=True).having(KNUCKLE_HELPERS | SOCKET),
    "neuron": with_hands(neuron, metacarpals=True),
    "metacarpals at the wrist": with_hands(neuron, metacarpals=True).having(AT_THE_WRIST),
    "daz": with_hands(daz, metacarpals=True),
    "poser": with_hands(daz, segments=SEGMENTS[:2]).named(
        {f"*{finger}End": f"{{l}}{finger}_end" for finger in FINGERS}
    ),
    "biped": shuffled(with_hands(biped)),
    "biped with a sword": with_hands(biped).having(SWORD),
    "rigify": with_hands(rigify, metacarpals=True),
    "rigify with its controls": with_hands(rigify, metacarpals=True)
    .having(CONTROLS)
    .named({f"*Control{at}": f"MCH-f_index.0{at}.{{s}}" for at in range(5)}),
    "makehuman": with_hands(makehuman, metacarpals=True),
    "xsens": with_hands(xsens, metacarpals=True),
    "mmd": with_hands(mmd),
    "one word": with_hands(one_word),
    "base, mid and tip": with_hands(by_place),
    "oculus": with_hands(one_word).having(TRAPEZIUM).named({"*Trapezium": "b_{l}_thumb0"}),
    "nameless": shuffled(with_hands(metacarpals=True)).nameless(),
    "nameless and bent": shuffled(with_hands(bent_deg=35.0, palm_deg=(60, 0, -20))).nameless(),
    "cartoon": with_hands(biped, fingers=FINGERS[:4]),
    "mitten": with_hands(mixamo, fingers=FINGERS[:2]),
    "no thumb": with_hands(biped, fingers=FINGERS[1:]),
    "no index": with_hands(mixamo, fingers=("Thumb", "Middle", "Little")),
    "left-handed axes": replace(with_hands(biped), axes=np.diag([-1.0, 1.0, 1.0])),
}
EYES = {"*Eye": ("Head", (0.03, 1.65, 0.08)), "*Lid": ("Head", (0.03, 1.66, 0.08))}


def found(hints):
    return {bone: name for bone, name in hints.joints.items() if name and bone not in BONES}


def clip_of(figure, mapping=""):
    Path("mapping.toml").write_text(mapping, "utf-8")
    return read_humanoid_clip(figure.bvh(), load_mapping(Path("mapping.toml")))


@pytest.mark.parametrize("name", HANDS)
def test_fingers_are_found_in_a_bvh_and_in_a_gltf(name):
    figure = HANDS[name]
    is_mirrored = name == "left-handed axes"
    clip = read_humanoid_clip(figure.bvh(), Hints(is_mirrored=is_mirrored))
    assert found(clip.hints()) == true_fingers(figure)
    assert clip.warnings == [] or name.startswith("nameless")
    assert f"with {len(true_fingers(figure))} joints of fingers or eyes that were guessed" in clip.guesses[0]
    assert "is not used" not in clip.guesses[0]
    if not is_mirrored:
        assert describe_avatar(figure.glb())["fingers_and_eyes"] == true_fingers(figure)


@pytest.mark.parametrize("name", ["{S}Eye", "eye.{s}", "J_Adj_{s}_FaceEye", "CC_Base_{s}_Eye", "{l}Eye", "{s}目"])
def test_eyes_are_found_and_lids_are_not(name):
    figure = person().having(dict(reversed(EYES.items()))).named({"*Eye": name, "*Lid": "{S}EyeLid"})
    assert describe_bvh(figure.bvh())["fingers_and_eyes"] == {eye: figure.name(eye) for eye in ("LeftEye", "RightEye")}


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_lists_its_fingers_and_each_version_names_the_thumb_in_its_own_way(version):
    figure = with_hands(metacarpals=True).having(EYES).nameless()
    truth = true_fingers(figure) | {eye: figure.name(eye) for eye in ("LeftEye", "RightEye")}
    # A table outranks the shape.
    truth["LeftRingDistal"] = figure.name("LeftRingEnd")
    nodes = {node["name"]: at for at, node in enumerate(figure.document()["nodes"])}
    listed = {bone[0].lower() + bone[1:]: nodes[name] for bone, name in truth.items()}
    listed |= {bone[0].lower() + bone[1:]: nodes[figure.name(bone)] for bone in BONES}
    if version:
        renamed = (name.replace("ThumbProximal", "ThumbMetacarpal") for name in listed)
        renamed = (name.replace("ThumbIntermediate", "ThumbProximal") for name in renamed)
        bones = {name: {"node": node} for name, node in zip(renamed, listed.values(), strict=True)}
    else:
        bones = [{"bone": name, "node": node} for name, node in listed.items()]
    extensions = {"VRMC_vrm" if version else "VRM": {"humanoid": {"humanBones": bones}}}
    path = write_glb("figure.vrm", figure.document() | {"extensions": extensions})
    assert describe_avatar(path)["fingers_and_eyes"] == truth


def test_fingers_that_a_vrm_does_not_list_are_found():
    figure = with_hands(mixamo)
    path = figure.vrm(listing={"LeftIndexProximal": "LeftIndexProximal"})
    assert describe_avatar(path)["fingers_and_eyes"] == true_fingers(figure)


def test_the_stubs_of_a_marker_suit_are_no_fingers():
    stubs = {
        "*FingerBase": ("*Hand", WRIST + np.array([0.03, 0, 0.005])),
        "*HandIndex1": ("*FingerBase", WRIST + np.array([0.1, 0, 0.03])),
        "*Thumb": ("*Hand", WRIST + np.array([0.03, 0, 0.03])),
    }
    clip = clip_of(person().having(stubs).turning("LeftHandIndex1").turning("LeftThumb"))
    assert found(clip.hints()) == {}
    assert not clip.actor().details


def test_a_mapping_gives_a_whole_finger_by_its_first_joint_and_takes_one_away():
    figure = with_hands(biped, fingers=FINGERS[:4])
    truth = true_fingers(figure)
    mapping = f'[bones]\nLeftLittleProximal = "{truth["LeftRingProximal"]}"\nRightThumbDistal = ""'
    clip = clip_of(figure, mapping)
    expected = {bone.replace("LeftRing", "LeftLittle"): name for bone, name in truth.items()}
    del expected["RightThumbDistal"]
    assert found(clip.hints()) == expected
    save_mapping(Path("draft.toml"), clip.hints())
    assert found(read_humanoid_clip(figure.bvh(), load_mapping(Path("draft.toml"))).hints()) == expected


def test_fingers_that_are_named_out_of_order_are_doubted_and_the_remedy_works():
    swapped = {"Index": "Middle", "Middle": "Index"}
    figure = with_hands(lambda finger, number: mixamo(swapped.get(finger, finger), number))
    left, right = clip_of(figure).warnings
    assert "left hand's fingers lie in another order" in left
    assert f"LeftIndexProximal = {json.dumps(figure.name('LeftIndexProximal'))}" in left
    assert "right hand's" in right
    firsts = [f'{bone} = "{name}"' for bone, name in true_fingers(figure).items() if bone.endswith("Proximal")]
    clip = clip_of(figure, "\n".join(["[bones]", *firsts]))
    assert clip.warnings == []
    assert found(clip.hints()) == true_fingers(figure)


def test_a_joint_that_does_not_hang_from_its_hand_is_named_and_left_out():
    figure = with_hands(mixamo)
    file = load_avatar(figure.glb(), Hints(joints={"LeftThumbDistal": figure.name("RightThumbEnd")}))
    (warning,) = file.warnings
    assert "RightHandThumb4 as LeftThumbDistal cannot be used" in warning
    assert "LeftThumbDistal" not in file.avatar.details.joints


def test_an_unknown_finger_or_joint_is_refused_with_the_nearest():
    with pytest.raises(LivetrackError, match="LeftThumbProximal"):
        clip_of(with_hands(), '[bones]\nLeftThumbProximl = "LeftHandThumb1"')
    with pytest.raises(LivetrackError, match="nearest that it has are LeftHandThumb"):
        clip_of(with_hands(), '[bones]\nLeftThumbProximal = "LeftHandThumb"')


def test_fingers_can_be_switched_off_and_the_eyes_stay():
    figure = with_hands().having(EYES)
    figure = replace(figure, turns=figure.turns | {"LeftEye": np.outer(20 * np.sin(PHASE), (0, 1, 0))})
    assert len(clip_of(figure).actor().details.rotations) == 32
    assert list(clip_of(figure, "fingers = false").actor().details.rotations) == ["LeftEye", "RightEye"]
