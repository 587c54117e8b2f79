"""The process that reads one FBX file. The request comes pickled on its input, and the answer leaves on its output."""

import gc
import os
import pickle
import sys

import numpy as np

from livetrack.errors import LivetrackError
from livetrack.formats.fbx.reading.character import character_in
from livetrack.formats.fbx.reading.clip import clip_in
from livetrack.formats.fbx.reading.loading import load_scene
from livetrack.formats.fbx.reading.messages import CharacterWanted, ClipWanted, Contents
from livetrack.formats.gltf.soundness import check_document


def _contents(wanted: CharacterWanted | ClipWanted) -> Contents:
    if isinstance(wanted, ClipWanted):
        contents = clip_in(load_scene(wanted.path, ignore_geometry=True, ignore_embedded=True), wanted)
    else:
        contents = character_in(load_scene(wanted.path, ignore_animation=True), wanted.path)
    check_document(contents.glb.document, len(contents.glb.binary))
    return contents


def answer(wanted: CharacterWanted | ClipWanted) -> Contents | LivetrackError:
    """Return what is wanted of a file, or why it cannot be had."""
    gc.disable()  # collecting cycles crashes among the binding's objects
    try:
        with np.errstate(all="ignore"):  # numbers that are not finite are refused where they would be stored
            return _contents(wanted)
    except MemoryError:
        return LivetrackError(f"Cannot read {wanted.path}: there is not enough memory. Export a lighter version.")
    except (ValueError, IndexError, OverflowError) as error:
        return LivetrackError(f"Cannot read {wanted.path}: {error}. Export it again.")
    except LivetrackError as error:
        return error


def main() -> None:
    pickle.dump(answer(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.buffer.flush()
    os._exit(0)  # the binding may crash as it frees a scene


if __name__ == "__main__":
    main()
