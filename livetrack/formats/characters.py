"""Opening VRM, glTF and FBX files alike, as glTF documents: a character, or one of its animations."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from livetrack.errors import explain_file_errors
from livetrack.formats.animation_names import choice_notices
from livetrack.formats.avatar_suffixes import refuse_other_formats
from livetrack.formats.fbx.reading.messages import CharacterWanted, ClipWanted
from livetrack.formats.fbx.reading.process import read_fbx
from livetrack.formats.fbx.recognition import START_BYTES, starts_as_fbx
from livetrack.formats.gltf.clip import GltfClip, gltf_clip
from livetrack.formats.gltf.glb import MAGIC, Glb
from livetrack.formats.gltf.separate import embed_pictures, read_any_gltf


class Character(NamedTuple):
    glb: Glb  # with all of its pictures in it
    warnings: list[str]


def is_fbx(path: Path) -> bool:
    """Return whether a file is to be read as FBX: by how it starts, or else by its name."""
    with explain_file_errors(path, "read"), path.open("rb") as file:
        start = file.read(START_BYTES)
    return not start.startswith(MAGIC) and (starts_as_fbx(start) or path.suffix.lower() == ".fbx")


def read_character(path: Path) -> Character:
    """Return the nodes, meshes and textures of a VRM, glTF or FBX file."""
    refuse_other_formats(path)
    if is_fbx(path):
        contents = read_fbx(CharacterWanted(path))
        return Character(contents.glb, contents.warnings)
    glb = read_any_gltf(path)
    return Character(glb, embed_pictures(glb, path))


def read_clip(path: Path, wanted: str | None = None, fps: float | None = None) -> GltfClip:
    """Return the animation of this name or number in a glTF, VRMA or FBX file, or else its first."""
    refuse_other_formats(path)
    if not is_fbx(path):
        return gltf_clip(read_any_gltf(path), path, wanted, fps)
    contents = read_fbx(ClipWanted(path, wanted, fps))
    notices = choice_notices(wanted, tuple(stack.name for stack in contents.stacks), path)
    return replace(gltf_clip(contents.glb, path, fps=contents.rate_hz), notices=notices)
