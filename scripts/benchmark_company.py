"""Record and stream two performers of 11 devices, each with fingers and a face, at 120 Hz.

    python -m scripts.benchmark_company [--seconds 600]

All 22 devices and the first performer's fingers come through the real openvr package and the tests' stand-in runtime,
which needs gcc. Another process sends the first one's face as Live Link Face does, and the second one's fingers and
face by VMC, 60 times a second. Each performer is told apart by their pose, and has a vmc:// stream. Every port is one
that this script opens. The run has 3 s more for the pose, and what it loses then is given apart. Exits 1 if a frame is
lost after that, or the run takes 35% of one core. A third process only sleeps at the same rate, and so shows what the
machine itself loses; that excuses nothing.
"""

import argparse
import multiprocessing
import os
import socket
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import count, cycle
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.curls import curled
from livetrack.body.face import ARKIT_SHAPES
from livetrack.body.hands import HAND_BONES
from livetrack.body.humanoid import BONES, SIDES
from livetrack.formats.recordings import Recording
from livetrack.offline.describe import describe_file
from livetrack.outputs.target import Target
from livetrack.service.settings import RunSettings
from livetrack.service.startup import open_service
from livetrack.simulation.layouts import PRESETS
from livetrack.simulation.troupe import troupe_frames
from scripts.verdicts import are_all_met
from tests.face_senders import APPLY, BONE, WEIGHT, bundle, live_link
from tests.standin import runtime
from tests.standin.skeletons import made_hand

RATE_HZ = 120.0
_SENDERS_HZ = 60
_MOST_CORE_SHARE = 0.35
_DEVICES_EACH = 11
_MESSAGES_IN_A_BUNDLE = 16  # which keeps it under 1,500 bytes
_POSING_S = 3.0
_TRACKING_NOISE_M = 2e-4


def _swell(step: float, steps: int) -> float:
    """Go from 0 to 1 and back."""
    return float(0.5 - 0.5 * np.cos(2.0 * np.pi * step / steps))


def script_steamvr(folder: Path) -> None:
    frames = troupe_frames(PRESETS["11"], 2, rate_hz=RATE_HZ)
    hardware, steps = runtime.script_of(frames)
    hardware[_DEVICES_EACH:] = [runtime.hardware_for(device.serial, "") for device in hardware[_DEVICES_EACH:]]
    positions = steps["poses"]["matrix"][..., 3]
    positions += np.random.default_rng(0).normal(0.0, _TRACKING_NOISE_M, positions.shape)
    hands = [[made_hand(side, 80.0 * _swell(step, 120)) for side in SIDES] for step in range(120)]
    registry = runtime.build(folder / "runtime")
    os.environ.update(runtime.write_script(folder, registry, hardware, steps, hand_steps=runtime.hand_steps_of(hands)))
    os.environ.update(STANDIN_LOOP="1", XDG_STATE_HOME=str(folder))  # its calibration is not worth remembering


def _vmc_datagrams(level: float) -> list[bytes]:
    """Return one frame of a program that sends its whole avatar."""
    messages: list[tuple[object, ...]] = [(BONE, bone, 0.0, 0.1, 0.0, 0.0, 0.0, 0.0, 1.0) for bone in BONES]
    for side, bones in HAND_BONES.items():
        rotations = curled(side, np.full(5, level)).tolist()
        messages += [(BONE, bone, 0.03, 0.0, 0.0, *turn) for bone, turn in zip(bones, rotations, strict=True)]
    messages += [*((WEIGHT, shape, level) for shape in ARKIT_SHAPES), (APPLY,)]
    starts = range(0, len(messages), _MESSAGES_IN_A_BUNDLE)
    return [bundle(*messages[start : start + _MESSAGES_IN_A_BUNDLE]) for start in starts]


def send_faces(phone_port: int, vmc_port: int) -> None:
    """Send a second's worth of moving faces and fingers, over and over."""
    levels = [_swell(step + 0.25, _SENDERS_HZ) for step in range(_SENDERS_HZ)]
    packets = [(live_link(dict.fromkeys(range(61), 0.5 * level)), _vmc_datagrams(level)) for level in levels]
    began = time.perf_counter()
    with socket.socket(type=socket.SOCK_DGRAM) as line:
        for number, (face, datagrams) in zip(count(), cycle(packets)):
            time.sleep(max(began + number / _SENDERS_HZ - time.perf_counter(), 0.0))
            line.sendto(face, ("127.0.0.1", phone_port))
            for datagram in datagrams:
                line.sendto(datagram, ("127.0.0.1", vmc_port))


def count_ticks_overslept(seconds: float) -> int:
    """Sleep from tick to tick with nothing to do, and return how many the machine lets go by even so."""
    lost = 0
    end = time.perf_counter() + seconds
    while (began := time.perf_counter()) < end:
        time.sleep(1.0 / RATE_HZ)
        lost += max(int((time.perf_counter() - began) * RATE_HZ) - 1, 0)
    return lost


def _ports(stack: ExitStack, how_many: int) -> list[int]:
    """Return ports that stay ours for as long as the stack lasts."""
    lines = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(how_many)]
    for line in lines:
        line.bind(("127.0.0.1", 0))
    return [line.getsockname()[1] for line in lines]


def record(folder: Path, seconds: float) -> tuple[float, int]:
    """Record the take. Return the share of one core that its threads took, and the ticks that an idle process lost."""
    with ExitStack() as probes:
        phone_port, vmc_port = _ports(probes, 2)
    with ExitStack() as stack:
        engines = enumerate(_ports(stack, 2), start=1)
        settings = RunSettings(
            record=folder / "take",
            send=tuple(Target(f"vmc://127.0.0.1:{port}?performer={name}") for name, port in engines),
            merge=(Target(f"livelink:{phone_port}?performer=1"), Target(f"vmc:{vmc_port}?performer=2")),
            fingers=True,
            performer_count=2,
            rate_hz=RATE_HZ,
            duration_s=seconds,
            sounds=False,
        )
        service = stack.enter_context(open_service(settings, print, print))
        others = stack.enter_context(multiprocessing.get_context("spawn").Pool(2))
        others.map(time.sleep, (1.0, 1.0))  # until they have loaded this script
        others.apply_async(send_faces, (phone_port, vmc_port))
        overslept = others.apply_async(count_ticks_overslept, (seconds,))
        began_s = time.process_time()
        service.run()
        return (time.process_time() - began_s) / seconds, overslept.get()


def _longest_step(times: Floats) -> str:
    return f"the longest step is {1000.0 * np.diff(times).max():.0f} ms"


def measure(folder: Path, seconds: float) -> bool:
    script_steamvr(folder)
    core_share, overslept = record(folder, _POSING_S + seconds)
    take = Recording(folder / "take.mcap")
    times = []
    updates = Counter[str]()
    for frame in take.frames():
        times.append(frame.time)
        if frame.time > _POSING_S:
            updates.update(key for key, channel in frame.channels.items() if channel.time == frame.time)
    posing, performing = np.split(np.array(times), [np.searchsorted(times, _POSING_S)])
    due = round(RATE_HZ * seconds) + 1
    bvhs = [describe_file(folder / f"take.{name}.bvh") for name in "12"]
    print(f"processor   {100.0 * core_share:.1f}% of one core")
    print(f"posing      {len(posing)} frames of {RATE_HZ * _POSING_S:.0f}; {_longest_step(posing)}")
    print(f"performing  {len(performing)} frames of {due}; {_longest_step(performing)}")
    print(f"machine     an idle process lost {overslept} ticks meanwhile")
    print("channels    " + "; ".join(f"{key}: {number / seconds:.1f} Hz" for key, number in updates.items()))
    print("BVH         " + "; ".join(f"{bvh['joints']} joints, {bvh['duration_s']:.1f} s" for bvh in bvhs))
    checks = {
        "processor": core_share < _MOST_CORE_SHARE,
        "frames": len(performing) >= due and take.provenance.finished,
        "channels": len(updates) == 7,  # two hands and a face each, and the phone's eyes
        "BVH": all(bvh["joints"] == 52 and bvh["duration_s"] > seconds for bvh in bvhs),
    }
    return are_all_met(checks, label_width=12)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600.0)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if measure(Path(folder), parser.parse_args().seconds) else 1)


if __name__ == "__main__":
    main()
