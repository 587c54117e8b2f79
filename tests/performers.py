"""People whose true bodies are known, for the tests of profiles."""

from functools import cache

import numpy as np

from livetrack.body.humanoid import both_sides, humanoid
from livetrack.body.limbs import HIPS
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.profile import Profile
from livetrack.formats.documents.profile_folder import save_profile
from livetrack.geometry.rotations import from_rotation_vector, multiply
from livetrack.tracking.roles import LAYOUTS
from testkit.worn_rig import worn_frames
from tests.support import demo_motion

LONG_BONES = both_sides("LowerArm", "Hand", "LowerLeg", "Foot")  # by the joint at the far end


@cache
def lively(size=1.0):
    """The demo's T-pose and walk by someone of this relative size, who swings and bends every limb meanwhile."""
    motion = demo_motion()
    times = np.arange(len(motion))[:, None, None] * motion.frame_time_s
    begun = np.clip(times - 1.2, 0, 1)
    phases = times * np.random.default_rng(0).uniform(1, 3, (22, 3))
    turns = np.zeros_like(phases)
    swung = both_sides("UpperArm", "Hand", "UpperLeg", "Foot")
    turns[:, swung] = 0.3 * np.sin(phases[:, swung])
    knees = both_sides("LowerLeg")
    turns[:, knees, 0] = 0.4 * (1 - np.cos(phases[:, knees, 0]))
    rotations = multiply(motion.local_rotations, from_rotation_vector(begun * turns))
    hips = motion.translations[:, HIPS] + begun[:, 0] * (0, 0.1, 0)
    return Motion.rigid(humanoid(size * motion.skeleton.rest_positions), size * hips, rotations, motion.frame_time_s)


@cache
def day(seed, size=1.0):
    """The frames of `lively` in ten devices, whose straps sit otherwise with each seed."""
    return worn_frames(lively(size), LAYOUTS[10], seed)


def start_mistaken_profile(name):
    """Save and return a profile of the right height, but whose knees are 5 cm too high."""
    rest = lively().skeleton.rest_positions
    rest[both_sides("LowerLeg"), 1] += 0.05
    profile = Profile.of(name, Calibration(humanoid(rest), mounts=()))
    save_profile(profile)
    return profile


def bone_error_m(body):
    """How far a body's long bones are from the true ones, on average."""
    found, true = (np.linalg.norm(each.offsets[LONG_BONES], axis=1) for each in (body, lively().skeleton))
    return abs(found - true).mean()
