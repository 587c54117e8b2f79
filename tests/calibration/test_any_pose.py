"""Calibrating the simulated population, whose seeds here are not those of training."""

from dataclasses import replace

import numpy as np
import pytest

from livetrack.body.humanoid import stature_of
from livetrack.body.shape import SHAPE_NAMES, shape_of
from livetrack.calibration.person import KnownBody, Person
from livetrack.calibration.pose.errors import error_covariance
from livetrack.calibration.pose.watch import PoseWatch
from livetrack.geometry.rotations import difference
from livetrack.simulation.population.holding import A_POSE, ARMS_DOWN, T_POSE
from livetrack.tracking.frame import Frame
from livetrack.tracking.roles import LAYOUTS
from testkit.held_rigs import finding_in, held_rigs

POSES = {"T": (T_POSE, False), "A": (A_POSE, False), "down": (ARMS_DOWN, False), "seated": (None, True)}


def right_way(rig, finding):
    """Of a finding and any rival that it leaves to the first movement, the one with the true roles."""
    ways = [way.calibration for way in (finding, finding and finding.turned_round) if way]
    return next((way for way in ways if way.roles == rig.truth.roles), None)


def known(rig):
    return Person(known=KnownBody(rig.truth.body, 0.005**2 * np.eye(len(SHAPE_NAMES))))


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_easy_pose_calibrates_any_layout(layout, pose):
    rigs = list(held_rigs(layout, 25, LAYOUTS[layout], *POSES[pose]))
    found = [(rig, right_way(rig, finding_in(rig.frames()))) for rig in rigs]
    errors_m = [rig.joint_error_m(calibration) for rig, calibration in found if calibration]
    assert len(errors_m) >= (21 if layout == 3 else 23) and np.mean(errors_m) < 0.042


def test_small_and_tall_people_are_measured():
    rigs = list(held_rigs(1, 300, LAYOUTS[6], T_POSE))
    for chosen in (
        [r for r in rigs if stature_of(r.truth.body) < 1.3],
        [r for r in rigs if stature_of(r.truth.body) > 2],
    ):
        errors_m = [
            stature_of(finding_in(rig.frames()).calibration.body) - stature_of(rig.truth.body) for rig in chosen
        ]
        assert len(chosen) >= 8 and abs(np.array(errors_m)).mean() < 0.03


@pytest.mark.slow
def test_the_stated_uncertainty_is_honest():
    shapes, mounts = [], []
    spreads = np.sqrt(np.diag(error_covariance(LAYOUTS[6])))[len(SHAPE_NAMES) :]
    may_err = spreads > 0.0  # a standing foot is flat
    for rig in held_rigs(2, 120, LAYOUTS[6]):
        if found := right_way(rig, finding_in(rig.frames())):
            errors_m = shape_of(found.body.offsets - rig.truth.body.offsets)
            shapes.append(errors_m / np.sqrt(np.diag(found.shape_covariance)))
            own = {mount.role: mount for mount in found.mounts}
            pairs = [(true, own[true.role]) for true in rig.truth.mounts]
            errors = [[true.position - m.position, difference(true.rotation, m.rotation)] for true, m in pairs]
            mounts.append(np.ravel(errors)[may_err] / spreads[may_err])
    for scores in (shapes, mounts):
        assert 0.8 < np.mean(abs(np.array(scores)) < 1.645) < 0.97


@pytest.mark.slow
def test_a_known_body_is_kept_and_betters_the_mounts():
    errors_m = []
    for rig in held_rigs(3, 40, LAYOUTS[6], T_POSE):
        plain, told = (right_way(rig, finding_in(rig.frames(), person)) for person in (None, known(rig)))
        if plain and told:
            assert told.body is rig.truth.body
            errors_m.append((rig.joint_error_m(plain), rig.joint_error_m(told)))
    without, with_body = np.mean(errors_m, axis=0)
    assert len(errors_m) > 36 and with_body < 0.9 * without


def test_a_height_is_kept_to_unless_the_pose_belies_it():
    for rig in held_rigs(4, 10, LAYOUTS[6], T_POSE):
        true_m = stature_of(rig.truth.body)
        finding = finding_in(rig.frames(), Person(true_m))
        assert stature_of(finding.calibration.body) == pytest.approx(true_m, abs=0.002)
        finding = finding_in(rig.frames(), Person(true_m + 0.3))
        assert stature_of(finding.calibration.body) == pytest.approx(true_m, abs=0.08)
        assert any("--height" in remark for remark in finding.remarks)


def test_someone_else_does_not_get_the_known_body():
    rigs = sorted(held_rigs(5, 30, LAYOUTS[6], T_POSE), key=lambda rig: stature_of(rig.truth.body))
    finding = finding_in(rigs[0].frames(), known(rigs[-1]))
    assert stature_of(finding.calibration.body) == pytest.approx(stature_of(rigs[0].truth.body), abs=0.08)
    assert any("--profile" in remark for remark in finding.remarks)


@pytest.mark.parametrize("layout", [6, 10, 11])
def test_trackers_that_are_all_called_waist_get_their_roles(layout):
    called = [*LAYOUTS[3], *["waist"] * (layout - 3)]
    findings = [(rig, finding_in(rig.frames(called))) for rig in held_rigs(6, 20, LAYOUTS[layout], T_POSE)]
    assert sum(right_way(rig, finding) is not None for rig, finding in findings) >= 18
    assert all("not waist" in finding.remarks[0] for _, finding in findings if finding)


def test_the_pose_outranks_a_role_and_says_so():
    called = [*LAYOUTS[3], "waist", "right_foot", "left_foot"]  # the waist's and the left foot's are exchanged
    for rig in held_rigs(7, 10, LAYOUTS[6], T_POSE):
        finding = finding_in(rig.frames(called))
        assert right_way(rig, finding)
        assert "LHR-5 is waist, not left_foot" in finding.remarks[0] and "--role" in finding.remarks[0]


def test_a_place_that_the_user_chose_outranks_the_pose():
    roles = (*LAYOUTS[3], "waist", "left_ankle", "right_ankle")
    called = [role.replace("ankle", "foot") for role in roles]
    rig = next(rig for rig in held_rigs(8, 50, roles, T_POSE) if 0.2 < rig.positions_m[4:, 1].min() < 0.25)
    assert finding_in(rig.frames(called)).calibration.roles == rig.truth.roles
    watch = PoseWatch(chosen_roles={"LHR-4": "left_foot", "LHR-5": "right_foot"})
    assert list(finding_in(rig.frames(called), watch=watch).calibration.roles.values()).count("left_foot") == 1


def test_whoever_moves_too_much_is_told_which_device_and_the_remedy_works():
    def trembling(rig):
        frames = rig.frames()
        for index, frame in enumerate(frames):
            frame.samples["position"][2, 1] += 0.02 * (-1) ** index
        return frames

    watch = PoseWatch()
    assert finding_in(trembling(next(held_rigs(9, 1, LAYOUTS[6], T_POSE))), watch=watch) is None
    for words in (watch.prompt(), watch.explain_failure("in.csv")):
        assert "LHR-2 (right_hand) moves" in words and "hang at your sides" in words
    assert finding_in(next(held_rigs(9, 1, LAYOUTS[6], ARMS_DOWN)).frames())


def test_a_pause_on_the_way_to_a_tpose_does_not_calibrate():
    for arms in (A_POSE, ARMS_DOWN):
        frames = next(held_rigs(9, 1, LAYOUTS[6], (arms[0], 0.0))).frames()
        assert finding_in(frames[:4]) is None and finding_in(frames)


def test_a_roomful_of_spare_devices_is_left_out():
    rig = next(held_rigs(10, 1, LAYOUTS[6], T_POSE))
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 40)
    spares = np.column_stack([3 * np.cos(angles), rng.choice([0.02, 0.75], 40), 3 * np.sin(angles)])
    spares += rig.positions_m[0] * (1, 0, 1)
    frames = [
        Frame.from_poses(
            frame.time,
            (*frame.devices, *(replace(frame.devices[0], serial=f"spare-{k}", role="") for k in range(40))),
            np.vstack([frame.positions, spares]),
            np.vstack([frame.rotations, np.tile((0, 0, 0, 1), (40, 1))]),
        )
        for frame in rig.frames()
    ]
    assert right_way(rig, finding_in(frames))
