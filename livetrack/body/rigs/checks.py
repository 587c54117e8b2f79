"""Comparing a rig and its motion with what a person can be and do. Each doubt names the mapping that settles it."""

from collections.abc import Mapping

import numpy as np

from livetrack.arrays import Floats
from livetrack.body import human_limits
from livetrack.body.humanoid import SIDES
from livetrack.body.rigs import names
from livetrack.body.rigs.doubts import Doubt, UnclearRig, mapping_line
from livetrack.body.rigs.hinges import HINGED_LIMBS
from livetrack.body.rigs.limb_joints import LEAST_BONE_RATIO
from livetrack.body.rigs.matching import missing_bones
from livetrack.body.rigs.sides import are_arms_crossed, facing_of
from livetrack.body.rigs.tree import Tree
from livetrack.geometry.rotations import inverse, multiply, to_rotation_vector
from livetrack.printable import listed

_LIMB_BONES = (("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot"))
_LEAST_TURN_RAD = np.radians(3.0)  # of a joint that counts as moving
_RADIANS_AS_DEGREES = (0.1, 7.0)  # the largest turn of a joint, if the numbers of a walk or a dance are radians
_LEAST_TRAVEL_M = 0.3
_OTHER_UNITS = (100.0, 1000.0, 0.01, 0.001)  # of a root's positions, in those of the offsets
_NEAR_THE_FLOOR = 0.15  # of the hips' height
_ON_THE_FLOOR_SHARE = 0.6  # of the frames
_MOST_STRETCH_M = 0.04  # of one bone of a limb


def require_limbs(tree: Tree, joints: Mapping[str, int], given: Mapping[str, int | None]) -> None:
    """Refuse bones that make no body. A limb whose joints were all `given` may have any proportions."""
    if missing := missing_bones(joints):
        raise UnclearRig(
            f"It is not a whole humanoid: nothing was found for {', '.join(missing)}. If it has such joints, name them "
            f'in a mapping file, as in [bones] {missing[-1]} = "its joint". A rig without them cannot be used.'
        )
    for limb in HINGED_LIMBS:
        bones = (limb.upper, limb.lower, limb.end)
        upper, lower, end = (joints[bone] for bone in bones)
        lengths = (tree.distance_m(upper, lower), tree.distance_m(lower, end))
        least_ratio = 0.01 if all(bone in given for bone in bones) else LEAST_BONE_RATIO
        if min(lengths) <= least_ratio * max(lengths):
            named = listed([f"{tree.names[joints[bone]]} as {bone}" for bone in bones])
            raise UnclearRig(
                f"These do not make a human limb, since one of its bones is too short: {named}. "
                "Name the right joints for all three under [bones] in a mapping file."
            )
    pairs = [(f"{side}UpperLeg", "LeftUpperArm") for side in SIDES] + [("LeftUpperArm", "RightUpperArm")]
    for a, b in pairs:
        if not tree.distance_m(joints[a], joints[b]):
            raise UnclearRig(
                f"It has no trunk: {a} and {b} are in one place. Name the right joints under [bones] in a mapping file."
            )


def doubts_of_sides(tree: Tree, joints: Mapping[str, int]) -> list[Doubt]:
    """Return the signs that left and right, and with them front and back, are mistaken."""
    exchange = mapping_line("LeftFoot", tree.names[joints["RightFoot"]])
    if are_arms_crossed(tree, joints):
        return [Doubt("its left arm is on the side of its right leg. Exchange one pair's sides under [bones]")]
    facing = facing_of(tree, joints)
    if facing.knees < 0 and facing.feet > 0:
        return [
            Doubt("its knees bend backwards, as no person's do. If they are other joints, name those under [bones]")
        ]
    if facing.knees < 0 or (facing.feet < 0 and not facing.knees):
        return [
            Doubt(
                "its knees or feet point backwards, so left and right seem to be exchanged. "
                f"If so, exchange all of them under [bones], or give only {exchange}"
            )
        ]
    return []


def doubts_of_symmetry(tree: Tree, joints: Mapping[str, int]) -> list[Doubt]:
    """Return the sign that the two sides were given different joints: a bone that is much longer on one."""
    for first, second in _LIMB_BONES:
        ends = [(joints[side + first], joints[side + second]) for side in SIDES]
        lengths_m = [tree.distance_m(start, end) for start, end in ends]
        if max(lengths_m) > human_limits.MOST_LOPSIDED * min(lengths_m):
            left, right = (" to ".join(listed([tree.names[joint]]) for joint in pair) for pair in ends)
            text = (
                f"its sides differ: {left} is {lengths_m[0] / lengths_m[1]:.0%} as long as {right}. "
                "If one of those is the wrong joint, name the right one under [bones]"
            )
            return [Doubt(text)]
    return []


def moving_extras(tree: Tree, joints: Mapping[str, int]) -> list[int]:
    """Return the joints that turn and carry no bone, but for those that only mark a place or share out a twist."""
    carrying = {each for joint in joints.values() for each in tree.lineage(joint)}
    moving = []
    for joint, name in enumerate(tree.labels):
        if joint in carrying or tree.is_tip(joint) or names.is_marker(name) or names.is_helper(name):
            continue
        local = multiply(inverse(tree.rotations[:, tree.parents[joint]]), tree.rotations[:, joint])
        turns = np.linalg.norm(to_rotation_vector(multiply(inverse(local[len(local) // 2]), local)), axis=-1)
        if np.count_nonzero(turns > _LEAST_TURN_RAD) > 2:  # two frames may be a pose that a converter added
            moving.append(joint)
    return moving


def _is_detail(tree: Tree, joints: Mapping[str, int], joint: int) -> bool:
    """Return whether a joint is of the fingers, the toes or the face, which the humanoid is known to lack."""
    ends = [joints[bone] for bone in joints if bone.endswith(("Hand", "Toes", "Head"))]
    lineage = tree.lineage(joint)
    end = next((end for end in ends if end in lineage), None)
    if end is None:  # a thumb may start before the hand's joint, but toes should have had a bone
        return names.is_detail(tree.labels[joint]) and not _bone_that_may_be(tree, joints, joint)
    is_only_child = [child for child in tree.children(end) if not tree.is_tip(child)] == [joint]
    return not is_only_child or names.is_detail(tree.labels[joint])


def _bone_that_may_be(tree: Tree, joints: Mapping[str, int], joint: int) -> str | None:
    """Return the bone that a joint beyond the neck, the head, a hand or a foot could stand for."""
    bone_of = {own: bone for bone, own in joints.items()}
    above = next((bone_of[each] for each in reversed(tree.lineage(joint)) if each in bone_of), "")
    bone = above.replace("Neck", "Head").replace("Foot", "Toes")
    return bone if bone.endswith(("Head", "Hand", "Toes")) else None


def doubts_of_lost_motion(tree: Tree, joints: Mapping[str, int], extras: list[int]) -> list[Doubt]:
    """Return the motion that the humanoid cannot show, given the rig's `moving_extras`."""
    doubts = []
    if lost := [joint for joint in extras if not _is_detail(tree, joints, joint)]:
        likely = [(bone, tree.names[joint]) for joint in lost if (bone := _bone_that_may_be(tree, joints, joint))]
        example = f", as in {mapping_line(*likely[0])}" if likely else " under [bones]"
        doubts.append(
            Doubt(
                f"the motion of {listed([tree.names[joint] for joint in lost])} is left out, since no bone stands for "
                f"it. If it is a bone's, say so{example}"
            )
        )
    stretching = []
    for limb in HINGED_LIMBS:
        for start, end in ((limb.upper, limb.lower), (limb.lower, limb.end)):
            lengths = np.linalg.norm(tree.positions[:, joints[end]] - tree.positions[:, joints[start]], axis=-1)
            if np.ptp(np.percentile(lengths, (5, 95))) > _MOST_STRETCH_M:
                stretching.append(start)
    if stretching:
        doubts.append(
            Doubt(
                f"it bends or stretches within {listed(stretching)}, and that is left out, since a bone is rigid. "
                "If the knees or elbows are other joints, name those under [bones]"
            )
        )
    return doubts


def doubts_of_a_person(tree: Tree, joints: Mapping[str, int], stature_m: float, adult_unit_m: float) -> list[Doubt]:
    """Return the ways in which a clip's performer is unlike a person. `adult_unit_m` would make them an adult."""
    doubts = []
    shortest_m, tallest_m = human_limits.STATURES_M
    if not shortest_m < stature_m < tallest_m:
        doubts.append(
            Doubt(
                f"it is {stature_m:.2f} m tall, which no performer is, so all its distances are in doubt. "
                f"It is an adult with unit_m = {adult_unit_m:.4g}"
            )
        )
    arm_m, _, leg_m, _ = (
        tree.distance_m(joints[limb.upper], joints[limb.lower]) + tree.distance_m(joints[limb.lower], joints[limb.end])
        for limb in HINGED_LIMBS
    )
    least, most = human_limits.ARM_PER_LEG
    if not least < arm_m / leg_m < most:
        doubts.append(
            Doubt(
                f"its arms are {arm_m / leg_m:.0%} as long as its legs, as no person's are. "
                "If their joints are mistaken, name the right ones under [bones]"
            )
        )
    head = joints.get("Head", joints.get("Neck", 0))
    trunk_m = np.mean([tree.distance_m(joints[f"{side}UpperLeg"], head) for side in SIDES])
    least, most = human_limits.TRUNK_PER_LEG
    if not least < trunk_m / leg_m < most:
        text = (
            f"its head, {listed([tree.names[head]])}, is {trunk_m / leg_m:.1f} legs from its hips, as no person's is. "
            "If that is the wrong joint, name the right one under [bones]"
        )
        doubts.append(Doubt(text))
    return doubts


def doubts_of_angles(tree: Tree, joints: Mapping[str, int]) -> list[Doubt]:
    """Return the sign of a clip in radians: it travels, and bends, but by no more than about 2π degrees."""
    travel_m = np.linalg.norm(np.ptp(tree.positions[:, joints["Hips"]], axis=0))
    hinges = [joints[limb.lower] for limb in HINGED_LIMBS]
    parents = [0, *tree.parents[1:]]
    local = multiply(inverse(tree.rotations[:, parents]), tree.rotations)
    turns_deg = np.degrees(np.linalg.norm(to_rotation_vector(local), axis=-1))
    least_deg, most_deg = _RADIANS_AS_DEGREES
    bends = np.ptp(turns_deg[:, hinges], axis=0).max() > least_deg
    if not (travel_m > _LEAST_TRAVEL_M and bends and turns_deg.max() < most_deg):
        return []
    text = (
        f"it travels, though no joint turns by more than {turns_deg.max():.1f} degrees, so its angles seem to be in "
        "radians. Export it again in degrees, as BVH requires"
    )
    return [Doubt(text, needs_mapping=False)]


def doubts_of_travel(tree: Tree, joints: Mapping[str, int], up: Floats) -> list[Doubt]:
    """Return the signs that the hips' positions, or the clip's times, are in a wrong unit."""
    hips = tree.positions[:, joints["Hips"]]
    heights_m = hips @ up
    feet = [joints[bone] for bone in joints if bone.endswith(("Foot", "Toes"))]
    above_feet_m = heights_m - (tree.positions[:, feet] @ up).min(axis=1)
    for factor in _OTHER_UNITS:
        is_on_the_floor = abs(factor * heights_m - above_feet_m) < _NEAR_THE_FLOOR * above_feet_m
        if np.ptp(heights_m) and is_on_the_floor.mean() > _ON_THE_FLOOR_SHARE:
            text = (
                f"its feet would be on the floor if its root's positions were {factor:g} times what they are, so its "
                "travel seems to be in another unit than its offsets. Export it again with both in one unit"
            )
            return [Doubt(text, needs_mapping=False)]
    steps_m = np.linalg.norm(np.diff(hips, axis=0), axis=-1)
    if len(steps_m) < 5 or (speed_m_s := np.median(steps_m) / tree.step_s) < human_limits.FASTEST_M_S:
        return []
    text = (
        f"it travels at {speed_m_s:.0f} m/s, which nobody can. Check its Frame Time, and that its root's positions "
        "are in the unit of its offsets"
    )
    return [Doubt(text, needs_mapping=False)]
