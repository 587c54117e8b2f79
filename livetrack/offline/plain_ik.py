"""The methods of `livetrack.ik` as solvers for studies: no learned prior, no limits and no foot locks."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated

import numpy as np

from livetrack import ik
from livetrack.body.humanoid import BONES
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.geometry.batches import compose, from_angles, inverted, turn
from livetrack.ik.methods import Damping, Method
from livetrack.plugins import Parameter, parse_values
from livetrack.prior.anatomy import human_joints
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import OK, Gate, judge
from livetrack.tracking.roles import BONE_OF_ROLE

Relaxing = Annotated[float, Parameter("half-life of the null space's pull to a relaxed pose; 0 for none", "s", 0, 60)]
Weights = Annotated[str, Parameter("how readily bones turn, such as Spine=0.2,Chest=0.2")]
Locked = Annotated[str, Parameter("bones that do not turn, with commas")]
_COLD_ITERATIONS, _WARM_ITERATIONS = 100, 4


def _goals(frame: Frame, gate: Gate, calibration: Calibration) -> list[ik.Goal]:
    gate.follow(frame.devices)
    judge(gate.tracks, frame.samples, float(frame.time))
    goals = []
    for mount, slot in zip(calibration.mounts, calibration.slots_in(frame.devices), strict=True):
        if slot >= 0 and gate.tracks["health"][slot] == OK:
            rotation = compose(frame.rotations[slot], inverted(mount.rotation))
            position = frame.positions[slot] - turn(rotation, mount.position) - (0.0, calibration.floor_y, 0.0)
            goals.append(ik.Goal(BONES[BONE_OF_ROLE[mount.role]], position, rotation))
    return goals


class PseudoInverse:
    """Plain IK with the pseudo-inverse."""

    _method: Method = ik.PseudoInverse()

    def __init__(self, *, relaxing_s: Relaxing = 0.2, weights: Weights = "", locked: Locked = "") -> None:
        given = parse_values(filter(str.strip, weights.split(",")))
        numbers = {bone: float(weight) for bone, weight in given.items() if isinstance(weight, int | float)}
        if len(numbers) < len(given):
            raise LivetrackError(f"weights is {weights!r}. Write it like Spine=0.2,Chest=0.2.")
        self._control, self._relaxing_s = ik.Control(numbers, locked.replace(",", " ").split()), relaxing_s

    def solve(self, frames: Iterable[Frame], calibration: Calibration, fps: float) -> Motion:
        body, joints, gate = calibration.body, human_joints(calibration.body), Gate()
        pose = relaxed = ik.Pose(body, body.offsets, from_angles(joints["preferred"], joints["twist_axis"]))
        pull = 1.0 - 0.5 ** (1.0 / fps / self._relaxing_s) if self._relaxing_s else 0.0
        control, first_time = replace(self._control, preferred=relaxed, pull=pull), 0.0
        poses: list[ik.Pose] = []
        for frame in frames:
            goals, first_time = _goals(frame, gate, calibration), first_time if poses else frame.time
            if due := round((frame.time - first_time) * fps) + 1 - len(poses):
                pose = ik.solve(pose, goals, self._method, control, _WARM_ITERATIONS if poses else _COLD_ITERATIONS)
                poses += [pose] * due
        hips, rotations = np.array([p.translations[0] for p in poses]), np.array([p.local_rotations for p in poses])
        return Motion.rigid(body, hips, rotations, 1.0 / fps)


class Damped(PseudoInverse):
    """Plain IK with damped least squares."""

    def __init__(
        self, *, damping: Damping = 0.05, relaxing_s: Relaxing = 0.2, weights: Weights = "", locked: Locked = ""
    ) -> None:
        super().__init__(relaxing_s=relaxing_s, weights=weights, locked=locked)
        self._method = ik.DampedLeastSquares(damping=damping)
