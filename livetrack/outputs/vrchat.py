"""VRChat's OSC trackers, from the solved body.

VRChat has the headset and controllers from SteamVR, and the trackers must agree with those. So they are always sent in
SteamVR's standing space: whatever was done to the devices before solving is undone, and nothing is staged.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.limbs import HEAD, HIPS, LEFT_ARM, LEFT_LEG, RIGHT_ARM, RIGHT_LEG
from livetrack.geometry.axes import unity_euler_degrees, unity_world_poses
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rigid import composed
from livetrack.geometry.rotations import inverse
from livetrack.osc.packing import Bundles
from livetrack.outputs.engine_stream import names_in
from livetrack.outputs.tick import Tick
from livetrack.pipeline.result import StepResult
from livetrack.plugins import NO_EFFECT, Parameter


class _Tracker(NamedTuple):
    name: str  # in its address
    at_joint: int
    turning_with: int  # a bone


_CHEST = BONE_INDEX["UpperChest"]
_TRACKERS = {
    "hip": [_Tracker("1", HIPS, HIPS)],
    "chest": [_Tracker("2", _CHEST, _CHEST)],
    "feet": [_Tracker("3", LEFT_LEG.end, LEFT_LEG.end), _Tracker("4", RIGHT_LEG.end, RIGHT_LEG.end)],
    "knees": [_Tracker("5", LEFT_LEG.lower, LEFT_LEG.upper), _Tracker("6", RIGHT_LEG.lower, RIGHT_LEG.upper)],
    "elbows": [_Tracker("7", LEFT_ARM.lower, LEFT_ARM.upper), _Tracker("8", RIGHT_ARM.lower, RIGHT_ARM.upper)],
}
_NO_DETAILS = "vrchat:// carries trackers alone, and no fingers, eyes or expressions. vmc:// and takes have those."

_Ignored = Annotated[bool, NO_EFFECT]


def _in_standing_space(poses: Floats, step: StepResult) -> Floats:
    """Return poses (n, 7) of the solved body in the space in which SteamVR has the headset."""
    space = step.space
    if not space.is_neutral:
        devices_from_level = np.array([0.0, space.pivot_y, 0.0, *inverse(space.levelling)])
        level_from_body = np.array([0.0, space.drop_m, 0.0, *IDENTITY])
        poses = composed(composed(devices_from_level, level_from_body), poses)
    headset_from_mended = step.headset_from_mended
    return poses if headset_from_mended is None else composed(headset_from_mended, poses)


class VrchatEncoder:
    def __init__(
        self,
        *,
        trackers: Annotated[str, Parameter("which to send")] = ",".join(_TRACKERS),
        head: Annotated[bool, Parameter("let VRChat align our space with its own by the head")] = False,
        mirror: _Ignored = False,
        recentre: _Ignored = False,
        in_place: _Ignored = False,
        treadmill: _Ignored = False,
    ) -> None:
        wanted = names_in(trackers, "VRChat tracker", list(_TRACKERS))
        sent = [tracker for group in _TRACKERS if group in wanted for tracker in _TRACKERS[group]]
        if head:
            sent.append(_Tracker("head", HEAD, HEAD))
        self._joints = [tracker.at_joint for tracker in sent]
        self._bones = [tracker.turning_with for tracker in sent]
        self._bundles = Bundles(
            [(f"/tracking/trackers/{each.name}/{part}", (), 3) for each in sent for part in ("position", "rotation")]
        )
        self._has_told_of_details = False
        ignored = {"mirror": mirror, "recentre": recentre, "in_place": in_place, "treadmill": treadmill}
        self.notices: Sequence[str]
        self.notices = self._notices = [
            f"vrchat:// ignores {option}: the trackers must stay where the headset is. Leave it out."
            for option, is_given in ignored.items()
            if is_given
        ]

    def encode(self, tick: Tick) -> list[bytes]:
        if tick.lead.step.frame.channels and not self._has_told_of_details:
            self._has_told_of_details = True
            self._notices.append(_NO_DETAILS)
        solution = tick.lead.step.solution
        if solution is None:
            return []
        poses = unity_world_poses(_in_standing_space(solution.world_poses, tick.lead.step))
        degrees = unity_euler_degrees(poses[self._bones, 3:])
        return self._bundles.pack(np.hstack([poses[self._joints, :3], degrees]).ravel())
