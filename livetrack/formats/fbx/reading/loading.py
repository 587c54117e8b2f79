"""Loading a file with ufbx, with the true cause if that fails, and turning its values into arrays."""

import codecs
import ctypes
import re
from pathlib import Path

import numpy as np
import ufbx

from livetrack.arrays import Floats, Ints
from livetrack.errors import explain_file_errors
from livetrack.formats.fbx.recognition import BINARY_START, START_BYTES, starts_as_fbx
from livetrack.limits import DEEPEST_NESTING, MOST_NODES

_BINARY_END = bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
_STRING_OR_COMMENT = re.compile(rb'"[^"]*"|;.*')
_SPARE_REFERENCES = 1 << 30


def _without_byte_order_mark(data: bytes) -> bytes:
    """Return an ASCII FBX as it was before an editor saved it with a mark, which ufbx does not expect."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def _is_cut_short(data: bytes) -> bool:
    if data.startswith(BINARY_START):
        return not data.endswith(_BINARY_END)
    bare = _STRING_OR_COMMENT.sub(b"", data)
    return bare.count(b"{") > bare.count(b"}")


def _cause(error: Exception, data: bytes) -> str:
    if isinstance(error, ufbx.NodeDepthLimitError):
        return f"it nests its nodes more than {DEEPEST_NESTING} deep"
    if isinstance(error, ufbx.UnsupportedVersionError):
        return f"ufbx does not know its version of FBX ({error})"
    if not starts_as_fbx(data[:START_BYTES]):
        return "it does not start as an FBX file does"
    return "it is cut short" if _is_cut_short(data) else f"it is damaged ({error})"


def _keep_alive(scene: ufbx.Scene) -> None:
    """Raise the reference counts of a scene and its elements, so that none is freed before the process ends.

    Each time that the binding gives an element again, it fails to count the reference, so Python would free it early.
    """
    for each in (scene, *scene.elements):
        ctypes.c_ssize_t.from_address(id(each)).value += _SPARE_REFERENCES


def load_scene(path: Path, **options: bool) -> ufbx.Scene:
    """Return a file's scene, loaded with these options of ufbx's. A mistake in it is a ValueError that names it."""
    with explain_file_errors(path, "read"):
        data = _without_byte_order_mark(path.read_bytes())
    try:
        scene = ufbx.load_memory(
            data,
            file_format=ufbx.FileFormat.FBX,
            node_depth_limit=DEEPEST_NESTING,
            generate_missing_normals=True,
            skip_skin_vertices=True,
            **options,
        )
    except ufbx.OutOfMemoryError:
        raise MemoryError from None
    except ufbx.UfbxError as error:
        raise ValueError(_cause(error, data)) from None
    _keep_alive(scene)
    # ufbx takes text that stops at any line. Binary FBX may lack its footer, which some programs never write.
    if scene.metadata.ascii and _is_cut_short(data):
        raise ValueError("it is cut short")
    if len(scene.nodes) > MOST_NODES:
        raise ValueError(f"it has {len(scene.nodes):,} nodes, and the limit is {MOST_NODES:,}")
    return scene


def matrix_of(matrix: ufbx.Matrix) -> Floats:
    """Return one of ufbx's matrices, which are four columns of three, as an array (4, 4)."""
    return np.vstack([np.array(matrix).T, (0.0, 0.0, 0.0, 1.0)])


def integers_of(values: ufbx.Uint32List) -> Ints:
    return np.fromiter(values, np.int64, len(values))


def vectors_of(values: ufbx.Vec2List | ufbx.Vec3List, width: int) -> Floats:
    return np.array(values, float).reshape(-1, width)


def finite(values: Floats, subject: str) -> Floats:
    """Return numbers that single precision can hold, or raise a ValueError."""
    if not np.isfinite(values.astype(np.float32)).all():
        raise ValueError(f"{subject} has numbers that are not finite")
    return values
