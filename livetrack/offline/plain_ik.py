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
from livetrack.geometry.rotations import from_swing_twist, inverse, multiply, rotate
from livetrack.ik.methods import Damping, Method
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.result import StepResult
from livetrack.plugins import Parameter, parse_values
from livetrack.prior.anatomy import human_joints
from livetrack.tracking.frame import Frame, Status

Relaxing = Annotated[float, Parameter("half-life of the null space's pull to a relaxed pose; 0 for none", "s", 0, 60)]
Weights = Annotated[str, Parameter("how readily bones turn, such as Spine=0.2,Chest=0.2")]
Locked = Annotated[str, Parameter("bones that do not turn, with commas")]
_COLD_ITERATIONS = 100
_WARM_ITERATIONS = 4


def _goals(judged: StepResult, calibration: Calibration) -> list[ik.Goal]:
    """Return a goal for the bone of each device that the gate trusts."""
    frame = judged.frame
    goals = []
    for mount, slot in zip(calibration.mounts, calibration.slots_in(frame.devices), strict=True):
        if slot >= 0 and judged.health[slot] == Status.OK:
            world_from_bone = multiply(frame.rotations[slot], inverse(mount.rotation))
            position = frame.positions[slot] - rotate(world_from_bone, mount.position) - (0.0, calibration.floor_y, 0.0)
            goals.append(ik.Goal(BONES[mount.bone], position, world_from_bone))
    return goals


class PseudoInverse:
    """Plain IK with the pseudo-inverse."""

    _method: Method = ik.PseudoInverse()

    def __init__(self, *, relaxing_s: Relaxing = 0.2, weights: Weights = "", locked: Locked = "") -> None:
        given = parse_values(filter(str.strip, weights.split(",")))
        numbers = {bone: float(weight) for bone, weight in given.items() if isinstance(weight, int | float)}
        if len(numbers) < len(given):
            raise LivetrackError(f"weights is {weights!r}. Write it like Spine=0.2,Chest=0.2.")
        self._control = ik.Control(numbers, locked.replace(",", " ").split())
        self._relaxing_s = relaxing_s

    def solve(self, frames: Iterable[Frame], calibration: Calibration, fps: float) -> Motion:
        body = calibration.body
        joints = human_joints(body)
        relaxed = ik.Pose(body, body.offsets, from_swing_twist(joints["preferred"], joints["twist_axis"]))
        pull = 1.0 - 0.5 ** (1.0 / fps / self._relaxing_s) if self._relaxing_s else 0.0
        control = replace(self._control, preferred=relaxed, pull=pull)
        pose = relaxed
        poses: list[ik.Pose] = []
        first_time = 0.0
        for judged in map(PerformerPipeline().step, frames):  # with no body, it only judges the samples
            if not poses:
                first_time = judged.frame.time
            if due := round((judged.frame.time - first_time) * fps) + 1 - len(poses):
                iterations = _WARM_ITERATIONS if poses else _COLD_ITERATIONS
                pose = ik.solve(pose, _goals(judged, calibration), self._method, control, iterations)
                poses += [pose] * due
        hips = np.array([pose.translations[0] for pose in poses])
        return Motion.rigid(body, hips, np.array([pose.local_rotations for pose in poses]), 1.0 / fps)


class Damped(PseudoInverse):
    """Plain IK with damped least squares."""

    def __init__(
        self, *, damping: Damping = 0.05, relaxing_s: Relaxing = 0.2, weights: Weights = "", locked: Locked = ""
    ) -> None:
        super().__init__(relaxing_s=relaxing_s, weights=weights, locked=locked)
        self._method = ik.DampedLeastSquares(damping=damping)
