"""What edits do to a layout of virtual trackers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES
from livetrack.body.motion import Motion, Pose
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.model_toml import load_model
from livetrack.geometry.rotations import inverse, rotate
from livetrack.simulation.layouts import FARTHEST_OFFSET_M, Layout, Tracker, nearest_role
from livetrack.simulation.models import Model, Stage
from livetrack.simulation.trackers import serial_of
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import parse_role

Stages = Sequence[tuple[str, Mapping[str, object]]]  # virtualizers' names, each with its parameters


class Placed(NamedTuple):
    bone: str
    role: str
    offset_m: tuple[float, ...] | None  # None for the usual place on the skin
    turn_degrees: tuple[float, ...]
    model: str | None  # the name of its own, if it has one
    stages: list[tuple[str, dict[str, object]]]


def tracker_in(layout: Layout, serial: str) -> Tracker:
    by_serial = {tracker.serial: tracker for tracker in layout.trackers}
    if serial not in by_serial:
        raise unknown_name("tracker", serial, by_serial)
    return by_serial[serial]


def _three(values: ArrayLike, name: str, longest: float) -> Floats:
    array = np.array(values, float)
    if array.shape != (3,) or not np.linalg.norm(array) <= longest:
        raise LivetrackError(f"{name} is {values!r}. Give x, y and z, together no more than {longest:g}.")
    return array


def placed(
    layout: Layout,
    serial: str | None,
    bone: str,
    offset_m: ArrayLike | None,
    role: str | None,
    turn_degrees: ArrayLike | None,
) -> tuple[Layout, str]:
    """With a tracker moved, or without a serial number a new one. On another bone it takes that bone's role."""
    if bone not in BONE_INDEX:
        raise unknown_name("bone", bone, BONES)
    old, index = tracker_in(layout, serial) if serial else None, BONE_INDEX[bone]
    role = parse_role(role) if role else old.role if old and old.bone == index else nearest_role(index)
    if not old:
        names = (serial_of(role) + (f"-{number}" if number > 1 else "") for number in count(1))
        serial = next(name for name in names if all(name != other.serial for other in layout.trackers))
    assert serial
    new = Tracker(serial, role, index, None if offset_m is None else _three(offset_m, "The offset", FARTHEST_OFFSET_M))
    new = replace(
        new, turn_degrees=_three((old or new).turn_degrees if turn_degrees is None else turn_degrees, "The turn", 720)
    )
    trackers = tuple(new if each is old else each for each in layout.trackers) if old else (*layout.trackers, new)
    return replace(layout, trackers=trackers), serial


def without(layout: Layout, serial: str) -> Layout:
    gone = tracker_in(layout, serial)
    return replace(with_model(layout, serial, None), trackers=tuple(t for t in layout.trackers if t is not gone))


def with_model(layout: Layout, serial: str, model: str | Stages | None) -> Layout:
    tracker_in(layout, serial)
    models = {other: own for other, own in layout.models.items() if other != serial}
    if isinstance(model, str):
        models[serial] = load_model(model)
    elif model is not None:
        models[serial] = Model("custom", (tuple(Stage(kind, dict(values)) for kind, values in model),))
    return replace(layout, models=models)


def described(layout: Layout) -> dict[str, Placed]:
    placed = {}
    for tracker in layout.trackers:
        model = layout.models.get(tracker.serial)
        stages = model.stages_for(Device(tracker.serial, tracker.role)) if model else ()
        place = (
            BONES[tracker.bone],
            tracker.role,
            None if tracker.offset_m is None else tuple(tracker.offset_m.tolist()),
        )
        own = model.name if model else None, [(stage.kind, dict(stage.values)) for stage in stages]
        placed[tracker.serial] = Placed(*place, tuple(tracker.turn_degrees.tolist()), *own)
    return placed


def tracker_poses(layout: Layout, pose: Pose) -> Floats:
    """(trackers, 7), in the world."""
    if not layout.trackers:
        return np.zeros((0, 7))
    return layout.frames(Motion.still(pose))[0].poses.astype(float)


def offset_on_bone(pose: Pose, bone: int, point: Floats) -> Floats:
    positions, rotations = pose.world_poses()
    return rotate(inverse(rotations[bone]), point - positions[bone])
