"""The humanoid's bones as VRM files list them."""

from typing import Any

from livetrack.body.details import DETAIL_BONES
from livetrack.body.humanoid import BONES

ANIMATION_EXTENSION = "VRMC_vrm_animation"


def vrm_bone_name(bone: str, vrm_version: int) -> str:
    """Return what VRM calls one of the humanoid's bones. Version 1.0 counts the thumb's from the metacarpal."""
    if vrm_version:
        bone = bone.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
    return bone[0].lower() + bone[1:]


def human_bones(document: dict[str, Any]) -> tuple[int | None, dict[str, int]]:
    """Return a file's VRM version and the node of each bone that it lists. Plain glTF has neither."""
    extensions = document.get("extensions", {})
    if own := extensions.get("VRMC_vrm", extensions.get(ANIMATION_EXTENSION)):
        version = 1
        listed = {name: bone["node"] for name, bone in own["humanoid"]["humanBones"].items()}
    elif "VRM" in extensions:
        version = 0
        listed = {bone["bone"]: bone["node"] for bone in extensions["VRM"]["humanoid"]["humanBones"]}
    else:
        return None, {}
    nodes = {bone: listed.get(vrm_bone_name(bone, version), -1) for bone in (*BONES, *DETAIL_BONES)}
    return version, {bone: node for bone, node in nodes.items() if node >= 0}
