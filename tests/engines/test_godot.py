import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np

from livetrack import load_calibration, read_frames
from livetrack.body.humanoid import BONES, PARENTS
from tests.support import free_port, livetrack, need, positions_of, solve_all, walk, write_motion


def test_godot_poses_a_skeleton_from_a_live_stream():
    need(shutil.which("godot3-server"), "godot3-server")
    write_motion(Path("walk.bvh"), walk())
    port, bones = free_port(), ",".join(f"{bone}:{parent}" for bone, parent in zip(BONES, PARENTS, strict=True))
    command = ["godot3-server", "-s", Path(__file__).with_name("receiver.gd"), f"--bones={bones}"]
    environment = os.environ | {"VMC_PORT": str(port), "HOME": str(Path.cwd())}
    with (
        Path("out.txt").open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=subprocess.PIPE, env=environment) as godot,
    ):
        try:
            assert any(b"listening" in line for line in godot.stderr)
            livetrack(
                "run", "--source", "sim:walk.bvh", "--speed", 2, "--record", "take", "--send", f"vmc://127.0.0.1:{port}"
            )
            godot.communicate(timeout=60)
        finally:
            godot.kill()
    ticks = [json.loads(line[5:]) for line in Path("out.txt").read_text().splitlines() if line.startswith("tick ")]
    ours = positions_of(solve_all(read_frames("take.mcap"), load_calibration("take.mcap")))
    theirs = np.array([joints for _, joints in ticks]) * (-1, 1, -1)  # by way of Unity's axes, it is turned about
    rows = [round(time * 2 * 90) for time, _ in ticks]
    assert len(rows) > 0.9 * len(ours) and np.ptp(theirs[:, 0], axis=0).max() > 1.0
    assert np.linalg.norm(theirs - ours[rows], axis=-1).max() < 0.001
