"""The joints between the trunk and a hand or foot: by clear names, then by shape, then by counting back."""

from collections.abc import Mapping
from itertools import pairwise

from livetrack.body.humanoid import SIDES
from livetrack.body.rigs import names
from livetrack.body.rigs.tree import Tree

LEAST_BONE_RATIO = 0.25  # of a limb's shorter bone to its longer
_PARTS = {"Hand": ("UpperArm", "LowerArm"), "Foot": ("UpperLeg", "LowerLeg")}
# Each of these is a share of the length from a joint to its limb's end.
_LEAST_SHOULDER_WIDTH = 0.4
_LEAST_HIP_WIDTH = 0.08
_SHORTEST_THIGH_PART = 0.18
_USUAL_HINGE_PLACE = 0.5
_ALONG_LEG_COSINE = 0.6
_STRAIGHT_COSINE = 0.97


def _main_joints(tree: Tree, path: list[int]) -> list[int]:
    """Return a path without its end and its helpers. Of joints in one place, the last has all of their turning."""
    return [
        joint
        for joint, following in pairwise(path)
        if not (
            names.is_helper(tree.labels[joint]) or names.is_second_half(tree, joint) or tree.is_on_its_parent(following)
        )
    ]


class _Limb:
    def __init__(self, tree: Tree, side: str, end_part: str, path: list[int], twins: list[int]) -> None:
        """`path` runs from the trunk to the hand or foot, and `twins` are the main joints of the other side."""
        self._tree = tree
        self._side = side
        self._is_arm = end_part == "Hand"
        self._parts = _PARTS[end_part]
        self._path = path
        self._main = _main_joints(tree, path)
        self._chain = [*self._main, *path[-1:]]
        self._twins = twins

    def _length_m(self, start: int, stop: int | None = None) -> float:
        """Return the length along the limb between two places among its main joints, or from one to its end."""
        joints = self._chain[start : None if stop is None else stop + 1]
        return sum(self._tree.distance_m(a, b) for a, b in pairwise(joints))

    def _place_of(self, part: str, told: Mapping[str, int]) -> int | None:
        """Return the place among the main joints of a bone that the user or its name points out."""
        joint = told.get(self._side + part, names.clearly_named(self._tree, part, self._path[:-1]))
        if joint not in self._path:
            return None
        return next((at for at, main in enumerate(self._main) if main >= joint), None)

    def _starts_here(self, at: int) -> bool:
        """Return whether a joint is out at the shoulder or the hip, as a collar bone or the pelvis is not."""
        tree = self._tree
        joint = self._main[at]
        length_m = self._length_m(at)
        width_m = tree.distance_m(joint, self._twins[at])
        if self._is_arm:
            return at > 0 and width_m > _LEAST_SHOULDER_WIDTH * length_m
        return (
            width_m > _LEAST_HIP_WIDTH * length_m
            and self._length_m(at, at + 1) > _SHORTEST_THIGH_PART * length_m
            and tree.cosine((joint, self._chain[at + 1]), (joint, self._chain[-1])) > _ALONG_LEG_COSINE
        )

    def _upper_by_shape(self, last: int) -> int:
        """Return the first place, up to `last`, at which the limb has left the trunk."""
        if len(self._twins) != len(self._main):
            return last
        return next((at for at in range(last) if self._starts_here(at)), last)

    def _lower_by_shape(self, upper: int) -> int:
        """Return the knee of a leg of three bones, as animals have, and otherwise the joint nearest to half way."""
        places = range(upper + 1, len(self._main))
        if len(places) == 2 and not self._is_arm:
            hip, knee, hock = self._main[upper:]
            if self._tree.cosine((hip, knee), (knee, hock)) < _STRAIGHT_COSINE:
                return places[0]
        half_way_m = _USUAL_HINGE_PLACE * self._length_m(upper)
        return min(places, key=lambda at: abs(self._length_m(upper, at) - half_way_m))

    def _is_a_limb(self, upper: int, lower: int) -> bool:
        lengths = (self._length_m(upper, lower), self._length_m(lower))
        return upper < lower and min(lengths) > LEAST_BONE_RATIO * max(lengths)

    def bones(self, told: Mapping[str, int]) -> dict[str, int]:
        counted_lower = len(self._main) - 1
        if counted_lower < 1:
            return {self._side + self._parts[1]: self._main[0]} if self._main else {}
        upper, lower = (self._place_of(part, told) for part in self._parts)
        if upper is None or upper == counted_lower:
            upper = self._upper_by_shape((lower or counted_lower) - 1)
        if lower is None:
            lower = self._lower_by_shape(upper)
        if not self._is_a_limb(upper, lower):
            upper, lower = counted_lower - 1, counted_lower
        places = dict(zip(self._parts, (upper, lower), strict=True))
        if self._is_arm and upper:
            collar = self._place_of("Shoulder", told)
            places["Shoulder"] = collar if collar is not None and collar < upper else upper - 1
        return {self._side + part: self._main[at] for part, at in places.items()}


def limb_bones(tree: Tree, ends: Mapping[str, int], told: Mapping[str, int]) -> dict[str, int]:
    """Return the bones that lead to each hand and foot of `ends`. They fit in with those that the user `told`."""
    bones: dict[str, int] = {}
    for end_part in _PARTS:
        present = {side: ends[side + end_part] for side in SIDES if side + end_part in ends}
        fork = tree.fork(*present.values()) if len(present) == 2 else 0
        paths = {side: tree.path(fork, end) for side, end in present.items()}
        for side, path in paths.items():
            twins = [joint for other in paths if other != side for joint in _main_joints(tree, paths[other])]
            bones |= _Limb(tree, side, end_part, path, twins).bones(told)
    return bones
