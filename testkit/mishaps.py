"""Ways in which a rig stops fitting its calibration. Each gives the mounts on which the devices really are."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from livetrack.body.humanoid import humanoid
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.misfit import Misfit
from livetrack.geometry.rotations import directions, from_rotation_vector, multiply, rotate
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.tracking.frame import Frame
from livetrack.tracking.mount import Mount

Mounts = tuple[Mount, ...]


def swapped(mounts: Sequence[Mount], first: str, second: str, keeps_rotation: bool) -> Mounts:
    """Put the devices of two roles in each other's places, each turned as it was or as the other was."""
    by_role = {mount.role: mount for mount in mounts}
    places = {first: by_role[second], second: by_role[first]}

    def moved(own: Mount) -> Mount:
        place = places.get(own.role, own)
        return Mount(own.device, place.role, place.position, own.rotation if keeps_rotation else place.rotation)

    return tuple(map(moved, mounts))


def shifted(mounts: Sequence[Mount], role: str, turn_deg: ArrayLike = (0, 0, 0), slide_m: ArrayLike = 0.0) -> Mounts:
    """Turn one role's strap about its bone's joint, by a rotation vector, and then slide it."""
    turn = from_rotation_vector(np.radians(turn_deg))
    slide = np.asarray(slide_m, float)
    return tuple(
        replace(mount, position=rotate(turn, mount.position) + slide, rotation=multiply(turn, mount.rotation))
        if mount.role == role
        else mount
        for mount in mounts
    )


def resized(calibration: Calibration, ratio: float) -> Calibration:
    """Return the calibration of someone who is this many times as large."""
    mounts = tuple(replace(mount, position=ratio * mount.position) for mount in calibration.mounts)
    return replace(calibration, body=humanoid(ratio * calibration.body.rest_positions), mounts=mounts)


def backwards(calibration: Calibration) -> Calibration:
    """Return the calibration that a T-pose gives if its back is taken for its front, and so its left for its right."""
    half_turn = from_rotation_vector((0.0, np.pi, 0.0))
    other_sides = {"left": "right", "right": "left"}
    mounts = []
    for mount in calibration.mounts:
        role = "_".join(other_sides.get(word, word) for word in mount.role.split("_"))
        mounts.append(Mount(mount.device, role, rotate(half_turn, mount.position), multiply(half_turn, mount.rotation)))
    return replace(calibration, mounts=tuple(mounts))


def inexact(calibration: Calibration, rng: np.random.Generator) -> Calibration:
    """Return a calibration that is sound, though every mount is 2 to 4 cm and 5 to 15 degrees off."""
    mounts = []
    for mount in calibration.mounts:
        way, axis = directions(rng.normal(size=(2, 3)))
        turn = from_rotation_vector(axis * np.radians(rng.uniform(5.0, 15.0)))
        position = mount.position + way * rng.uniform(0.02, 0.04)
        mounts.append(replace(mount, position=position, rotation=multiply(turn, mount.rotation)))
    return replace(calibration, mounts=tuple(mounts), uncertainty_m=0.02)


def misfits_in(frames: Iterable[Frame], calibration: Calibration) -> list[tuple[float, Misfit]]:
    """Return each misfit that a live run would report, with the time at which it would."""
    results = map(PerformerPipeline(calibration).step, frames)
    return [(result.frame.time, event) for result in results for event in result.events if isinstance(event, Misfit)]
