"""People of the simulated population who hold a pose, as frames, and how well a calibration reads them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import both_sides
from livetrack.body.shape import body_of
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.person import Person
from livetrack.calibration.pose.watch import Finding, PoseWatch
from livetrack.geometry.rotations import inverse, multiply, rotate
from livetrack.simulation.population.builds import draw_builds
from livetrack.simulation.population.drawing import turns
from livetrack.simulation.population.holding import draw_holding, spoil
from livetrack.simulation.population.rigs import mount_of, rigs_of
from livetrack.simulation.population.wearing import draw_wearing
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.mount import Mount
from livetrack.tracking.roles import WORN_ROLES

_TIMES_S = np.arange(11) / 10
_LONG_BONE_ENDS = both_sides("LowerArm", "Hand", "LowerLeg", "Foot")


class HeldRig(NamedTuple):
    truth: Calibration
    positions_m: Floats  # of its devices, somewhere in the room and facing any way
    rotations: Floats

    def frames(self, roles: Sequence[str] | None = None) -> list[Frame]:
        """Return a second of the pose. The devices come with these roles, or else with their true ones."""
        mounts = self.truth.mounts
        roles = [mount.role for mount in mounts] if roles is None else roles
        devices = tuple(Device(mount.device, role) for mount, role in zip(mounts, roles, strict=True))
        return [Frame.from_poses(time, devices, self.positions_m, self.rotations) for time in _TIMES_S.tolist()]

    def joint_error_m(self, found: Calibration) -> float:
        """Return how far the joints that the devices ride on are from the true ones, by a calibration's account."""
        mounts = {mount.device: mount for mount in found.mounts}

        def joint_from_device(mount: Mount) -> Floats:
            return rotate(inverse(mount.rotation), mount.position)

        errors = [joint_from_device(true) - joint_from_device(mounts[true.device]) for true in self.truth.mounts]
        return float(np.linalg.norm(errors, axis=1).mean())

    def bone_error_m(self, found: Calibration) -> float:
        """Return the mean error in the lengths of the limbs' long bones."""
        errors = (found.body.offsets - self.truth.body.offsets)[_LONG_BONE_ENDS]
        return float(np.linalg.norm(errors, axis=1).mean())


def held_rigs(
    seed: int,
    count: int,
    roles: Sequence[str],
    arms: tuple[float, float] | None = None,
    is_seated: bool | None = False,
    is_spoiled: bool = False,
) -> Iterator[HeldRig]:
    """Give people who wear devices in these roles. A spoiled pose is no calibration pose."""
    rng = np.random.default_rng(seed)
    builds = draw_builds(rng, count)
    holding = draw_holding(rng, count, arms, is_seated, builds.is_real)
    if is_spoiled:
        spoil(rng, holding)
    rigs = rigs_of(builds, draw_wearing(rng, builds), holding)
    columns = [WORN_ROLES.index(role) for role in roles]
    for person in range(count):
        mounts = tuple(mount_of(rigs.wearing, person, f"LHR-{index}", role) for index, role in enumerate(roles))
        heading = turns(y=rng.uniform(0.0, 360.0))
        spot_m = rng.uniform(-2.0, 2.0, 3) * (1.0, 0.0, 1.0)
        yield HeldRig(
            truth=Calibration(body_of(builds.shapes[person]), mounts),
            positions_m=spot_m + rotate(heading, rigs.device_positions_m[person, columns]),
            rotations=multiply(heading, rigs.device_rotations[person, columns]),
        )


def finding_in(frames: Sequence[Frame], person: Person | None = None, watch: PoseWatch | None = None) -> Finding | None:
    """Return what a watch first finds in frames whose samples can all be trusted."""
    watch = watch or PoseWatch(person=person)
    return next(filter(None, (watch.observe(frame, np.ones(len(frame.devices), bool)) for frame in frames)), None)
