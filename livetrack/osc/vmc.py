"""The Virtual Motion Capture protocol, as a performer sends it."""

import numpy as np

from livetrack.body.humanoid import BONES
from livetrack.geometry.axes import unity_bone_poses
from livetrack.osc.packing import Bundles, Shape
from livetrack.tick import Tick

_TIME: Shape = ("/VMC/Ext/T", (), 1)
# The model is loaded; calibration is awaited (1) or done (3); the mode is normal.
_WAITING: Shape = ("/VMC/Ext/OK", (1, 1, 0), 0)
_CALIBRATED: Shape = ("/VMC/Ext/OK", (1, 3, 0), 0)
# Some receivers ignore the root, so it stays at the identity and the hips travel.
_ROOT: Shape = ("/VMC/Ext/Root/Pos", ("root", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0), 0)


class VmcEncoder:
    def __init__(self) -> None:
        self._waiting = Bundles([_WAITING, _TIME])
        self._pose = Bundles([_ROOT, *(("/VMC/Ext/Bone/Pos", (bone,), 7) for bone in BONES), _CALIBRATED, _TIME])

    def encode(self, tick: Tick) -> list[bytes]:
        if tick.solution is None:
            return self._waiting.pack(np.array([tick.elapsed_s]))
        return self._pose.pack(np.append(unity_bone_poses(tick.solution.local_poses), tick.elapsed_s))
