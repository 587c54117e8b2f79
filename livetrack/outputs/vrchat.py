"""VRChat's OSC trackers, from the solved body."""

from typing import Annotated, NamedTuple

import numpy as np

from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.limbs import HEAD, HIPS, LEFT_ARM, LEFT_LEG, RIGHT_ARM, RIGHT_LEG
from livetrack.geometry.axes import unity_euler_degrees, unity_world_poses
from livetrack.osc.packing import Bundles
from livetrack.outputs.engine_stream import EngineStream, InPlace, Mirror, Recentre, names_in
from livetrack.outputs.tick import Tick
from livetrack.pipeline.solution import Solution
from livetrack.plugins import Parameter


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


class VrchatEncoder:
    def __init__(
        self,
        *,
        trackers: Annotated[str, Parameter("which to send")] = ",".join(_TRACKERS),
        head: Annotated[bool, Parameter("let VRChat align our space with its own by the head")] = False,
        mirror: Mirror = False,
        recentre: Recentre = False,
        in_place: InPlace = False,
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
        # Trackers must stay with the player's real headset, so they move only if this output asks for it.
        self._stream = EngineStream(mirror=mirror, recentre=recentre, in_place=in_place, heeds_recentring=recentre)

    def encode(self, tick: Tick) -> list[bytes]:
        solution = tick.lead.step.solution
        if solution is None:
            return []
        local_poses, _ = self._stream.show(tick)
        if self._stream.stager.moves_anything:
            solution = Solution.from_local(solution.time, local_poses)
        poses = unity_world_poses(solution.world_poses)
        degrees = unity_euler_degrees(poses[self._bones, 3:])
        return self._bundles.pack(np.hstack([poses[self._joints, :3], degrees]).ravel())
