"""What two VMC receivers do with messages, after their sources. Everything is in Unity's axes.

EVMC4U: `ExternalReceiver.cs`. VRM4U: `VrmVMCObject.cpp` and `AnimNode_VrmVMC.cpp`.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from tests.support import decode


class Model:
    """A VRM's nodes as Unity imports them."""

    def __init__(self, document):
        self._nodes = document["nodes"]
        self._roots = document["scenes"][0]["nodes"]
        extensions = document["extensions"]
        if "VRM" in extensions:
            self._mirror = np.diag([1.0, 1, -1])
            listed = {each["node"]: each["bone"] for each in extensions["VRM"]["humanoid"]["humanBones"]}
        else:
            self._mirror = np.diag([-1.0, 1, 1])
            listed = {each["node"]: name for name, each in extensions["VRMC_vrm"]["humanoid"]["humanBones"].items()}
        self._bones = {node: name[0].upper() + name[1:] for node, name in listed.items()}

    def posed(self, root, positions, rotations, are_normalised=False):
        """Return each bone's place in the world. A bone that is in neither table keeps its own."""
        found = {}

        def visit(index, place, turn, turn_at_rest):
            node, bone = self._nodes[index], self._bones.get(index)
            place = place + turn @ positions.get(bone, self._mirror @ node.get("translation", [0, 0, 0]))
            own = self._mirror @ Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix() @ self._mirror
            turn_at_rest = turn_at_rest @ own
            if bone in rotations:
                given = Rotation.from_quat(rotations[bone]).as_matrix()
                own = own @ turn_at_rest.T @ given @ turn_at_rest if are_normalised else given
            if bone:
                found[bone] = place
            for child in node.get("children", ()):
                visit(child, place, turn @ own, turn_at_rest)

        for index in self._roots:
            visit(index, np.array(root[:3]), Rotation.from_quat(root[3:]).as_matrix(), np.eye(3))
        return found


def _poses(messages):
    wanted = ("/VMC/Ext/Root/Pos", "/VMC/Ext/Bone/Pos")
    return {values[0]: np.array(values[1:]) for address, values in messages if address in wanted}


def evmc4u(model, datagrams, bone_position_synchronize=True, lacking=()):
    """The root places the model. The switch is for every bone's position, with no exception for the hips."""
    poses = {name: pose for name, pose in _poses(decode(datagrams)).items() if name not in lacking}
    positions = {bone: pose[:3] for bone, pose in poses.items() if bone_position_synchronize}
    return model.posed(poses["root"], positions, {bone: pose[3:] for bone, pose in poses.items()})


def vrm4u(model, datagrams, ignore_local_rotation=False):
    """Return the pose at each message that publishes one. Only the root and the hips are given their positions."""
    messages = decode(datagrams)
    published = []
    for count, (address, _) in enumerate(messages):
        if address in ("/VMC/Ext/Blend/Apply", "/VMC/Ext/OK", "/VMC/Ext/T"):
            poses = _poses(messages[:count])
            rotations = {bone: pose[3:] for bone, pose in poses.items()}
            published.append(model.posed(poses["root"], {"Hips": poses["Hips"][:3]}, rotations, ignore_local_rotation))
    return published
