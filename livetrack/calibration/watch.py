"""Watching a stream for the calibration pose."""

import math

from livetrack.arrays import Bools
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.recognition import NoTPose, recognise
from livetrack.calibration.stance import StanceWindow
from livetrack.calibration.tpose import calibrate_from_tpose
from livetrack.tracking.frame import Frame

HOW_TO_POSE = "stand upright, look ahead, and hold both arms straight out to the sides, palms down"
_LOOK_INTERVAL_S = 0.03


class PoseWatch:
    def __init__(self) -> None:
        self.latest_miss = self.nearest_miss = NoTPose(-1, "no device is tracked for long enough")
        self._window = StanceWindow()
        self._looked_at = -math.inf

    def observe(self, frame: Frame, trusted: Bools) -> Calibration | None:
        self._window.add(frame, trusted)
        if abs(frame.time - self._looked_at) < _LOOK_INTERVAL_S:
            return None
        stance = self._window.stance()
        if stance is None:
            return None
        self._looked_at = frame.time
        pose = recognise(stance)
        if isinstance(pose, NoTPose):
            self.latest_miss = pose
            self.nearest_miss = max(self.nearest_miss, pose, key=lambda miss: miss.progress)
            return None
        return calibrate_from_tpose(stance, pose)

    def prompt(self) -> str:
        return f"Strike a T-pose: {self.latest_miss.reason}"

    def explain_failure(self, recording: object) -> str:
        return (
            f"No T-pose was found in {recording}: at the closest, {self.nearest_miss.reason}. Pass --calibration with "
            f"a calibration or take from the same session, or record again and, for a second, {HOW_TO_POSE}."
            " Positions must be in metres, with Y up."
        )
