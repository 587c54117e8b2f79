"""Watching a stream for its calibration: a T-pose, or standing and stepping where the arms carry nothing."""

import math

from livetrack.arrays import Bools
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.person import Person
from livetrack.calibration.pose.body_and_mounts import calibrate_from_stance
from livetrack.calibration.pose.gait import HOW_TO_WALK, GaitWatch, may_be_gait_rig
from livetrack.calibration.pose.headset import HeadsetWatch
from livetrack.calibration.pose.outcome import NO_ARMS, Check, NoTPose
from livetrack.calibration.pose.recognition import recognise
from livetrack.calibration.pose.stance import Stance, StanceWindow
from livetrack.tracking.frame import Frame

HOW_TO_POSE = "stand upright, look ahead, and hold both arms straight out to the sides, palms down"
_LOOK_INTERVAL_S = 0.03
_HEAD_HEIGHT_S = 2.0  # how long the head's height is measured for, without a T-pose


class PoseWatch:
    """Finds a calibration in a stream of frames, and until then has words for what is wanted.

    With `without_tpose`, a headset and controllers calibrate from their first seconds.
    """

    def __init__(self, without_tpose: bool = False, person: Person | None = None) -> None:
        self._person = person or Person()
        self.headset = HeadsetWatch()
        self._without_tpose = without_tpose
        self._window = StanceWindow()
        self._gait = GaitWatch()
        self._is_gait_rig = False
        self._latest_miss = NoTPose(Check.TRACKED, "no device is tracked for long enough")
        self._nearest_miss = self._latest_miss
        self._looked_at = -math.inf
        self._measuring_since = math.inf

    def observe(self, frame: Frame, trusted: Bools) -> Calibration | None:
        """Take in the next frame, and which of its samples can be trusted. Return a calibration if it completes one."""
        self._window.add(frame, trusted)
        self.headset.observe(frame, trusted)
        if self._without_tpose:
            return self._measure_head(frame.time)
        if abs(frame.time - self._looked_at) < _LOOK_INTERVAL_S:
            return None
        stance = self._window.stance()
        if stance is None:
            return None
        self._looked_at = frame.time
        could_walk = may_be_gait_rig(frame.devices)
        calibration = self._look_for_tpose(stance, could_walk)
        if calibration is None and could_walk:
            return self._look_for_steps(stance, frame, trusted)
        return calibration

    def instruction(self) -> str:
        """Return the sentence that tells the performer, once, how to calibrate."""
        if self._without_tpose:
            return "To calibrate, stand upright for two seconds, wearing only the headset and controllers."
        return f"To calibrate, {HOW_TO_POSE}."

    def prompt(self) -> str:
        """Return a few words on what the performer should do now."""
        if self._without_tpose:
            return "Stand upright, with only the headset and controllers"
        if self._is_gait_rig:
            return "Walk a few steps forward" if self._gait.standing else "Stand still, with straight legs"
        return f"Strike a T-pose: {self._latest_miss.reason}"

    def explain_failure(self, recording: object) -> str:
        """Return the message for a recording that ended with no calibration: what was amiss, and what to do."""
        if self._without_tpose:
            return (
                "--no-tpose found no headset at standing height with only controllers besides. Strike a T-pose instead."
            )
        if self._is_gait_rig:
            return (
                f"No T-pose, and no steps after quiet standing, were found in {recording}. Pass --calibration, or "
                f"record again and, with the same devices on both legs, {HOW_TO_WALK}."
            )
        hint = "Or pass --no-tpose." if self.headset.calibration() else "Positions must be in metres, with Y up."
        return (
            f"No T-pose was found in {recording}: at the closest, {self._nearest_miss.reason}. Pass --calibration with "
            f"a calibration or take from the same session, or record again and, for a second, {HOW_TO_POSE}. " + hint
        )

    def _look_for_tpose(self, stance: Stance, could_walk: bool) -> Calibration | None:
        """Return the calibration if the stance is a T-pose, and otherwise note why it is not."""
        pose = recognise(stance)
        if not isinstance(pose, NoTPose):
            return calibrate_from_stance(stance, pose)
        self._latest_miss = pose
        if pose.failed > self._nearest_miss.failed:
            self._nearest_miss = pose
        self._is_gait_rig = could_walk and pose is NO_ARMS
        return None

    def _look_for_steps(self, stance: Stance, frame: Frame, trusted: Bools) -> Calibration | None:
        """Return the calibration from the latest quiet standing, once enough steps have followed it."""
        pose = self._gait.observe(stance, frame, trusted)
        if pose is None:
            return None
        assert self._gait.standing
        return calibrate_from_stance(self._gait.standing, pose)

    def _measure_head(self, time: float) -> Calibration | None:
        """Return the headset's calibration at the end of each spell of measuring, and begin another."""
        self._measuring_since = min(self._measuring_since, time)
        if time - self._measuring_since < _HEAD_HEIGHT_S:
            return None
        found = self.headset.calibration()
        self.headset = HeadsetWatch()
        self._measuring_since = time
        return found
