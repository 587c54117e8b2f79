"""Which files a save of motion would replace, and the format that suits its characters."""

from collections.abc import Collection, Sequence
from pathlib import Path

from livetrack.formats.bvh.props import prop_paths
from livetrack.formats.gltf.root_bone import is_from_fbx
from livetrack.formats.performances import SUFFIXES_OF_SCENES
from livetrack.formats.performer_names import one_each
from livetrack.viewer.avatars import Part


def usual_suffix(parts: Sequence[Part]) -> str:
    """Return the format that the first character came in, with .glb for a VRM. Without a character, it is BVH."""
    gltf = next((part.avatar.file.gltf for part in parts if part.avatar), None)
    if not gltf:
        return ".bvh"
    return ".fbx" if is_from_fbx(gltf) else ".glb"


def files_replaced(path: Path, parts: Sequence[Part], props: Collection[str]) -> list[Path]:
    """Return the existing files among those of a save to `path`: each performer's, and the props' beside a BVH."""
    suffix = path.suffix.lower()
    names = [part.name for part in parts]
    paths = [path] if suffix in SUFFIXES_OF_SCENES else one_each(path, names)
    if suffix == ".bvh":
        paths += [beside for own in paths for beside in prop_paths(own, props).values()]
    return [each for each in paths if each.exists()]
