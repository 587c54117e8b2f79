"""Playing FBX files in ufbx, three.js and Blender. None of this uses livetrack.

A job is a `file`, some `times`, and perhaps another file `on` which only its curves are played. Its result has `clips`
by name, each with its `seconds`, the `places` of nodes and the weights of `shapes` at each time, and all `vertices` at
the last. Those are in metres, with Y up.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from tests.engines.three import PACKAGES, has_packages
from tests.support import need

MILLIMETRE = 0.001
_HERE = Path(__file__).parent


def job(file, times=(), on=None):
    return {"file": str(Path(file).absolute()), "times": list(times), "on": on and str(Path(on).absolute())}


def _run(command, jobs):
    run = subprocess.run([*command, json.dumps(jobs)], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def in_ufbx(*jobs):
    return _run([sys.executable, _HERE / "in_ufbx.py"], jobs)


def in_three(*jobs):
    """Play FBX files, or binary glTF."""
    need(has_packages(), f"{', '.join(PACKAGES)} from npm, on NODE_PATH")
    return _run(["node", _HERE / "in_three.cjs"], jobs)


def blender_environment():
    """Return the environment to start Blender in. Debian's takes the first Python on the PATH for its own."""
    need(program := shutil.which("blender"), "Blender")
    return os.environ | {"PATH": f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"}


@contextmanager
def running_blender(folder):
    """Start Blender, and give a function that calls one of those in `in_blender.py`."""
    command = ["blender", "--background", "--factory-startup", "--python", _HERE / "in_blender.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, env=blender_environment(), text=True, **pipes) as process:

        def call(function, **arguments):
            print(json.dumps([function, arguments]), file=process.stdin, flush=True)
            said = []
            for line in process.stdout:
                if line.startswith("RESULT"):
                    return json.loads(line.removeprefix("RESULT"))
                said.append(line)
            raise AssertionError("".join(said))

        yield call


def assert_shows(result, truth, ignored=()):
    """Check that a reader shows every clip as another result has it: all nodes and vertices within a millimetre."""
    assert result["clips"].keys() == truth["clips"].keys()
    for name, expected in truth["clips"].items():
        clip = result["clips"][name]
        assert_allclose(clip["seconds"], expected["seconds"], atol=1e-4)
        for node in expected["places"].keys() - set(ignored):
            errors = np.linalg.norm(np.subtract(clip["places"][node], expected["places"][node]), axis=1)
            assert errors.max() < MILLIMETRE, f"{node} in {name}"
        for shape, weights in expected["shapes"].items():
            assert_allclose(clip["shapes"][shape], weights, atol=1e-4, err_msg=shape)
        assert bool(clip["vertices"]) == bool(expected["vertices"])
        if clip["vertices"]:
            assert KDTree(clip["vertices"]).query(expected["vertices"])[0].max() < MILLIMETRE
            assert KDTree(expected["vertices"]).query(clip["vertices"])[0].max() < MILLIMETRE
