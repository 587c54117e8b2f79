"""One body's animation on the very nodes of its glTF file, and the way back to that file with an edited one."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from livetrack.animation.performance import Actor, Performance
from livetrack.animation.spaces import in_world
from livetrack.arrays import Floats
from livetrack.body.details import DetailMotion
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Rig
from livetrack.body.skeleton import Skeleton
from livetrack.formats.gltf.animation import Animation
from livetrack.formats.gltf.clip import ClipBody, GltfClip
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.morphs import target_names
from livetrack.formats.gltf.nodes import Nodes
from livetrack.formats.gltf.posing import resting_parts
from livetrack.formats.gltf.vrm_bones import ANIMATION_EXTENSION
from livetrack.geometry.axes import y_up_rotation
from livetrack.geometry.rotations import inverse, multiply, rotate

Channel = tuple[int, str]  # a node, and the property of it that is animated
_POSE = ("translation", "rotation")
_UNCHANGED = 1e-7
_LEAST_SCALE = 1e-12


def _values(clip: GltfClip, nodes: Nodes, node: int, path: str) -> Floats:
    """Return a property of a node in each frame, whether or not it is animated."""
    if track := clip.tracks.get((node, path)):
        return track.at(np.arange(clip.frame_count) / clip.rate_hz)
    return np.tile(resting_parts(nodes, node)[path], (clip.frame_count, 1))


def _placed(poses: Floats, scale: float, rotation: Floats) -> Floats:
    return np.hstack([scale * rotate(rotation, poses[:, :3]), multiply(rotation, poses[:, 3:])])


def _seen_from(parent: Mapping[str, Floats], path: str, values: Floats) -> Floats:
    """Return a property in the frame of a parent that only turns and scales evenly."""
    if path == "rotation":
        return multiply(inverse(parent["rotation"]), values)
    return (rotate(inverse(parent["rotation"]), values) if path == "translation" else values) / parent["scale"]


def _for_mesh(weights: Floats, clip: Glb, character: Glb, node: int) -> Floats | None:
    """Return a node's weights in a clip for the morph targets that it has in the character, if it has any there."""
    if "mesh" not in character.document["nodes"][node]:
        return None
    keyed, wanted = (
        target_names(each.document["meshes"][each.document["nodes"][node]["mesh"]]) for each in (clip, character)
    )
    if keyed == wanted:
        return weights
    by_name = dict(zip(keyed, weights.T, strict=False))
    return np.column_stack([by_name.get(name, np.zeros(len(weights))) for name in wanted]) if wanted else None


def _is_prop(clip: GltfClip, nodes: Nodes, node: int) -> bool:
    """Return whether an animated node is a thing of its own. A mesh that never moves may be the character's."""
    moves = any(np.ptp(_values(clip, nodes, node, path), axis=0).any() for path in _POSE)
    return node not in nodes.parents and (moves or "mesh" not in nodes.all[node])


def _column_names(channel: Channel, width: int) -> list[str]:
    return [f"{channel} {column}" for column in range(width)]


@dataclass(frozen=True, eq=False)
class NodeClip:
    """The performance is in metres with Y up, and its joints have their nodes' axes.

    Lone nodes that move are its props. All else that is animated travels among its details and curves, by channel.
    """

    clip: GltfClip
    rig: Rig
    tree: list[int]  # the node of each joint
    parent_scales: Floats  # (joints, 3): what the nodes above each make of its translation
    others: Mapping[Channel, int]  # the width of each channel that is no joint's or prop's pose
    performance: Performance

    @classmethod
    def of(cls, clip: GltfClip, body: ClipBody, bodies: list[ClipBody]) -> Self:
        """Return the animation of one of a clip's bodies. The others' is left out."""
        nodes = Nodes(clip.glb.document)
        tree = nodes.below(nodes.names.index(body.name))
        parents = (-1, *(tree.index(nodes.parents[node]) for node in tree[1:]))
        parent_scales = np.ones((len(tree), 3))
        for joint, parent in enumerate(parents[1:], start=1):
            own_scale = abs(_values(clip, nodes, tree[parent], "scale")[0])
            parent_scales[joint] = np.maximum(parent_scales[parent] * own_scale, _LEAST_SCALE)
        translations, rotations = (np.stack([_values(clip, nodes, node, path) for node in tree], 1) for path in _POSE)
        translations *= parent_scales
        skeleton = Skeleton(tuple(nodes.names[node] for node in tree), parents, translations[0].copy())
        rig = body.clip.rig
        to_ours = rig.metres_per_unit, y_up_rotation(rig.up_axis)
        motion = in_world(Motion(skeleton, translations, rotations, 1.0 / clip.rate_hz), *to_ours)

        is_vrma = ANIMATION_EXTENSION in clip.glb.document.get("extensions", {})  # whose lone nodes are its face
        strangers = {each.name for each in bodies} - {body.name}
        props = {}
        others = {}
        curves: dict[str, Floats] = {}
        weights: dict[str, Floats] = {}
        turns = {}
        for node, path in clip.tracks:
            if (node in tree and path in _POSE) or nodes.names[nodes.lineage(node)[0]] in strangers:
                continue
            if path in _POSE and not is_vrma and _is_prop(clip, nodes, node):
                props[str(node)] = _placed(np.hstack([_values(clip, nodes, node, each) for each in _POSE]), *to_ours)
                continue
            values = _values(clip, nodes, node, path)
            others[node, path] = values.shape[1]
            if path == "rotation":
                turns[str(node)] = values
            else:
                is_face = path == "weights" or (is_vrma and path == "translation")
                columns = zip(_column_names((node, path), values.shape[1]), values.T, strict=True)
                (weights if is_face else curves).update(columns)
        actor = Actor(motion, curves, DetailMotion(turns, weights))
        performance = replace(clip.performance([body]), actors=(actor,), props=props)
        return cls(clip, rig, tree, parent_scales, others, performance)

    def on_character(self, character: Glb, performance: Performance, name: str) -> Glb:
        """Return a copy of the same file, read as a character, whose one animation is made from this clip's.

        It has the clip's nodes in the same order. An FBX's also has one above them, which holds the unit and the axes.
        """
        glb = copy.deepcopy(character)
        nodes = Nodes(character.document)
        in_clip = Nodes(self.clip.glb.document)
        animation = Animation(glb, name, performance)
        add = {"translation": animation.move, "rotation": animation.turn, "scale": animation.scale}
        for (node, path), values in self._channels(performance).items():
            if path == "weights":
                if (weights := _for_mesh(values, self.clip.glb, character, node)) is not None:
                    animation.morph(node, weights)
                continue
            is_under_added_node = node in nodes.parents and node not in in_clip.parents
            own = _seen_from(resting_parts(nodes, nodes.parents[node]), path, values) if is_under_added_node else values
            resting = resting_parts(nodes, node)
            if (node, path) in self.clip.tracks or not np.allclose(own, resting[path], atol=_UNCHANGED):
                if glb.document["nodes"][node].pop("matrix", None):  # which glTF forbids an animated node to have
                    glb.document["nodes"][node] |= {part: value.tolist() for part, value in resting.items()}
                add[path](node, own)
        return glb

    def _channels(self, performance: Performance) -> dict[Channel, Floats]:
        to_file = 1.0 / self.rig.metres_per_unit, inverse(y_up_rotation(self.rig.up_axis))
        actor = performance.actor
        motion = in_world(actor.motion, *to_file)
        channels = {}
        for joint, node in enumerate(self.tree):
            channels[node, "translation"] = motion.translations[:, joint] / self.parent_scales[joint]
            channels[node, "rotation"] = motion.local_rotations[:, joint]
        for name, poses in performance.props.items():
            channels[int(name), "translation"], channels[int(name), "rotation"] = np.hsplit(
                _placed(poses, *to_file), [3]
            )
        numbers = {**actor.curves, **actor.details.expressions}
        for (node, path), width in self.others.items():
            if path == "rotation":
                channels[node, path] = actor.details.rotations[str(node)]
            else:
                channels[node, path] = np.column_stack([numbers[each] for each in _column_names((node, path), width)])
        return channels
