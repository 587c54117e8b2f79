"""The hands, feet and head of a rig, by their names. Other names mean different bones in different tools."""

import re

from livetrack.body.humanoid import SIDES
from livetrack.body.rigs.tree import Tree

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FILLERS = ("jnt", "joint", "bone", "bind", "def", "m", "c")
_HELPER = re.compile(r"twist|roll|dummy|share|ribbon")
_MARKERS = {"ik", "pole", "target", "ctrl", "end", "nub", "tip", "site"}
_NAMES = {
    "Hand": "hand|wrist",
    "LowerArm": "forearm|low(er)?arm|elbow|radius",
    "Foot": "foot|ankle",
    "LowerLeg": "shin|calf|knee|low(er)?leg|tibia",
    "Toes": "toes?(base)?|ball|foot",
    "Head": "head",
    "Neck": "neck",
}
_LIMB_WORDS = "hip|femur|tibia|foot|toe|clavicle|humerus|radius|wrist|hand|finger|thumb|collar|shoulder|elbow|knee"


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(re.split("[:|]", name)[-1])]


def _means(name: str, side: str, part: str) -> bool:
    """Return whether a joint's name means this part on this side, which is "left", "right" or empty."""
    words = [word for word in _words(name) if word not in _FILLERS]
    stem = "".join(word for word in words if word not in (side, side[:1]))
    pattern = f"({_NAMES[part]})"
    if is_marker(name) or is_helper(name):
        return False
    if not side or side in words or side[0] in words:
        return bool(re.search(f"{pattern}$", stem))
    return bool(re.search(f"({side}|^{side[0]}){pattern}$|{pattern}{side}$", stem))  # lhand, LEFTHAND


def is_marker(name: str) -> bool:
    """A joint that only marks a place."""
    return not _MARKERS.isdisjoint(_words(name))


def is_helper(name: str) -> bool:
    """A joint that only shares out another's twist."""
    return bool(_HELPER.search("".join(_words(name))))


def is_second_half(tree: Tree, joint: int) -> bool:
    """Rigify cuts a limb's bones in two, as thigh.L and thigh.L.001."""
    return tree.names[joint] == f"{tree.names[tree.parents[joint]]}.001" and len(_words(tree.names[joint])) > 1


def named(tree: Tree, side: str, part: str, among: list[int] | None = None) -> int | None:
    joints = range(len(tree.names)) if among is None else among
    return next((joint for joint in joints if _means(tree.names[joint], side.lower(), part)), None)


def ends_by_name(tree: Tree) -> dict[str, int]:
    found = {"Head": named(tree, "", "Head")}
    if found["Head"] is None:
        found["Neck"] = named(tree, "", "Neck")
    for side in SIDES:
        for part, before in (("Hand", "LowerArm"), ("Foot", "LowerLeg")):
            found[side + part] = named(tree, side, part)
            if found[side + part] is None and (lower := named(tree, side, before)) is not None:
                found[side + part] = max(tree.children(lower), key=lambda c: tree.distance_m(lower, c), default=None)
    return {bone: joint for bone, joint in found.items() if joint is not None}


def side_of(name: str) -> float:
    """1 for a joint that is named as left, -1 for right, and otherwise 0."""
    words = _words(name)
    for side, sign in SIDES.items():
        is_joined = re.match(f"{side[0].lower()}({_LIMB_WORDS})|{side.lower()}", "".join(words))  # lfemur, LEFTHAND
        if side.lower() in words or side[0].lower() in words or is_joined:
            return sign
    return 0.0
