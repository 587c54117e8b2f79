"""A rigid tree of joints."""

from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats, frozen
from livetrack.errors import unknown_name


@dataclass(frozen=True, eq=False)
class Skeleton:
    names: tuple[str, ...]
    parents: tuple[int, ...]  # each precedes its children; the root is first and has -1
    offsets: Floats  # (joints, 3), in the parent's frame; the root's is its rest position in the world

    def __post_init__(self) -> None:
        object.__setattr__(self, "offsets", frozen(self.offsets))
        if self.offsets.shape != (len(self.names), 3) or len(self.parents) != len(self.names):
            raise ValueError("a skeleton needs one parent and one offset a joint")
        if self.parents[0] != -1 or not all(0 <= parent < joint for joint, parent in enumerate(self.parents) if joint):
            raise ValueError("a skeleton needs one root, and parents before their children")

    @property
    def rest_positions(self) -> Floats:
        """World positions (joints, 3) with every rotation the identity."""
        positions = np.array(self.offsets)
        for joint in range(1, len(positions)):
            positions[joint] += positions[self.parents[joint]]
        return positions

    def index(self, joint: str) -> int:
        if joint not in self.names:
            raise unknown_name("joint", joint, self.names)
        return self.names.index(joint)

    def chain_to(self, joint: int) -> Bools:
        """Which joints' offsets lie between the root and this joint."""
        chain = np.zeros(len(self.names), bool)
        while joint > 0:
            chain[joint] = True
            joint = self.parents[joint]
        return chain
