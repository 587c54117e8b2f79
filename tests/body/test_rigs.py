import csv
import re
from pathlib import Path

import numpy as np
import pybvh
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError, Pipeline
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS, both_sides
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints, find_rig
from livetrack.body.skeleton import Skeleton
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.geometry.axes import y_up_points
from livetrack.geometry.rotations import inverse, multiply, rotate, to_rotation_vector
from livetrack.offline.export import export_bvh
from livetrack.offline.simulate import simulate_clip
from livetrack.simulation.demo import perform
from livetrack.simulation.layouts import PRESETS
from livetrack.simulation.models import Model
from testkit.mocap_rigs import read_humanoid
from tests.support import livetrack, shared, write_motion

UNITS_M = {"cm": 0.01, "inch": 0.0254, "dm": 0.1, "m": 1.0, "CMU (0.05644 m)": 0.05644}


def dialects():
    folder = shared("data/bvh-dialects")
    with (folder / "index.tsv").open() as index:
        return [(folder / row["file"], row) for row in csv.DictReader(index, delimiter="\t")]


def is_humanoid(row):
    return row["rest_pose"] != "not a full humanoid" and not row["file"].startswith("slimevr")


def test_every_dialect_is_read_and_saved_with_its_motion():
    for path, row in dialects():
        motion, warnings = read_bvh(path).motion, []
        assert (len(motion), len(motion.skeleton.names)) == (int(row["frames"]), int(row["joints"])), path.name
        export_bvh(path, Path(path.name), warnings.append)
        saved = read_bvh(Path(path.name))
        assert bool(warnings) == ("Frames: says" in row["peculiarities"]) and not saved.warnings
        assert saved.motion.skeleton.names == motion.skeleton.names
        assert saved.motion.frame_time_s == pytest.approx(motion.frame_time_s)
        assert_allclose(saved.motion.world_poses()[0], motion.world_poses()[0], atol=1e-3, err_msg=path.name)


@pytest.mark.parametrize("name", ["fair_zup", "mixamo_namespace", "poser_10hz", "rest_along_x"])
def test_positions_agree_with_pybvh(name):
    path = shared(f"data/bvh-dialects/{name}.bvh")
    assert_allclose(read_bvh(path).motion.world_poses()[0], pybvh.read_bvh_file(path).joint_positions(), atol=1e-6)


def test_every_humanoid_dialect_maps_to_a_person_in_a_tpose():
    for path, row in filter(lambda pair: is_humanoid(pair[1]), dialects()):
        clip = read_humanoid_clip(path)
        rig, rest = clip.rig, clip.rig.body.rest_positions
        assert rig.up_axis == row["up_axis"][1].lower(), path.name
        assert rig.metres_per_unit == pytest.approx(UNITS_M.get(row["unit_guess"], rig.metres_per_unit), rel=1e-3)
        assert 1.2 < rest[BONE_INDEX["Head"], 1] < 1.8 and not rig.notes, path.name
        arms, legs = (
            rest[both_sides(b)] - rest[both_sides(a)] for a, b in (("UpperArm", "Hand"), ("UpperLeg", "Foot"))
        )
        assert_allclose(arms, [[0.52, 0, 0], [-0.52, 0, 0]], atol=0.1, err_msg=path.name)
        assert_allclose(legs[:, ::2], 0.0, atol=0.01, err_msg=path.name)
        assert (rest[both_sides("Toes"), 2] > rest[both_sides("Foot"), 2] + 0.05).all(), path.name
        own = y_up_points(clip.source.world_poses()[0] * rig.metres_per_unit, rig.up_axis)[:, list(rig.joints.values())]
        mapped = clip.motion().world_poses()[0][:, [BONE_INDEX[bone] for bone in rig.joints]]
        assert np.linalg.norm(mapped - own, axis=-1).mean(axis=0).max() < 0.02, path.name


def test_every_humanoid_dialect_simulates_with_a_tpose_that_is_recognised():
    for path, _ in filter(lambda pair: is_humanoid(pair[1]), dialects()):
        simulation, pipeline = (
            simulate_clip(read_humanoid_clip(path).standing(), PRESETS["6"], Model(""), 0),
            Pipeline(),
        )
        first = next(filter(None, map(pipeline.step, simulation.frames())), None)
        assert first and first.time <= 1.0 and pipeline.calibration.roles == simulation.calibration.roles, path.name


def test_the_others_are_refused_with_their_missing_bones():
    refused = [path for path, row in dialects() if not is_humanoid(row)]
    for path in refused:
        with pytest.raises(LivetrackError, match=r"LeftUpperArm, LeftLowerArm, LeftHand.*mapping file"):
            read_humanoid_clip(path)
    assert len(refused) == 4


@pytest.mark.parametrize("name", ["02_01", "135_04", "0007_Cartwheel001"])
def test_the_guess_agrees_with_what_is_known_about_these_rigs(name):
    path = shared(f"data/motion/validation/{name}.bvh")
    known, guessed = read_humanoid(path), read_humanoid_clip(path).standing()
    stride = round(known.frame_time_s / guessed.frame_time_s)
    turns = to_rotation_vector(multiply(inverse(known.world_poses()[1]), guessed.world_poses()[1][2::stride]))
    assert np.degrees(np.linalg.norm(turns, axis=-1)).mean(axis=0).max() < 5.0
    assert np.linalg.norm(np.diff(guessed.world_poses()[0][:3], axis=0), axis=-1).max() < 0.05  # no added pose


def test_a_reference_pose_before_a_fast_clip_is_replaced():
    motion = read_humanoid_clip(shared("data/bvh-dialects/secondlife_poser_run.bvh")).motion()
    assert_allclose(motion.local_rotations[0], motion.local_rotations[1])
    assert abs(motion.local_rotations[1] - motion.local_rotations[2]).max() > 0.01


def disguised(motion, axes, names=None, world=(0.0, 0.0, 0.0, 1.0), unit=1.0):
    """The same motion on a rig whose joints have other axes."""
    parents, world = list(PARENTS[1:]), np.array(world)
    translations, rotations = motion.translations / unit, multiply(motion.local_rotations, axes)
    translations[:, 1:], translations[:, 0] = (
        rotate(inverse(axes[parents]), translations[:, 1:]),
        rotate(world, translations[:, 0]),
    )
    rotations[:, 1:], rotations[:, 0] = (
        multiply(inverse(axes[parents]), rotations[:, 1:]),
        multiply(world, rotations[:, 0]),
    )
    skeleton = Skeleton(names or tuple(f"rig:{bone}" for bone in BONES), PARENTS, translations[0])
    return Motion(skeleton, translations, rotations, motion.frame_time_s)


def a_pose():
    turns = np.zeros((22, 3))
    turns[7:10, 2], turns[15:18, 2] = 0.8, -0.8
    return multiply(Rotation.from_rotvec(turns).as_quat(), Rotation.from_euler("y", 180, degrees=True).as_quat())


Z_UP = Rotation.from_euler("x", 90, degrees=True).as_quat()
LOCAL_AXES = Rotation.create_group("O").as_quat()[np.random.default_rng(0).integers(24, size=22)]
NAMELESS = tuple(f"Bone{index}" for index in range(22))
SWAPPED = tuple(bone.replace("Left", "R_").replace("Right", "L_") for bone in BONES)


@pytest.mark.parametrize(
    ("axes", "options", "most_degrees"),
    [
        (a_pose(), {"unit": 0.0254}, 1.0),
        (a_pose(), {"world": Z_UP, "unit": 0.001, "names": NAMELESS}, 1.0),
        (a_pose(), {"names": SWAPPED}, 1.0),
        (LOCAL_AXES, {"world": Z_UP, "unit": 0.01}, 12.0),
    ],
)
def test_a_disguised_rig_gives_back_the_true_motion(axes, options, most_degrees):
    truth = perform(15.0)
    source = disguised(truth, axes, **options)
    rig = find_rig(source, Hints())
    (positions, rotations), (true_positions, true_rotations) = rig.convert(source).world_poses(), truth.world_poses()
    assert rig.metres_per_unit == options.get("unit", 1.0) and bool(rig.notes) == ("names" in options)
    assert_allclose(positions, true_positions, atol=1e-3)
    errors = np.degrees(np.linalg.norm(to_rotation_vector(multiply(inverse(rotations), true_rotations)), axis=-1)).mean(
        axis=0
    )
    assert errors.max() < most_degrees, dict(zip(BONES, errors.round(1), strict=True))


def test_a_mapping_file_overrides_the_guess():
    write_motion(Path("own.bvh"), perform(10.0))
    Path("odd.bvh").write_text(re.sub(r"(Left|Right)Toes", r"\1Zehe", Path("own.bvh").read_text()))
    assert "0.01 m" in livetrack("rig", "odd.bvh", "-o", "map.toml").stdout
    text = Path("map.toml").read_text()
    assert 'LeftToes = "LeftZehe"' in text
    Path("map.toml").write_text(text.replace("unit_m = 0.01", "unit_m = 0.005").replace('"LeftZehe"', '""'))
    guessed, told = (read_humanoid_clip(Path("odd.bvh"), load_mapping(path)) for path in (None, Path("map.toml")))
    assert "LeftToes" not in told.rig.joints and "RightToes" in told.rig.joints
    assert_allclose(2 * told.motion().world_poses()[0][:, :13], guessed.motion().world_poses()[0][:, :13], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[bones]\nLeftHand = "Nose"', "Unknown joint 'Nose'"),
        ('[bones]\nLeftHnad = "Head"', "Did you mean 'LeftHand'"),
        ('[bones]\nLeftHand = "Head"\nHead = "Head"', "two bones"),
        ("unit_m = 10", "tall"),
        ('up = "w"', "up axis"),
    ],
)
def test_a_bad_mapping_is_explained(text, message):
    write_motion(Path("own.bvh"), perform(2.0))
    Path("map.toml").write_text(text)
    with pytest.raises(LivetrackError, match=message):
        read_humanoid_clip(Path("own.bvh"), load_mapping(Path("map.toml")))
