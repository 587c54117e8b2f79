"""The pictures in a glTF, as pixels. One that cannot be used costs only its own colours."""

import numpy as np
from PyQt5.QtCore import QBuffer, QByteArray, Qt
from PyQt5.QtGui import QImage, QImageReader

from livetrack.drawing.skin import Pixels
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.meshes import Meshes
from livetrack.formats.gltf.soundness import item_at
from livetrack.progress import Progress, Say, counted

LARGEST_SIDE = 8192  # in pixels
_MOST_PIXELS = 6 * LARGEST_SIDE**2  # of one character, as its file has them
_SHOWN_SIDE = 2048  # a larger picture is scaled down to this, which any graphics driver takes
_FORMATS = (b"png", b"jpeg", b"webp")


def _file_of(glb: Glb, image: int) -> QByteArray:
    given = glb.document["images"][image]
    if not isinstance(given, dict) or "bufferView" not in given:
        raise ValueError("is not in the file. Export it with its textures embedded")
    try:
        view = item_at(glb.document, "bufferViews", given["bufferView"])
    except ValueError:
        raise ValueError("is in a buffer view that does not exist. Export it again") from None
    start = view.get("byteOffset", 0)
    return QByteArray(bytes(glb.binary[start : start + view["byteLength"]]))


def _decoded(file: QByteArray, room_pixels: int) -> QImage:
    """Return a file's picture. Its size is judged by its header, since a few bytes can claim gigabytes."""
    buffer = QBuffer(file)
    reader = QImageReader(buffer)
    if reader.format().data() not in _FORMATS:
        raise ValueError("is no PNG, JPEG or WebP. Export it again")
    width = reader.size().width()
    height = reader.size().height()
    if max(width, height) > LARGEST_SIDE:
        raise ValueError(f"has {width:,} × {height:,} pixels, and the limit is {LARGEST_SIDE:,} a side. Scale it down")
    if width * height > room_pixels:
        raise ValueError(f"is past the limit of {_MOST_PIXELS >> 20} megapixels for all of them. Scale them down")
    picture = reader.read()
    if picture.isNull():
        raise ValueError("is damaged. Export it again")
    return picture


def _pixels(picture: QImage) -> Pixels:
    if max(picture.width(), picture.height()) > _SHOWN_SIDE:
        picture = picture.scaled(
            min(picture.width(), _SHOWN_SIDE),
            min(picture.height(), _SHOWN_SIDE),
            transformMode=Qt.TransformationMode.SmoothTransformation,
        )
    picture = picture.convertToFormat(QImage.Format.Format_RGBA8888)
    bits = picture.constBits()
    assert bits
    return np.frombuffer(bits.asstring(picture.sizeInBytes()), np.uint8).reshape(picture.height(), -1, 4)


def read_images(glb: Glb, meshes: Meshes, name: str, say: Say, progress: Progress) -> dict[int, Pixels]:
    """Return the pictures that colour these meshes, by their index, and tell of those that cannot be used."""
    textures = [each.material.texture for each in meshes.surfaces if each.uvs is not None]
    images = {}
    troubles = []
    room_pixels = _MOST_PIXELS
    for image in counted(sorted({each.image for each in textures if each}), progress):
        try:
            picture = _decoded(_file_of(glb, image), room_pixels)
        except ValueError as error:
            troubles.append(f"image {image} {error}")
        else:
            room_pixels -= picture.width() * picture.height()
            images[image] = _pixels(picture)
    if troubles:
        say(f"{name} is shown without {len(troubles)} of its textures: {troubles[0]}.")
    return images
