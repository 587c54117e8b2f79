"""What many tests share."""

import gc
import io
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from livetrack import Pipeline
from livetrack.animation.performance import Performance
from livetrack.body.humanoid import BONE_INDEX, BONES, average_rest_positions, humanoid
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.cli.main import main
from livetrack.formats.bvh.writer import write_bvh
from livetrack.outputs.tick import PerformerResult, RunStatus, TakeStatus, Tick
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.simulation.demo import perform
from livetrack.simulation.trackers import track, usual_mounts
from livetrack.tracking.frame import Device, Frame, blank_samples
from livetrack.tracking.roles import LAYOUTS

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
REAL_RECORDINGS = ("elbow_flexion", "kicking", "shoulder_abduction", "sitting", "squats", "walking_long", "yoga1")
COMMAND = [sys.executable, "-m", "livetrack"]
INTERRUPTIBLE = [sys.executable, str(ROOT / "tests/interruptible.py")] if sys.platform == "win32" else COMMAND


def need(present, what):
    """Skip where something is missing, except in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(path):
    need((SHARED / path).exists(), f"../shared/{path}")
    return SHARED / path


def livetrack(*arguments, code=0):
    """Run the command in this process, which saves the two seconds that a new one takes to start."""
    with (
        patch.object(sys, "argv", ["livetrack", *map(str, arguments)]),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as errors,
        pytest.raises(SystemExit) as ending,
    ):
        main()
    gc.unfreeze()
    assert (ending.value.code or 0) == code, out.getvalue() + errors.getvalue()
    return subprocess.CompletedProcess(arguments, code, out.getvalue(), errors.getvalue())


def livetrack_process(*arguments, code=0, env=None):
    """Run the command in a process of its own, for when its environment, its windows or its workers matter."""
    run = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, env=os.environ | (env or {})
    )
    assert run.returncode == code, run.stdout + run.stderr
    assert "Traceback" not in run.stderr
    return run


def interrupt(process):
    """Ctrl-C, for a process that was started with INTERRUPTIBLE."""
    if sys.platform != "win32":
        process.send_signal(signal.SIGINT)
    elif process.poll() is None:
        Path(os.environ["XDG_STATE_HOME"] + "-interrupt").touch()


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen(
        [*INTERRUPTIBLE, "run", *map(str, arguments)], **{"stdout": subprocess.PIPE} | options
    ) as process:
        try:
            yield process
        finally:
            try:
                interrupt(process)
                process.communicate(timeout=60)
            finally:
                process.kill()


def wear(body, roles):
    """The true calibration of devices worn in their usual places."""
    return Calibration(body, usual_mounts(body, roles))


@cache
def demo_motion():
    return perform()


def walk(start=240, stop=480):
    """A part of the demo; by default, some steps."""
    whole = demo_motion()
    return Motion(whole.skeleton, whole.translations[start:stop], whole.local_rotations[start:stop], whole.frame_time_s)


@cache
def demo(roles=LAYOUTS[6]):
    """The demo's true calibration and its frames, which callers must not change."""
    calibration = wear(demo_motion().skeleton, roles)
    return calibration, track(demo_motion(), calibration.mounts)


def held_pose(turns=None, stature_m=1.75, root=(0.0, 0.0, 0.0), seconds=0.3):
    """A body that holds still, with bones turned by rotation vectors in degrees."""
    body = humanoid(average_rest_positions(stature_m))
    vectors = np.zeros((len(BONES), 3))
    for bone, vector in (turns or {}).items():
        vectors[BONE_INDEX[bone]] = vector
    count = round(90 * seconds)
    rotations = np.tile(Rotation.from_rotvec(vectors, degrees=True).as_quat(), (count, 1, 1))
    return Motion.rigid(body, np.tile(body.offsets[0] + root, (count, 1)), rotations, 1 / 90)


def copied(frames, devices=None):
    return [Frame(frame.time, devices or frame.devices, frame.samples.copy()) for frame in frames]


def with_noise(frames, seed=0, metres=0.0003):
    rng, frames = np.random.default_rng(seed), copied(frames)
    for frame in frames:
        frame.samples["position"] += rng.normal(0, metres, frame.positions.shape)
    return frames


def solve_all(frames, calibration=None):
    pipeline = Pipeline(calibration)
    return [pipeline.step(frame) for frame in frames]


def positions_of(solutions):
    return np.array([solution.positions for solution in solutions])


def demo_ticks(roles=LAYOUTS[6]):
    calibration, frames = demo(roles)
    take = TakeStatus("recording")
    return [
        Tick(step.frame, [PerformerResult("1", step)], RunStatus(step.frame.time, rate_hz=90.0, step_s=2e-5, take=take))
        for step in map(PerformerPipeline(calibration).step, frames)
    ]


def with_step(tick, **fields):
    """The tick with other findings of its performer's step."""
    return tick._replace(performers=[tick.lead._replace(step=tick.lead.step._replace(**fields))])


def with_desk(tick, **fields):
    return tick._replace(status=tick.status._replace(desk=tick.status.desk._replace(**fields)))


def real_recording(name):
    """One of the real Vive recordings, with all ten devices."""
    roles = {"head": "head", "hip": "waist"} | {
        side[0] + tag: f"{side}_{place}"
        for side in ("left", "right")
        for tag, place in {"Hand": "hand", "Foot": "ankle", "Knee": "knee", "ForeArm": "wrist"}.items()
    }
    rows = [line.split() for line in shared(f"data/vive/fullbody/{name}.csv").read_text().splitlines()[1:] if line]
    tracks = [[row[1:8] for row in rows if row[0] == tag] for tag in roles]
    devices, frames = tuple(Device(f"LHR-{tag}", role) for tag, role in roles.items()), []
    for index, poses in enumerate(np.array(list(zip(*tracks, strict=False)), float)):
        samples = blank_samples(len(devices))
        samples["time"], samples["status"] = index / 90, 0
        samples["position"], samples["rotation"] = poses[:, :3], poses[:, 3:]
        frames.append(Frame(index / 90, devices, samples))
    return frames


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def decode(datagrams):
    return [(m.message.address, m.message.params) for datagram in datagrams for m in OscPacket(datagram).messages]


class Listener:
    """Collects datagrams on a loopback port for as long as its block runs."""

    def __enter__(self):
        self.datagrams, self._done = [], False
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.settimeout(0.1)
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"
        self._thread = threading.Thread(target=self._listen)
        self._thread.start()
        return self

    def _listen(self):
        while True:
            try:
                self.datagrams.append(self._socket.recv(65536))
            except TimeoutError:
                if self._done:
                    return

    def __exit__(self, *_):
        self._done = True
        self._thread.join()
        self._socket.close()


def unity_positions(messages):
    """World positions of each whole pose in a VMC stream, by forward kinematics as a receiver does it."""
    parents = dict(zip(BONES, humanoid(average_rest_positions(1)).parents, strict=True))
    poses, bones = [], {}
    for address, values in messages:
        if address == "/VMC/Ext/Bone/Pos":
            bones[values[0]] = values[1:]
        elif address == "/VMC/Ext/T" and len(bones) == len(BONES):
            poses.append([bones[bone] for bone in BONES])
            bones = {}
    local = np.array(poses)
    positions, rotations = [], []
    for index, bone in enumerate(BONES):
        position, rotation = local[:, index, :3], Rotation.from_quat(local[:, index, 3:])
        if (parent := parents[bone]) >= 0:
            position, rotation = positions[parent] + rotations[parent].apply(position), rotations[parent] * rotation
        positions.append(position)
        rotations.append(rotation)
    return np.stack(positions, axis=1)


def bvh_positions(path):
    """Joint positions in metres, as pybvh reads them."""
    import pybvh

    bvh = pybvh.read_bvh_file(path)
    return bvh.joint_positions()[:, [bvh.joint_names.index(bone) for bone in BONES]] / 100


def write_motion(path, motion):
    write_bvh(path, Performance.of(motion))
