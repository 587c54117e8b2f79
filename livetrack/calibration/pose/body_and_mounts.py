"""From a recognised T-pose, or quiet standing, to the performer's proportions, the mounts and the floor."""

import math

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, average_rest_positions, humanoid
from livetrack.body.limbs import ARMS, LEFT_ARM, LEGS, Leg, Limb
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.pose.figure import SPAN_IN_STATURES
from livetrack.calibration.pose.outcome import TPose
from livetrack.calibration.pose.stance import Stance
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import aligning, from_rotation_vector, inverse, multiply, rotate
from livetrack.tracking.mount import Mount
from livetrack.tracking.placement import usual_height_line, usual_rest_position
from livetrack.tracking.roles import BONE_OF_ROLE, place_of

_UNCERTAINTY_M = 0.02

# How well a device's height above the floor is known from the stature. Straps slide; eyes do not.
_HEIGHT_SPREAD_M = {"head": 0.015, "foot": 0.02, "hand": 0.08, "elbow": 0.06, "wrist": 0.07, "ankle": 0.06}
_USUAL_HEIGHT_SPREAD_M = 0.10
_SPAN_SPREAD_M = 0.09
# What stands in for the span where the arms carry nothing.
_USUAL_STATURE_M = 1.72
_STATURE_SPREAD_M = 0.15
# The floor is moved only if it is found further from 0 than this, plus so many of its standard deviations.
_FLOOR_SLACK_M = 0.03
_FLOOR_DEVIATIONS = 3.0

# How well a device's place tells where the body stands, across and ahead.
_STANDING_SPREAD_M = {
    "head": (0.015, 0.03),
    "waist": (0.04, 0.03),
    "hand": (0.03, 0.06),
    "ankle": (0.03, 0.05),
    "foot": (0.03, 0.03),
}
_USUAL_STANDING_SPREAD_M = (0.04, 0.08)
_ON_TRUNK = ("waist", "chest")  # worn in front, behind or on the side
_ON_THE_SIDE_M = 0.08  # from the middle
_HORIZONTAL = [0, 2]

_ARM_SCALINGS = 4  # each moves the shoulders that the next measures from
_MOST_LEAN_RAD = 0.08


def calibrate_from_stance(stance: Stance, pose: TPose) -> Calibration:
    """Return the body, mounts and floor that a stance shows, given its devices' roles and its facing.

    Here and in the functions below, `seen` has each role's position in the body's axes: X to the left and Z ahead.
    """
    body_from_world = inverse(pose.world_from_body)
    seen = {role: rotate(body_from_world, stance.positions[index]) for role, index in pose.worn.items()}
    stature_m, floor_y = _stature_and_floor(seen, pose.arm_place)
    average = average_rest_positions(stature_m)
    x, z = _standing_point(seen, humanoid(average))
    seen = {role: position - (x, floor_y, z) for role, position in seen.items()}
    body = humanoid(_with_arms(average, seen))

    held = Motion.rigid(body, body.offsets[:1], _held_pose(body, seen)[None], 0.0)
    (bone_positions,), (body_from_bones,) = held.world_poses()
    mounts = []
    for role, index in pose.worn.items():
        bone = BONE_OF_ROLE[role]
        bone_from_body = inverse(body_from_bones[bone])
        body_from_device = multiply(body_from_world, stance.rotations[index])
        mount = Mount(
            device=stance.devices[index].serial,
            role=role,
            position=rotate(bone_from_body, seen[role] - bone_positions[bone]),
            rotation=multiply(bone_from_body, body_from_device),
        )
        mounts.append(mount)
    return Calibration(body, tuple(mounts), floor_y=floor_y, uncertainty_m=_UNCERTAINTY_M)


def _stature_and_floor(seen: dict[str, Floats], arm_place: str) -> tuple[float, float]:
    """Return the stature and the floor's height, in metres, by weighted least squares.

    Each device gives an equation, height = slope × stature + intercept + floor, and the arms give one more,
    span = usual span × stature. Each is divided by its spread.
    """
    equations = []  # the stature's coefficient, the floor's, and the right-hand side
    for role, position in seen.items():
        slope, intercept_m = usual_height_line(role)
        spread_m = _HEIGHT_SPREAD_M.get(place_of(role), _USUAL_HEIGHT_SPREAD_M)
        equations.append(np.array([slope, 1.0, position[1] - intercept_m]) / spread_m)
    if arm_place:
        span_m = np.linalg.norm(seen["left_" + arm_place] - seen["right_" + arm_place])
        equations.append(np.array([SPAN_IN_STATURES[arm_place], 0.0, span_m]) / _SPAN_SPREAD_M)
    else:
        equations.append(np.array([1.0, 0.0, _USUAL_STATURE_M]) / _STATURE_SPREAD_M)
    by_stature, by_floor, target = np.transpose(equations)

    design = np.column_stack([by_stature, by_floor])
    covariance = np.linalg.inv(design.T @ design)
    stature_m, floor_y = covariance @ design.T @ target
    # A room set-up knows the floor better than we can, so it stands unless the body clearly contradicts it.
    if abs(floor_y) < _FLOOR_SLACK_M + _FLOOR_DEVIATIONS * math.sqrt(covariance[1, 1]):
        return float(by_stature @ target / (by_stature @ by_stature)), 0.0
    return float(stature_m), float(floor_y)


def _standing_point(seen: dict[str, Floats], body: Skeleton) -> Floats:
    """Return the x and z of the point below the hips: the weighted mean of where each device would put it."""
    points = {role: (seen[role] - usual_rest_position(role, body))[_HORIZONTAL] for role in seen}
    weights = {role: np.array(_STANDING_SPREAD_M.get(place_of(role), _USUAL_STANDING_SPREAD_M)) ** -2 for role in seen}

    def mean_point(roles: list[str]) -> Floats:
        return np.average([points[role] for role in roles], axis=0, weights=[weights[role] for role in roles])

    # The other devices show on which side of the trunk a device is worn.
    middle = mean_point([role for role in seen if role not in _ON_TRUNK])
    for role in seen.keys() & _ON_TRUNK:
        across_m, ahead_m = seen[role][_HORIZONTAL] - middle
        if abs(across_m) < _ON_THE_SIDE_M:
            depth_m = math.copysign(usual_rest_position(role, body)[2], ahead_m)
            points[role][1] = seen[role][2] - depth_m
        else:
            del points[role]  # on the side it says little
    return mean_point(list(points))


def _with_arms(rest: Floats, seen: dict[str, Floats]) -> Floats:
    """Return the rest positions with the shoulders and arms scaled to reach the hands' devices, if both are worn.

    No other device has a known place along its bone.
    """
    hands = [_role_on(arm, "hand") for arm in ARMS]
    if not all(role in seen for role in hands):
        return rest
    arm_joints = [joint for arm in ARMS for joint in arm.bones]
    rest = rest.copy()
    for _ in range(_ARM_SCALINGS):
        body = humanoid(rest)
        shoulders = rest[[arm.upper for arm in ARMS]]
        seen_reach_m = np.linalg.norm([seen[role] for role in hands] - shoulders, axis=1).mean()
        usual_reach_m = np.linalg.norm([usual_rest_position(role, body) for role in hands] - shoulders, axis=1).mean()
        rest[arm_joints, 0] *= 1.0 + (seen_reach_m - usual_reach_m) / rest[LEFT_ARM.end, 0]
    return rest


def _held_pose(body: Skeleton, seen: dict[str, Floats]) -> Floats:
    """Return the local rotations of the pose as it was really held: arms drooping or leading, feet apart."""
    local_rotations = np.tile(IDENTITY, (len(BONES), 1))
    for arm in ARMS:
        if role := _first_worn(seen, arm, ("hand", "wrist")):
            shoulder = body.rest_positions[arm.upper]
            local_rotations[arm.upper] = aligning(usual_rest_position(role, body) - shoulder, seen[role] - shoulder)
    for leg in LEGS:
        if role := _first_worn(seen, leg, ("foot", "ankle")):
            turn = _turn_of_leg(body, leg, role, seen[role])
            local_rotations[leg.upper] = turn
            local_rotations[leg.end] = inverse(turn)  # the foot stays flat
    return local_rotations


def _turn_of_leg(body: Skeleton, leg: Leg, role: str, position: Floats) -> Floats:
    """Return the turn of a straight leg, at the hip, that its lowest device shows by being at this position."""
    drop_m = body.rest_positions[leg.upper, 1] - position[1]
    leftward_m, _, ahead_m = position - usual_rest_position(role, body)
    spread_rad = math.atan2(leftward_m, drop_m)
    lean_rad = 0.0
    if place_of(role) == "ankle":
        # People stand with their ankles a little behind their hips. A device ahead may just be worn in front.
        lean_rad = min(max(math.atan2(-ahead_m, drop_m), 0.0), _MOST_LEAN_RAD)
    return from_rotation_vector([lean_rad, 0.0, spread_rad])


def _role_on(limb: Limb, place: str) -> str:
    return f"{limb.side.lower()}_{place}"


def _first_worn(seen: dict[str, Floats], limb: Limb, places: tuple[str, ...]) -> str:
    """Return the role at the first of these places on a limb that has a device; nothing if none has."""
    roles = (_role_on(limb, place) for place in places)
    return next((role for role in roles if role in seen), "")
