"""The cost that each frame minimises, and the goals that it is made of.

The unknowns are the hips' pose and every other joint's three angles θ. With p a point on a bone, R the bone's rotation
and a star for what is wanted, a frame minimises, within the joints' limits,

      Σ devices   |w (p - p*)|² + |v log(R R*⁻¹)|²    where each device has its bone        (device_goals)
    + Σ believed  |w (p - p*)|² + |v log(R R*⁻¹)|²    where the prior expects some joints   (prior_goals)
    + Σ feet      |w (p - p*)|² + |v log(R R*⁻¹)|²    where a heel or toe is held or steps  (foot_goals)
    + Σ barriers  min(0, n · (p - p*))²               the floor, the torso and balance      (prior.barriers)
    + Σ angles    k (θ - θ*)²                         what each joint prefers               (prior_goals)

The weights w and v are one over the error to be expected, in metres and in radians, and a stiffness k is one over its
square. So the least cost is the most probable pose, if those errors are Gaussian. `ik.solver` looks for it by
Levenberg-Marquardt, starting from the last frame's pose.
"""

from typing import NamedTuple

import numpy as np

from livetrack.arrays import Records


class Goals(NamedTuple):
    """The one array of goals that the solver takes, and a view of each of its sections."""

    whole: Records
    devices: Records  # one for each mount
    believed: Records  # one for each of the prior's POINTS
    feet: Records  # (2, 2): for the left and the right foot, the heel and the toe
    barriers: Records


def join_goals(*, devices: Records, believed: Records, feet: Records, barriers: Records) -> Goals:
    """Copy the sections into one array."""
    sections = [devices, believed, feet.ravel(), barriers]
    whole = np.concatenate(sections)
    ends = np.cumsum([len(section) for section in sections])
    device_view, believed_view, feet_view, barrier_view = np.split(whole, ends[:-1])
    return Goals(whole, device_view, believed_view, feet_view.reshape(feet.shape), barrier_view)
