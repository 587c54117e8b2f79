"""The properties of FBX objects: their types, and the templates that give each class's defaults."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from livetrack.formats.fbx.writing.records import Record


class Kind(NamedTuple):
    """How a property is declared."""

    type_name: str
    label: str
    flags: str  # "A" if it can be animated, "+" if it is, and "U" if it is the user's own
    value_type: type

    def record(self, name: str, value: Any = ()) -> Record:
        """Return a property of this kind, whose value is one number or text, or several numbers."""
        values = [value] if isinstance(value, str) else np.ravel(value).tolist()
        return Record("P", name, self.type_name, self.label, self.flags, *map(self.value_type, values))

    def flagged(self, flag: str) -> "Kind":
        return self._replace(flags=self.flags + flag)


BOOL = Kind("bool", "", "", int)
COLOUR = Kind("Color", "", "A", float)
COMPOUND = Kind("Compound", "", "", str)
DOUBLE = Kind("double", "Number", "", float)
ENUM = Kind("enum", "", "", int)
INTEGER = Kind("int", "Integer", "", int)
NUMBER = Kind("Number", "", "A", float)
OBJECT = Kind("object", "", "", str)
RGB = Kind("ColorRGB", "Color", "", float)
TEXT = Kind("KString", "", "", str)
TIME = Kind("KTime", "Time", "", np.int64)
URL = Kind("KString", "Url", "", str)
VECTOR = Kind("Vector3D", "Vector", "", float)
_ZEROS = (0, 0, 0)
_ONES = (1, 1, 1)


def listing(properties: Iterable[Record]) -> Record:
    """Return the record that holds an object's properties."""
    return Record("Properties70", children=list(properties))


class Template(NamedTuple):
    """A class's properties, each with its kind and its default."""

    class_name: str
    properties: Mapping[str, tuple[Kind, Any]]

    def record(self) -> Record:
        defaults = (kind.record(name, default) for name, (kind, default) in self.properties.items())
        return Record("PropertyTemplate", self.class_name, children=[listing(defaults)])

    def own(self, values: Mapping[str, Any], animated: Iterable[str] = ()) -> list[Record]:
        """Return the properties that an object must state: those that are animated, or are not at their default."""
        moving = set(animated)
        records = []
        for name, value in values.items():
            kind, default = self.properties[name]
            if name in moving:
                records.append(kind.flagged("+").record(name, value))
            elif not np.array_equal(value, default):
                records.append(kind.record(name, value))
        return records


MODEL = Template(
    "FbxNode",
    {
        "QuaternionInterpolate": (ENUM, 0),
        "RotationOffset": (VECTOR, _ZEROS),
        "RotationPivot": (VECTOR, _ZEROS),
        "ScalingOffset": (VECTOR, _ZEROS),
        "ScalingPivot": (VECTOR, _ZEROS),
        "RotationOrder": (ENUM, 0),
        "RotationSpaceForLimitOnly": (BOOL, 0),
        "PreRotation": (VECTOR, _ZEROS),
        "PostRotation": (VECTOR, _ZEROS),
        "RotationActive": (BOOL, 0),
        "InheritType": (ENUM, 0),
        "GeometricTranslation": (VECTOR, _ZEROS),
        "GeometricRotation": (VECTOR, _ZEROS),
        "GeometricScaling": (VECTOR, _ONES),
        "Show": (BOOL, 1),
        "DefaultAttributeIndex": (INTEGER, -1),
        "Lcl Translation": (Kind("Lcl Translation", "", "A", float), _ZEROS),
        "Lcl Rotation": (Kind("Lcl Rotation", "", "A", float), _ZEROS),
        "Lcl Scaling": (Kind("Lcl Scaling", "", "A", float), _ONES),
        "Visibility": (Kind("Visibility", "", "A", float), 1),
        "Visibility Inheritance": (Kind("Visibility Inheritance", "", "", int), 1),
    },
)
MESH = Template(
    "FbxMesh",
    {
        "Color": (RGB, (0.8, 0.8, 0.8)),
        "Primary Visibility": (BOOL, 1),
        "Casts Shadows": (BOOL, 1),
        "Receive Shadows": (BOOL, 1),
    },
)
MATERIAL = Template(
    "FbxSurfacePhong",
    {
        "ShadingModel": (TEXT, "Phong"),
        "MultiLayer": (BOOL, 0),
        "EmissiveColor": (COLOUR, _ZEROS),
        "EmissiveFactor": (NUMBER, 1),
        "AmbientColor": (COLOUR, (0.2, 0.2, 0.2)),
        "AmbientFactor": (NUMBER, 1),
        "DiffuseColor": (COLOUR, (0.8, 0.8, 0.8)),
        "DiffuseFactor": (NUMBER, 1),
        "TransparentColor": (COLOUR, _ZEROS),
        "TransparencyFactor": (NUMBER, 0),
        "Opacity": (NUMBER, 1),
        "NormalMap": (VECTOR, _ZEROS),
        "BumpFactor": (DOUBLE, 1),
        "SpecularColor": (COLOUR, (0.2, 0.2, 0.2)),
        "SpecularFactor": (NUMBER, 1),
        "Shininess": (NUMBER, 20),
        "ShininessExponent": (NUMBER, 20),
        "ReflectionColor": (COLOUR, _ZEROS),
        "ReflectionFactor": (NUMBER, 1),
    },
)
TEXTURE = Template(
    "FbxFileTexture",
    {
        "TextureTypeUse": (ENUM, 0),
        "AlphaSource": (ENUM, 2),
        "Texture alpha": (DOUBLE, 1),
        "CurrentTextureBlendMode": (ENUM, 1),
        "CurrentMappingType": (ENUM, 0),
        "UVSet": (TEXT, "default"),
        "WrapModeU": (ENUM, 0),
        "WrapModeV": (ENUM, 0),
        "Translation": (VECTOR, _ZEROS),
        "Rotation": (VECTOR, _ZEROS),
        "Scaling": (VECTOR, _ONES),
        "UseMaterial": (BOOL, 0),
        "UseMipMap": (BOOL, 0),
    },
)
VIDEO = Template("FbxVideo", {"Path": (URL, ""), "ImageSequence": (BOOL, 0)})
STACK = Template(
    "FbxAnimStack",
    {
        "Description": (TEXT, ""),
        "LocalStart": (TIME, 0),
        "LocalStop": (TIME, 0),
        "ReferenceStart": (TIME, 0),
        "ReferenceStop": (TIME, 0),
    },
)
_LAYER = Template(
    "FbxAnimLayer",
    {
        "Weight": (NUMBER, 100),
        "Mute": (BOOL, 0),
        "Solo": (BOOL, 0),
        "Lock": (BOOL, 0),
        "BlendMode": (ENUM, 0),
        "RotationAccumulationMode": (ENUM, 0),
        "ScaleAccumulationMode": (ENUM, 0),
    },
)
TEMPLATES = {
    "Model": MODEL,
    "Geometry": MESH,
    "Material": MATERIAL,
    "Texture": TEXTURE,
    "Video": VIDEO,
    "AnimationStack": STACK,
    "AnimationLayer": _LAYER,
    "AnimationCurveNode": Template("FbxAnimCurveNode", {"d": (COMPOUND, ())}),
}
