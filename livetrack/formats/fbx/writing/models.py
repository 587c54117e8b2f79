"""The nodes of a glTF document as FBX models: joints, meshes and empties."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from livetrack.formats.fbx.writing.clips import ROTATION, Clip, resting_values
from livetrack.formats.fbx.writing.document import SCENE, Document, Id
from livetrack.formats.fbx.writing.placement import JOINT_KINDS, Place, Placement
from livetrack.formats.fbx.writing.properties import DOUBLE, MODEL, listing
from livetrack.formats.fbx.writing.records import Record, full_name
from livetrack.formats.fbx.writing.stacks import notes_of
from livetrack.formats.joint_names import distinct

_TYPE_FLAGS = {"LimbNode": ("Skeleton",), "Root": ("Null", "Skeleton", "Root"), "Null": ("Null",)}
_JOINT_SIZE = 3.3  # at which an editor draws it
_INHERITS_AS_GLTF = 1


def _kinds(
    gltf: dict[str, Any], placement: Placement, clips: Sequence[Clip], meshes: Collection[int]
) -> dict[int, str]:
    """Return each node's kind of model. An FBX character's nodes keep theirs.

    glTF marks only the joints that carry a skin. Any node that turns and has children is one too, as is all below it.
    """
    skinned = {joint for skin in gltf.get("skins", ()) for joint in skin["joints"]}
    turning = {node for clip in clips for node, name in clip.transforms if name == ROTATION}
    kinds: dict[int, str] = {}
    for node, place in placement.places.items():
        has_children = bool(gltf["nodes"][node].get("children"))
        is_below_a_joint = place.parent is not None and kinds[place.parent] in JOINT_KINDS
        if place.facts:
            is_joint = place.facts.kind in JOINT_KINDS
        elif has_children:
            is_joint = node in skinned or node in turning or is_below_a_joint
        else:
            is_joint = node in skinned or (is_below_a_joint and node not in meshes)
        if is_joint:
            kinds[node] = place.settings.kind
        else:
            kinds[node] = "Mesh" if node in meshes else "Null"
    return kinds


def _settings(place: Place) -> dict[str, Any]:
    """Return a model's properties, but for its Lcl values."""
    own = place.settings
    has_own_axes = own.rotation_order != 0 or any(own.pre_rotation_deg) or any(own.post_rotation_deg)
    return {
        "RotationOffset": own.rotation_offset,
        "RotationPivot": own.rotation_pivot,
        "ScalingOffset": own.scaling_offset,
        "ScalingPivot": own.scaling_pivot,
        "RotationOrder": own.rotation_order,
        "PreRotation": own.pre_rotation_deg,
        "PostRotation": own.post_rotation_deg,
        "RotationActive": int(has_own_axes),  # without it, readers ignore the three above
        "InheritType": own.inherit_type,
    }


def _add_model(document: Document, name: str, kind: str, parent: Id, properties: Sequence[Record]) -> Id:
    children = [
        Record("Version", 232),
        listing([*MODEL.own({"DefaultAttributeIndex": 0}), *properties]),
        Record("MultiLayer", 0),
        Record("MultiTake", 0),
        Record("Shading", True),
        Record("Culling", "CullingOff"),
    ]
    model = document.add("Model", full_name(name, "Model"), kind, children)
    document.connect(model, parent)
    if kind in _TYPE_FLAGS:
        size = [DOUBLE.record("Size", _JOINT_SIZE)] if kind in JOINT_KINDS else []
        flags = Record("TypeFlags", *_TYPE_FLAGS[kind])
        attribute = document.add("NodeAttribute", full_name(name, "NodeAttribute"), kind, [flags, listing(size)])
        document.connect(attribute, model)
    return model


def add_models(
    document: Document, gltf: dict[str, Any], placement: Placement, clips: Sequence[Clip], meshes: Collection[int]
) -> tuple[Mapping[int, Id], Mapping[int, Id]]:
    """Add a model for each node. Return their ids, and those of the models that are to hold the nodes' `meshes`.

    The two differ for a joint with a mesh, since a model is only one of those. The first joint has the first clip's
    notes too, since most programs show the user properties of models alone.
    """
    places = list(placement.places.values())
    kinds = _kinds(gltf, placement, clips, meshes)
    first_joint = next((node for node, kind in kinds.items() if kind in JOINT_KINDS), None)
    animated = {key for clip in clips for key in clip.transforms}
    resting = resting_values(placement)
    models: dict[int, Id] = {}
    for place in places:
        lcl = resting[place.node]
        properties = MODEL.own(_settings(place) | lcl, [name for name in lcl if (place.node, name) in animated])
        if place.node == first_joint:
            properties += notes_of(clips[0])
        parent = SCENE if place.parent is None else models[place.parent]
        models[place.node] = _add_model(document, place.name, kinds[place.node], parent, properties)
    holders = {node: models[node] for node in meshes}
    joints = [node for node in meshes if kinds[node] != "Mesh"]
    names = distinct([f"{placement.places[node].name}_mesh" for node in joints], "_", [each.name for each in places])
    for node, name in zip(joints, names, strict=True):
        holders[node] = _add_model(document, name, "Mesh", models[node], MODEL.own({"InheritType": _INHERITS_AS_GLTF}))
    return models, holders
