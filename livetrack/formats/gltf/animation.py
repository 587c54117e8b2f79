"""Adding an animation, with a key for each frame, to a glTF document."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.arrays import Floats
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.joint_names import distinct
from livetrack.geometry.rotations import continuous, unit_length


def empty_animation(name: str, performance: Performance) -> dict[str, Any]:
    """Return an animation without tracks, whose extras are a performance's markers and timecode."""
    animation: dict[str, Any] = {"name": name, "samplers": [], "channels": []}
    extras: dict[str, Any] = {}
    if performance.markers:
        extras["markers"] = [marker._asdict() for marker in performance.markers]
    if timecode := performance.timecode:
        extras |= {"timecode": str(timecode), "timecode_rate": str(timecode.rate)}
    if extras:
        animation["extras"] = extras
    return animation


class Animation:
    """The one animation of a file. It takes the place of any others."""

    def __init__(self, glb: Glb, name: str, performance: Performance) -> None:
        self._glb = glb
        self._times = glb.add_array(np.arange(len(performance)) * performance.frame_time_s)
        self._animation = empty_animation(name, performance)
        glb.document["animations"] = [self._animation]

    def move(self, node: int, translations: Floats) -> None:
        self._add(node, "translation", translations)

    def turn(self, node: int, rotations: Floats) -> None:
        self._add(node, "rotation", continuous(unit_length(rotations)))

    def scale(self, node: int, scales: Floats) -> None:
        self._add(node, "scale", scales)

    def morph(self, node: int, weights: Floats) -> None:
        """Animate all the morph targets of a node's mesh, with weights (frames, targets)."""
        self._add(node, "weights", weights.ravel())

    def add_props(self, props: Mapping[str, Floats]) -> None:
        """Add an empty node for each prop, which follows its poses (frames, 7)."""
        nodes = self._glb.document.get("nodes", ())
        names = distinct(list(props), "_", taken=[str(node.get("name")) for node in nodes])
        for name, poses in zip(names, props.values(), strict=True):
            node = self._glb.add_root({"name": name})
            self.move(node, poses[:, :3])
            self.turn(node, poses[:, 3:])

    def _add(self, node: int, path: str, values: Floats) -> None:
        samplers = self._animation["samplers"]
        self._animation["channels"].append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append({"input": self._times, "output": self._glb.add_array(values)})
