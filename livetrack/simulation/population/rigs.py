"""People in their devices, holding a pose."""

from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.shape import offsets_of
from livetrack.geometry.rotations import multiply, rotate
from livetrack.simulation.population.builds import Builds
from livetrack.simulation.population.holding import Holding, posed
from livetrack.simulation.population.wearing import Wearing
from livetrack.tracking.mount import Mount
from livetrack.tracking.roles import BONE_OF_ROLE, WORN_ROLES

_WORN_BONES = [BONE_OF_ROLE[role] for role in WORN_ROLES]


@dataclass(frozen=True, eq=False)
class Rigs:
    """All that is true of some people who hold a pose, with a device for each of WORN_ROLES."""

    builds: Builds
    wearing: Wearing
    holding: Holding
    joint_positions_m: Floats  # (people, joints, 3), in the world
    joint_rotations: Floats
    device_positions_m: Floats  # (people, roles, 3)
    device_rotations: Floats


def rigs_of(builds: Builds, wearing: Wearing, holding: Holding) -> Rigs:
    """Return these people as they stand at the origin, facing about +Z."""
    positions_m, rotations = posed(offsets_of(builds.shapes), holding)
    world_from_bone = rotations[:, _WORN_BONES]
    return Rigs(
        builds=builds,
        wearing=wearing,
        holding=holding,
        joint_positions_m=positions_m,
        joint_rotations=rotations,
        device_positions_m=positions_m[:, _WORN_BONES] + rotate(world_from_bone, wearing.positions_m),
        device_rotations=multiply(world_from_bone, wearing.rotations),
    )


def mount_of(wearing: Wearing, person: int, serial: str, role: str) -> Mount:
    """Return one person's mount for a role."""
    at = np.s_[person, WORN_ROLES.index(role)]
    return Mount(serial, role, wearing.positions_m[at], wearing.rotations[at])
