"""Which of the joints under a hand are which finger's: by their names where those tell, and otherwise by shape."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.hands import FINGERS, SEGMENTS
from livetrack.body.rigs import names
from livetrack.body.rigs.tree import Tree

Chain = list[int]  # joints that each carry the next, out to a fingertip; the last may only mark the tip

_LEAST_BRANCH = 0.45  # of the longest branch beside it; a shorter one shapes a knuckle, or holds something
_LONGEST_FINGER_M = 0.6  # from the wrist of a rig at an adult's size; anything longer is held
_THUMB_START = 0.8  # of the other fingers' distance from the wrist, within which only a thumb begins
_THUMB_WITHOUT_METACARPAL = 0.7  # the same, beyond which a thumb of two bones begins at its knuckle
_SURE_METACARPAL = 0.6  # of its own length, within which of the wrist no finger's bone begins
_FEWEST_STIFF_FINGERS = 3  # of one bone each; fewer are stubs, which only show how the hand lies


class Hand:
    """The chains of joints under one hand."""

    def __init__(self, tree: Tree, wrist: int, positions: Floats) -> None:
        """`positions` (joints, 3) are the tree's, from the wrist, in axes whose +Z is about the thumb's side."""
        self._tree = tree
        self._positions = positions
        self._reaches_m: dict[int, float] = {}
        for joint in reversed(tree.below(wrist)):
            onward_m = [self._reach_through_m(child) for child in self._parts_on(joint)]
            self._reaches_m[joint] = max(onward_m, default=0.0)
        self.chains = [chain for child in self._branches(wrist) for chain in self._chains_from(child)]

    def fingers(self) -> dict[str, list[int | None]]:
        """Return the joint of each segment of each finger that it has. A hand that has only stubs has none."""
        chains = self._by_name()
        if not chains.keys() - {"Thumb"}:
            chains = self._by_shape(chains.get("Thumb"))
        others = {finger: self._past_the_palm(chain) for finger, chain in chains.items() if finger != "Thumb"}
        segments: dict[str, list[int | None]] = {finger: [*self.segments_in(chain)] for finger, chain in others.items()}
        counts = [len(joints) for joints in segments.values() if joints]
        if max(counts, default=0) < 2 and len(counts) < _FEWEST_STIFF_FINGERS:
            return {}
        if "Thumb" in chains:
            segments["Thumb"] = self._thumb_segments(chains["Thumb"], list(others.values()))
        return segments

    def segments_in(self, chain: Chain) -> list[int]:
        """Return a chain's first joints, one for each of a finger's segments, without what only marks its tip."""
        tree = self._tree
        bones = [joint for joint in chain if not (tree.is_tip(joint) or self._only_marks(joint))]
        return bones[: len(SEGMENTS)]

    def _only_marks(self, joint: int) -> bool:
        """Some rigs call the last bone of a finger its tip, but then it has a tip of its own, and only two before."""
        chain = next(chain for chain in self.chains if joint in chain)
        is_third_bone = chain.index(joint) == len(SEGMENTS) - 1 and self._reaches_m[joint] > 0.0
        label = self._tree.labels[joint]
        return names.is_fingertip(label) and not (is_third_bone and "tip" in label.lower())

    def _parts_on(self, joint: int) -> list[int]:
        return [child for child in self._tree.children(joint) if not names.is_beside_fingers(self._tree.labels[child])]

    def _reach_through_m(self, joint: int) -> float:
        """Return the length of the longest way from a joint's parent through it."""
        return self._length_m(self._tree.parents[joint], joint) + self._reaches_m[joint]

    def _length_m(self, a: int, b: int) -> float:
        return float(np.linalg.norm(self._positions[a] - self._positions[b]))

    def _from_wrist_m(self, joint: int) -> float:
        return float(np.linalg.norm(self._positions[joint]))

    def _branches(self, joint: int) -> list[int]:
        """Return the children that begin or carry a finger."""
        children = [child for child in self._parts_on(joint) if not self._tree.is_tip(child)]
        children = [child for child in children if self._reach_through_m(child) < _LONGEST_FINGER_M]
        longest_m = max(map(self._reach_through_m, children), default=0.0)
        return [
            child
            for child in children
            if self._reach_through_m(child) > _LEAST_BRANCH * longest_m
            or names.finger_in(self._tree.labels[child]) not in ("", names.finger_in(self._tree.labels[joint]))
        ]

    def _chains_from(self, joint: int) -> list[Chain]:
        """Return the fingers that a joint begins or carries. One that carries several is a part of the palm."""
        branches = [child for child in self._branches(joint) if self._reaches_m[child] > 0.0]
        if not branches:
            onward = max(self._parts_on(joint), key=self._reach_through_m, default=None)
            return [[joint] if onward is None else [joint, onward]]
        chains = [chain for child in branches for chain in self._chains_from(child)]
        return [[joint, *chains[0]]] if len(chains) == 1 else chains

    def _by_name(self) -> dict[str, Chain]:
        """Return the chain of each finger's name: the one that moves the skin, or else the longest.

        A chain's last name counts, since its palm may be called the middle.
        """
        tree = self._tree
        chains: dict[str, Chain] = {}
        for chain in sorted(self.chains, key=lambda chain: (not names.deforms(tree.names[chain[0]]), -len(chain))):
            called = (names.finger_in(tree.labels[joint]) for joint in reversed(chain))
            if finger := next(filter(None, called), ""):
                chains.setdefault(finger, chain)
        return chains

    def _by_shape(self, thumb: Chain | None) -> dict[str, Chain]:
        """Return the thumb, which begins nearest to the wrist, and then the others in their order from it."""
        most = max(map(len, self.chains), default=0)
        chains = [chain for chain in self.chains if chain is not thumb and len(chain) >= max(most - 2, 2)]
        if len(self.chains) == 1 and not any(names.is_detail(self._tree.labels[joint]) for joint in self.chains[0]):
            return {}  # it may as well be something that the hand holds
        if thumb is None and len(chains) > 1:
            shared = min(map(len, chains))  # counted from the tips, since only some fingers have metacarpals
            starts_m = [self._from_wrist_m(chain[-shared]) for chain in chains]
            nearest = int(np.argmin(starts_m))
            if len(chains) >= len(FINGERS) or starts_m[nearest] < _THUMB_START * np.median(
                np.delete(starts_m, nearest)
            ):
                thumb = chains.pop(nearest)
        if len(chains) > 1:
            knuckles = self._positions[[self._past_the_palm(chain)[0] for chain in chains]]
            places = places_across(knuckles, self._positions[thumb[0]] if thumb else None)
            chains = [chains[at] for at in np.argsort(places)]
        return ({"Thumb": thumb} if thumb else {}) | dict(zip(FINGERS[1:], chains, strict=False))

    def _past_the_palm(self, chain: Chain) -> Chain:
        """Return a finger without its metacarpal: a bone that is longer than the way to it from the wrist."""
        for at, (joint, following) in enumerate(pairwise(chain)):
            leaves_a_whole_finger = len(self.segments_in(chain[at + 1 :])) == len(SEGMENTS)
            within_m = (1.0 if leaves_a_whole_finger else _SURE_METACARPAL) * self._length_m(joint, following)
            if not (names.is_metacarpal(self._tree.labels[joint]) or self._from_wrist_m(joint) <= within_m):
                return chain[at:]
        return chain[-1:]

    def _thumb_segments(self, chain: Chain, others: list[Chain]) -> list[int | None]:
        """Return the thumb's segments, of which the first is its metacarpal."""
        extra = len(chain) - max(map(len, others))
        if extra > 0 and len(self.segments_in(chain[extra:])) == len(SEGMENTS):  # as Oculus has a trapezium
            chain = chain[extra:]
        joints = self.segments_in(chain)
        knuckle_m = np.median([self._from_wrist_m(other[0]) for other in others])
        if 0 < len(joints) < len(SEGMENTS) and self._from_wrist_m(joints[0]) > _THUMB_WITHOUT_METACARPAL * knuckle_m:
            return [None, *joints]
        return [*joints]


def places_across(knuckles: Floats, thumb: Floats | None) -> Floats:
    """Return how far along their own line some knuckles (n, 3) lie, away from the thumb's base or else from +Z.

    All are seen from the wrist.
    """
    centre = knuckles.mean(axis=0)
    line = np.linalg.svd(knuckles - centre)[2][0]
    aside = (0.0, 0.0, 1.0) if thumb is None else np.cross(centre, np.cross(thumb, centre))
    return -np.copysign(1.0, line @ aside) * (knuckles @ line)


def with_told(hand: Hand, side: str, guessed: Mapping[str, int], told: Mapping[str, int | None]) -> dict[str, int]:
    """Return a hand's bones as the user told them. The rest of a finger follows the joint that they gave it."""
    joints = dict(guessed)
    for finger in FINGERS:
        bones = [side + finger + segment for segment in SEGMENTS]
        given = [(at, joint) for at, bone in enumerate(bones) if (joint := told.get(bone)) is not None]
        if not given or all(guessed.get(bones[at]) == joint for at, joint in given):
            continue
        at, joint = given[0]
        chain = next((chain for chain in hand.chains if joint in chain), [joint])
        first = chain.index(joint) - at
        following = hand.segments_in(chain[max(first, 0) :]) if chain in hand.chains else []
        joints = {bone: own for bone, own in joints.items() if bone not in bones and own not in following}
        joints |= dict(zip(bones[max(-first, 0) :], following, strict=False))
    return joints
