"""From a recognised T-pose, or quiet standing, to the performer's proportions, the mounts and the floor."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, SIDES, average_rest_positions, both_sides, humanoid
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.pose.recognition import SPAN_IN_STATURES, TPose
from livetrack.calibration.pose.stance import Stance
from livetrack.tracking.mount import Mount
from livetrack.tracking.placement import usual_rest_position
from livetrack.tracking.roles import BONE_OF_ROLE, place_of

_UNCERTAINTY_M = 0.02
_USUAL_STATURE_M, _STATURE_SPREAD_M = 1.72, 0.15
_MOST_LEAN_RAD = 0.08
# How well a device's height above the floor is known from the stature, in metres. Straps slide; eyes do not.
_HEIGHT_SPREAD_M = {"head": 0.015, "foot": 0.02, "hand": 0.08, "elbow": 0.06, "wrist": 0.07, "ankle": 0.06}
_USUAL_HEIGHT_SPREAD_M, _SPAN_SPREAD_M = 0.10, 0.09
# How well a device's place tells where the body stands, across and ahead, in metres.
_STANDING_SPREAD_M = {
    "head": (0.015, 0.03),
    "waist": (0.04, 0.03),
    "hand": (0.03, 0.06),
    "ankle": (0.03, 0.05),
    "foot": (0.03, 0.03),
}
_ON_TRUNK = ("waist", "chest")  # worn in front, behind or on the side
_USUAL_STANDING_SPREAD_M = (0.04, 0.08)


def _stature_and_floor(places: dict[str, Floats], arm_place: str) -> tuple[float, float]:
    """Weighted least squares on the devices' heights and the arms' span."""
    short, tall = (humanoid(average_rest_positions(stature)) for stature in (1.0, 2.0))
    rows, values = [], []
    for role, position in places.items():
        at_short, at_tall = usual_rest_position(role, short)[1], usual_rest_position(role, tall)[1]
        spread = _HEIGHT_SPREAD_M.get(place_of(role), _USUAL_HEIGHT_SPREAD_M)
        rows.append(np.array([at_tall - at_short, 1.0]) / spread)
        values.append((position[1] - (2.0 * at_short - at_tall)) / spread)
    if arm_place:
        rows.append(np.array([SPAN_IN_STATURES[arm_place], 0.0]) / _SPAN_SPREAD_M)
        values.append(np.linalg.norm(places["left_" + arm_place] - places["right_" + arm_place]) / _SPAN_SPREAD_M)
    else:
        rows.append(np.array([1.0, 0.0]) / _STATURE_SPREAD_M)
        values.append(_USUAL_STATURE_M / _STATURE_SPREAD_M)
    design, target = np.array(rows), np.array(values)
    covariance = np.linalg.inv(design.T @ design)
    stature, floor_y = covariance @ design.T @ target
    # A room set-up knows the floor better than we can, so it stands unless the body clearly contradicts it.
    if abs(floor_y) < 0.03 + 3.0 * math.sqrt(covariance[1, 1]):
        return float(design[:, 0] @ target / (design[:, 0] @ design[:, 0])), 0.0
    return float(stature), float(floor_y)


def _standing_point(places: dict[str, Floats], body: Skeleton) -> Floats:
    """The point on the floor below the hips."""
    points = {role: (position - usual_rest_position(role, body))[[0, 2]] for role, position in places.items()}
    weights = {
        role: np.array(_STANDING_SPREAD_M.get(place_of(role), _USUAL_STANDING_SPREAD_M)) ** -2 for role in places
    }
    others = [role for role in places if role not in _ON_TRUNK]
    middle = np.average([points[role] for role in others], axis=0, weights=[weights[role] for role in others])
    for role in places.keys() & _ON_TRUNK:
        across, ahead = places[role][[0, 2]] - middle
        if abs(across) < 0.08:
            points[role][1] = places[role][2] - math.copysign(usual_rest_position(role, body)[2], ahead)
        else:  # on the side, where it says little
            weights[role] *= 0.0
    x, z = np.average(list(points.values()), axis=0, weights=list(weights.values()))
    return np.array([x, 0.0, z])


def _with_arms(rest: Floats, places: dict[str, Floats]) -> Floats:
    """Scale the shoulders and arms so that they reach the hands' devices. No other has a known place on its bone."""
    arms, roles = both_sides("Shoulder", "UpperArm", "LowerArm", "Hand"), ("left_hand", "right_hand")
    rest = rest.copy()
    for _ in range(4 * all(role in places for role in roles)):
        shoulders, body = rest[both_sides("UpperArm")], humanoid(rest)
        seen = np.linalg.norm([places[role] for role in roles] - shoulders, axis=1).mean()
        usual = np.linalg.norm([usual_rest_position(role, body) for role in roles] - shoulders, axis=1).mean()
        rest[arms, 0] *= 1.0 + (seen - usual) / rest[BONE_INDEX["LeftHand"], 0]
    return rest


def _held_pose(body: Skeleton, places: dict[str, Floats]) -> Floats:
    """Local rotations of the pose as it was really held: arms drooping or leading, feet apart."""
    local = Rotation.identity(len(BONES)).as_quat()
    rest = body.rest_positions
    for side in SIDES:
        arm, leg, foot = (BONE_INDEX[side + part] for part in ("UpperArm", "UpperLeg", "Foot"))
        for role in (f"{side.lower()}_{place}" for place in ("hand", "wrist")):
            if role in places:
                aim, _ = Rotation.align_vectors(places[role] - rest[arm], usual_rest_position(role, body) - rest[arm])
                local[arm] = aim.as_quat()
                break
        for role in (f"{side.lower()}_{place}" for place in ("foot", "ankle")):
            if role in places:
                seen, usual = places[role] - rest[leg], usual_rest_position(role, body) - rest[leg]
                # People stand with their ankles a little behind their hips. A device ahead may just be worn in front.
                lean = min(max(math.atan2(usual[2] - seen[2], -seen[1]), 0.0), _MOST_LEAN_RAD) * (
                    place_of(role) == "ankle"
                )
                spread = Rotation.from_rotvec([lean, 0.0, math.atan2(seen[0] - usual[0], -seen[1])])
                local[leg], local[foot] = spread.as_quat(), spread.inv().as_quat()
                break
    return local


def calibrate_from_stance(stance: Stance, pose: TPose) -> Calibration:
    body_from_world = pose.world_from_body.inv()
    places = {role: body_from_world.apply(stance.positions[index]) for role, index in pose.worn.items()}
    stature_m, floor_y = _stature_and_floor(places, pose.arm_place)
    rest = average_rest_positions(stature_m)
    origin = _standing_point(places, humanoid(rest)) + np.array([0.0, floor_y, 0.0])
    places = {role: position - origin for role, position in places.items()}
    body = humanoid(_with_arms(rest, places))
    positions, rotations = Motion.rigid(body, body.offsets[:1], _held_pose(body, places)[None], 0.0).world_poses()
    mounts = []
    for role, index in pose.worn.items():
        bone_from_body = Rotation.from_quat(rotations[0, BONE_OF_ROLE[role]]).inv()
        position = bone_from_body.apply(places[role] - positions[0, BONE_OF_ROLE[role]])
        rotation = bone_from_body * body_from_world * Rotation.from_quat(stance.rotations[index])
        mounts.append(Mount(stance.devices[index].serial, role, position, rotation.as_quat()))
    return Calibration(body, tuple(mounts), floor_y, _UNCERTAINTY_M)
