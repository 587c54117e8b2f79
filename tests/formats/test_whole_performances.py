"""Fingers, faces and several performers in glTF, VRMA and CSV, as other programs read them."""

import csv
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Actor, Marker, Performance
from livetrack.animation.staging import Staging
from livetrack.body.curls import curled
from livetrack.body.details import DetailMotion
from livetrack.body.face import EYE_BONES
from livetrack.body.hands import HAND_BONES
from livetrack.body.humanoid import BONES
from livetrack.formats.avatars import load_avatar
from livetrack.formats.gltf.glb import read_glb
from livetrack.formats.performances import files_for, save_performances
from livetrack.formats.saving import Saving
from livetrack.offline.avatars import retarget_all
from tests.engines.three import Gltf, played, with_hands_and_eyes
from tests.figures import Figure
from tests.support import livetrack, shared, walk

COUNT = 10
RAMP = np.linspace(0.0, 1.0, COUNT)
TIMES = np.arange(COUNT) / 90
GAZE_DEG = np.outer(RAMP, (20.0, -10.0))  # to the left, and up
EYES = Rotation.from_euler("YX", GAZE_DEG, degrees=True)
FACE = {"JawOpen": 0.8 * RAMP, "EyeBlinkLeft": 1.0 - RAMP, "EyeBlinkRight": 0.0 * RAMP, "CheekPuff": 0.5 * RAMP}
TURNED_ROUND = np.diag([-1.0, 1.0, -1.0])  # as a VRM 0.x stands


def actor(expressions=FACE, name="", aside_m=0.0):
    """Some steps, in which the left hand closes and the eyes turn."""
    motion = walk(300, 300 + COUNT)
    translations = motion.translations.copy()
    translations[:, 0, 0] += aside_m
    fist = dict(zip(HAND_BONES["Left"], curled("Left", np.outer(RAMP, np.ones(5))).swapaxes(0, 1), strict=True))
    details = DetailMotion(fist | dict.fromkeys(EYE_BONES, EYES.as_quat()), expressions)
    return Actor(replace(motion, translations=translations), details=details, name=name)


def save(name, *actors, avatars=None, staging=None, as_presets=False, **rest):
    """Save actors on their avatars, and return all that is said."""
    cast = {each.name: path and load_avatar(path) for each, path in zip(actors, avatars or [None] * 4, strict=False)}
    shown = retarget_all(Performance(actors, **rest), cast, staging or Staging(), Filters(), hands=False)
    said = []
    saving = Saving(avatars=cast, as_presets=as_presets, say=said.append)
    save_performances([(*file, saving) for file in files_for(Path(name), shown)], None, print)
    return "\n".join(said)


def turn_between(poses, parent, child):
    return Rotation.from_quat(poses[parent][:, 3:]).inv() * Rotation.from_quat(poses[child][:, 3:])


def assert_turns(found, wanted, within_deg=0.05):
    assert np.degrees((found.inv() * wanted).magnitude()).max() < within_deg


def assert_shows_the_fist(poses):
    for parent, bone in (("Hand", "IndexProximal"), ("ThumbProximal", "ThumbIntermediate")):
        wanted = Rotation.from_quat(actor().details.rotations["Left" + bone])
        assert wanted.magnitude().max() > 0.3
        assert_turns(turn_between(poses, "Left" + parent, "Left" + bone), wanted)
    assert_turns(turn_between(poses, "RightHand", "RightIndexDistal"), Rotation.identity())


def preset_vrm(name="presets.vrm"):
    gltf = Gltf(with_hands_and_eyes()).with_mesh("Face", ["t0", "t1", "t2", "t3"])
    presets = {"aa": (0, {}), "blinkLeft": (1, {}), "blinkRight": (2, {})}
    return gltf.as_vrm1(presets | {"happy": (3, {"isBinary": True, "overrideMouth": "blend"})}).save(name)


def test_the_mannequin_has_fingers_eyes_and_the_curves_of_the_face():
    assert save("a.glb", actor(), markers=[Marker(0.05, "clap")]) == ""
    (shown,) = played(TIMES, "a.glb")
    assert_allclose(
        np.stack([shown["poses"][bone][:, :3] for bone in BONES], 1), actor().motion.world_poses()[0], 0, 1e-4
    )
    assert_shows_the_fist(shown["poses"])
    assert_turns(turn_between(shown["poses"], "Head", "RightEye"), EYES)
    assert_allclose([shown["morphs"]["Face"][name] for name in FACE], list(FACE.values()), atol=1e-5)
    assert read_glb(Path("a.glb")).document["animations"][0]["extras"]["markers"] == [{"time_s": 0.05, "text": "clap"}]


def test_a_plain_performance_has_nothing_added_and_nothing_said():
    plain = Actor(walk(300, 303))
    assert save("a.glb", plain) == save("a.vrma", plain) == save("a.bvh", plain) == ""
    assert [node["name"] for node in read_glb(Path("a.glb")).document["nodes"]] == [*BONES, "Armature", "Body"]
    assert read_glb(Path("a.vrma")).document["extensions"]["VRMC_vrm_animation"].keys() == {"specVersion", "humanoid"}


def test_expressions_move_the_morph_targets_of_each_kind_of_avatar():
    named = Gltf(with_hands_and_eyes()).with_mesh(
        "Face", ["Belly", "blendShape1.jawOpen", "viseme_aa"], weights=[0.25, 0, 0]
    )
    named.with_mesh("Teeth", ["JAW_OPEN"]).save("named.glb")
    groups = [
        {"name": "あ", "presetName": "a", "binds": [{"mesh": 0, "index": 1, "weight": 50}]},
        {"name": "Blink", "presetName": "blink", "binds": [{"mesh": 0, "index": 0, "weight": 100}]},
        {"name": "Blink_L", "presetName": "blink_l", "binds": []},
        {"name": "cheekPuff", "presetName": "unknown", "binds": [{"mesh": 0, "index": 2, "weight": 100}]},
    ]
    Gltf(Figure(axes=TURNED_ROUND)).with_mesh("Face", ["t0", "t1", "t2"]).as_vrm0(groups).save("old.vrm")
    assert "2 expressions (EyeBlinkLeft and CheekPuff), for which named.glb" in save(
        "0.glb", actor(), avatars=[Path("named.glb")]
    )
    assert "leaves out the fingers and the eyes, for which old.vrm" in save("1.glb", actor(), avatars=[Path("old.vrm")])
    assert "1 expression (CheekPuff)" in save("2.glb", actor(FACE | {"Joy": RAMP}), avatars=[preset_vrm()])
    plain, old, new = played(TIMES, "0.glb", "1.glb", "2.glb")
    jaw, lid = FACE["JawOpen"], FACE["EyeBlinkLeft"]
    assert_allclose(list(plain["morphs"]["Face"].values()), [0.25 + 0 * jaw, jaw, 0 * jaw], atol=1e-5)
    assert_allclose(plain["morphs"]["Teeth"]["JAW_OPEN"], jaw, atol=1e-5)
    assert_allclose(list(old["morphs"]["Face"].values()), [lid / 2, jaw / 2, FACE["CheekPuff"]], atol=1e-5)
    assert_allclose(list(new["morphs"]["Face"].values()), [jaw * (RAMP < 0.5), lid, 0 * lid, RAMP > 0.5], atol=1e-5)
    assert_shows_the_fist(new["poses"])
    assert_turns(turn_between(new["poses"], "Head", "LeftEye"), EYES)


def test_the_gaze_goes_to_eye_bones_or_to_look_presets_whichever_way_it_came():
    by_shapes = Actor(actor().motion, details=DetailMotion({}, {"eyeLookUpLeft": RAMP, "eyeLookUpRight": RAMP}))
    assert save("0.glb", by_shapes, avatars=[preset_vrm()]) == ""
    looks = Gltf(Figure()).with_mesh("Face", ["l", "r"]).as_vrm1({"lookLeft": (0, {}), "lookRight": (1, {})})
    assert "eyes" not in save("1.glb", actor({}), avatars=[looks.save("looks.vrm")])
    bones, morphs = played(TIMES, "0.glb", "1.glb")
    assert_turns(turn_between(bones["poses"], "Head", "LeftEye"), Rotation.from_rotvec(np.outer(RAMP, (-0.61, 0, 0))))
    assert_allclose(list(morphs["morphs"]["Face"].values()), [np.radians(GAZE_DEG[:, 0]) / 0.61, 0 * RAMP], atol=1e-5)


def test_broken_expressions_cost_a_warning_and_not_the_avatar():
    path = Gltf(Figure()).with_mesh("Face", ["t0"]).as_vrm1({"aa": (7, {})}).save("broken.vrm")
    assert "aa moves a morph target that does not exist" in load_avatar(path).warnings[0]


def test_a_vrm_animation_gives_back_the_poses_the_weights_and_the_gaze():
    source = actor(FACE | {"Joy": RAMP, "LookUp": RAMP})
    said = save("a.vrma", source, props={"cup": np.tile([0.0, 1, 0, 0, 0, 0, 1], (COUNT, 1))})
    assert "1 prop (cup)" in said and "--vrm-presets" in said
    assert "CheekPuff" in save("b.vrma", source, as_presets=True)
    shown, as_presets = played(TIMES, "a.vrma", "b.vrma")
    tracks = shown["tracks"]
    assert_allclose(
        np.stack([shown["poses"][bone][:, :3] for bone in BONES], 1), source.motion.world_poses()[0], 0, 1e-4
    )
    assert_allclose(np.reshape(tracks["translations"]["hips"], (-1, 3)), source.motion.translations[:, 0], atol=1e-5)
    wanted = {"leftThumbMetacarpal": source.details.rotations["LeftThumbProximal"]}
    wanted["rightLowerLeg"] = source.motion.local_rotations[:, BONES.index("RightLowerLeg")]
    for bone, rotations in wanted.items():
        assert_turns(Rotation.from_quat(np.reshape(tracks["rotations"][bone], (-1, 4))), Rotation.from_quat(rotations))
    assert_turns(Rotation.from_quat(np.reshape(tracks["look"], (-1, 4))), EYES)
    assert "leftEye" not in tracks["rotations"] and list(tracks["preset"]) == ["happy"]  # the standard forbids looks
    assert_allclose([tracks["custom"][name] for name in FACE], list(FACE.values()), atol=1e-6)
    assert not as_presets["tracks"]["custom"]
    assert_allclose(as_presets["tracks"]["preset"]["aa"], FACE["JawOpen"], atol=1e-6)
    assert read_glb(Path("a.vrma")).document["extensions"]["VRMC_vrm_animation"]["specVersion"] == "1.0"


@pytest.mark.slow
def test_a_vrm_animation_plays_on_its_avatar_as_the_gltf_does():
    thumb = {"*ThumbIntermediate": ("*ThumbProximal", (0.78, 1.42, 0.025))}  # along the arm, which is not VRM's way
    odd = with_hands_and_eyes().having(thumb | {"*ThumbDistal": ("*ThumbIntermediate", (0.81, 1.42, 0.025))})
    avatars = [preset_vrm(), Gltf(odd).as_vrm1().save("odd.vrm")]
    avatars += [shared(f"data/avatars/{name}.vrm") for name in ("cryptovoxels", "vrm1_rig")]
    jobs = []
    for at, avatar in enumerate(avatars):
        save(f"{at}.vrma", actor(), avatars=[avatar])
        save(f"{at}.glb", actor(), avatars=[avatar])
        jobs += [(f"{at}.vrma", avatar), f"{at}.glb"]
    results = played(TIMES, *jobs)
    for avatar, on_vrm, baked in zip(avatars, results[::2], results[1::2], strict=True):
        own = load_avatar(avatar)
        facing = np.eye(3) if own.gltf.vrm_version else TURNED_ROUND
        for name in filter(None, own.gltf.hints.joints.values()):  # a player moves only the bones that are listed
            assert_allclose(on_vrm["poses"][name][:, :3] @ facing, baked["poses"][name][:, :3], 0, 1e-3, err_msg=name)
    assert_allclose(results[0]["gaze"], GAZE_DEG, atol=0.01)
    assert_allclose(*(list(each["morphs"]["Face"].values()) for each in results[:2]), atol=1e-5)
    assert_allclose(results[0]["morphs"]["Face"]["t0"], FACE["JawOpen"], atol=1e-5)


@pytest.mark.slow
def test_one_gltf_holds_everyone_each_on_an_avatar_of_their_own():
    avatars = [shared("data/avatars/cryptovoxels.vrm"), preset_vrm(), None, shared("data/avatars/sphere_cc0.vrm")]
    actors = [actor(name=name, aside_m=at) for at, name in enumerate(["Ann", "Ben", "Cy", "Dee"])]
    save("all.glb", *actors, avatars=avatars, props={"cup": np.tile([0.0, 1, 0, 0, 0, 0, 1], (COUNT, 1))})
    for each, avatar in zip(actors, avatars, strict=True):
        save(f"{each.name}.glb", each, avatars=[avatar])
    together, *alone = played(TIMES, "all.glb", *(f"{each.name}.glb" for each in actors))
    assert together["animations"] == 1 and "cup" in together["poses"]
    for each, avatar, own in zip(actors, avatars, alone, strict=True):
        hips = load_avatar(avatar).avatar.skeleton.names[0] if avatar else "Hips"
        shift = together["poses"][f"{each.name}_{hips}"][0] - own["poses"][hips][0]
        assert_allclose(shift[[1, 3, 4, 5, 6]], 0, atol=1e-5)
        for name in load_avatar(avatar).avatar.skeleton.names if avatar else BONES:
            assert_allclose(together["poses"][f"{each.name}_{name}"], own["poses"][name] + shift, atol=1e-4)
        for name, bounds in own["bounds"].items():
            assert_allclose(together["bounds"][f"{each.name}_{name}"], np.add(bounds, shift[:3]), atol=1e-4)
        for name, morphs in own["morphs"].items():
            assert together["morphs"][f"{each.name}_{name}"] == morphs


def shades_in(path):
    """Return the one pixel of each mesh's picture."""
    glb = read_glb(Path(path))
    document = glb.document
    for mesh in document["meshes"]:
        surface = document["materials"][mesh["primitives"][0]["material"]]["pbrMetallicRoughness"]
        image = document["images"][document["textures"][surface["baseColorTexture"]["index"]]["source"]]
        png = glb.binary[document["bufferViews"][image["bufferView"]]["byteOffset"] :]
        yield zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])[1]


def test_each_avatar_in_a_company_keeps_its_own_pictures():
    avatars = [Gltf(Figure()).with_mesh("Face", ["a"]).as_vrm1().with_picture(n).save(f"{n}.vrm") for n in (7, 200)]
    save("all.glb", actor(name="Ann"), actor(name="Ben"), avatars=avatars)
    played([0.0], "all.glb")
    assert list(shades_in("all.glb")) == [7, 200]
    assert read_glb(Path("all.glb")).document["extensionsUsed"] == ["KHR_materials_unlit"]


@pytest.mark.parametrize("staging", [Staging(), Staging(recentre=True)])
def test_avatars_of_different_sizes_still_meet_far_from_the_origin(staging):
    small = Figure(unit_m=2.0).glb("small.glb")
    actors = [actor(name="Ann", aside_m=5.0), actor(name="Ben", aside_m=6.0)]
    save("all.glb", *actors, avatars=[None, small], staging=staging)
    (shown,) = played(TIMES, "all.glb")
    apart = shown["poses"]["Ben_Hips"][:, [0, 2]] - shown["poses"]["Ann_Hips"][:, [0, 2]]
    assert_allclose(np.linalg.norm(apart, axis=1), 0.75, atol=0.05)  # a metre, at their mean size


def test_a_format_of_one_body_gives_each_performer_a_file_and_names_what_it_lacks():
    actors = [actor(name="Ann"), Actor(walk(300, 300 + COUNT), name="Ben")]
    said = save("a.bvh", *actors, markers=[Marker(0.0, "go")])
    assert said.count("A BVH holds no face") == 1 and "a.Ben.bvh leaves out 1 marker" in said
    save("a.vrma", *actors)
    save("a.csv", *actors)
    assert sorted(path.name for path in Path().glob("a.*")) == [
        "a.Ann.bvh",
        "a.Ann.csv",
        "a.Ann.vrma",
        "a.Ben.bvh",
        "a.Ben.vrma",
    ]


def test_the_face_as_csv_has_the_gaze_and_each_expression_as_text():
    assert "the body and the fingers" in save("a.csv", actor({"=cmd()": RAMP, "time": 1 - RAMP}))
    header, *rows = csv.reader(Path("a.csv").read_text().splitlines())
    assert header == ["time", "gaze_left_deg", "gaze_up_deg", "'=cmd()", "time_2"]
    assert_allclose(np.array(rows, float), np.column_stack([TIMES, 20 * RAMP, 10 * RAMP, RAMP, 1 - RAMP]), atol=1e-6)


def test_the_command_gives_each_performer_an_avatar_or_picks_one():
    save("all.glb", actor(name="Ann"), actor(name="Ben", aside_m=1.0))
    preset_vrm()
    Figure().glb("a=b.glb")
    livetrack("retarget", "all.glb", "--avatar-of", "ben=presets.vrm", "--avatar", "a=b.glb", "-o", "cast.glb")
    names = {node["name"] for node in read_glb(Path("cast.glb")).document["nodes"]}
    assert {"Ann_Hips", "Ben_Face"} <= names and not {"Ann_Face", "Ann_Body"} & names
    livetrack("retarget", "all.glb", "--performer", "2", "--avatar-of", "Ann=a=b.glb", "--in-place", "-o", "ben.glb")
    assert {"Hips", "Body"} <= {node["name"] for node in read_glb(Path("ben.glb")).document["nodes"]}
    Path("each.Ben.vrma").write_text("mine")
    refusals = {
        "-o each.vrma": "each.Ben.vrma already exists",
        "-o x.glb --avatar-of Cy=presets.vrm": "Choose from: Ann, Ben",
        "-o x.glb --avatar-of 1=presets.vrm --avatar-of ann=presets.vrm": "the same performer",
        "-o x.glb --avatar-of presets.vrm": "Write NAME=FILE",
        "-o x.glb --avatar-mapping-of ann=a.toml": "--avatar-of ann=FILE",
        "-o x.glb --avatar Ann=presets.vrm": "write --avatar-of Ann=presets.vrm",
        "-o x.glb --in-place": "--performer",
        "-o x.bvh --vrm-presets": "no expressions",
    }
    for flags, words in refusals.items():
        assert words in livetrack("retarget", "all.glb", *flags.split(), code=2).stderr
    assert Path("each.Ben.vrma").read_text() == "mine" and not Path("each.Ann.vrma").exists()
    assert "no face" in livetrack("retarget", Figure().bvh(), "-o", "x.csv", code=2).stderr


@pytest.mark.slow
def test_a_take_of_two_comes_out_as_one_gltf_or_as_a_file_each():
    livetrack(
        "run",
        "--source",
        "demo",
        "--option",
        "performers=2",
        "--option",
        "details=true",
        "--performers",
        2,
        "--duration",
        3,
        "--record",
        "duet",
        "--no-sounds",
    )
    Path("duet.vrma").write_text("not in the way")
    livetrack("retarget", "duet.mcap", "--avatar-of", f"2={preset_vrm()}", "-o", "duet.glb")
    livetrack("retarget", "duet.mcap", "-o", "duet.vrma")
    livetrack("retarget", "duet.mcap", "--performer", 2, "--avatar-of", "1=presets.vrm", "-o", "second.glb")
    assert "already exists" in livetrack("retarget", "duet.mcap", "--performer", 2, "-o", "duet.vrma", code=2).stderr
    both, first, second, alone = played([1.5, 2.5], "duet.glb", "duet.1.vrma", "duet.2.vrma", "second.glb")
    assert both["morphs"].keys() == {"1_Face", "2_Face"} and "JawOpen" in alone["morphs"]["Face"]
    assert_allclose(second["poses"]["LeftIndexDistal"], alone["poses"]["LeftIndexDistal"], atol=1e-4)
    from_hips = both["poses"]["1_LeftIndexDistal"] - both["poses"]["1_Hips"]  # beside a larger avatar, all of it moves
    assert_allclose(first["poses"]["LeftIndexDistal"] - first["poses"]["Hips"], from_hips, atol=1e-4)
    assert "timecode" in read_glb(Path("duet.glb")).document["animations"][0]["extras"]
