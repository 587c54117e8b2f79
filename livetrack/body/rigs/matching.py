"""Which of a rig's joints is each of the humanoid's bones."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from livetrack.body.humanoid import BONE_INDEX, BONES, OPPOSITE, SIDES
from livetrack.body.rigs import names
from livetrack.body.rigs.shape import ends_by_shape
from livetrack.body.rigs.tree import Tree

_LIMBS = (("Hand", "LowerArm", "UpperArm", "Shoulder"), ("Foot", "LowerLeg", "UpperLeg"))
_NEEDED = ("Hips", "Head", *(side + part for limb in _LIMBS for side in SIDES for part in limb[2::-1]))
_CLEARLY_BACKWARDS_M = 0.02
_SHORTEST_FOREARM = 0.72  # of the upper arm


def _limbs(tree: Tree, ends: Mapping[str, int]) -> dict[str, int]:
    """Counting back from each hand and foot. Of joints in one place, the last has all of their turning."""
    bones: dict[str, int] = {}
    for end, *parts in _LIMBS:
        present = {side: ends[side + end] for side in SIDES if side + end in ends}
        fork = tree.fork(*present.values()) if len(present) == 2 else 0
        for side, last in present.items():
            path = tree.path(fork, last)
            main = [
                joint
                for joint, following in pairwise(path)
                if not (
                    names.is_helper(tree.names[joint])
                    or names.is_second_half(tree, joint)
                    or tree.is_on_its_parent(following)
                )
            ]
            bones |= {side + part: joint for part, joint in zip(parts, reversed(main), strict=False)}
    return bones


def _only_twists_forearm(tree: Tree, joint: int, child: int) -> bool:
    """Rigs converted from Acclaim's format have their first wrist joint two thirds down the forearm."""
    elbow = tree.parents[joint]
    forearm_m = tree.distance_m(elbow, joint)
    further_m = tree.distance_m(joint, child)
    reaches = np.linalg.norm(tree.positions[:, child] - tree.positions[:, elbow], axis=1)
    is_short = further_m < forearm_m < _SHORTEST_FOREARM * tree.distance_m(tree.parents[elbow], elbow)
    return is_short and bool(tree.children(child)) and np.allclose(reaches, forearm_m + further_m, rtol=1e-4)


def _wrist(tree: Tree, joint: int) -> int:
    for child in tree.children(joint):
        is_part = not names.is_marker(tree.names[child]) and "thumb" not in tree.names[child].lower()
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
            bones["Neck"] = next((joint for joint in neck if not names.is_helper(tree.names[joint])), neck[0])
    return bones


def _faces_backwards(tree: Tree, bones: Mapping[str, int]) -> bool:
    """Knees and toes are in front, and elbows behind, if the left really is on the left."""
    at = {bone: tree.positions[:, joint] for bone, joint in bones.items()}
    up = at["LeftUpperArm"] + at["RightUpperArm"] - at["LeftUpperLeg"] - at["RightUpperLeg"]
    ahead = np.cross(at["LeftUpperLeg"] - at["RightUpperLeg"], up)
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True) + 1e-12
    signs = sum(
        at[f"{side}LowerLeg"]
        - (at[f"{side}UpperLeg"] + at[f"{side}Foot"]) / 2.0
        + (at.get(f"{side}Toes", at[f"{side}Foot"]) - at[f"{side}Foot"])
        + ((at[f"{side}UpperArm"] + at[f"{side}Hand"]) / 2.0 - at[f"{side}LowerArm"]) / 4.0
        for side in SIDES
    )
    return bool(np.median(np.sum(signs * ahead, axis=1)) < -_CLEARLY_BACKWARDS_M)


def missing_bones(bones: Mapping[str, int]) -> list[str]:
    """A neck can stand in for a head."""
    return [bone for bone in _NEEDED if bone not in bones and not (bone == "Head" and "Neck" in bones)]


def _complete(tree: Tree, ends: Mapping[str, int]) -> dict[str, int]:
    bones = _limbs(tree, ends) | _trunk(tree, ends) | dict(ends)
    for side in SIDES:
        if f"{side}Hand" in bones:
            bones[f"{side}Hand"] = _wrist(tree, bones[f"{side}Hand"])
        if f"{side}Foot" in bones and (toes := _toes(tree, side, bones[f"{side}Foot"])) is not None:
            bones[f"{side}Toes"] = toes
    return bones


def match_bones(tree: Tree, given: Mapping[str, int | None]) -> tuple[dict[str, int], list[str]]:
    """The joint of each bone that the rig has, and what to tell the user. `given` wins; None there means no joint."""
    told = {bone: joint for bone, joint in given.items() if joint is not None}
    bones = _complete(tree, names.ends_by_name(tree) | told) | told
    notes: list[str] = []
    if missing_bones(bones) and not missing_bones(shaped := _complete(tree, ends_by_shape(tree))):
        bones = shaped
        notes = ["its names are unfamiliar, so its bones were found by their shape"]
    if not missing_bones(bones) and (notes or not told) and _faces_backwards(tree, bones):
        bones = {BONES[OPPOSITE[BONE_INDEX[bone]]]: joint for bone, joint in bones.items()}
        notes = notes or ["its left and right are named the wrong way round, so they were swapped"]
    guessed = {bone: joint for bone, joint in bones.items() if bone not in given and joint not in told.values()}
    return guessed | told, notes
