"""Saving an animated glTF document as FBX."""

from collections.abc import Mapping
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.fbx.writing.clips import clips_of
from livetrack.formats.fbx.writing.document import Document, Id, nominal_rate_hz
from livetrack.formats.fbx.writing.geometries import add_geometry, add_shapes
from livetrack.formats.fbx.writing.materials import Materials
from livetrack.formats.fbx.writing.models import add_models
from livetrack.formats.fbx.writing.placement import Placement, scaling
from livetrack.formats.fbx.writing.records import Record, file_bytes
from livetrack.formats.fbx.writing.skins import add_bind_pose, add_skin, binding_of
from livetrack.formats.fbx.writing.stacks import ShapeChannel, add_stack
from livetrack.formats.fbx.writing.surfaces import Surface
from livetrack.formats.files import whole_file
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.soundness import item_at


def _surfaces(glb: Glb) -> dict[int, Surface]:
    """Return the surface of each node that has any triangles."""
    nodes = {at: node for at, node in enumerate(glb.document["nodes"]) if "mesh" in node}
    surfaces = {at: Surface(glb, item_at(glb.document, "meshes", node["mesh"])) for at, node in nodes.items()}
    return {at: surface for at, surface in surfaces.items() if len(surface.triangles)}


def _add_meshes(
    document: Document,
    glb: Glb,
    placement: Placement,
    surfaces: Mapping[int, Surface],
    models: Mapping[int, Id],
    holders: Mapping[int, Id],
) -> dict[int, list[ShapeChannel]]:
    """Give each of the `holders` its surface, with materials, skin and blend shapes. Return the shapes of each node."""
    materials = Materials(document, glb)
    shapes = {}
    bindings = []
    for at, surface in surfaces.items():
        node = glb.document["nodes"][at]
        place = placement.places[at]
        binding = binding_of(glb, placement, place) if "skin" in node and surface.has("JOINTS_0") else None
        mesh_from_vertex = binding.mesh_from_vertex if binding else scaling(place.factor)
        geometry = add_geometry(document, place.name, surface, mesh_from_vertex)
        document.connect(geometry, holders[at])
        for material in surface.materials:
            document.connect(materials.id_of(material), holders[at])
        mesh = glb.document["meshes"][node["mesh"]]
        shapes[at] = add_shapes(document, geometry, node, mesh, surface, mesh_from_vertex)
        if binding:
            add_skin(document, geometry, surface, binding, models)
            bindings.append(binding)
    if bindings:
        add_bind_pose(document, placement, bindings, models)
    return shapes


def _records(glb: Glb, rate_hz: float) -> list[Record]:
    document = Document()
    placement = Placement(glb.document)
    clips = clips_of(glb, placement, rate_hz)
    surfaces = _surfaces(glb)
    models, holders = add_models(document, glb.document, placement, clips, surfaces)
    shapes = _add_meshes(document, glb, placement, surfaces, models, holders)
    stated_hz = nominal_rate_hz(rate_hz)
    takes = [add_stack(document, clip, stated_hz, models, shapes) for clip in clips]
    return document.records(placement.space, stated_hz, takes)


def write_fbx(path: Path, glb: Glb, rate_hz: float) -> None:
    """Save a document that has animations. Each becomes a stack, with a key on every frame at this rate."""
    try:
        records = _records(glb, rate_hz)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise LivetrackError(
            f"Cannot write {path}: the avatar's meshes, skins or materials are broken ({error!r}). Export it again."
        ) from None
    data = file_bytes(records)
    with whole_file(path) as draft:
        draft.write_bytes(data)
