"""A preset as the glTF that its FBX would be read into, with a figure of boxes for a mesh."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from livetrack.body.rigs.rig import Hints
from livetrack.formats.fbx.facts import FileFacts, NodeFacts
from livetrack.formats.gltf.avatar import GltfAvatar, gltf_avatar
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.mannequin import add_figure
from livetrack.formats.presets.joints import NOTHING, Joint
from livetrack.formats.presets.mixamo import mixamo_joints
from livetrack.formats.presets.unreal import unreal_joints
from livetrack.geometry.rotations import from_euler, from_matrix

PRESETS = ("mixamo", "unreal")
_Z_UP = FileFacts(up_axis=2, front_axis=1, front_axis_sign=-1)


def is_preset(path: Path) -> bool:
    """Return whether an avatar is given by a preset's name, which no file has."""
    return str(path).lower() in PRESETS and not path.is_file()


def _skeleton(joints: Sequence[Joint], facts: FileFacts, has_pre_rotations: bool) -> Glb:
    glb = Glb()
    top = {
        "name": "Armature",
        "rotation": from_matrix(facts.gltf_from_file).tolist(),
        "scale": [facts.metres_per_unit] * 3,
        "extras": facts.as_extras(),
    }
    nodes = {"": glb.add_root(top)}
    for joint in joints:
        node = {
            "name": joint.name,
            "translation": list(map(float, joint.offset_cm)),
            "rotation": from_euler("xyz", np.radians(joint.rotation_deg)).tolist(),
            "extras": NodeFacts(pre_rotation_deg=joint.rotation_deg if has_pre_rotations else NOTHING).as_extras(),
        }
        nodes[joint.name] = glb.append("nodes", node)
        glb.document["nodes"][nodes[joint.parent]].setdefault("children", []).append(nodes[joint.name])
    return glb


def preset_avatar(path: Path, hints: Hints, with_root: bool) -> GltfAvatar:
    """Return the preset that a path names. Mixamo's has a root bone only `with_root`."""
    if str(path).lower() == "mixamo":
        glb = _skeleton(mixamo_joints(with_root), FileFacts(), has_pre_rotations=True)
    else:
        glb = _skeleton(unreal_joints(), _Z_UP, has_pre_rotations=False)
    own = gltf_avatar(glb, path, hints)
    add_figure(own, joint_nodes=list(range(1, len(glb.document["nodes"]))))
    return own
