"""A motion in another unit and other axes."""

from dataclasses import replace

from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import multiply, rotate


def in_world(motion: Motion, scale: float, rotation: Floats) -> Motion:
    """Return the motion scaled, and turned about the origin."""
    translations = scale * motion.translations
    translations[:, 0] = rotate(rotation, translations[:, 0])
    rotations = motion.local_rotations.copy()
    rotations[:, 0] = multiply(rotation, rotations[:, 0])
    skeleton = replace(motion.skeleton, offsets=scale * motion.skeleton.offsets)
    return Motion(skeleton, translations, rotations, motion.frame_time_s)
