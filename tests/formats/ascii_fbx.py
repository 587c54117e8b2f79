"""A figure and its walk as ASCII FBX, in the ways of several programs. None of this uses livetrack."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from tests.figures import FRAMES, Figure

TICKS_A_FRAME = 46_186_158_000 // 25
Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
PATCH_M = 0.05 * np.eye(3)  # the corners of the triangle that each joint carries, from the joint
_ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx")


def numbers(values):
    return ",".join(f"{value:.12g}" if isinstance(value, float) else str(value) for value in np.ravel(values).tolist())


def array(name, values):
    return f"{name}: *{np.size(values)} {{\na: {numbers(values)}\n}}\n"


def properties(given):
    lines = [f'P: "{name}", "", "", "A",{numbers(value)}\n' for name, value in given.items()]
    return f"Properties70: {{\n{''.join(lines)}}}\n"


def placed(rotation, place, scale=1.0):
    matrix = np.eye(4)
    matrix[:3, :3] = rotation.as_matrix() * scale
    matrix[:3, 3] = place
    return matrix


class Scene:
    """Objects and their connections."""

    def __init__(self, **settings):
        self.settings = {"UpAxis": 1, "FrontAxis": 2, "CoordAxis": 0, "UnitScaleFactor": 1.0, "TimeMode": 10} | settings
        self._objects = []
        self._links = []
        self._ids = count(100)

    def add(self, kind, name, subtype="", body="", into=None, slot=None):
        number = next(self._ids)
        self._objects.append(f'{kind}: {number}, "{kind}::{name}", "{subtype}" {{\n{body}}}\n')
        if into is not None:
            self.link(number, into, slot)
        return number

    def link(self, child, parent, slot=None):
        self._links.append(f'C: "OP",{child},{parent}, "{slot}"\n' if slot else f'C: "OO",{child},{parent}\n')

    def model(self, name, kind, parent=0, own=None):
        model = self.add("Model", name, kind, "Version: 232\n" + properties({"InheritType": 1} | (own or {})), parent)
        if kind != "Mesh":
            self.add("NodeAttribute", "", kind, into=model)
        return model

    def geometry(self, model, points, polygons, layers=""):
        corners = [index for polygon in polygons for index in (*polygon[:-1], ~polygon[-1])]
        body = array("Vertices", np.array(points, float)) + array("PolygonVertexIndex", corners) + layers
        return self.add("Geometry", "", "Mesh", body, model)

    def cluster(self, skin, bone, weights, bone_from_mesh, world_from_bone):
        body = array("Indexes", list(weights)) + array("Weights", list(weights.values()))
        body += array("Transform", bone_from_mesh.T) + array("TransformLink", world_from_bone.T)
        self.link(bone, self.add("Deformer", "", "Cluster", body, skin))

    def shape(self, geometry, name, shifts):
        channel = self.add("Deformer", name, "BlendShapeChannel", array("FullWeights", [100]))
        self.link(channel, self.add("Deformer", "", "BlendShape", into=geometry))
        body = array("Indexes", list(shifts)) + array("Vertices", list(shifts.values()))
        self.add("Geometry", name, "Shape", body, channel)
        return channel

    def layer(self, name, first_frame=0, frame_count=FRAMES):
        span = {"LocalStart": first_frame * TICKS_A_FRAME, "LocalStop": (first_frame + frame_count - 1) * TICKS_A_FRAME}
        return self.add("AnimationLayer", "", into=self.add("AnimationStack", name, body=properties(span)))

    def animate(self, layer, owner, slot, values, first_frame=0):
        curves = self.add("AnimationCurveNode", "", into=layer)
        self.link(curves, owner, slot)
        for part, column in zip("XYZ" if values.shape[1] == 3 else [slot], values.T, strict=True):
            body = array("KeyTime", (first_frame + np.arange(len(column))) * TICKS_A_FRAME)
            body += array("KeyValueFloat", column) + array("KeyAttrFlags", [4])
            body += array("KeyAttrDataFloat", [0] * 4) + array("KeyAttrRefCount", [len(column)])
            self.add("AnimationCurve", "", body=body, into=curves, slot=f"d|{part}")

    def text(self):
        return (
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXHeaderVersion: 1003\nFBXVersion: 7400\n}\n"
            f"GlobalSettings: {{\n{properties(self.settings)}}}\n"
            f"Objects: {{\n{''.join(self._objects)}}}\nConnections: {{\n{''.join(self._links)}}}\n"
        )

    def save(self, name, encoding="utf-8"):
        Path(name).write_text(self.text(), encoding)
        return Path(name)


@dataclass(frozen=True)
class Dialect:
    """How a program lays out a character."""

    prefix: str = ""
    unit_m: float = 0.01
    is_z_up: bool = False
    top: tuple = ()  # the name and kind of a model above the hips
    top_degrees: tuple = (0.0, 0.0, 0.0)
    top_scale: float = 1.0
    top_pivot: tuple = (0.0, 0.0, 0.0)
    has_joint_orients: bool = False
    has_post_rotations: bool = False
    rotation_order: int = 0
    compensated_scales: dict = field(default_factory=dict)  # of joints, which their children do not inherit
    has_leaf_bones: bool = False
    has_geometric_transform: bool = False
    default_frame: int | None = None  # of the walk; otherwise the default pose is the bind pose
    first_frame: int = 0
    has_mesh: bool = True


MIXAMO = Dialect(prefix="mixamorig:", has_joint_orients=True)
DIALECTS = {
    "mixamo": MIXAMO,
    "blender": Dialect(
        top=("Armature", "Null"), top_degrees=(-90, 0, 0), top_scale=100, has_leaf_bones=True, default_frame=5
    ),
    "unreal": Dialect(is_z_up=True, top=("root", "Root")),
    "max": Dialect(prefix="Bip01 ", unit_m=0.0254, is_z_up=True, has_geometric_transform=True, default_frame=9),
    "maya": Dialect(
        prefix="勇者:",
        top=("group1", "Null"),
        top_degrees=(0, 90, 0),
        top_scale=0.5,
        top_pivot=(3, 40, -7),
        has_joint_orients=True,
        has_post_rotations=True,
        rotation_order=4,
        compensated_scales={"Chest": 1.3, "LeftUpperLeg": 0.7},
        default_frame=3,
        first_frame=101,
    ),
}


class Walker(Scene):
    """A figure whose joints each have axes of their own, with a mesh, an empty stack, and its walk."""

    def __init__(self, dialect=MIXAMO, figure=None, stack="Walk"):
        axes = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1} if dialect.is_z_up else {}
        super().__init__(UnitScaleFactor=100 * dialect.unit_m, **axes)
        self.dialect = dialect
        self.figure = figure or Figure()
        self._file_from_ours = Rotation.from_matrix(Z_UP if dialect.is_z_up else np.eye(3))
        self.layer("Take 001")
        self.walk = self.layer(stack, dialect.first_frame)
        self.bones = {None: 0}
        self._bound = {None: np.eye(4)}
        self._moving = {None: np.eye(4)[None]}
        if dialect.top:
            self._add_top()
        turned = {None: Rotation.identity(FRAMES)}
        for seed, (key, (parent, _)) in enumerate(self.figure.tree.items()):
            turned[key] = turned[parent] * Rotation.from_rotvec(self.figure.turns.get(key, (0, 0, 0)), degrees=True)
            self._add_bone(key, turned[key], *Rotation.random(2, random_state=seed))
        if dialect.has_mesh:
            self._add_mesh()

    def _in_file(self, points_m):
        return self._file_from_ours.apply(points_m) / self.dialect.unit_m

    def _add_top(self):
        dialect = self.dialect
        pivot = np.array(dialect.top_pivot, float)
        own = {"Lcl Rotation": dialect.top_degrees, "Lcl Scaling": [dialect.top_scale] * 3}
        self.bones[None] = self.model(*dialect.top, own=own | {"RotationPivot": pivot, "ScalingPivot": pivot})
        turn = Rotation.from_euler("xyz", dialect.top_degrees, degrees=True)
        self._bound[None] = placed(turn, pivot - dialect.top_scale * turn.apply(pivot), dialect.top_scale)
        self._moving[None] = self._bound[None][None]

    def _add_bone(self, key, turned, axes, post):
        dialect = self.dialect
        parent, place = self.figure.tree[key]
        scale = dialect.compensated_scales.get(key, 1.0)
        self._bound[key] = placed(self._file_from_ours * axes, self._in_file(place), dialect.top_scale * scale)
        poses = zip(self._file_from_ours * turned * axes, self._in_file(self.figure.positions()[key]), strict=True)
        self._moving[key] = np.array([placed(*pose, dialect.top_scale * scale) for pose in poses])
        rest = np.linalg.inv(self._bound[parent]) @ self._bound[key]
        local = np.array([*np.linalg.inv(self._moving[parent]) @ self._moving[key], rest])
        rotations = Rotation.from_matrix(local[:, :3, :3] / np.linalg.norm(rest[:3, 0]))
        post = post if dialect.has_post_rotations else Rotation.identity()
        pre = rotations[-1] * post if dialect.has_joint_orients else Rotation.identity()
        order = _ORDERS[dialect.rotation_order]
        angles = (pre.inv() * rotations * post).as_euler(order, degrees=True)[:, [order.index(axis) for axis in "xyz"]]
        shown = -1 if dialect.default_frame is None else dialect.default_frame
        own = {
            "Lcl Translation": local[shown, :3, 3],
            "Lcl Rotation": angles[shown],
            "Lcl Scaling": [scale] * 3,
            "PreRotation": pre.as_euler("xyz", degrees=True),
            "PostRotation": post.as_euler("xyz", degrees=True),
            "RotationOrder": dialect.rotation_order,
            "RotationActive": 1,
            "InheritType": 2 if dialect.compensated_scales and parent else 1,
        }
        name = dialect.prefix + self.figure.name(key)
        self.bones[key] = self.model(name, "LimbNode", self.bones[parent], own)
        if key in self.figure.turns:
            self.animate(self.walk, self.bones[key], "Lcl Rotation", angles[:-1], dialect.first_frame)
        if key in self.figure.shifts:
            self.animate(self.walk, self.bones[key], "Lcl Translation", local[:-1, :3, 3], dialect.first_frame)
        if dialect.has_leaf_bones and key.endswith(("Head", "Hand", "Toes")):
            onwards = np.linalg.solve(self._bound[key][:3, :3], self._in_file(place - self.figure.tree[parent][1]))
            self.model(f"{name}_end", "LimbNode", self.bones[key], {"Lcl Translation": 0.4 * onwards})

    def _add_mesh(self):
        """Add a triangle at each joint, in the order of the figure's tree."""
        world_from_mesh = placed(Rotation.from_euler("x", -90, degrees=True), (1, 2, 3), 2.0)
        own = {"Lcl Translation": (1, 2, 3), "Lcl Rotation": (-90, 0, 0), "Lcl Scaling": (2, 2, 2)}
        mesh_from_geometry = np.eye(4)
        if self.dialect.has_geometric_transform:
            own |= {"GeometricTranslation": (5, 6, 7), "GeometricRotation": (0, 30, 0), "GeometricScaling": (3, 3, 3)}
            mesh_from_geometry = placed(Rotation.from_euler("y", 30, degrees=True), (5, 6, 7), 3.0)
        world = self._in_file(np.concatenate([place + PATCH_M for _, place in self.figure.tree.values()]))
        geometry_from_world = np.linalg.inv(world_from_mesh @ mesh_from_geometry)
        points = world @ geometry_from_world[:3, :3].T + geometry_from_world[:3, 3]
        triangles = np.arange(len(points)).reshape(-1, 3).tolist()
        self.body = self.geometry(self.model("Body", "Mesh", own=own), points, triangles)
        skin = self.add("Deformer", "", "Skin", into=self.body)
        for key, triangle in zip(self.figure.tree, triangles, strict=True):
            bone_from_mesh = np.linalg.inv(self._bound[key]) @ world_from_mesh
            self.cluster(skin, self.bones[key], dict.fromkeys(triangle, 1.0), bone_from_mesh, self._bound[key])
