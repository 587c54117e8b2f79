"""The formats in which avatars come, of which only some can be read."""

from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.gltf.glb import MAGIC

_OTHER_FORMATS = {  # with the way to a file that can be read
    ".gltf": "Import it into Blender, and export it as glTF Binary (.glb)",
    ".fbx": "Import it into Blender, and export it as glTF Binary (.glb)",
    ".blend": "Export it from Blender as glTF Binary (.glb)",
    ".pmx": "Convert it to VRM",
}
AVATAR_SUFFIXES = (".vrm", ".vrma", ".glb", *_OTHER_FORMATS)


def refuse_other_formats(path: Path, as_clip: bool = False) -> None:
    """Say how to convert an avatar, or a clip, that is in a format which cannot be read."""
    if as_clip and path.suffix.lower() == ".gltf":
        return
    wanted = "a clip must be a .bvh, .glb, .gltf or .vrma" if as_clip else "an avatar must be a .vrm, .glb or .bvh"
    if remedy := _OTHER_FORMATS.get(path.suffix.lower()):
        with explain_file_errors(path, "read"), path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise LivetrackError(f"Cannot read {path}: {wanted} file. {remedy}.")
