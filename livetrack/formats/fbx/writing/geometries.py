"""A mesh as an FBX geometry, with its layers and its blend shapes."""

from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.fbx.writing.document import Document, Id
from livetrack.formats.fbx.writing.joined_mesh import JoinedMesh
from livetrack.formats.fbx.writing.properties import NUMBER, listing
from livetrack.formats.fbx.writing.records import Record, full_name
from livetrack.formats.fbx.writing.stacks import PERCENT, ShapeChannel
from livetrack.formats.gltf.morphs import target_count, target_names
from livetrack.formats.joint_names import distinct
from livetrack.geometry.rotations import directions


def _layer_element(kind: str, name: str, mapping: str, reference: str, *arrays: Record) -> Record:
    head = [
        Record("Version", 101),
        Record("Name", name),
        Record("MappingInformationType", mapping),
        Record("ReferenceInformationType", reference),
    ]
    return Record(f"LayerElement{kind}", 0, children=[*head, *arrays])


def _layer(mesh: JoinedMesh, mesh_from_vertex: Floats) -> list[Record]:
    """Return what a mesh has besides its shape, and the record that lists that."""
    corners = mesh.triangles.astype(np.int32)
    elements = {}
    if mesh.normals is not None:
        normals = directions(mesh.normals @ np.linalg.inv(mesh_from_vertex[:3, :3]))
        elements["Normal"] = ("", "ByVertice", "Direct"), [Record("Normals", normals)]
    if mesh.colours is not None:
        colours = [Record("Colors", mesh.colours), Record("ColorIndex", corners)]
        elements["Color"] = ("Colour", "ByPolygonVertex", "IndexToDirect"), colours
    if mesh.uvs is not None:
        upwards = mesh.uvs * (1.0, -1.0) + (0.0, 1.0)  # glTF's v runs down the picture
        places = [Record("UV", upwards), Record("UVIndex", corners)]
        elements["UV"] = ("UVMap", "ByPolygonVertex", "IndexToDirect"), places
    elements["Material"] = ("", "ByPolygon", "IndexToDirect"), [Record("Materials", mesh.slots.astype(np.int32))]
    members = [
        Record("LayerElement", children=[Record("Type", f"LayerElement{kind}"), Record("TypedIndex", 0)])
        for kind in elements
    ]
    records = [_layer_element(kind, *head, *arrays) for kind, (head, arrays) in elements.items()]
    return [*records, Record("Layer", 0, children=[Record("Version", 100), *members])]


def add_geometry(document: Document, name: str, mesh: JoinedMesh, mesh_from_vertex: Floats) -> Id:
    """Add a mesh, whose vertices a matrix (4, 4) takes into its model's frame."""
    vertices = mesh.positions @ mesh_from_vertex[:3, :3].T + mesh_from_vertex[:3, 3]
    polygons = mesh.triangles.astype(np.int32)
    polygons[:, -1] = ~polygons[:, -1]  # which ends a polygon
    children = [
        listing([]),
        Record("GeometryVersion", 124),
        Record("Vertices", vertices),
        Record("PolygonVertexIndex", polygons),
        *_layer(mesh, mesh_from_vertex),
    ]
    return document.add("Geometry", full_name(name, "Geometry"), "Mesh", children)


def _add_shape(document: Document, name: str, shifts: Floats) -> Id:
    moved = np.flatnonzero(shifts.any(axis=1))
    if not len(moved):  # readers drop a shape that lists no vertex, and its curve with it
        moved = np.array([0])
    children = [
        listing([]),
        Record("Version", 100),
        Record("Indexes", moved.astype(np.int32)),
        Record("Vertices", shifts[moved]),
        Record("Normals", np.zeros((len(moved), 3))),
    ]
    return document.add("Geometry", full_name(name, "Geometry"), "Shape", children)


def add_shapes(
    document: Document,
    geometry: Id,
    node: dict[str, Any],
    gltf_mesh: dict[str, Any],
    mesh: JoinedMesh,
    mesh_from_vertex: Floats,
) -> list[ShapeChannel]:
    """Give a geometry a blend shape for each morph target of a node's mesh."""
    count = target_count(gltf_mesh)
    if not count:
        return []
    given = dict(enumerate(target_names(gltf_mesh)))
    names = distinct([str(given.get(target) or f"Shape{target}") for target in range(count)], "_")
    at_rest = dict(enumerate(node.get("weights") or gltf_mesh.get("weights") or ()))
    deformer = document.add("Deformer", full_name("Shapes", "Deformer"), "BlendShape", [Record("Version", 100)])
    document.connect(deformer, geometry)
    channels = []
    for target, name in enumerate(names):
        weight = float(at_rest.get(target, 0.0))
        children = [
            Record("Version", 100),
            listing([NUMBER.record("DeformPercent", PERCENT * weight)]),
            Record("DeformPercent", PERCENT * weight),
            Record("FullWeights", np.array([PERCENT])),
        ]
        channel = document.add("Deformer", full_name(name, "SubDeformer"), "BlendShapeChannel", children)
        document.connect(channel, deformer)
        shifts = mesh.shifts(target) @ mesh_from_vertex[:3, :3].T
        document.connect(_add_shape(document, name, shifts), channel)
        channels.append(ShapeChannel(channel, weight))
    return channels
