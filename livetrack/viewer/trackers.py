"""What edits do to a layout of virtual trackers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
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
_MOST_TURN_DEGREES = 720


class Placed(NamedTuple):
    """A virtual tracker as a script or a form sees it, in plain values."""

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


def _checked_vector(values: ArrayLike, name: str, longest: float) -> Floats:
    array = np.array(values, float)
    if array.shape != (3,) or not np.linalg.norm(array) <= longest:
        raise LivetrackError(f"{name} is {values!r}. Give x, y and z, together no more than {longest:g}.")
    return array


def _unused_serial(layout: Layout, role: str) -> str:
    taken = {tracker.serial for tracker in layout.trackers}
    numbered = (f"{serial_of(role)}-{number}" for number in count(2))
    return next(serial for serial in chain([serial_of(role)], numbered) if serial not in taken)


def placed(
    layout: Layout,
    serial: str | None,
    bone: str,
    offset_m: ArrayLike | None,
    role: str | None,
    turn_degrees: ArrayLike | None,
) -> tuple[Layout, str]:
    """Return the layout with a tracker moved, or with a new one if no serial is given, and that tracker's serial.

    Unless a role is given, a tracker that comes to another bone takes that bone's role.
    """
    if bone not in BONE_INDEX:
        raise unknown_name("bone", bone, BONES)
    bone_index = BONE_INDEX[bone]
    old = tracker_in(layout, serial) if serial else None
    if role:
        role = parse_role(role)
    elif old and old.bone == bone_index:
        role = old.role
    else:
        role = nearest_role(bone_index)
    if turn_degrees is None:
        turn_degrees = old.turn_degrees if old else np.zeros(3)
    new = Tracker(
        serial=old.serial if old else _unused_serial(layout, role),
        role=role,
        bone=bone_index,
        offset_m=None if offset_m is None else _checked_vector(offset_m, "The offset", FARTHEST_OFFSET_M),
        turn_degrees=_checked_vector(turn_degrees, "The turn", _MOST_TURN_DEGREES),
    )
    trackers = [new if tracker is old else tracker for tracker in layout.trackers]
    if not old:
        trackers.append(new)
    return replace(layout, trackers=tuple(trackers)), new.serial


def without(layout: Layout, serial: str) -> Layout:
    """Return the layout without a tracker, or its model."""
    gone = tracker_in(layout, serial)
    others = tuple(tracker for tracker in layout.trackers if tracker is not gone)
    return replace(with_model(layout, serial, None), trackers=others)


def with_model(layout: Layout, serial: str, model: str | Stages | None) -> Layout:
    """Return the layout with a tracker's own hardware model set by name, by file or by its stages, or taken away."""
    tracker_in(layout, serial)  # raises if there is none
    models = {other: own for other, own in layout.models.items() if other != serial}
    if isinstance(model, str):
        models[serial] = load_model(model)
    elif model is not None:
        stages = tuple(Stage(kind, dict(values)) for kind, values in model)
        models[serial] = Model("custom", (stages,))
    return replace(layout, models=models)


def described(layout: Layout) -> dict[str, Placed]:
    """Return each tracker of a layout in plain values, by its serial."""
    return {tracker.serial: _in_plain_values(tracker, layout.models.get(tracker.serial)) for tracker in layout.trackers}


def _in_plain_values(tracker: Tracker, model: Model | None) -> Placed:
    stages = model.stages_for(Device(tracker.serial, tracker.role)) if model else ()
    return Placed(
        bone=BONES[tracker.bone],
        role=tracker.role,
        offset_m=None if tracker.offset_m is None else tuple(tracker.offset_m.tolist()),
        turn_degrees=tuple(tracker.turn_degrees.tolist()),
        model=model.name if model else None,
        stages=[(stage.kind, dict(stage.values)) for stage in stages],
    )


def tracker_poses(layout: Layout, pose: Pose) -> Floats:
    """Return where a layout's trackers (trackers, 7) are in the world, on a body in this pose."""
    if not layout.trackers:
        return np.zeros((0, 7))
    return layout.frames(Motion.still(pose))[0].poses.astype(float)


def offset_on_bone(pose: Pose, bone: int, point: Floats) -> Floats:
    """Return a point of the world in the frame of one bone of a pose."""
    positions, rotations = pose.world_poses()
    return rotate(inverse(rotations[bone]), point - positions[bone])
