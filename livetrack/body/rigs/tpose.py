"""How each of a rig's joints is turned in a T-pose.

The answer for a bone is its `axes`: the rotation from the humanoid's axes in the T-pose to the joint's own. The bone's
world rotation is then the joint's, times its axes.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.humanoid import SIDES
from livetrack.body.rigs.tree import Tree

Axes = dict[str, Rotation]
X, Y, Z = np.eye(3)
_TRUNK = ("Hips", "Spine", "Chest", "UpperChest", "Neck", "Head")
_QUARTER_TURNS = Rotation.create_group("O")
# Of a limb's usual plane, against the mean cubed sine of its bend. Rigs differ more at the elbow than at the knee.
_ELBOW_HABIT, _KNEE_HABIT = 0.003, 0.02


def hinged_limbs() -> Sequence[tuple[tuple[str, str, str], Floats, Floats]]:
    """Each limb's three bones, the way that it points in the T-pose, and the way that it bends."""
    arms = [((f"{side}UpperArm", f"{side}LowerArm", f"{side}Hand"), sign * X, Z) for side, sign in SIDES.items()]
    return arms + [((f"{side}UpperLeg", f"{side}LowerLeg", f"{side}Foot"), -Y, -Z) for side in SIDES]


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def shortest_turns(start: Floats, end: Floats) -> Rotation:
    start, end = np.broadcast_arrays(unit(start), unit(end))
    halfway = np.concatenate([np.cross(start, end), 1.0 + np.sum(start * end, axis=-1, keepdims=True)], axis=-1)
    return Rotation.from_quat(halfway + np.array([0.0, 0.0, 1e-9, 0.0]))  # opposite directions turn about Z


def _frames(up: Floats, left: Floats) -> Rotation:
    up = unit(up)
    ahead = unit(np.cross(left, up) + 1e-9)
    return Rotation.from_matrix(np.stack([np.cross(up, ahead), up, ahead], axis=-1))


def _trunk_frames(at: Mapping[str, Floats]) -> Rotation:
    hips, shoulders = (at[f"Left{part}"] + at[f"Right{part}"] for part in ("UpperLeg", "UpperArm"))
    left = sum(unit(at[f"Left{part}"] - at[f"Right{part}"]) for part in ("UpperLeg", "UpperArm"))
    return _frames(shoulders - hips, np.asarray(left))


def _squared(rotation: Rotation, within_deg: float = 180.0) -> Rotation:
    """The nearest whole number of quarter turns, which is how rigs are built."""
    misses = (_QUARTER_TURNS.inv() * rotation).magnitude()
    return _QUARTER_TURNS[int(misses.argmin())] if np.degrees(misses.min()) < within_deg else rotation


def _rests_as_a_body(rest: Mapping[str, Floats]) -> bool:
    """Upright and alike on both sides; not with its bones laid along their own axes."""
    seen = _trunk_frames(rest).inv()
    for first, second in (("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot"), ("UpperArm", "LowerArm")):
        left, right = (seen.apply(unit(rest[side + second] - rest[side + first])) for side in SIDES)
        if left @ (right * (-1.0, 1.0, 1.0)) < 0.9 or left[1] > (0.5 if "Arm" in first else -0.7):
            return False
    return True


def _hinge_twist(upper_axes: Rotation, lower_directions: Floats, along: Floats, bending: Floats) -> Rotation:
    """The twist that puts the limb's bending in its hinge's plane. Directions are in the upper joint's frame."""
    lower = upper_axes.inv().apply(lower_directions)
    bend = np.hypot(lower @ bending, lower @ np.cross(along, bending))
    ahead, aside = (np.mean(bend**2 * (lower @ way)) for way in (bending, np.cross(along, bending)))
    return Rotation.from_rotvec(along * np.arctan2(aside, ahead + (_KNEE_HABIT if along[1] else _ELBOW_HABIT)))


class _Finder:
    def __init__(self, tree: Tree, bones: Mapping[str, int]) -> None:
        self.at = {bone: tree.positions[:, joint] for bone, joint in bones.items()}
        self.turned = {bone: Rotation.from_quat(tree.rotations[:, joint]) for bone, joint in bones.items()}
        self.axes: Axes = {}

    def world(self, bone: str) -> Rotation:
        return self.turned[bone] * self.axes[bone]

    def on_average(self, bone: str, world: Rotation, weights: Floats | None = None) -> Rotation:
        """The axes that keep a bone nearest to these world rotations."""
        return (self.turned[bone].inv() * world).mean(weights)

    def direction(self, start: str, end: str, seen_from: str) -> Floats:
        return self.turned[seen_from].inv().apply(unit(self.at[end] - self.at[start]))

    def aim(self, bone: str, child: str, along: Floats) -> None:
        own = self.direction(bone, child, bone).mean(axis=0)
        self.axes[bone] = shortest_turns(self.axes[bone].apply(along), own) * self.axes[bone]

    def from_rest(self, rest: Mapping[str, Floats]) -> None:
        """Hands go with their forearms. Feet go with a splayed leg, but stay level below a bent one."""
        facing = _squared(_trunk_frames(rest), within_deg=20.0)
        self.axes = dict.fromkeys(self.at, facing)
        for (upper, lower, end), along, bending in hinged_limbs():
            self.aim(upper, lower, along)
            self.axes[lower] = self.axes[upper]
            self.aim(lower, end, along)
            if end.endswith("Hand"):
                self.axes[end] = self.axes[lower]
            else:
                splay = shortest_turns(-Y, facing.inv().apply(rest[end] - rest[upper]) * (1.0, 1.0, 0.0))
                self.axes[end] = self.axes[end.replace("Foot", "Toes")] = facing * splay
            twist = _hinge_twist(self.axes[upper], self.direction(lower, end, upper), along, bending)
            self.axes[upper], self.axes[lower] = self.axes[upper] * twist, self.axes[lower] * twist

    def from_motion(self, up: Floats) -> None:
        trunk = _trunk_frames(self.at)
        for bone in self.at:
            usual = self.on_average(bone, trunk)
            self.axes[bone] = _squared(usual) if bone in _TRUNK else usual
        for (upper, lower, end), along, bending in hinged_limbs():
            swung = shortest_turns(trunk.apply(along), self.at[lower] - self.at[upper]) * trunk
            self.axes[upper] = self.on_average(upper, swung)
            self.aim(upper, lower, along)
            self.axes[upper] *= _hinge_twist(self.axes[upper], self.direction(lower, end, upper), along, bending)
            bent = shortest_turns(self.world(upper).apply(along), self.at[end] - self.at[lower]) * self.world(upper)
            self.axes[lower] = self.on_average(lower, bent)
            self.aim(lower, end, along)
            if end.endswith("Hand"):
                self.axes[end] = _squared(self.on_average(end, self.world(lower)))
            else:
                self._level_foot(lower, end, up)

    def _level_foot(self, shin: str, foot: str, up: Floats) -> None:
        """A foot is flat when it is at its lowest, under an upright shin."""
        toes, heights, shin_frames = foot.replace("Foot", "Toes"), self.at[foot] @ up, self.world(shin)
        lefts = np.cross(up, self.at[toes] - self.at[foot]) if toes in self.at else shin_frames.apply(X)
        flat = np.exp((heights.min() - heights) / 0.02) * (shin_frames.apply(Y) @ up > 0.7)
        level = _frames(np.broadcast_to(up, lefts.shape), lefts)
        self.axes[foot] = (
            self.on_average(foot, level, flat) if flat.max() > 0.01 else self.on_average(foot, shin_frames)
        )
        if toes in self.at:
            self.axes[toes] = self.on_average(toes, self.world(foot))


def find_axes(tree: Tree, bones: Mapping[str, int], up: Floats) -> tuple[Axes, bool]:
    """Each bone's axes, and whether they came from the rest pose. `up` is in the rig's world."""
    finder, rest_positions = _Finder(tree, bones), tree.skeleton.rest_positions
    rest = {bone: rest_positions[joint] for bone, joint in bones.items()}
    if _rests_as_a_body(rest):
        finder.from_rest(rest)
        return {bone: finder.axes[bone] for bone in bones}, True
    finder.from_motion(up)
    return finder.axes, False
