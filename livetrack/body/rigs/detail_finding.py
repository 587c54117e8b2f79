"""Finding a rig's fingers and eyes, once its body is understood."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.details import DETAIL_BONES
from livetrack.body.face import EYE_BONES
from livetrack.body.hands import FINGERS, SEGMENTS, knuckle_direction, rest_direction
from livetrack.body.humanoid import SIDES
from livetrack.body.motion import Pose
from livetrack.body.rigs import names
from livetrack.body.rigs.detail_rig import DetailRig, first_of_finger
from livetrack.body.rigs.doubts import Doubt, mapping_line
from livetrack.body.rigs.finger_chains import Hand, places_across, with_told
from livetrack.body.rigs.tpose import Axes, swung
from livetrack.body.rigs.tree import Tree
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import (
    aligning,
    directions,
    from_rotation_vector,
    inverse,
    mean,
    multiply,
    rotate,
    shortest_turn,
    to_rotation_vector,
)
from livetrack.printable import listed

_LEVEL_PALM_RAD = np.radians(15.0)  # knuckles that lie within this of the humanoid's differ only in their build
_SHORTEST_BONE_M = 0.002
_LEAST_TIP_COSINE = 0.25  # with the bone before it; many exporters point every End Site the same way
_LEAST_KNUCKLE_SINE = 0.05  # between two knuckles, as the wrist sees them, for the palm's roll to show


class _Finder:
    """It works in a usual pose: the rest pose, or the motion's mean where the rest pose is no pose."""

    def __init__(self, tree: Tree, body: Mapping[str, int], body_axes: Axes, rests_as_a_body: bool) -> None:
        self._tree = tree
        self._body_axes = body_axes
        self.carriers = {bone: body[bone] for bone in ("LeftHand", "RightHand", "Head") if bone in body}
        local = np.tile(IDENTITY, (len(tree.names), 1))
        if not rests_as_a_body:
            for joint in {each for carrier in self.carriers.values() for each in tree.below(carrier)[1:]}:
                local[joint] = mean(multiply(inverse(tree.rotations[:, tree.parents[joint]]), tree.rotations[:, joint]))
        self._positions, self._rotations = Pose(tree.skeleton, tree.skeleton.offsets, local).world_poses()
        self.hands = {side: Hand(tree, body[f"{side}Hand"], self._seen_from(f"{side}Hand")) for side in SIDES}

    def guessed_fingers(self, side: str) -> dict[str, int]:
        return {
            side + finger + segment: joint
            for finger, joints in self.hands[side].fingers().items()
            for segment, joint in zip(SEGMENTS, joints, strict=False)
            if joint is not None
        }

    def guessed_eyes(self) -> dict[str, int]:
        """Return the first joint that is called an eye on each side. Their places say which is the left."""
        if "Head" not in self.carriers:
            return {}
        tree = self._tree
        eyes = [joint for joint in tree.below(self.carriers["Head"])[1:] if names.is_eye(tree.labels[joint])]
        lefts_m = self._seen_from("Head")[:, 0]
        found = {side + "Eye": [joint for joint in eyes if sign * lefts_m[joint] > 0.0] for side, sign in SIDES.items()}
        return {bone: joints[0] for bone, joints in found.items()} if all(found.values()) else {}

    def axes_of(self, rig: DetailRig) -> Axes:
        """Return the axes that point each bone at the next, with no twist against the bone above it."""
        world = {bone: self._world(bone) for bone in self.carriers}
        for side in SIDES:
            world[f"{side}Hand"] = multiply(world[f"{side}Hand"], self._palm_turn(side, rig.joints))
        joints = {**self.carriers, **rig.joints}
        for bone in sorted(rig.joints, key=rig.joints.__getitem__):
            above, _ = rig.bone_above(bone)
            world[bone] = world[above] if bone in EYE_BONES else self._aimed(bone, rig, world[above])
        return {bone: multiply(inverse(self._rotations[joints[bone]]), turned) for bone, turned in world.items()}

    def doubts_of_order(self, side: str, joints: Mapping[str, int]) -> list[Doubt]:
        """Return the sign that fingers are mistaken for each other: their knuckles are not in a row."""
        knuckles = _knuckles(side, joints)
        if len(knuckles) < 2:
            return []
        positions = self._seen_from(f"{side}Hand")
        thumb = joints.get(f"{side}ThumbProximal")
        places = places_across(positions[list(knuckles.values())], None if thumb is None else positions[thumb])
        if (np.diff(places) > 0.0).all() or (thumb is None and (np.diff(places) < 0.0).all()):
            return []
        in_a_row = [self._tree.names[joint] for _, joint in sorted(zip(places, knuckles.values(), strict=True))]
        text = (
            f"its {side.lower()} hand's fingers lie in another order than they are taken in: {listed(in_a_row)}, from "
            f"the thumb. If they are mistaken, name each one's first joint, as in "
            f"{mapping_line(next(iter(knuckles)), in_a_row[0])}"
        )
        return [Doubt(text)]

    def _world(self, carrier: str) -> Floats:
        return multiply(self._rotations[self.carriers[carrier]], self._body_axes[carrier])

    def _seen_from(self, carrier: str) -> Floats:
        """Return every joint's position in the frame of a hand's bone or of the head's."""
        return rotate(inverse(self._world(carrier)), self._positions - self._positions[self.carriers[carrier]])

    def _palm_turn(self, side: str, joints: Mapping[str, int]) -> Floats:
        """Return the rotation, in a hand's axes, that lays the humanoid's knuckles on the rig's."""
        knuckles = _knuckles(side, joints)
        if not knuckles:
            return np.array(IDENTITY)
        ours = np.array([knuckle_direction(bone) for bone in knuckles])
        positions = self._seen_from(f"{side}Hand")
        theirs = directions(positions[list(knuckles.values())])
        if np.linalg.norm(np.cross(theirs[0], theirs[-1])) > _LEAST_KNUCKLE_SINE:
            turn = aligning(ours, theirs)
        else:
            turn = shortest_turn(ours.mean(axis=0), theirs.mean(axis=0))
        along_arm = rest_direction(f"{side}Index")
        ends = [
            (joint, joints.get(bone.replace("Proximal", "Intermediate"), joint)) for bone, joint in knuckles.items()
        ]
        pointing = directions(np.sum([positions[end] - positions[start] for start, end in ends], axis=0))
        if pointing @ along_arm > np.cos(_LEVEL_PALM_RAD):  # the hand is straight, and its wrist is off its middle
            turn = from_rotation_vector(along_arm * (to_rotation_vector(turn) @ along_arm))
        return turn if np.linalg.norm(to_rotation_vector(turn)) > _LEVEL_PALM_RAD else np.array(IDENTITY)

    def _aimed(self, bone: str, rig: DetailRig, world_from_above: Floats) -> Floats:
        """Return a finger bone's world rotation. One whose end is unknown lies as the bone before it does."""
        tree = self._tree
        joint = rig.joints[bone]
        above, above_joint = rig.bone_above(bone)
        following = [own for other, own in rig.joints.items() if rig.bone_above(other)[0] == bone]
        end = following[0] if following else tree.farthest_child(joint)
        along = np.zeros(3) if end is None else self._positions[end] - self._positions[joint]
        is_known = np.linalg.norm(along) > _SHORTEST_BONE_M
        if above in self.carriers:
            return swung(world_from_above, rest_direction(bone), along) if is_known else world_from_above
        # Most rigs give a finger's joints alike axes, and then this is the bone's rotation however it is bent.
        if_alike = multiply(multiply(self._rotations[joint], inverse(self._rotations[above_joint])), world_from_above)
        onward, onward_if_alike = rotate([world_from_above, if_alike], rest_direction(bone))
        goes_on = max(directions(along) @ onward, directions(along) @ onward_if_alike) > _LEAST_TIP_COSINE
        if is_known and (following or goes_on):
            return swung(world_from_above, rest_direction(bone), along)
        return if_alike if onward @ onward_if_alike > _LEAST_TIP_COSINE else world_from_above


def _knuckles(side: str, joints: Mapping[str, int]) -> dict[str, int]:
    bones = (f"{side}{finger}Proximal" for finger in FINGERS[1:])
    return {bone: joints[bone] for bone in bones if bone in joints}


def _without_loose(tree: Tree, rig: DetailRig, body: Mapping[str, int]) -> tuple[DetailRig, list[Doubt]]:
    """Return the fingers and eyes that hang from the bone above them, and what to tell of any others."""
    loose = []
    for bone in DETAIL_BONES:
        if bone not in rig.joints:
            continue
        joint = rig.joints[bone]
        has_carrier = bone not in EYE_BONES or "Head" in rig.carriers
        if joint in body.values() or not has_carrier or rig.bone_above(bone)[1] not in tree.lineage(joint)[:-1]:
            loose.append(f"{tree.names[joint]} as {bone}")
            rig = replace(rig, joints={other: own for other, own in rig.joints.items() if other != bone})
    text = (
        f"{listed(loose)} cannot be used, since a finger's joints must hang from each other and from their hand, and "
        'an eye from the head. Name other joints under [bones], or ""'
    )
    return rig, [Doubt(text)] if loose else []


def find_details(
    tree: Tree, body: Mapping[str, int], body_axes: Axes, rests_as_a_body: bool, given: Mapping[str, int | None]
) -> tuple[DetailRig, list[Doubt]]:
    """Return a rig's fingers and eyes, and what is in doubt about them. `given` wins; None there means no joint."""
    finder = _Finder(tree, body, body_axes, rests_as_a_body)
    guessed = finder.guessed_eyes()
    seeming = set(guessed)
    for side, hand in finder.hands.items():
        untold = finder.guessed_fingers(side)
        guessed |= with_told(hand, side, untold, given)
        seeming |= untold.keys()
    told = {bone: joint for bone, joint in given.items() if joint is not None}
    taken = {*told.values(), *body.values()}
    joints = {bone: joint for bone, joint in guessed.items() if bone not in given and joint not in taken} | told
    rig, doubts = _without_loose(tree, DetailRig(joints, finder.carriers), body)
    for side in SIDES:
        if not _knuckles(side, rig.joints).keys() <= told.keys():
            doubts += finder.doubts_of_order(side, rig.joints)
    told_fingers = {first_of_finger(bone) for bone in told}
    seeming |= {bone for bone in DETAIL_BONES if first_of_finger(bone) in told_fingers}
    return replace(rig, axes=finder.axes_of(rig), overruled=frozenset(seeming - rig.joints.keys())), doubts
