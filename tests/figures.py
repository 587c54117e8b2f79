"""Rigs as other tools build them, with a walk, written as BVH and glTF. None of this uses livetrack."""

import json
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

FRAMES = 24
PHASE = np.linspace(0.0, 2.0 * np.pi, FRAMES, endpoint=False)
SIDES = {"Left": 1.0, "Right": -1.0}
# Each joint's parent and its place at rest, in metres. Those with a star are given for the left side.
PERSON = {
    "Hips": (None, (0, 0.98, 0)),
    "Spine": ("Hips", (0, 1.07, 0)),
    "Chest": ("Spine", (0, 1.19, 0)),
    "UpperChest": ("Chest", (0, 1.31, 0)),
    "Neck": ("UpperChest", (0, 1.47, 0)),
    "Head": ("Neck", (0, 1.57, 0)),
    "*Shoulder": ("UpperChest", (0.03, 1.42, 0)),
    "*UpperArm": ("*Shoulder", (0.18, 1.43, 0)),
    "*LowerArm": ("*UpperArm", (0.47, 1.43, 0)),
    "*Hand": ("*LowerArm", (0.72, 1.43, 0)),
    "*UpperLeg": ("Hips", (0.09, 0.93, 0)),
    "*LowerLeg": ("*UpperLeg", (0.09, 0.51, 0)),
    "*Foot": ("*LowerLeg", (0.09, 0.08, 0)),
    "*Toes": ("*Foot", (0.09, 0.025, 0.13)),
}
_TIPS = {"Head": (0, 0.18, 0), "Hand": (0.15, 0, 0), "Toes": (0, 0, 0.06), "Foot": (0, -0.06, 0.18)}


def _sided(table):
    """Yield each entry of a table, and a starred one for both sides with the sign of its X."""
    for key, value in table.items():
        for side, sign in SIDES.items() if "*" in key else [("", 1.0)]:
            yield key.replace("*", side), side, sign, value


def _walk():
    """Return the rotation vectors, in degrees, of the joints that turn."""
    turns = {"Head": np.outer(25 * np.sin(PHASE), (0, 1, 0)), "Chest": np.outer(5 * np.sin(PHASE), (0, 1, 0))}
    for side, sign in SIDES.items():
        swing = sign * np.sin(PHASE)
        turns[f"{side}UpperLeg"] = np.outer(-22 * swing - 6, (1, 0, 0))
        turns[f"{side}LowerLeg"] = np.outer(25 + 22 * sign * np.cos(PHASE), (1, 0, 0))
        turns[f"{side}UpperArm"] = np.outer(15 * swing, (0, sign, 0)) + np.array([0, 0, -65 * sign])
        turns[f"{side}LowerArm"] = np.outer(30 + 10 * swing, (0, -sign, 0))
    return turns


@dataclass(frozen=True)
class Figure:
    """Joints are known by keys, which for bones are the humanoid's names. `names` are what the file calls them."""

    joints: dict = field(default_factory=lambda: dict(PERSON))
    names: dict = field(default_factory=dict)
    turns: dict = field(default_factory=_walk)
    shifts: dict = field(default_factory=lambda: {"Hips": np.outer(np.arange(FRAMES) / 24, (0, 0, 1))})
    unit_m: float = 0.01
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))  # the file's from ours; they may be left-handed

    def having(self, joints, without=(), **changes):
        return replace(self, joints={k: v for k, v in (self.joints | joints).items() if k not in without}, **changes)

    def named(self, names):
        """Rename joints. `{S}` stands for Left or Right, `{s}` for L or R, and `{l}` for l or r."""
        new = {
            key: name.replace("{S}", side).replace("{s}", side[:1]).replace("{l}", side[:1].lower())
            for key, side, _, name in _sided(names)
        }
        return replace(self, names=self.names | new)

    def nameless(self):
        return replace(self, names={key: f"Bone.{index:03}" for index, key in enumerate(self.tree)})

    def turning(self, key, degrees=20):
        return replace(self, turns=self.turns | {key: np.outer(degrees * np.sin(PHASE), (0.6, 0.8, 0))})

    def name(self, key):
        return self.names.get(key, key)

    @property
    def tree(self):
        """Each joint's parent and place, depth first."""
        flat = {
            key: (parent and parent.replace("*", side), np.array(place) * (sign, 1, 1))
            for key, side, sign, (parent, place) in _sided(self.joints)
        }

        def below(parent):
            for key in (key for key, (own, _) in flat.items() if own == parent):
                yield key
                yield from below(key)

        return {key: flat[key] for key in below(None)}

    def _offset(self, key, tree):
        parent, place = tree[key]
        return place - (tree[parent][1] if parent else 0)

    def _turn(self, key):
        return Rotation.from_rotvec(self.turns.get(key, np.zeros((FRAMES, 3))), degrees=True)

    def positions(self):
        """Return where each joint truly is in each frame, in metres with Y up."""
        tree = self.tree
        at = {None: np.zeros((FRAMES, 3))}
        turned = {None: Rotation.identity(FRAMES)}
        for key, (parent, _) in tree.items():
            at[key] = at[parent] + turned[parent].apply(self._offset(key, tree) + self.shifts.get(key, 0))
            turned[key] = turned[parent] * self._turn(key)
        return at

    def _in_file(self, vectors):
        return np.asarray(vectors) @ self.axes.T / self.unit_m

    def bvh_text(self):
        tree = self.tree
        lines = ["HIERARCHY"]
        columns = []

        def describe(key):
            offset = self._offset(key, tree)
            lines.extend([f"{'JOINT' if tree[key][0] else 'ROOT'} {self.name(key)}", "{"])
            lines.append("OFFSET {:.6f} {:.6f} {:.6f}".format(*self._in_file(offset)))
            shifts = "6 Xposition Yposition Zposition" if key in self.shifts else "3"
            lines.append(f"CHANNELS {shifts} Zrotation Xrotation Yrotation")
            if key in self.shifts:
                columns.append(self._in_file(offset + self.shifts[key]))
            turns = Rotation.from_matrix(self.axes @ self._turn(key).as_matrix() @ self.axes.T)
            columns.append(turns.as_euler("ZXY", degrees=True))
            children = [child for child, (parent, _) in tree.items() if parent == key]
            for child in children:
                describe(child)
            if not children:
                tip = np.array(_TIPS.get(key.removeprefix("Left").removeprefix("Right"), (0, 0.03, 0)))
                tip = self._in_file(tip * (-1 if key.startswith("Right") else 1, 1, 1))
                lines.extend(["End Site", "{", "OFFSET {:.6f} {:.6f} {:.6f}".format(*tip), "}"])
            lines.append("}")

        describe(next(iter(tree)))
        rows = [" ".join(f"{value:.6f}" for value in row) for row in np.hstack(columns)]
        return "\n".join([*lines, "MOTION", f"Frames: {FRAMES}", "Frame Time: 0.04", *rows, ""])

    def bvh(self, name="figure.bvh", encoding="utf-8"):
        Path(name).write_text(self.bvh_text(), encoding)
        return Path(name)

    def document(self):
        """Return the glTF of the rest pose, in metres unless `unit_m` was changed."""
        tree = self.tree
        keys = list(tree)
        scale = 0.01 if self.unit_m == 0.01 else 1.0
        nodes = []
        for key in keys:
            translation = scale * self._in_file(self._offset(key, tree))
            nodes.append({"name": self.name(key), "translation": translation.tolist()})
            if children := [keys.index(child) for child in keys if tree[child][0] == key]:
                nodes[-1]["children"] = children
        return {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": nodes}

    def glb(self, name="figure.glb"):
        return write_glb(name, self.document())

    def vrm(self, name="figure.vrm", listing=None):
        """Write VRM 1.0. `listing` gives the keys of bones that it lists otherwise than truly."""
        keys = list(self.tree)
        bones = {key: key for key, *_ in _sided(PERSON) if key in keys} | (listing or {})
        listed = {bone[0].lower() + bone[1:]: {"node": keys.index(key)} for bone, key in bones.items()}
        return write_glb(name, self.document() | {"extensions": {"VRMC_vrm": {"humanoid": {"humanBones": listed}}}})


def write_glb(name, document, binary=b""):
    text = document if isinstance(document, bytes) else json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I", len(text)) + b"JSON" + text
    if binary:
        body += struct.pack("<I", len(binary)) + b"BIN\0" + binary
    Path(name).write_bytes(b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body)
    return Path(name)


MIXAMO = {"*UpperArm": "{S}Arm", "*LowerArm": "{S}ForeArm", "*UpperLeg": "{S}UpLeg", "*LowerLeg": "{S}Leg"}


def person():
    return Figure().named(MIXAMO)
