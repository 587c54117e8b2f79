"""What may still overturn a calibration that has just been found. It is in use meanwhile."""

from dataclasses import replace

import numpy as np

from livetrack.arrays import Bools, Records
from livetrack.body.humanoid import stature_of
from livetrack.calibration.pose.watch import Finding, PoseWatch
from livetrack.pipeline.facing import FacingTrial
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import OK

T_POSE_WELCOME_S = 20.0  # after a casual pose has ended
LONGEST_S = 60.0  # a live BVH waits in memory meanwhile
_LEFT_POSE_M = 0.15
_ARMS_OUT = {"hand": 0.65, "wrist": 0.42, "elbow": 0.32}  # in statures: in a T-pose, such devices are further apart
_TURNED_ROUND = "The movement shows that you face the other way."
FACING_UNSURE = "It is not sure which way the performer faces. If the body is backwards, give both hands with --role."


class SecondThoughts:
    """Settles a facing that the pose left open, and gives someone who was only waiting the time to strike a T-pose."""

    def __init__(self, finding: Finding, watch: PoseWatch, frame: Frame) -> None:
        """Begin at the frame in which this watch made the finding."""
        self.finding = finding  # the one in force
        self._trial = FacingTrial(finding) if finding.turned_round else None
        self._watch = watch.for_a_tpose() if finding.is_casual else None
        self._stature_m = stature_of(finding.calibration.body)
        self._posed = frame
        self._devices = frame.devices
        self._held_until_s = frame.time
        self._is_held = True

    @property
    def is_facing_open(self) -> bool:
        return self._trial is not None

    @property
    def are_over(self) -> bool:
        return not (self._trial or self._watch)

    def observe(self, frame: Frame, tracks: Records) -> Finding | None:
        """Take in a frame that the gate has judged, and return a finding to go on with in place of the last, if any."""
        found = self._look_for_tpose(frame, tracks) or self._weigh_facing(frame, tracks)
        if frame.time > self._posed.time + LONGEST_S:
            self._watch = self._trial = None
        return found

    def _look_for_tpose(self, frame: Frame, tracks: Records) -> Finding | None:
        if not self._watch:
            return None
        trusted = tracks["health"] == OK
        self._is_held = self._is_held and self._is_as_posed(frame, trusted)
        if self._is_held or frame.devices != self._devices:  # whoever switches a device on is still getting ready
            self._devices = frame.devices
            self._held_until_s = frame.time
        if frame.time > self._held_until_s + T_POSE_WELCOME_S:
            self._watch = None
            return None
        # Looking at a stance takes milliseconds, which a performance should not have to spend.
        found = self._watch.observe(frame, trusted) if self._are_arms_out(frame) else None
        if found:
            self.finding = found
            self._watch = None
            self._trial = FacingTrial(found) if found.turned_round else None
        return found

    def _is_as_posed(self, frame: Frame, trusted: Bools) -> bool:
        if frame.devices != self._posed.devices:
            return False
        return not (abs(frame.positions - self._posed.positions)[trusted] > _LEFT_POSE_M).any()

    def _are_arms_out(self, frame: Frame) -> bool:
        calibration = self.finding.calibration
        slots = dict(zip(calibration.roles.values(), calibration.slots_in(frame.devices), strict=True))
        for place, least_span in _ARMS_OUT.items():
            left, right = (slots.get(f"{side}_{place}", -1) for side in ("left", "right"))
            if min(left, right) >= 0:
                span_m = np.linalg.norm(frame.positions[left] - frame.positions[right])
                return bool(span_m > least_span * self._stature_m)
        return False

    def _weigh_facing(self, frame: Frame, tracks: Records) -> Finding | None:
        trial = self._trial
        if not trial:
            return None
        trial.observe(frame, tracks)
        if trial.is_settled:
            self._trial = None
        if trial.leader is self.finding:
            return None
        self.finding = trial.leader
        return replace(trial.leader, remarks=(_TURNED_ROUND, *trial.leader.remarks))
