"""glTF as text, whose buffers and pictures are files beside it, or are spelt out in it."""

import base64
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.gltf.glb import MAGIC, Glb, parse_json, read_glb
from livetrack.formats.gltf.pictures import Pictures
from livetrack.formats.gltf.soundness import check_document, item_at
from livetrack.formats.text import check_size
from livetrack.limits import LARGEST_BYTES

_LARGEST_TEXT_BYTES = 128 << 20  # with room for buffers that are spelt out


def _buffer(uri: str, folder: Path, room_bytes: int) -> bytes:
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    name = PureWindowsPath(unquote(uri))
    if name.anchor or ".." in name.parts or ":" in uri:
        raise ValueError(f"its data is at {uri!r:.80}, outside its own folder")
    path = folder.joinpath(*name.parts)
    if not path.is_file():
        raise ValueError(f"its data is in {path}, which is missing")
    if path.stat().st_size > room_bytes:
        raise ValueError(f"its data has more than {LARGEST_BYTES['avatar'] >> 20} MB")
    return path.read_bytes()


def _joined(document: dict[str, Any], folder: Path) -> Glb:
    """Return the document with all of its buffers in one, as binary glTF has them."""
    binary = bytearray()
    buffers = document.get("buffers", [])
    for buffer in buffers:
        buffer["start"] = len(binary)
        binary += _buffer(buffer["uri"], folder, LARGEST_BYTES["avatar"] - len(binary))
        if len(binary) - buffer["start"] < buffer["byteLength"]:
            raise ValueError("its data is cut short")
    for view in document.get("bufferViews", ()):
        view["byteOffset"] = view.get("byteOffset", 0) + item_at(document, "buffers", view["buffer"])["start"]
    document["buffers"] = []
    check_document(document, len(binary))
    return Glb(document, binary)


def read_any_gltf(path: Path) -> Glb:
    """Read binary glTF, or the text kind with its buffers. Pictures beside it are not read."""
    check_size(path, "avatar")
    with explain_file_errors(path, "read"), path.open("rb") as file:
        if path.suffix.lower() != ".gltf" or file.read(len(MAGIC)) == MAGIC:
            return read_glb(path)
        file.seek(0)
        try:
            if path.stat().st_size > _LARGEST_TEXT_BYTES:
                raise ValueError(f"its text has more than {_LARGEST_TEXT_BYTES >> 20} MB")
            return _joined(parse_json(file.read()), path.parent)
        except ValueError as error:
            cause = str(error)
        except (KeyError, TypeError, AttributeError) as error:
            cause = f"its buffers are broken ({error!r})"
    raise LivetrackError(f"Cannot read {path}: {cause}. Export it again, as one plain .glb file.")


def _spelt_out(uri: str) -> bytes:
    """Return a picture's bytes, or ones that are no picture if its base64 is damaged."""
    try:
        return base64.b64decode(uri.partition(",")[2])
    except ValueError:
        return b"?"


def embed_pictures(glb: Glb, path: Path) -> list[str]:
    """Move the pictures that a document names into it, and return warnings. One that cannot be had becomes white."""
    pictures = Pictures(glb, path)
    images = glb.document.get("images")
    for index, image in enumerate(images if isinstance(images, list) else ()):
        if isinstance(image, dict) and isinstance(uri := image.get("uri"), str):
            if uri.startswith("data:"):
                stored = pictures.image(f"picture {index}", _spelt_out(uri))
            else:
                stored = pictures.image(unquote(uri))
            glb.document["images"][index] = stored or pictures.white()
    return pictures.warnings
