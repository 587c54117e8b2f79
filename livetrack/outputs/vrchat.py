"""VRChat's OSC trackers, from the solved body."""

from typing import Annotated

import numpy as np

from livetrack.animation.staging import travel_of
from livetrack.body.humanoid import BONE_INDEX, SIDES
from livetrack.geometry.axes import unity_euler_degrees, unity_world_poses
from livetrack.osc.packing import Bundles
from livetrack.outputs.staged import InPlace, Mirror, Recentre, StagedStream, names_in
from livetrack.outputs.tick import Tick
from livetrack.plugins import Parameter

# Each tracker's number, the joint that it is at, and the bone that it turns with.
_TRACKERS = {
    "hip": [("1", "Hips", "Hips")],
    "chest": [("2", "UpperChest", "UpperChest")],
    "feet": [(number, f"{side}Foot", f"{side}Foot") for number, side in zip("34", SIDES, strict=True)],
    "knees": [(number, f"{side}LowerLeg", f"{side}UpperLeg") for number, side in zip("56", SIDES, strict=True)],
    "elbows": [(number, f"{side}LowerArm", f"{side}UpperArm") for number, side in zip("78", SIDES, strict=True)],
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
        sent = [each for name in _TRACKERS if name in wanted for each in _TRACKERS[name]] + [
            ("head", "Head", "Head")
        ] * head
        self._at, self._turning_with = ([BONE_INDEX[each[column]] for each in sent] for column in (1, 2))
        self._bundles = Bundles(
            [(f"/tracking/trackers/{each[0]}/{part}", (), 3) for each in sent for part in ("position", "rotation")]
        )
        # Trackers must stay with the player's real headset, so they move only if this output asks for it.
        self._stream, self._in_place = StagedStream(mirror, recentre, heeds_requests=recentre), in_place

    def encode(self, tick: Tick) -> list[bytes]:
        if tick.solution is None:
            return []
        poses = unity_world_poses(self._stream.solution(tick).world_poses)
        positions = poses[self._at, :3] - self._in_place * travel_of(poses[0, :3])
        return self._bundles.pack(np.hstack([positions, unity_euler_degrees(poses[self._turning_with, 3:])]).ravel())
