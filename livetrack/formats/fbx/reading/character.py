"""An FBX scene as a glTF character, laid out as `facts` describes."""

from pathlib import Path

import ufbx

from livetrack.errors import LivetrackError
from livetrack.formats.fbx.reading.bind_pose import resting_transforms
from livetrack.formats.fbx.reading.materials import Materials
from livetrack.formats.fbx.reading.meshes import add_mesh
from livetrack.formats.fbx.reading.messages import Contents
from livetrack.formats.fbx.reading.models import (
    document_of,
    facts_of,
    gltf_from_file,
    in_parts,
    index_of,
    models_of,
    settings_of,
)
from livetrack.formats.gltf.pictures import Pictures
from livetrack.limits import MOST_TRIANGLES

_TOP_NAME = "FBX scene"


def _is_drawn(model: ufbx.Node) -> bool:
    """Return whether a model has a mesh that shows: one that is not hidden, and no coarser level of detail."""
    group = model.parent
    is_coarser = group.attrib_type == ufbx.ElementType.LOD_GROUP and index_of(group.children[0]) != index_of(model)
    return bool(model.mesh and model.mesh.num_triangles and model.visible and not is_coarser)


def character_in(scene: ufbx.Scene, path: Path) -> Contents:
    """Return a scene's models in their bind pose, with their meshes. Textures are looked for beside `path`."""
    settings = settings_of(scene)
    models = models_of(scene)
    if not models:
        raise ValueError("it has no models, and so no skeleton")
    drawn = [model for model in models if _is_drawn(model)]
    if (count := sum(model.mesh.num_triangles for model in drawn)) > MOST_TRIANGLES:
        raise LivetrackError(
            f"Cannot read {path}: it has {count:,} triangles, and the limit is {MOST_TRIANGLES:,}. "
            "Export a lighter copy, as Blender's Decimate makes."
        )
    glb = document_of(models, resting_transforms(scene))
    nodes = glb.document["nodes"]
    for node, model in zip(nodes, models, strict=True):
        node["extras"] = facts_of(model).as_extras()
    pictures = Pictures(glb, path)
    materials = Materials(glb, pictures)
    for model in drawn:
        nodes[index_of(model)] |= add_mesh(glb, model, materials)
    shown = glb.document["scenes"][0]
    top = {"name": _TOP_NAME, "children": shown["nodes"], **in_parts(gltf_from_file(settings))}
    shown["nodes"] = [glb.append("nodes", top | {"extras": settings.as_extras()})]
    return Contents(glb, pictures.warnings)
