"""FBX, through the user's own Blender, for those who ask for it."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from livetrack.errors import LivetrackError
from livetrack.formats.files import whole_file

# Blender runs this. Its arguments are a frame rate, a glTF file and an FBX file, over and over.
_SCRIPT = """
import sys
import bpy
import numpy

numpy.bool = numpy.bool_  # NumPy 1.24 lacks this name, which the glTF importer of Blender 3.4 uses

arguments = sys.argv[sys.argv.index("--") + 1 :]
for fps, source, target in zip(arguments[::3], arguments[1::3], arguments[2::3]):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = round(float(fps))
    bpy.ops.import_scene.gltf(filepath=source)
    scene.frame_start, scene.frame_end = 0, round(max(action.frame_range[1] for action in bpy.data.actions))
    for shape in {bone.custom_shape for each in scene.objects if each.pose for bone in each.pose.bones} - {None}:
        bpy.data.objects.remove(shape)
    bpy.ops.export_scene.fbx(
        filepath=target,
        apply_scale_options="FBX_SCALE_ALL",
        add_leaf_bones=False,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.0,
        path_mode="COPY",
        embed_textures=True,
    )
"""


def find_blender(given: str) -> str:
    """Return the path of the program that the user named."""
    if found := shutil.which(given):
        return found
    raise LivetrackError(f"There is no program at {given}. Leave out --blender: livetrack writes FBX by itself.")


class _Job(NamedTuple):
    fps: float
    source: Path
    made: Path


class BlenderBatch:
    """Turns glTF files into FBX, with one start of Blender for them all. Use it in a `with` block."""

    def __enter__(self) -> Self:
        self._scratch = TemporaryDirectory()
        self._jobs: dict[Path, _Job] = {}  # by where the result is to go
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def add(self, path: Path, fps: float) -> Path:
        """Return where to save the .glb that is to become the FBX at `path`. It has the same stem."""
        folder = Path(self._scratch.name, str(len(self._jobs)))
        self._jobs[path] = _Job(fps, folder / f"{path.stem}.glb", folder / "made.fbx")
        return self._jobs[path].source

    def convert(self, blender: str) -> Iterator[Path]:
        """Run the program `blender`, and give each FBX file once it is in its place."""
        if self._jobs:
            self._run(blender)
        for path, job in self._jobs.items():
            with whole_file(path) as draft:
                shutil.copyfile(job.made, draft)
            yield path

    def _run(self, blender: str) -> None:
        script = Path(self._scratch.name, "to_fbx.py")
        script.write_text(_SCRIPT, "utf-8")
        command = [
            blender,
            "--background",
            "--factory-startup",
            "--python-exit-code",
            "1",
            "--python",
            str(script),
            "--",
        ]
        command += [str(part) for job in self._jobs.values() for part in job]
        try:
            run = subprocess.run(command, capture_output=True, check=False)
        except OSError as error:
            raise LivetrackError(
                f"Cannot start {blender}: {error.strerror}. Give Blender's program, or leave out --blender."
            ) from None
        if run.returncode or not all(job.made.is_file() for job in self._jobs.values()):
            said = (run.stderr or run.stdout).decode(errors="replace").strip().splitlines()[-3:]
            raise LivetrackError(
                f"{blender} made no FBX: {' '.join(said) or 'it said nothing'}. "
                "Try a newer Blender, or leave out --blender."
            )
