"""The unmodified openvr package and Valve's loader, against the stand-in runtime."""

import json
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from livetrack_drivers.steamvr import reconnection
from livetrack_drivers.steamvr.source import SteamVrSource
from numpy.testing import assert_allclose

from livetrack import LivetrackError, load_calibration, read_frames
from livetrack.tracking.frame import Status
from livetrack.tracking.source import SourceEnded
from tests.standin.runtime import (
    BASE_STATION,
    CONTROLLER,
    HEADSET,
    ONCE,
    Hardware,
    hardware_for,
    script_of,
    still_steps,
)
from tests.support import (
    REAL_RECORDINGS,
    Listener,
    bvh_positions,
    decode,
    demo,
    livetrack_process,
    positions_of,
    real_recording,
    shared,
    solve_all,
    unity_positions,
)


def poll_all():
    frames, notices = [], []
    with closing(SteamVrSource(reconnect=False)) as source, pytest.raises(SourceEnded):
        while True:
            frames.append(source.poll(len(frames) / 90))
            notices += source.drain_notices()
    return frames, notices


def test_devices_lists_roles_from_every_place_steamvr_keeps_them(steamvr):
    settings = shared("data/vive/steamvr-config/tracker2018_camera_role.steamvr.vrsettings")
    ((key, camera),) = json.loads(settings.read_text())["trackers"].items()
    handed = "TrackerRole_Handed,TrackedControllerRole_RightHand"
    hardware = [
        Hardware("HMD", HEADSET),
        Hardware("LHB-1", BASE_STATION),
        Hardware("WAND", CONTROLLER, "vive_controller", hand=1, battery=0.5),
        Hardware("FOOT", controller_type="Vive_Tracker_Left_Foot"),
        Hardware("LHR-A0000001", controller_type="vive_tracker", setting_key=key, setting=camera),
        Hardware("HELD", controller_type="vive_tracker_handed", setting_key="/devices/lighthouse/HELD", setting=handed),
        Hardware("NONE", setting_key="/devices/lighthouse/NONE", setting="TrackerRole_None"),
    ]
    steamvr(hardware, still_steps(2, len(hardware)))
    listed = {row["serial"]: row for row in json.loads(livetrack_process("devices", "--json").stdout)["devices"]}
    roles = [listed[device.serial]["role"] for device in hardware]
    assert roles == ["head", "", "left_hand", "left_foot", "prop", "right_hand", ""]
    assert (listed["WAND"]["battery"], listed["HMD"]["battery"], listed["LHB-1"]["kind"]) == (0.5, None, "base station")
    assert Path("standin.log").read_text().split("\n")[:2] == ["init 3", "universe 1"]  # background, standing
    assert "50%" in livetrack_process("devices").stdout


def test_only_running_ok_is_trusted(steamvr):
    cases = [(200, 1, Status.OK), (200, 0, Status.LOST), (1, 1, Status.LOST), (100, 1, Status.LOST)]
    cases += [(101, 1, Status.OUT_OF_RANGE), (201, 1, Status.OUT_OF_RANGE), (300, 1, Status.ROTATION_ONLY)]
    steps = still_steps(len(cases), 1)
    steps["poses"]["result"][:, 0], steps["poses"]["valid"][:, 0], expected = zip(*cases, strict=True)
    steamvr([Hardware("A")], steps)
    assert tuple(frame.samples["status"][0] for frame in poll_all()[0]) == expected


@pytest.mark.parametrize("with_events", [True, False])
def test_devices_appear_vanish_and_change_index(steamvr, with_events):
    steps = still_steps(40, 3)
    for span, device_at in ((slice(0, 10), [0, 1, -1]), (slice(10, 20), [0, -1, -1]), (slice(20, 40), [0, 2, 1])):
        steps["device_at"][span, :3] = device_at
        steps["poses"]["connected"][span, :3] = np.array(device_at) >= 0
        steps["poses"]["matrix"][span, :3, 0, 3] = np.array(device_at) + 1
    steps["event"][[10, 20]] = np.array([101, 100]) * with_events
    steamvr([Hardware("A"), Hardware("B"), Hardware("C")], steps)
    frames, notices = poll_all()
    assert frames[15].samples["status"].tolist() == [Status.OK, Status.DISCONNECTED]
    assert [device.serial for device in frames[20].devices] == ["A", "B", "C"]
    assert frames[20].positions[:, 0].tolist() == [1, 2, 3] and not frames[20].samples["status"].any()
    assert notices == ["C has connected."]


def test_battery_role_changes_and_standby_are_noticed(steamvr):
    steps = still_steps(60, 1)
    steps["device_at"][20:, 0], steps["device_at"][50:, 0] = 1, 2
    steps["event"][[5, 50, 55]] = 106, 866, 701
    waist, knee = "vive_tracker_waist", "vive_tracker_left_knee"
    steamvr(
        [Hardware("A", 3, waist, battery=0.5), Hardware("A", 3, waist, battery=0.125), Hardware("A", 3, knee)], steps
    )
    frames, notices = poll_all()
    assert [frames[k].samples["battery"][0] for k in (0, 45)] == [0.5, 0.125] and len(frames) == 60
    assert "standby" in notices[0] and "changed role" in notices[1]


@pytest.mark.parametrize(
    ("errors", "advice"),
    [
        ((121, 0), "not running. Start it"),
        ((108, 0), "requireHmd"),
        ((126, 0), "requireHmd"),
        ((115, 0), "Wait"),
        ((119, 0), "Wait"),
        ((301, 0), "Restart"),
        ((98765, 0), "Restart.*98765"),
        ((0, 105), "Update"),
    ],
)
def test_each_init_error_says_what_to_do(steamvr, errors, advice):
    steamvr([], still_steps(1, 0), errors)
    with pytest.raises(LivetrackError, match=advice):
        SteamVrSource(reconnect=False)


@pytest.mark.parametrize(("registry", "advice"), [(None, "not installed"), ({"runtime": ["nowhere"]}, "verify")])
def test_a_missing_steamvr_is_explained_and_leaves_no_files(path_registry, registry, advice):
    if registry:
        Path("paths.json").write_text(json.dumps(registry))
    run = livetrack_process(
        "run", *ONCE, "--record", "take", code=2, env={"VR_PATHREG_OVERRIDE": str(Path("paths.json").resolve())}
    )
    assert advice in run.stderr and not list(Path().glob("take*"))


def test_the_null_headset_is_ignored_and_roles_come_from_flags_and_the_pose(steamvr):
    frames = demo()[1][:300]
    hardware, steps = script_of(frames)
    hardware[0] = Hardware("Null Serial Number", HEADSET, model="Null Model Number", driver="null")
    hardware[1:] = [hardware_for(device.serial, "") for device in hardware[1:]]
    steamvr(hardware, steps)
    livetrack_process("run", *ONCE, "--record", "take", "--role", "SIM-left_hand=left_hand")
    roles = {mount.device: mount.role for mount in load_calibration("take.mcap").mounts}
    assert roles == {device.serial: device.role for device in frames[0].devices[1:]}


@pytest.mark.parametrize("name", REAL_RECORDINGS)
def test_every_real_recording_solves_through_openvr_without_a_pop(steamvr, name):
    played = real_recording(name)
    steamvr(*script_of(played))
    frames, _ = poll_all()
    assert_allclose([frame.positions for frame in frames], [frame.positions for frame in played])
    alike = abs((np.array([frame.rotations for frame in frames]) * [frame.rotations for frame in played]).sum(axis=-1))
    assert_allclose(alike, 1, atol=1e-4)
    positions = positions_of(filter(None, solve_all(frames)))
    assert len(positions) > len(played) - 40
    assert np.linalg.norm(np.diff(positions, axis=0), axis=-1).max() < 0.12


@pytest.mark.slow
def test_a_real_recording_comes_out_as_a_take_a_bvh_and_vmc(steamvr):
    played, fault = real_recording("walking_long"), "(right_knee): jumped"
    steamvr(*script_of(played))
    with Listener() as engine:
        arguments = "--record", "take", "--rate", 90, "--send", f"vmc://{engine.address}"
        run = livetrack_process("run", *ONCE, *arguments, env={"STANDIN_TAKE": "take.mcap"})
    assert "SteamVR is quitting" in run.stdout and fault in run.stdout
    assert Path("standin.log").read_text().splitlines()[-2:] == ["acknowledged 1", "cleanup 0"]

    taken = list(read_frames("take.mcap"))
    assert_allclose([frame.positions for frame in taken], [frame.positions for frame in played])
    solutions = [solution for solution in solve_all(taken) if solution]
    positions = positions_of(solutions)
    assert_allclose(unity_positions(decode(engine.datagrams)), positions * (1, 1, -1), atol=1e-5)
    recorded = bvh_positions("take.bvh")
    assert abs(len(recorded) - 60 * (solutions[-1].time - solutions[0].time)) <= 2
    assert_allclose(recorded[-1], positions[-1], atol=0.02)


@pytest.mark.parametrize("is_gone", [False, True])
def test_poses_that_stop_changing_are_taken_for_a_crash_and_connected_to_afresh(steamvr, monkeypatch, is_gone):
    attempts = iter([lambda _: 1 / 0] * is_gone + [reconnection.connect])
    monkeypatch.setattr(reconnection, "connect", lambda as_overlay: next(attempts)(as_overlay))
    steps = still_steps(500, 1)
    steps["poses"]["matrix"][0, 0, 1, 3] = 1.5
    steamvr([Hardware("A")], steps)
    with closing(SteamVrSource()) as source:
        statuses = [source.poll(elapsed_s).samples["status"][0] for elapsed_s in (0.3, 0.6, 5.3, 5.7)]
        deadline = time.monotonic() + 60
        while (frame := source.poll(5.8)).samples["status"][0] and time.monotonic() < deadline:
            time.sleep(0.01)
    assert statuses == [0, 0, 0, Status.DISCONNECTED] and frame.positions[0, 1] == 1.5
    assert any("calibrate again" in notice for notice in source.drain_notices()) == is_gone
