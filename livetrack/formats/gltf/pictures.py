"""Putting a character's textures into its glTF document, from its own file or from files in or under its folder."""

import io
import os
import unicodedata
from functools import cached_property
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any

from PIL import Image

from livetrack.formats.gltf.glb import Glb
from livetrack.limits import LARGEST_BYTES
from livetrack.printable import listed

_GLTF_FORMATS = ("PNG", "JPEG")
_FORMATS = (*_GLTF_FORMATS, "TGA", "BMP", "TIFF", "DDS", "PSD", "WEBP")
_MOST_FOLDERS = 200  # that are searched, since a character may lie in a home folder


def _key(name: str) -> str:
    """Return what is the same in the spellings of a name on Windows, macOS and Linux."""
    return unicodedata.normalize("NFC", name).casefold()


def _for_gltf(data: bytes) -> tuple[bytes, str]:
    """Return a picture as PNG or JPEG, with its media type."""
    picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    if picture.format in _GLTF_FORMATS:
        return data, f"image/{picture.format.lower()}"
    converted = io.BytesIO()
    picture.convert("RGBA").save(converted, "PNG", compress_level=1)
    return converted.getvalue(), "image/png"


class Pictures:
    """Stores the pictures of the character at `path`. No file outside its folder is read, whatever it names."""

    def __init__(self, glb: Glb, path: Path) -> None:
        self._glb = glb
        self._path = path
        self._folder = path.absolute().parent.resolve()
        self._missing: list[str] = []
        self._unreadable: list[str] = []

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if self._missing:
            warnings.append(
                f"{self._path} is without its textures {listed(self._missing)}. "
                "Put them in or under its folder, or export it with them embedded."
            )
        if self._unreadable:
            warnings.append(
                f"{self._path} is without its textures {listed(self._unreadable)}, which are damaged, too large or "
                "in an unknown format. Save them as PNG."
            )
        return warnings

    def image(self, name: str, embedded: bytes = b"") -> dict[str, Any] | None:
        """Store the `embedded` bytes, or else the file called `name`. Return a glTF image, or None and warn."""
        given = PureWindowsPath(name)
        file = None if embedded else self._find(given)
        if not (embedded or file):
            self._missing.append(given.name)
            return None
        try:
            data, media_type = _for_gltf(self._read(file) if file else embedded)
        except (OSError, ValueError, NotImplementedError, Image.DecompressionBombError):
            self._unreadable.append(given.name)
            return None
        return {"name": given.stem, "mimeType": media_type, "bufferView": self._glb.add_view(data)}

    def white(self) -> dict[str, Any]:
        """Store a picture that changes no colour, and return its glTF image."""
        data = io.BytesIO()
        Image.new("RGB", (1, 1), "white").save(data, "PNG")
        return {"mimeType": "image/png", "bufferView": self._glb.add_view(data.getvalue())}

    def _read(self, file: Path) -> bytes:
        if len(self._glb.binary) + file.stat().st_size > LARGEST_BYTES["avatar"]:
            raise ValueError("too large")
        return file.read_bytes()

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        """The files in and under the folder, by the key of their name, the least deep first."""
        files: dict[str, list[Path]] = {}
        folders = [self._folder]
        for folder in islice(folders, _MOST_FOLDERS):
            _, inner, names = next(os.walk(folder), ("", [], []))
            folders += [folder / name for name in sorted(inner) if not (folder / name).is_symlink()]
            for name in names:
                files.setdefault(_key(name), []).append(folder / name)
        return files

    def _find(self, given: PureWindowsPath) -> Path | None:
        """Return the file of this name whose path ends most like the given one, which is often another computer's."""

        def likeness(file: Path) -> tuple[int, bool]:
            pairs = zip(reversed(file.relative_to(self._folder).parts), reversed(given.parts), strict=False)
            alike = [_key(own) == _key(other) for own, other in pairs]
            return [*alike, False].index(False), all(alike)

        named = self._files.get(_key(given.name), ())
        inside = [file for file in named if file.is_file() and file.resolve().is_relative_to(self._folder)]
        return max(inside, key=likeness, default=None)
