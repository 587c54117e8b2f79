"""Watching a stream for its calibration: a T-pose, or standing and stepping where the arms carry nothing."""

import math

from livetrack.arrays import Bools
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.pose.gait import HOW_TO_WALK, GaitWatch, may_be_gait_rig
from livetrack.calibration.pose.headset import HeadsetWatch
from livetrack.calibration.pose.recognition import NO_ARMS, NoTPose, recognise
from livetrack.calibration.pose.stance import StanceWindow
from livetrack.calibration.pose.tpose import calibrate_from_stance
from livetrack.tracking.frame import Frame

HOW_TO_POSE = "stand upright, look ahead, and hold both arms straight out to the sides, palms down"
_LOOK_INTERVAL_S = 0.03
_HEAD_HEIGHT_S = 2.0


class PoseWatch:
    def __init__(self, without_tpose: bool = False) -> None:
        """With `without_tpose`, a headset and controllers calibrate from their first seconds."""
        self.headset = HeadsetWatch()
        self._without_tpose = without_tpose
        self._latest_miss = self._nearest_miss = NoTPose(-1, "no device is tracked for long enough")
        self._is_gait_rig = False
        self._window, self._gait = StanceWindow(), GaitWatch()
        self._looked_at, self._measuring_since = -math.inf, math.inf

    def observe(self, frame: Frame, trusted: Bools) -> Calibration | None:
        self._window.add(frame, trusted)
        self.headset.observe(frame, trusted)
        if self._without_tpose:
            return self._measure_head(frame.time)
        if abs(frame.time - self._looked_at) < _LOOK_INTERVAL_S or not (stance := self._window.stance()):
            return None
        self._looked_at, pose = frame.time, recognise(stance)
        if not isinstance(pose, NoTPose):
            return calibrate_from_stance(stance, pose)
        self._latest_miss, self._nearest_miss = pose, max(self._nearest_miss, pose, key=lambda miss: miss.progress)
        could_walk = may_be_gait_rig(frame.devices)
        self._is_gait_rig = could_walk and pose is NO_ARMS
        if could_walk and (steps := self._gait.observe(stance, frame, trusted)):
            assert self._gait.standing
            return calibrate_from_stance(self._gait.standing, steps)
        return None

    def instruction(self) -> str:
        if self._without_tpose:
            return "To calibrate, stand upright for two seconds, wearing only the headset and controllers."
        return f"To calibrate, {HOW_TO_POSE}."

    def prompt(self) -> str:
        if self._without_tpose:
            return "Stand upright, with only the headset and controllers"
        if self._is_gait_rig:
            return "Walk a few steps forward" if self._gait.standing else "Stand still, with straight legs"
        return f"Strike a T-pose: {self._latest_miss.reason}"

    def explain_failure(self, recording: object) -> str:
        if self._without_tpose:
            return (
                "--no-tpose found no headset at standing height with only controllers besides. Strike a T-pose instead."
            )
        if self._is_gait_rig:
            return (
                f"No T-pose, and no steps after quiet standing, were found in {recording}. Pass --calibration, or "
                f"record again and, with the same devices on both legs, {HOW_TO_WALK}."
            )
        return (
            f"No T-pose was found in {recording}: at the closest, {self._nearest_miss.reason}. Pass --calibration with "
            f"a calibration or take from the same session, or record again and, for a second, {HOW_TO_POSE}. "
            + ("Or pass --no-tpose." if self.headset.calibration() else "Positions must be in metres, with Y up.")
        )

    def _measure_head(self, time: float) -> Calibration | None:
        self._measuring_since = min(self._measuring_since, time)
        if time - self._measuring_since < _HEAD_HEIGHT_S:
            return None
        found, self.headset, self._measuring_since = self.headset.calibration(), HeadsetWatch(), time
        return found
