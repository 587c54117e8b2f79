"""The hands, feet and head of a rig whose names say nothing, by its shape. Left and right may come out swapped."""

from itertools import combinations

import numpy as np

from livetrack.body.rigs.tree import Tree

_SHORTEST_LIMB_BONE_M = 0.15
_SYMMETRY = 0.08
_LEAST_LEG_PER_ARM = 1.2  # which a four-legged animal's limbs do not reach


def _limb_pairs(tree: Tree) -> list[tuple[float, int, int]]:
    """The length and the two ends of each pair of like limbs, longest first."""
    lengths = np.linalg.norm(tree.skeleton.offsets, axis=1)
    limbs = {}
    for end in range(1, len(lengths)):
        bones = [joint for joint in tree.lineage(end)[1:] if not tree.is_on_its_parent(joint)][-2:]
        if len(bones) == 2 and bones[1] == end and lengths[bones].min() > _SHORTEST_LIMB_BONE_M:
            limbs[end] = bones
    return sorted(
        (
            (float(lengths[limbs[a]].sum()), a, b)
            for a, b in combinations(limbs, 2)
            if tree.fork(a, b) < min(tree.parents[limbs[a][0]], tree.parents[limbs[b][0]])
            and np.allclose(lengths[limbs[a]], lengths[limbs[b]], rtol=_SYMMETRY)
        ),
        reverse=True,
    )


def _head(tree: Tree, chest: int, limb_ends: list[int]) -> int | None:
    """The last joint before the face, on the longest branch of the chest that is no limb."""
    spare = [child for child in tree.children(chest) if not any(child in tree.lineage(end) for end in limb_ends)]
    joints = [joint for joint in range(len(tree.names)) if set(spare) & set(tree.lineage(joint))]
    top = max(joints, key=lambda joint: tree.distance_m(chest, joint), default=chest)
    path = [joint for joint in tree.path(chest, top) if not tree.is_tip(joint)]
    return next((joint for joint in path if len(tree.children(joint)) > 1), path[:3][-1]) if path else None


def ends_by_shape(tree: Tree) -> dict[str, int]:
    if not (pairs := _limb_pairs(tree)):
        return {}
    leg_m, *feet = pairs[0]
    pelvis = tree.fork(*feet)
    legs = set(tree.path(pelvis, feet[0]) + tree.path(pelvis, feet[1]))
    for arm_m, *hands in pairs:
        if leg_m > _LEAST_LEG_PER_ARM * arm_m and not legs & set(tree.lineage(hands[0]) + tree.lineage(hands[1])):
            head = _head(tree, tree.fork(*hands), hands + feet)
            thighs, arms = (
                [tree.positions[:, tree.parents[tree.parents[end]]] for end in ends] for ends in (feet, hands)
            )
            if np.sum((thighs[0] - thighs[1]) * (arms[0] - arms[1])) < 0.0:
                hands.reverse()
            limbs = dict(zip(("LeftFoot", "RightFoot", "LeftHand", "RightHand"), feet + hands, strict=True))
            return limbs if head is None else limbs | {"Head": head}
    return {}
