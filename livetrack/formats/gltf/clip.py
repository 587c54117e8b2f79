"""An animation in a glTF or VRMA file, as the motion of the people in it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from livetrack.animation.performance import Actor, Marker, Performance
from livetrack.arrays import Floats
from livetrack.body.details import DetailMotion
from livetrack.body.face import EYE_BONES
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints, find_rig
from livetrack.body.rigs.telling import as_warnings, how_it_was_read, refusal
from livetrack.body.rigs.tree import TIP
from livetrack.errors import LivetrackError
from livetrack.formats.animation_names import choice_notices, chosen_index, distinct_names
from livetrack.formats.bvh.humanoid_clip import HumanoidClip, without_added_pose
from livetrack.formats.file_names import is_plain_name
from livetrack.formats.gltf.avatar import UNIT_M, with_rest_as_tpose, with_what_gltf_says
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.keys import Tracks, frames_of, read_tracks
from livetrack.formats.gltf.morphs import target_names
from livetrack.formats.gltf.nodes import Nodes
from livetrack.formats.gltf.posing import bound_rotations, tree_motion
from livetrack.formats.gltf.soundness import item_at
from livetrack.formats.gltf.vrm_bones import ANIMATION_EXTENSION, human_bones
from livetrack.formats.joint_names import as_the_rig_spells, distinct
from livetrack.formats.performer_names import LONGEST_NAME_BYTES
from livetrack.geometry.axes import y_up_rotation
from livetrack.geometry.rotations import multiply, rotate
from livetrack.limits import MOST_JOINT_FRAMES, MOST_JOINTS, MOST_PERFORMERS
from livetrack.tracking.naming import name_key, numbered_names
from livetrack.tracking.timecode import Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint, TimecodeTrack

_POSE = ("translation", "rotation")
_END_SITE = re.compile(r"EndSite_|_end$")  # as Assimp and Blender name them


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with an animation, which may hold anything, into a message."""
    try:
        yield
    except (ValueError, KeyError, IndexError, TypeError, AttributeError, OverflowError) as error:
        cause = str(error) if type(error) is ValueError else f"it is broken ({error!r})"
        raise LivetrackError(f"Cannot read the animation in {path}: {cause}. Export it again.") from None


def animation_names(glb: Glb, path: Path) -> tuple[str, ...]:
    """Return a name for each of a file's animations: its own, or else its number, from 1."""
    with _explained(path):
        return distinct_names(str(each.get("name") or "") for each in glb.document.get("animations", ()))


class ClipBody(NamedTuple):
    """One of the bodies that an animation moves."""

    name: str  # of the top of its tree
    clip: HumanoidClip
    face: DetailMotion
    is_on_its_floor: bool  # which only livetrack's own files are known to be

    def actor(self) -> Actor:
        actor = self.clip.actor()
        details = DetailMotion({**actor.details.rotations, **self.face.rotations}, self.face.expressions)
        return Actor(self.clip.motion() if self.is_on_its_floor else actor.motion, details=details)


def _with_end_sites(motion: Motion, hints: Hints) -> Motion:
    """Return a motion in which the nodes that converters make of End Sites are marked as such, unless mapped."""
    skeleton = motion.skeleton
    bones = {*hints.joints.values(), *(skeleton.names[parent] for parent in skeleton.parents[1:])}
    names = tuple(name + TIP if name not in bones and _END_SITE.search(name) else name for name in skeleton.names)
    return replace(motion, skeleton=replace(skeleton, names=names))


def _markers_in(extras: Mapping[str, Any]) -> list[Marker]:
    markers = [Marker(float(mark["time_s"]), str(mark["text"])) for mark in extras.get("markers", ())]
    return [marker for marker in markers if np.isfinite(marker.time_s)]


def _timecodes_in(extras: Mapping[str, Any]) -> TimecodeTrack | None:
    if "timecode" not in extras:
        return None
    try:
        start = Timecode.parse(extras["timecode"], TimecodeRate.parse(extras["timecode_rate"]))
    except LivetrackError:
        raise ValueError("the timecode in its extras is not one") from None
    return TimecodeTrack((SyncPoint(0.0, start),), first_time=0.0)


@dataclass(frozen=True, eq=False)
class GltfClip:
    path: Path
    glb: Glb
    animation: dict[str, Any]
    tracks: Tracks
    frame_count: int
    rate_hz: float
    notices: list[str]  # of which animation it is

    @cached_property
    def _nodes(self) -> Nodes:
        return Nodes(self.glb.document)

    @property
    def _is_ours(self) -> bool:
        return bool(self.glb.document.get("asset", {}).get("generator") == "livetrack")

    def bodies(self, hints: Hints, mapping_option: str = "--mapping") -> list[ClipBody]:
        """Return each body that moves, or raise the error of the largest tree if none is a body."""
        bodies = []
        errors = []
        with _explained(self.path):
            _, human = human_bones(self.glb.document)
            for tree in self._trees(human):
                try:
                    clip = self._humanoid_clip(tree, human, hints, mapping_option)
                    bodies.append(ClipBody(self._nodes.names[tree[0]], clip, self._face(tree), self._is_ours))
                except LivetrackError as error:
                    errors.append((len(tree), refusal(f"the rig of {self.path}", error, mapping_option)))
        if not bodies:
            raise max(errors, key=lambda each: each[0])[1]
        return bodies

    def strays(self, bodies: list[ClipBody]) -> list[str]:
        """Return the names of the trees that move and are neither props nor these bodies, such as cameras."""
        if human_bones(self.glb.document)[1]:  # a VRM animation moves a node for each expression
            return []
        tops = sorted(
            {self._nodes.lineage(node)[0] for node, path in self.tracks if path != "weights"} - {*self._props}
        )
        return [name for top in tops if (name := self._nodes.names[top]) not in (each.name for each in bodies)]

    def performance(self, bodies: list[ClipBody]) -> Performance:
        """Return the bodies as actors, named if they are several, with any props, markers and timecode."""
        actors = [body.actor() for body in bodies]
        names = [body.name for body in bodies]
        if not all(is_plain_name(name, LONGEST_NAME_BYTES) and not name.isdecimal() for name in names):
            names = numbered_names(len(bodies))
        if len(actors) > 1:
            own_names = distinct(names, "_", key=name_key)
            actors = [replace(actor, name=name) for actor, name in zip(actors, own_names, strict=True)]
        with _explained(self.path):
            extras = self.animation.get("extras", {}) if self._is_ours else {}
            props = self._props_beside(bodies[0], actors[0])
            return Performance(tuple(actors), props, _markers_in(extras), _timecodes_in(extras))

    @cached_property
    def _props(self) -> list[int]:
        """The props' nodes: lone, empty and keyed. In an avatar's own file, they have nothing but a name."""
        if ANIMATION_EXTENSION in self.glb.document.get("extensions", {}):  # whose lone nodes are its face
            return []
        fields = {"name", "translation", "rotation", "scale", "extras"} if self._is_ours else {"name"}
        return [
            node
            for node, own in enumerate(self._nodes.all)
            if node not in self._nodes.parents and own.keys() <= fields
            if all((node, path) in self.tracks for path in _POSE)
        ]

    def _props_beside(self, body: ClipBody, actor: Actor) -> dict[str, Floats]:
        """Return the props' poses (frames, 7) in the world of a body that was read as this actor."""
        if not self._props:
            return {}
        self._check_size(len(self._props), "props")
        times = np.arange(self.frame_count) / self.rate_hz
        lift_m = actor.motion.translations[0, 0] - body.clip.motion().translations[0, 0]  # onto the floor
        rig = body.clip.rig
        upright = y_up_rotation(rig.up_axis)
        props = {}
        for node in self._props:
            places, turns = (self.tracks[node, path].at(times) for path in _POSE)
            if places.any():  # or it is another clip's, and waits at the origin
                positions = rig.metres_per_unit * rotate(upright, places) + lift_m
                props[self._nodes.names[node]] = np.hstack([positions, multiply(upright, turns)])
        return props

    def _trees(self, human: Mapping[str, int]) -> list[list[int]]:
        """Return the largest trees that may be bodies, in the file's order: a VRM's own, or else those that move."""
        starts = set(human.values()) or {node for node, path in self.tracks if path != "weights"}
        for node in starts:
            item_at(self.glb.document, "nodes", node)
        trees = [self._nodes.below(top) for top in sorted({self._nodes.lineage(node)[0] for node in starts})]
        trees = sorted(sorted((tree for tree in trees if len(tree) > 1), key=len, reverse=True)[:MOST_PERFORMERS])
        if not trees:
            raise LivetrackError(f"The animation in {self.path} moves no skeleton. Export it with its armature.")
        if max(map(len, trees)) > MOST_JOINTS:
            raise LivetrackError(f"{self.path} has more than {MOST_JOINTS} joints. Export its deforming bones alone.")
        self._check_size(sum(map(len, trees)), "joints")
        return trees

    def _check_size(self, count: int, things: str) -> None:
        if count * self.frame_count > MOST_JOINT_FRAMES:
            raise LivetrackError(
                f"{self.path} has {self.frame_count:,} frames of {count:,} {things}, and the limit is "
                f"{MOST_JOINT_FRAMES:,} in all. Split it, or give a lower --fps."
            )

    def _humanoid_clip(self, tree: list[int], human: dict[str, int], hints: Hints, mapping_option: str) -> HumanoidClip:
        bound = {} if human else bound_rotations(self.glb, tree)  # a VRM's nodes rest in its T-pose
        motion = tree_motion(self._nodes, tree, self.tracks, bound, self.frame_count, self.rate_hz)
        hints = with_what_gltf_says(as_the_rig_spells(hints, self._nodes.names), self._nodes, human)
        motion = _with_end_sites(motion, hints)
        rig = find_rig(motion, hints, UNIT_M)
        if not (human or self._is_ours):
            motion = without_added_pose(motion, rig.metres_per_unit)
        if human:
            rig = with_rest_as_tpose(rig, self._nodes.at_rest(tree).skeleton)
        warnings = as_warnings(self.path, [*rig.notes, *rig.notes_as_a_clip], mapping_option)
        return HumanoidClip(motion, rig, warnings, guesses=[how_it_was_read(self.path, rig, hints, mapping_option)])

    def _face(self, tree: list[int]) -> DetailMotion:
        """Return a VRM animation's expressions and gaze, or else the weights of the named morph targets on a tree."""
        times = np.arange(self.frame_count) / self.rate_hz
        extension = self.glb.document.get("extensions", {}).get(ANIMATION_EXTENSION)
        if not extension:
            return DetailMotion({}, self._morph_weights(tree[0], times))
        by_kind = extension.get("expressions", {})
        named = by_kind.get("preset", {}) | by_kind.get("custom", {})
        self._check_size(len(named), "expressions")
        tracks = {name: self.tracks.get((each["node"], "translation")) for name, each in named.items()}
        weights = {name: np.clip(track.at(times)[:, 0], 0.0, 1.0) for name, track in tracks.items() if track}
        look = self.tracks.get((extension.get("lookAt", {}).get("node"), "rotation"))
        return DetailMotion(dict.fromkeys(EYE_BONES, look.at(times)) if look else {}, weights)

    def _morph_weights(self, top: int, times: Floats) -> dict[str, Floats]:
        document = self.glb.document
        tracks = {node: track for (node, path), track in self.tracks.items() if path == "weights"}
        self._check_size(sum(track.values.shape[-1] for track in tracks.values()), "morph targets")
        weights: dict[str, Floats] = {}
        for node, track in tracks.items():
            own = document["nodes"][node]
            carrier = item_at(document, "skins", own["skin"])["joints"][0] if "skin" in own else node
            if self._nodes.lineage(carrier)[0] == top:
                names = target_names(item_at(document, "meshes", own["mesh"]))
                weights = dict(zip(map(str, names), np.clip(track.at(times).T, 0.0, 1.0), strict=False)) | weights
        return weights


def gltf_clip(glb: Glb, path: Path, wanted: str | None = None, fps: float | None = None) -> GltfClip:
    """Return the animation of this name or number, or else the first: at `fps`, or else at the rate of its keys."""
    names = animation_names(glb, path)
    index = chosen_index(wanted, names, path)
    animation = glb.document["animations"][index]
    with _explained(path):
        tracks = read_tracks(glb, animation)
        if not tracks:
            raise ValueError("it moves no node")
    try:
        frame_count, rate_hz = frames_of(tracks, fps)
    except LivetrackError as error:
        raise LivetrackError(f"Cannot read the animation in {path}. {error}") from None
    return GltfClip(path, glb, animation, tracks, frame_count, rate_hz, choice_notices(wanted, names, path))
