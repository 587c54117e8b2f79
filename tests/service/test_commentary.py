"""What a run says of its devices as it is calibrated."""

from livetrack.calibration.pose.watch import PoseWatch
from livetrack.outputs.tick import PerformerResult, TakeStatus
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.service.performer.commentary import Commentary
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from tests.calibration.test_grips import held


def test_no_device_is_missed_when_the_calibration_comes_in_the_tick_of_a_check():
    steps = map(PerformerPipeline(watch=PoseWatch(without_tpose=True)).step, held("knuckles"))
    first = next(step for step in steps if step.calibration)
    said = Commentary(None, RunSettings(), Voice(print)).on(PerformerResult("", first), 2.0, TakeStatus())
    assert [notice.partition(":")[0] for notice in said] == ["Calibrated"]
