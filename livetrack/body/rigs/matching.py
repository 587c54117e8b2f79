"""Which of a rig's joints is each of the humanoid's bones."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from livetrack.body.humanoid import BONE_INDEX, BONES, OPPOSITE, SIDES, part_of
from livetrack.body.rigs import names
from livetrack.body.rigs.doubts import Doubt, mapping_line
from livetrack.body.rigs.limb_joints import limb_bones
from livetrack.body.rigs.shape import ends_by_shape, head_by_shape
from livetrack.body.rigs.sides import are_arms_crossed, facing_of, faint_facing
from livetrack.body.rigs.tree import Tree

# The parts of each pair of limbs, by the one at which it ends.
_PARTS = {"Hand": ("UpperArm", "LowerArm", "Hand", "Shoulder"), "Foot": ("UpperLeg", "LowerLeg", "Foot", "Toes")}
_NEEDED = ("Hips", "Head", *(side + part for parts in _PARTS.values() for side in SIDES for part in parts[:3]))
_SHORTEST_FOREARM = 0.72  # of the upper arm
_SHORTEST_BEFORE_ITS_HALF = 0.8  # the same, if the next bone is exactly half as long, as Acclaim's is
_BY_SHAPE = Doubt("its names are unfamiliar, so its bones were found by their shape. Name any wrong ones under [bones]")


class Match(NamedTuple):
    joints: dict[str, int]  # of the bones that the rig has
    is_by_shape: bool
    is_reversed: bool  # all its limbs were taken for the opposite of what they are named
    notes: list[Doubt]  # for the user, each with the mapping that overrules it


def _only_twists_forearm(tree: Tree, joint: int, child: int) -> bool:
    """Rigs converted from Acclaim's format have their first wrist joint two thirds down the forearm."""
    elbow = tree.parents[joint]
    forearm_m = tree.distance_m(elbow, joint)
    further_m = tree.distance_m(joint, child)
    reaches = np.linalg.norm(tree.positions[:, child] - tree.positions[:, elbow], axis=1)
    shortest = _SHORTEST_BEFORE_ITS_HALF if np.isclose(2.0 * further_m, forearm_m, rtol=1e-3) else _SHORTEST_FOREARM
    is_short = further_m < forearm_m < shortest * tree.distance_m(tree.parents[elbow], elbow)
    return is_short and bool(tree.children(child)) and np.allclose(reaches, forearm_m + further_m, rtol=1e-4)


def _carries_metacarpals(tree: Tree, joint: int) -> bool:
    """Return whether several fingers begin at a joint. Their metacarpals may then lie on it, and none is the hand."""
    labels = [tree.labels[child] for child in tree.children(joint)]
    return sum(names.is_metacarpal(label) or names.finger_in(label) not in ("", "Thumb") for label in labels) > 1


def _wrist(tree: Tree, joint: int) -> int:
    if _carries_metacarpals(tree, joint):
        return joint
    for child in tree.children(joint):
        label = tree.labels[child]
        is_part = not (names.is_marker(label) or names.is_holder(label) or "thumb" in label.lower())
        if is_part and (tree.is_on_its_parent(child) or _only_twists_forearm(tree, joint, child)):
            return _wrist(tree, child)
    return joint


def _toes(tree: Tree, side: str, foot: int) -> int | None:
    shin = tree.parents[foot]
    children = [  # a joint in line with the shin is a heel
        child
        for child in tree.children(foot)
        if not tree.is_tip(child)
        and tree.distance_m(shin, child) - tree.distance_m(shin, foot) < 0.95 * tree.distance_m(foot, child)
    ]
    found = names.named(tree, side, "Toes", children)
    if found is None:  # Daz has metatarsals between the foot and the toes
        found = names.named(tree, side, "Toes", [each for child in children for each in tree.children(child)])
    return children[0] if found is None and len(children) == 1 else found


def _trunk(tree: Tree, ends: Mapping[str, int]) -> dict[str, int]:
    if not {"LeftFoot", "RightFoot"} <= ends.keys():
        return {"Hips": 0} if ends else {}
    bones = {"Hips": tree.fork(ends["LeftFoot"], ends["RightFoot"])}
    if {"LeftHand", "RightHand"} <= ends.keys():
        chest = tree.fork(ends["LeftHand"], ends["RightHand"])
        spine = tree.path(bones["Hips"], chest)
        if len(spine) > 3:
            spine = [
                min(spine, key=lambda j: abs(tree.distance_m(j, chest) / tree.distance_m(spine[0], chest) - share))
                for share in ((0.8, 0.4) if len(spine) > 5 else (1.0, 0.55))
            ] + [chest]
        bones |= dict(zip(("Spine", "Chest", "UpperChest"), dict.fromkeys(spine), strict=False))
        if "Head" in ends and (neck := tree.path(chest, ends["Head"])[:-1]):
            bones["Neck"] = next((joint for joint in neck if not names.is_helper(tree.labels[joint])), neck[0])
    return bones


def missing_bones(bones: Mapping[str, int]) -> list[str]:
    """A neck can stand in for a head."""
    return [bone for bone in _NEEDED if bone not in bones and not (bone == "Head" and "Neck" in bones)]


def _with_head(tree: Tree, ends: Mapping[str, int]) -> dict[str, int]:
    """Return the ends with a head, if no joint is called that and one lies beyond the neck."""
    if "Head" in ends or not all(side + end in ends for side in SIDES for end in _PARTS):
        return dict(ends)
    hands, feet = ([ends[side + end] for side in SIDES] for end in _PARTS)
    if not all(tree.path(a, b) and tree.path(b, a) for a, b in (hands, feet)):
        return dict(ends)
    head = head_by_shape(tree, hands, feet, ends.get("Neck"))
    return dict(ends) if head is None or head == ends.get("Neck") else {**ends, "Head": head}


def _complete(tree: Tree, ends: Mapping[str, int], told: Mapping[str, int]) -> dict[str, int]:
    """Return all the bones that follow from the hands, feet and head, and from those that the user told."""
    ends = _with_head(tree, {**ends, **told})
    bones = limb_bones(tree, ends, told) | _trunk(tree, ends) | ends
    for side in SIDES:
        if f"{side}Hand" in bones:
            bones[f"{side}Hand"] = _wrist(tree, bones[f"{side}Hand"])
        if f"{side}Foot" in bones and (toes := _toes(tree, side, bones[f"{side}Foot"])) is not None:
            bones[f"{side}Toes"] = toes
    return bones | dict(told)


def _exchanged(bones: Mapping[str, int], end: str) -> dict[str, int]:
    """Return the bones with the sides exchanged in the pair of limbs that has this end."""
    return {
        BONES[OPPOSITE[BONE_INDEX[bone]]] if part_of(bone) in _PARTS[end] else bone: joint
        for bone, joint in bones.items()
    }


def _on_the_told_sides(tree: Tree, ends: Mapping[str, int], told: Mapping[str, int]) -> dict[str, int]:
    """Return the ends with a pair exchanged where the user gives a joint of one limb to the other side."""
    ends = dict(ends)
    for end, parts in _PARTS.items():
        if all(side + end in ends for side in SIDES):
            agreement = sum(
                sign * np.sign(tree.fork(joint, ends[f"Left{end}"]) - tree.fork(joint, ends[f"Right{end}"]))
                for side, sign in SIDES.items()
                for part in parts
                if (joint := told.get(side + part)) is not None
            )
            if agreement < 0:
                ends = _exchanged(ends, end)
    return ends


def _is_back_to_front(tree: Tree, bones: Mapping[str, int], is_by_shape: bool) -> bool:
    """Return whether the legs' sides are exchanged. Names give way only to signs that nothing contradicts."""
    knees, feet = facing_of(tree, bones)
    if not is_by_shape:
        return knees + feet < 0
    signs: list[float] = [feet, knees] if len(tree.positions) == 1 else [knees, feet]  # a figure may have a bird's legs
    signs.append(sum(names.side_of(tree.labels[joint]) for joint in tree.path(bones["Hips"], bones["LeftFoot"])))
    signs.append(faint_facing(tree, bones))
    signs.append(tree.positions[0, bones["LeftUpperLeg"], 0] - tree.positions[0, bones["RightUpperLeg"], 0])
    return next((bool(sign < 0) for sign in signs if sign), False)


def _pairs_to_exchange(tree: Tree, bones: Mapping[str, int], told: Mapping[str, int], is_by_shape: bool) -> list[str]:
    """Return the ends of the pairs of limbs whose sides are wrong. A pair of which the user told a joint is right."""
    are_arms_told, are_legs_told = (any(part_of(bone) in parts for bone in told) for parts in _PARTS.values())
    are_crossed = are_arms_crossed(tree, bones)
    if are_legs_told:
        return ["Hand"] if are_crossed and not are_arms_told else []
    if are_arms_told:
        return ["Foot"] if are_crossed else []
    if _is_back_to_front(tree, bones, is_by_shape):
        return ["Foot"] if are_crossed else ["Hand", "Foot"]
    return ["Hand"] if are_crossed else []


def _note_of_exchange(tree: Tree, bones: Mapping[str, int], ends: list[str]) -> Doubt:
    """Return what to tell of limbs that were exchanged against their names. `bones` are those that the names gave."""
    as_named = mapping_line(f"Left{ends[0]}", tree.names[bones[f"Left{ends[0]}"]])
    if len(ends) == 1:
        return Doubt(
            f"its {'arms' if ends == ['Hand'] else 'legs'} are named left for right, unlike its other limbs, so they "
            "were swapped. To keep them, name both an arm's joint and a leg's under [bones]"
        )
    return Doubt(
        "its left and right are named the wrong way round, or it is mirrored, so they were swapped. "
        f"To keep them as they are named, give {as_named}"
    )


def match_bones(tree: Tree, given: Mapping[str, int | None]) -> Match:
    """Find the joint of each bone that the rig has. `given` wins; None there means no joint."""
    told = {bone: joint for bone, joint in given.items() if joint is not None}
    bones = _complete(tree, _on_the_told_sides(tree, names.ends_by_name(tree), told), told)
    is_by_shape = False
    notes = []
    if missing_bones(bones):
        shaped = _complete(tree, _on_the_told_sides(tree, ends_by_shape(tree), told), told)
        if is_by_shape := not missing_bones(shaped):
            bones = shaped
            notes.append(_BY_SHAPE)
    exchanged = [] if missing_bones(bones) else _pairs_to_exchange(tree, bones, told, is_by_shape)
    is_side_told = any(part_of(bone) != bone for bone in told)  # and then the other limbs follow that one
    if exchanged and not (is_by_shape or is_side_told):
        notes.append(_note_of_exchange(tree, bones, exchanged))
    for end in exchanged:
        bones = _exchanged(bones, end)
    guessed = {bone: joint for bone, joint in bones.items() if bone not in given and joint not in told.values()}
    return Match(guessed | told, is_by_shape, len(exchanged) == 2 and not is_by_shape, notes)
