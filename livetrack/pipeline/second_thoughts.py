"""What may still overturn a calibration that has just been found. It is in use meanwhile."""

from dataclasses import replace

from livetrack.arrays import Records
from livetrack.calibration.pose.watch import Finding, PoseWatch
from livetrack.pipeline.facing import FacingTrial
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import OK

T_POSE_WELCOME_S = 20.0  # after a casual pose
_TURNED_ROUND = "The first movement shows that you face the other way than the pose suggested."
_CASUAL = f"A good T-pose within {T_POSE_WELCOME_S:g} s of this pose takes its place."


class SecondThoughts:
    """Settles a facing that the pose left open, and gives someone who was only waiting the time to strike a T-pose."""

    def __init__(self, finding: Finding, watch: PoseWatch, frame: Frame) -> None:
        """Begin at the frame in which this watch made the finding."""
        self.remarks = finding.remarks + (_CASUAL,) * finding.is_casual
        self._finding = finding
        self._trial = FacingTrial(finding, frame) if finding.turned_round else None
        self._watch = watch.for_a_tpose() if finding.is_casual else None
        self._watch_until_s = frame.time + T_POSE_WELCOME_S

    @property
    def is_facing_open(self) -> bool:
        return self._trial is not None

    @property
    def are_over(self) -> bool:
        return not (self._trial or self._watch)

    def observe(self, frame: Frame, tracks: Records) -> Finding | None:
        """Take in a frame that the gate has judged, and return a finding to go on with in place of the last, if any."""
        if frame.time > self._watch_until_s:
            self._watch = None
        if self._watch and (found := self._watch.observe(frame, tracks["health"] == OK)):
            self._watch = None
            self._finding = found
            self._trial = FacingTrial(found, frame) if found.turned_round else None
            return found
        if self._trial and (right := self._trial.observe(frame, tracks)):
            self._trial = None
            if right is not self._finding:
                return replace(right, remarks=(_TURNED_ROUND, *right.remarks))
        return None
