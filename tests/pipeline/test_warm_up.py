"""After `compile_pipeline`, no step has to wait for Numba, whether to compile or to load from its cache."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from livetrack.geometry.rotations import from_rotation_vector, multiply
from livetrack.simulation.trackers import track
from livetrack.tracking.frame import Status
from livetrack.tracking.roles import GAIT_RIG, LAYOUTS
from testkit.mishaps import swapped
from testkit.shifts import displaced
from tests.support import copied, demo, held_pose, wear

# It is given finished frames, since making them would itself load compiled code.
LIVE_RUNS = """
import gc, pickle, sys
from numba.core.dispatcher import Dispatcher
from livetrack.animation.filters.settings import FILTERS, Filters
from livetrack.calibration.pose.watch import PoseWatch
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.warm_up import compile_pipeline

def loaded():
    functions = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
    return {(each.py_func.__module__, each.__name__, types) for each in functions for types in each.signatures}

with_filters = sys.argv[1] == "True"
compile_pipeline(with_filters)
before = loaded()
assert before
with open("runs.pickle", "rb") as file:
    runs = pickle.load(file)
for frames, calibration, without_tpose, expected in runs:
    pipeline = PerformerPipeline(calibration, watch=None if calibration else PoseWatch(without_tpose))
    if with_filters:
        pipeline.use_filters(Filters(frozenset(FILTERS)))
    happened = {type(event).__name__ for frame in frames for event in pipeline.step(frame).events}
    assert happened >= expected, (happened, expected)
assert loaded() == before, sorted(each[:2] for each in loaded() - before)
"""


def troubled_demo():
    frames = copied(demo(LAYOUTS[11])[1][:600])
    for frame in frames[300:360]:
        frame.samples["status"][3] = Status.LOST
        frame.samples["position"][1] += 1.0
    for frame in frames[500:]:
        frame.samples["position"] += (2.0, 0.0, 1.0)
    return frames[:400] + frames[460:]


def slipped_waist():
    standing = held_pose(seconds=6)
    calibration = wear(standing.skeleton, LAYOUTS[6])
    *others, waist = calibration.mounts
    slipped = replace(waist, rotation=multiply(from_rotation_vector(np.radians((0, 40, 0))), waist.rotation))
    return track(standing, [*others, slipped]), calibration


def swapped_feet():
    standing = held_pose(seconds=6)
    calibration = wear(standing.skeleton, LAYOUTS[6])
    crossed = track(standing, swapped(calibration.mounts, "left_foot", "right_foot", keeps_rotation=True))
    sound = track(standing, calibration.mounts)
    return [
        *(frame.with_samples(frame.samples, sound[0].devices) for frame in crossed[:200]),
        *sound[200:],
    ], calibration


@pytest.mark.slow
@pytest.mark.parametrize("with_filters", [False, True])
def test_a_warm_pipeline_loads_nothing_more(with_filters, tmp_path):
    runs = [
        (troubled_demo(), None, False, {"Calibrated", "FaultBegan", "FaultEnded", "Gap"}),
        (demo(GAIT_RIG)[1][:700], None, False, {"Calibrated"}),
        (demo(LAYOUTS[3])[1][:300], None, True, {"Calibrated"}),
        (displaced(demo()[1][:700], [0, 1, 2], 4.0, (0.5, 0.0, 0.0), lost_s=1.2), demo()[0], False, {"Shift"}),
        (displaced(demo()[1][:700], [5], 4.0, (0.2, 0.0, 0.0), lost_s=0.5), demo()[0], False, {"Offset"}),
        (*slipped_waist(), False, {"Slip"}),
        (*swapped_feet(), False, {"Misfit", "MisfitEnded"}),
    ]
    (tmp_path / "runs.pickle").write_bytes(pickle.dumps(runs))
    command = [sys.executable, "-c", LIVE_RUNS, str(with_filters)]
    run = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
