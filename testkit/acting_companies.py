"""Several people in one room, who strike a careless pose together and go straight into optical mocap clips."""

from collections.abc import Sequence

import numpy as np

from livetrack.body.limbs import HIPS
from livetrack.body.motion import Motion
from livetrack.geometry.level_moves import yaws_of
from livetrack.geometry.rotations import multiply, rotate, unit_length
from livetrack.simulation.population.drawing import turns
from livetrack.simulation.population.holding import A_POSE, T_POSE
from livetrack.tracking.frame import Device, Frame
from testkit.companies import Company, Staging, layouts_of, places_of
from testkit.worn_rig import worn_anyhow


def draw_acting_company(rng: np.random.Generator, clips: Sequence[Motion], staging: Staging) -> Company:
    """Return people who each play one of the clips, which share a length and a rate, from where they posed.

    They take no notice of each other, and so may walk through each other. Straps wobble, and no device has a role.
    """
    spots_m, headings = places_of(rng, staging)
    arms = staging.arms or (T_POSE, A_POSE)[rng.integers(2)]
    tracks = []
    owners: list[int] = []
    for person, roles in enumerate(layouts_of(rng, staging)):
        worn = worn_anyhow(clips[int(rng.integers(len(clips)))], roles, int(rng.integers(2**32)), arms)
        facing_rad = yaws_of(worn.motion.local_rotations[0, HIPS])
        turn = multiply(headings[person], turns(y=-np.degrees(facing_rad)))
        from_hips_m = [frame.positions for frame in worn.frames] - worn.motion.translations[0, HIPS] * (1.0, 0.0, 1.0)
        rotations = multiply(turn, np.array([frame.rotations for frame in worn.frames], float))
        if person and roles[0] == "head":  # a tracker, turned any way
            rotations[:, 0] = multiply(rotations[:, 0], unit_length(rng.normal(size=4)))
        tracks.append(np.concatenate([spots_m[person] + rotate(turn, from_hips_m), rotations], axis=-1))
        owners += [person] * len(roles)
    order = rng.permutation(len(owners))
    devices = tuple(Device(f"LHR-{number:02}") for number in rng.permutation(len(owners)))
    poses = np.concatenate(tracks, axis=1)[:, order]
    frame_time_s = clips[0].frame_time_s
    frames = [Frame.from_poses(at * frame_time_s, devices, each[:, :3], each[:, 3:]) for at, each in enumerate(poses)]
    truth = [
        frozenset(device.serial for device, at in zip(devices, order, strict=True) if owners[at] == person)
        for person in range(staging.people)
    ]
    return Company(frames, truth, 0.0)
