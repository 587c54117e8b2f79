"""All that the body's solver keeps from one frame to the next, as arrays that compiled code changes in place."""

from typing import Any, NamedTuple

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONES
from livetrack.body.limbs import HIPS, LIMBS
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.mount_goals import mount_goals
from livetrack.compiling import compiled
from livetrack.pipeline.device_goals import worn_records
from livetrack.pipeline.device_health import reaches_m
from livetrack.pipeline.foot_goals import foot_goals, foot_records, lock_slack_m
from livetrack.pipeline.goals import Goals, join_goals
from livetrack.pipeline.presets import Preset
from livetrack.pipeline.prior_goals import believed_goals, relaxed_trusts
from livetrack.prior.anatomy import allow_overstretch, human_joints
from livetrack.prior.barriers import barrier_goals
from livetrack.prior.belief import BELIEF
from livetrack.prior.features import BUILD, SEEN, WATCHED, builds_of
from livetrack.prior.network import Weights, load_weights, make_scratch

_LOWEST_HIPS_M = 0.1  # heights are divided by the hips' own, which a calibration file may give as 0

STATE = np.dtype(
    [
        # From the calibration.
        ("floor_y", "f8"),
        ("hips_height_m", "f8"),
        ("build", BUILD),
        ("anatomical_stiffness", "f8", (len(BONES), 3)),
        ("relaxed_angles", "f8", (len(BONES), 3)),
        ("relaxed_trusts", "f8", len(BONES)),
        # From the preset.
        ("prior_strength", "f8"),
        ("smooths", "i8"),
        ("guides_feet", "i8"),
        # From the torso filter, against an average torso and the barrier's usual weight.
        ("torso_girth", "f8"),
        ("torso_firmness", "f8"),
        # From the last frame.
        ("time", "f8"),  # minus infinity while there is no pose to start from
        ("cost", "f8"),  # what was left of the cost in `goals`
        ("belief", BELIEF),
    ]
)


class SolverMemory(NamedTuple):
    goals: Goals
    state: Records  # one STATE
    joints: Records  # the pose, and each joint's limits and springs
    # The devices.
    worn: Records  # for each mount
    reaches_m: Floats  # for each two mounts
    feet: Records
    # The learned prior.
    seen: Records  # for each watched bone
    weights: Weights
    scratch: Floats  # the network's, for the body and for its mirror image


PackedMemory = tuple[tuple[Records, ...], tuple[Any, ...]]


def pack(memory: SolverMemory) -> PackedMemory:
    """Return the same arrays in plain tuples. Passing named ones into compiled code would cost a twelfth of a step."""
    goals, *others = memory
    return tuple(goals), tuple(others)


@compiled
def unpack(packed: PackedMemory) -> SolverMemory:
    """Give packed arrays their names back, which costs nothing inside compiled code."""
    goals, others = packed
    return SolverMemory(Goals(*goals), *others)


def make_memory(calibration: Calibration, preset: Preset) -> SolverMemory:
    """Return the memory of a solver that has not seen a frame."""
    joints = human_joints(calibration.body)
    allow_overstretch(joints, _measured_hinges(calibration), preset.overstretch_rad)
    goals = join_goals(
        devices=mount_goals(calibration),
        believed=believed_goals(),
        feet=foot_goals(),
        barriers=barrier_goals(calibration.body),
    )
    weights = load_weights()
    return SolverMemory(
        goals=goals,
        state=_first_state(calibration, preset, joints),
        joints=joints,
        worn=worn_records(calibration),
        reaches_m=reaches_m(calibration),
        feet=foot_records(calibration, lock_slack_m(calibration) if preset.locks_feet else 0.0),
        seen=np.zeros(len(WATCHED), SEEN),
        weights=weights,
        scratch=make_scratch(weights),
    )


def _measured_hinges(calibration: Calibration) -> list[int]:
    """Return the elbows and knees that have a device above them and one below."""
    worn_bones = {mount.bone for mount in calibration.mounts}
    return [limb.lower for limb in LIMBS if limb.upper in worn_bones and worn_bones & {limb.lower, limb.end}]


def _first_state(calibration: Calibration, preset: Preset, joints: Records) -> Records:
    state: Records = np.zeros(1, STATE)
    state["floor_y"] = calibration.floor_y
    state["hips_height_m"] = max(calibration.body.offsets[HIPS, 1], _LOWEST_HIPS_M)
    state["build"] = builds_of(calibration.body.rest_positions[None], calibration.uncertainty_m)
    state["anatomical_stiffness"] = joints["stiffness"]
    state["relaxed_angles"] = joints["preferred"]
    state["relaxed_trusts"] = relaxed_trusts(calibration.uncertainty_m)
    state["prior_strength"] = preset.prior_strength
    state["smooths"] = preset.smooths
    state["guides_feet"] = preset.guides_feet
    state["torso_girth"] = 1.0
    state["torso_firmness"] = 1.0
    state["time"] = -np.inf
    return state
