"""Showing the devices to the learned prior, and turning its belief into goals and preferred angles.

With each value, the network gives a spread σ: how far off it usually is. With s the preset's prior strength,

    a believed point, or the hips' rotation, has the weight  √s trust / (σ + least σ)
    a believed angle has the stiffness                        s trust / (σ + least σ)², and a little of its joint's own

A weight is squared in the cost and a stiffness is not, hence the root. The network is surer than it should be about
people it has not seen, so each trust is below 1, and no spread counts as less than a least one.

The less sure a calibration is, the more of what the devices seem to say of a joint is its error. So each angle is also
drawn to the relaxed pose of `prior.anatomy`, in proportion to the calibration's uncertainty.
"""

import math

from livetrack.arrays import Record, Records
from livetrack.body.humanoid import BONES, PARENTS, part_of
from livetrack.body.limbs import HIPS
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import quaternion
from livetrack.geometry.vectors import store, vector
from livetrack.ik.model import apply_angles, make_goals
from livetrack.pipeline.device_goals import bone_pose
from livetrack.prior.features import POINTS, WATCHED, observe

_POINT_TRUST = 0.55
_HIPS_TRUST = 0.7
_ANGLE_TRUST = 0.25
_ANATOMY_TRUST = 0.1  # in the stiffness of prior.anatomy, which keeps a knee a hinge where the network is unsure
_RELAXED_TRUSTS_PER_M = {"Shoulder": 100.0, "UpperArm": 60.0, "LowerArm": 60.0}  # a pose shows these bones least
_USUAL_RELAXED_TRUST_PER_M = 25.0
_LEAST_POINT_SPREAD_M = 0.005
_LEAST_HIPS_SPREAD_RAD = 0.02
_LEAST_ANGLE_SPREAD_RAD = 0.08
_WANDER_RAD2_PER_S = 3.0  # how fast an angle's variance grows from its last value, as in a random walk
_SHORTEST_FRAME_S = 1e-4  # keeps the pull to the last value finite

WATCHED_HIPS = WATCHED.index(HIPS)
_BELIEVED_HIPS = POINTS.index(HIPS)


def _watched_at(joint: int) -> tuple[int, int]:
    """Return where in WATCHED the two bones that meet at a joint are. If only one is watched, it is given twice."""
    places = [WATCHED.index(bone) for bone in (joint, PARENTS[joint]) if bone in WATCHED]
    return places[0], places[-1]


_WATCHED_AT_POINT = tuple(_watched_at(joint) for joint in POINTS)


def relaxed_trusts(uncertainty_m: float) -> list[float]:
    """Return the share of each joint's anatomical stiffness that draws it to the relaxed pose."""
    return [uncertainty_m * _RELAXED_TRUSTS_PER_M.get(part_of(bone), _USUAL_RELAXED_TRUST_PER_M) for bone in BONES]


def believed_goals() -> Records:
    """Return a goal for each joint whose position the prior predicts, with no target or weight yet."""
    goals = make_goals(len(POINTS))
    goals["joint"] = POINTS
    return goals


@compiled
def show_to_prior(worn: Records, device_goals: Records, joints: Records, seen: Records, elapsed_s: float) -> None:
    """Bring what the prior sees of each watched bone up to date, from the first trusted device on it."""
    for index in range(len(seen)):
        seen[index].tracked = False
    for index in range(len(worn)):
        bone = seen[worn[index].watched]
        if worn[index].lost_s == 0.0 and not bone.tracked:
            bone.tracked = True
            position, rotation = bone_pose(device_goals[index])
            observe(bone, position, rotation, elapsed_s)
    for index in range(len(worn)):
        bone = seen[worn[index].watched]
        if not bone.tracked:  # it trails the solved bone, so that it has a past when its device is back
            joint = joints[device_goals[index].joint]
            observe(bone, vector(joint.position), quaternion(joint.rotation), elapsed_s)


@compiled
def start_from_belief(belief: Record, joints: Records) -> None:
    """Put the body in the pose that the prior believes, as far as the joints' limits allow."""
    for index in range(1, len(joints)):
        joint = joints[index]
        for axis in range(3):
            joint.angles[axis] = min(max(belief.angles[index, axis], joint.lower[axis]), joint.upper[axis])
    store(joints[HIPS].translation, vector(belief.points[_BELIEVED_HIPS]))
    store(joints[HIPS].local_rotation, quaternion(belief.hips_rotation))
    apply_angles(joints)


@compiled
def aim_believed(goals: Records, belief: Record, seen: Records, prior_strength: float) -> None:
    """Aim goals at the believed points and the hips' believed rotation. What a device measures gets no weight."""
    strength = math.sqrt(prior_strength)
    for index in range(len(goals)):
        below, above = _WATCHED_AT_POINT[index]
        is_measured = seen[below].tracked or seen[above].tracked
        trust = 0.0 if is_measured else strength * _POINT_TRUST
        across = trust / (belief.point_spreads[index, 0] + _LEAST_POINT_SPREAD_M)
        upward = trust / (belief.point_spreads[index, 1] + _LEAST_POINT_SPREAD_M)
        store(goals[index].position, vector(belief.points[index]))
        store(goals[index].position_weight, (across, upward, across))

    hips = goals[_BELIEVED_HIPS]
    trust = 0.0 if seen[WATCHED_HIPS].tracked else strength * _HIPS_TRUST
    store(hips.rotation, quaternion(belief.hips_rotation))
    hips.rotation_weight = trust / (belief.hips_spread + _LEAST_HIPS_SPREAD_RAD)


@compiled
def prefer_angles(state: Record, joints: Records, elapsed_s: float) -> None:
    """Pull each angle towards the belief, the relaxed pose and its last value, by one spring that acts as all three.

    Up to a constant, Σ kᵢ (θ - θᵢ)² = k (θ - θ*)², with k = Σ kᵢ and θ* = Σ kᵢ θᵢ / k. The spring to the last value has
    the stiffness 1 / (wander dt), so it smooths alike at any frame rate.
    """
    steadiness = 0.0
    if state.smooths:
        steadiness = 1.0 / (_WANDER_RAD2_PER_S * max(elapsed_s, _SHORTEST_FRAME_S))
    belief = state.belief
    for index in range(1, len(joints)):
        joint = joints[index]
        for axis in range(3):
            spread = belief.angle_spreads[index, axis] + _LEAST_ANGLE_SPREAD_RAD
            anatomical = state.anatomical_stiffness[index, axis]
            believed = state.prior_strength * (_ANGLE_TRUST / spread**2 + _ANATOMY_TRUST * anatomical)
            relaxed = state.prior_strength * state.relaxed_trusts[index] * anatomical
            stiffness = believed + relaxed + steadiness
            pull = believed * belief.angles[index, axis] + steadiness * joint.angles[axis]
            pull += relaxed * state.relaxed_angles[index, axis]
            joint.stiffness[axis] = stiffness
            joint.preferred[axis] = pull / stiffness
