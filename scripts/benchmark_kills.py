"""Kill a recording at random moments, and see what its files hold. Exits 1 if one does not open, or lacks 0.5 s.

    python -m scripts.benchmark_kills [--kills 200] [--seed 0] [--company]

One performer is recorded at 250 Hz. With --company, two are recorded at 120 Hz with their fingers and faces, a phone's
face and a microphone, which needs PulseAudio and libltc. What is missing is measured against the last pose that the run
streamed. It needs the `test` extra.
"""

import argparse
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pybvh
import soundfile

from livetrack.formats.recordings import Recording
from livetrack.offline.describe import describe_file
from livetrack.osc.listening import messages_in
from tests.audio_interface import Interface
from tests.face_senders import live_link

_MOST_LOST_S = 0.5
_LATEST_KILL_S = 2.5
_COMPANY_KILL_S = (0.6, 3.5)  # by then every channel has begun, and most are after the pose
_ONE = ["--layout", "11", "--rate", "250"]
_COMPANY = ["--layout", "11", "--rate", "120", "--performers", "2", "--option", "details=true", "--audio"]
_CHANNELS_IN_COMPANY = 10  # two hands, eyes and a face each, and the phone's eyes and face


class Streamed(NamedTuple):
    """What had reached an engine when the run was killed."""

    elapsed_s: float
    posed_s: float  # how much of that had a body


def _free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _stream_until_killed(folder: Path, after_s: float, is_company: bool) -> Streamed:
    phone_port = _free_port()
    with socket.socket(type=socket.SOCK_DGRAM) as engine, socket.socket(type=socket.SOCK_DGRAM) as phone:
        engine.bind(("127.0.0.1", 0))
        engine.settimeout(120.0)
        command = [sys.executable, "-m", "livetrack", "run", "--source", "demo", "--record", "take"]
        command += ["--send", f"vmc://127.0.0.1:{engine.getsockname()[1]}"]
        command += [*_COMPANY, "--merge", f"livelink:{phone_port}"] if is_company else _ONE
        has_bones = False
        streamed_s = 0.0
        posed_at = []
        deadline = float("inf")
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as run, suppress(TimeoutError):
            while True:
                for address, values in messages_in(engine.recv(65536)) or ():
                    has_bones |= address == "/VMC/Ext/Bone/Pos" and values[0] == "Hips"
                    if address == "/VMC/Ext/T":
                        streamed_s = values[0]
                        posed_at += [streamed_s] * has_bones
                        if is_company and run.poll() is None:
                            face = live_link(dict.fromkeys(range(61), streamed_s / 10))  # so that every value moves
                            phone.sendto(face, ("127.0.0.1", phone_port))
                deadline = min(deadline, time.perf_counter() + after_s)
                if (left_s := deadline - time.perf_counter()) < 0.004 and run.poll() is None:
                    time.sleep(max(left_s, 0.0))  # so that the kill falls anywhere in a tick
                    run.kill()
                    engine.settimeout(0.05)
    return Streamed(streamed_s, posed_at[-1] - posed_at[0] if posed_at else 0.0)


def _duration_s(path: Path) -> float:
    return float(describe_file(path)["duration_s"]) if path.exists() else 0.0


def _is_read_by_pybvh(path: Path) -> bool:
    """Return whether a strict reader takes a BVH. It does not if the kill fell between new rows and their count."""
    try:
        return bool(pybvh.read_bvh_file(path).frame_count == describe_file(path)["frames"])
    except ValueError:
        return False


def _stalest_channel_time(path: Path) -> float:
    """Return the time of the last values of the channel that ends first, or 0 if one is missing."""
    channels = Recording(path).provenance.channels if path.exists() else {}
    return min(channel.time for channel in channels.values()) if len(channels) == _CHANNELS_IN_COMPANY else 0.0


def kill_once(folder: Path, after_s: float, is_company: bool) -> dict[str, float]:
    """Return the seconds that each kind of thing lacks."""
    streamed = _stream_until_killed(folder, after_s, is_company)
    bvh_names = ["take.1.bvh", "take.2.bvh"] if is_company else ["take.bvh"]
    lacks_s = {
        "the take": streamed.elapsed_s - _duration_s(folder / "take.mcap"),
        "a BVH": streamed.posed_s - min(_duration_s(folder / name) for name in bvh_names),
    }
    if is_company:
        sound = folder / "take.wav"
        lacks_s["a channel"] = streamed.elapsed_s - _stalest_channel_time(folder / "take.mcap")
        lacks_s["the sound"] = streamed.elapsed_s - (soundfile.info(sound).duration if sound.exists() else 0.0)
    return lacks_s


def _plug_in_microphone(stack: ExitStack) -> None:
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    os.environ.update(ALSA_CONFIG_PATH=os.devnull, PULSE_SERVER=f"unix:{folder}/socket")
    interface = Interface(Path(folder))
    stack.callback(interface.unplug)
    interface.plug_in()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--company", action="store_true")
    arguments = parser.parse_args()
    moments = random.Random(arguments.seed)
    outcomes = []
    are_read = []
    with ExitStack() as stack:
        if arguments.company:
            _plug_in_microphone(stack)
        for _ in range(arguments.kills):
            after_s = moments.uniform(*(_COMPANY_KILL_S if arguments.company else (0.0, _LATEST_KILL_S)))
            with tempfile.TemporaryDirectory() as folder:
                outcomes.append(kill_once(Path(folder), after_s, arguments.company))
                are_read += [_is_read_by_pybvh(path) for path in Path(folder).glob("*.bvh")]
    print(f"{len(outcomes)} kills: every file opens, and pybvh reads {sum(are_read)} of the {len(are_read)} BVH files")
    for name in outcomes[0]:
        lacks_s = [outcome[name] for outcome in outcomes]
        too_many = sum(each > _MOST_LOST_S for each in lacks_s)
        print(f"{name} lacks at most {max(lacks_s):.2f} s; more than {_MOST_LOST_S} s in {too_many}")
    sys.exit(any(max(outcome.values()) > _MOST_LOST_S for outcome in outcomes))


if __name__ == "__main__":
    main()
