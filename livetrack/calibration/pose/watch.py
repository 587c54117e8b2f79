"""Watching a stream for its calibration: an easy pose, or standing and stepping where the arms carry nothing."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from livetrack.arrays import Bools
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.person import Person
from livetrack.calibration.pose.body_and_mounts import calibrate_from_pose
from livetrack.calibration.pose.diagnosis import Tracks, is_legs_alone, lacking_devices, misplaced_floor
from livetrack.calibration.pose.gait import HOW_TO_WALK, GaitWatch, may_be_gait_rig
from livetrack.calibration.pose.headset import HeadsetWatch
from livetrack.calibration.pose.hints import hints_for, overruled
from livetrack.calibration.pose.holding import HoldWatch
from livetrack.calibration.pose.outcome import NO_ARMS, Arms, HeldPose
from livetrack.calibration.pose.recognition import facing_the_other_way
from livetrack.calibration.pose.stance import Stance, StanceWindow
from livetrack.tracking.frame import Frame

_HOW_TO_POSE = "stand or sit upright, look ahead, and hold both arms straight out to the sides"
SURE_OF_FACING = 7.0  # the logarithm of the odds
_LOOK_INTERVAL_S = 0.03
_HEAD_HEIGHT_S = 2.0  # how long the head's height is measured for, without a pose


@dataclass(frozen=True, eq=False)
class Finding:
    """A calibration, with what the user should know of it and what may yet overturn it."""

    calibration: Calibration
    remarks: tuple[str, ...] = ()
    is_casual: bool = False  # the performer may not have meant to calibrate
    facing_odds: float = math.inf  # the logarithm of the odds that it faces the right way
    turned_round: "Finding | None" = None  # the one that faces the other way, where the pose leaves that open


class PoseWatch:
    """Finds a calibration in a stream of frames, and until then has words for what is wanted.

    With `without_tpose`, a headset and controllers calibrate from their first seconds. `chosen_roles`, by serial
    number, are the user's: the pose may change their side but not their place. A pose whose arms are lower than
    `lowest_arms` is passed over.
    """

    def __init__(
        self,
        without_tpose: bool = False,
        person: Person | None = None,
        chosen_roles: Mapping[str, str] | None = None,
        lowest_arms: Arms = Arms.DOWN,
    ) -> None:
        self._how_to_pose = _HOW_TO_POSE + (", or let them hang" if lowest_arms == Arms.DOWN else "")
        self._person = person or Person()
        self._chosen_roles = chosen_roles or {}
        self.headset = HeadsetWatch(self._person)
        self._without_tpose = without_tpose
        self._window = StanceWindow()
        self._hold = HoldWatch(self._chosen_roles, lowest_arms)
        self._gait = GaitWatch() if lowest_arms != Arms.T_POSE else None
        self._is_gait_rig = False
        self._looked_at = -math.inf
        self._measuring_since = math.inf
        self._last_tracks: Tracks = {}  # of the last spell of measuring

    def for_a_tpose(self) -> "PoseWatch":
        """Return a fresh watch for the same person, which takes nothing but a T-pose."""
        return PoseWatch(person=self._person, chosen_roles=self._chosen_roles, lowest_arms=Arms.T_POSE)

    def observe(self, frame: Frame, trusted: Bools) -> Finding | None:
        """Take in the next frame, and which of its samples can be trusted. Return what it completes, if anything."""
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
        if pose := self._hold.observe(stance, frame.time):
            return self._finding(stance, pose, is_casual=pose.is_casual)
        if not self._gait or not may_be_gait_rig(frame.devices):
            self._is_gait_rig = False
            return None
        self._is_gait_rig = self._hold.latest_miss is NO_ARMS
        pose = self._gait.observe(stance, frame, trusted)
        return self._finding(self._gait.standing, pose) if pose and self._gait.standing else None

    def instruction(self) -> str:
        """Return the sentence that tells the performer, once, how to calibrate."""
        if self._without_tpose:
            return "To calibrate, stand upright for two seconds, wearing only the headset and controllers."
        return f"To calibrate, {self._how_to_pose}."

    def prompt(self) -> str:
        """Return a few words on what the performer should do now."""
        if self._without_tpose:
            return "Stand upright, with only the headset and controllers"
        if self._gait and self._is_gait_rig:
            return "Walk a few steps forward" if self._gait.standing else "Stand still, with straight legs"
        return f"Strike a T-pose: {self._hold.latest_miss.reason}"

    def explain_failure(self, recording: object) -> str:
        """Return the message for a recording that ended with no calibration: what was amiss, and what to do."""
        tracks = self.headset.tracks() or self._last_tracks
        if self._without_tpose:
            cause = "no headset at standing height with only controllers besides. Strike a T-pose instead."
            floor = misplaced_floor(tracks)
            return f"--no-tpose cannot calibrate: {floor}" if floor else f"--no-tpose found {cause}"
        is_gait_rig = may_be_gait_rig(tuple(tracks)) and len(tracks) > 1
        if is_gait_rig and (self._is_gait_rig or is_legs_alone(tracks)):
            return (
                f"No T-pose, and no steps after quiet standing, were found in {recording}. Pass --calibration, or "
                f"record again and, with the same devices on both legs, {HOW_TO_WALK}."
            )
        hint = " Or pass --no-tpose." if self.headset.calibration() else ""
        if not hint and (cause := misplaced_floor(tracks) or lacking_devices(tracks)):
            return f"No T-pose or other calibration pose was found in {recording}: {cause}"
        return (
            f"No T-pose or other calibration pose was found in {recording}: at the closest, "
            f"{self._hold.nearest_miss.reason}. Pass --calibration with a calibration or take from the same session, "
            f"or record again and, for a second, {self._how_to_pose}.{hint}"
        )

    def _finding(self, stance: Stance, pose: HeldPose, is_casual: bool = False) -> Finding:
        calibration, remarks = calibrate_from_pose(stance, pose, self._person)
        if remarks and not pose.shows_legs:  # then only the person's size tells sitting from standing
            other = replace(pose, is_seated=not pose.is_seated, floor_y=0.0)
            measured = calibrate_from_pose(stance, other, self._person)
            if not measured.remarks:
                pose, (calibration, remarks) = other, measured
        hints = hints_for((*stance.devices, *stance.missing), self._chosen_roles)
        remarks += overruled(hints, pose.worn)
        if pose.is_doubtful:
            remarks.append("The pose looked unusual. If the arms were bent or held forward, the body is mismeasured.")
        if pose.is_seated:
            remarks.append("The pose was taken to be seated. If you stood, give --height, or calibrate again.")
        turned_round = None
        if 0.0 < pose.facing_odds < SURE_OF_FACING:
            turned_round = self._finding(stance, facing_the_other_way(stance, pose), is_casual)
        return Finding(calibration, tuple(remarks), is_casual, pose.facing_odds, turned_round)

    def _measure_head(self, time: float) -> Finding | None:
        """Return the headset's calibration at the end of each spell of measuring, and begin another."""
        self._measuring_since = min(self._measuring_since, time)
        if time - self._measuring_since < _HEAD_HEIGHT_S:
            return None
        found = self.headset.calibration()
        self._last_tracks = self.headset.tracks()
        self.headset = HeadsetWatch(self._person)
        self._measuring_since = time
        return Finding(found) if found else None
