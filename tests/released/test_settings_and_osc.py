"""The settings keys and OSC messages that commit 684e720 released, as a running service shows them."""

import socket
import time
from contextlib import closing
from pathlib import Path

from pythonosc.osc_message_builder import OscMessageBuilder

from livetrack import Monitor, save_calibration
from tests.support import Listener, decode, demo, free_port, running

EVERY_SETTING = """
format = "livetrack-settings"
version = 1
source = "demo"
rate = 90
fps = 30
calibration = "me.json"
last_calibration = false
no_tpose = false
fit_body = false
devices = ["SIM-head", "SIM-left_hand", "SIM-right_hand", "SIM-left_foot", "SIM-right_foot", "SIM-waist"]
preset = "animation"
model = "vive"
seed = 3
recentre = true
in_place = true
countdown = 0
sounds = false
monitor = false
control = {control}
long_press = true
folder = "takes"
smoothing = "light"

[options]
loop = true

[roles]
SIM-waist = "waist"

[filters]
weak_limbs = {{smoothing_ms = 100, recovery_ms = 700}}
torso = {{size = 1, firm = false}}
tilt = {{degrees = 0, towards_degrees = 0, learn = true, time_s = 50}}
floor = {{height_m = 0, learn = true, time_s = 10}}
mirror = false
positions = {{smoothing_ms = 9, trend_ms = 50, prediction_ms = 0, jitter_mm = 1, most_mm = 30}}
cones = {{on = false, spine = 30, neck = 40, collar = 30, shoulder = 120, wrist = 50, hip = 80, ankle = 50}}
rotations = {{smoothing_ms = 9, trend_ms = 50, prediction_ms = 0, jitter_degrees = 0.2, most_degrees = 9}}

[[send]]
url = "vmc://{engine}"
rate = 30
avatar = "{formats}/avatar.glb"
mapping = "nothing.toml"
hands = true
normalised = true
without = ["hands"]
lacks = "UpperChest"
devices = "all"
mirror = true
recentre = true
in_place = true

[[send]]
url = "vrchat://{engine}"
rate = 30
trackers = ["hip", "chest", "feet", "knees", "elbows"]
head = true
mirror = true
recentre = true
in_place = true

[[send]]
url = "osc://{engine}"
rate = 30

[[send]]
url = "osc://{monitor}"
"""
POSE = "f" * 7
# Each address, and the types that its arguments start with.
SENT = {
    "/livetrack/status": "isssfffssfisi",
    "/livetrack/roles": "ss",
    "/livetrack/skeleton": "if" + "sifff" * 22,
    "/livetrack/pose": "f" + POSE * 22,
    "/livetrack/feet": "ff",
    "/livetrack/device": "sss" + POSE + "ff",
    "/livetrack/real": "s" + POSE,
    "/VMC/Ext/OK": "iiii",
    "/VMC/Ext/T": "f",
    **{f"/VMC/Ext/{what}/Pos": "s" + POSE for what in ("Root", "Bone", "Hmd", "Con", "Tra")},
    **{f"/VMC/Ext/{what}/Pos/Local": "s" + POSE for what in ("Hmd", "Con", "Tra")},
    **{f"/tracking/trackers/{at}/{part}": "fff" for at in (*"12345678", "head") for part in ("position", "rotation")},
}
# Each address with its arguments, and whether it is done when they are sent in this order.
COMMANDS = [
    ("/livetrack/status/get", [], True),
    ("/livetrack/take/start", ["scene 1", 0], True),
    ("/livetrack/take/marker", ["here"], True),
    ("/livetrack/take/stop", [], True),
    ("/livetrack/take/toggle", [], True),
    ("/livetrack/role", ["SIM-waist", "waist"], True),
    ("/livetrack/recentre", [], True),
    ("/livetrack/filter", ["cones", "on", "wrist", 60], True),
    ("/livetrack/smoothing", ["heavy"], True),
    ("/livetrack/calibration/last", [], False),
    ("/livetrack/calibration/new", [], True),
]


def types_of(values):
    return "".join({str: "s", int: "i", float: "f"}[type(value)] for value in values)


def wait_for_a_body(monitor):
    deadline = time.monotonic() + 300
    while not (scenes := monitor.receive()) or scenes[0].poses is None:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return scenes[0]


def reply_to(line, address, arguments):
    message = OscMessageBuilder(address)
    for argument in arguments:
        message.add_arg(argument)
    line.send(message.build().dgram)
    while (answer := decode([line.recv(65536)])[0])[0] != "/livetrack/reply":
        pass
    return answer[1]


def test_a_run_takes_every_settings_key_and_sends_and_obeys_every_address():
    control = free_port()
    save_calibration(demo()[0], "me.json")
    Path("nothing.toml").write_text("")
    with Listener() as engine, closing(Monitor("127.0.0.1", 0)) as monitor:
        formats = (Path(__file__).parents[1] / "formats/version-1").as_posix()
        places = {"control": control, "engine": engine.address, "monitor": monitor.address, "formats": formats}
        Path("livetrack.toml").write_text(EVERY_SETTING.format(**places), "utf-8")
        with running(), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as line:
            scene = wait_for_a_body(monitor)
            line.settimeout(30)
            line.connect(("127.0.0.1", control))
            for address, arguments, is_done in COMMANDS:
                echoed, done, sentence = reply_to(line, address, arguments)
                assert (echoed, done) == (address, is_done), sentence
    heard = {address: types_of(values) for address, values in decode(engine.datagrams)}
    assert {address: heard.get(address, "")[: len(types)] for address, types in SENT.items()} == SENT
    assert Path("takes/scene 1.mcap").exists()

    assert (scene.is_connected, len(scene.bones), scene.poses.shape, len(scene.planted)) == (True, 22, (22, 7), 2)
    assert scene.status.filters == "weak_limbs torso tilt floor positions rotations"
    assert (scene.status.prompt, scene.status.recording, scene.status.take, scene.status.take_s) == ("", "off", "", 0)
    assert isinstance(scene.status.notice, str)
    waist = scene.devices["SIM-waist"]
    assert (waist.role, type(waist.health), len(waist.pose)) == ("waist", str, 7)
    assert (type(waist.battery), type(waist.error_m), len(scene.real_poses["SIM-waist"])) == (float, float, 7)
    for name in ("rate_hz", "step_ms", "error_cm", "difference_mm", "left_knee_flexion"):
        times, values = scene.traces.curve(name)
        assert len(times) == len(values) > 0
    assert monitor.replies == []
