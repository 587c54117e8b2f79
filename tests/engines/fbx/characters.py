"""Characters, and performances to put on them, for the tests of FBX."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Actor, Performance
from livetrack.animation.staging import Staging
from livetrack.body.details import DetailMotion
from livetrack.formats.avatars import load_avatar
from livetrack.formats.performances import save_performances
from livetrack.formats.saving import Saving
from livetrack.offline.avatars import retarget_all
from tests.figures import person
from tests.support import walk

COUNT = 13
RATE_HZ = 30
TIMES = (0.0, 5 / RATE_HZ, (COUNT - 1) / RATE_HZ)
RAMP = np.linspace(0.0, 1.0, COUNT)
SWORD = np.hstack([np.outer(RAMP, (1, 0.5, -2)), Rotation.from_rotvec(np.outer(RAMP, (1, 2, 3))).as_quat()])
_ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx")  # by FBX's RotationOrder
_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_INCH_M = 0.0254


def dancer(name="", aside_m=0.0):
    """Some steps with one and a half turns, during which the mouth opens."""
    motion = walk(300, 300 + 3 * COUNT).part(slice(None, None, 3))
    rotations = motion.local_rotations.copy()
    spin = Rotation.from_rotvec(np.outer(RAMP, (0, 3 * np.pi, 0)))
    rotations[:, 0] = (spin * Rotation.from_quat(rotations[:, 0])).as_quat()
    translations = motion.translations.copy()
    translations[:, 0, 0] += aside_m
    motion = replace(motion, translations=translations, local_rotations=rotations, frame_time_s=1 / RATE_HZ)
    return Actor(motion, details=DetailMotion({}, {"JawOpen": 0.8 * RAMP}), name=name)


def save_both(stem, avatars=(None,), **rest):
    """Save a dancer on each avatar, with a sword, as glTF and as FBX. Return the two paths."""
    names = ["anna", "ben"] if len(avatars) > 1 else [""]
    actors = tuple(dancer(name, aside_m=at) for at, name in enumerate(names))
    cast = {name: path and load_avatar(Path(path)) for name, path in zip(names, avatars, strict=True)}
    shown = retarget_all(Performance(actors, {"sword": SWORD}, **rest), cast, Staging(), Filters(), hands=False)
    paths = [Path(f"{stem}.glb"), Path(f"{stem}.fbx")]
    save_performances([(path, shown, Saving(avatars=cast)) for path in paths], None, print)
    return paths


def _model(number, name, kind, parent, vectors, **enums):
    lines = [f'P: "{key}", "Vector3D", "Vector", "", {x:.9f},{y:.9f},{z:.9f}' for key, (x, y, z) in vectors.items()]
    lines += [f'P: "{key}", "enum", "", "", {value}' for key, value in enums.items()]
    properties = "\n".join(lines)
    objects = f'Model: {number}, "Model::{name}", "{kind}" {{\nProperties70: {{\n{properties}\n}}\n}}\n'
    objects += f'NodeAttribute: {number + 1}, "NodeAttribute::", "{kind}" {{\n}}\n'
    return objects, f'C: "OO", {number}, {parent}\nC: "OO", {number + 1}, {number}\n'


def odd_character(path, is_plain=False, has_pivots=False):
    """Save a skeleton as FBX text, in inches with Z up, whose joints have a namespace and all manner of own axes.

    A plain one has no post-rotations, and pre-rotations only where the order of rotations is the usual one.
    """
    random = np.random.default_rng(0)
    figure = person()
    numbers = {key: 10 * at + 20 for at, key in enumerate(figure.tree)} | {None: 10}
    places = {key: _Z_UP @ place / _INCH_M for key, (_, place) in figure.tree.items()} | {None: np.zeros(3)}
    turns = {None: Rotation.from_euler("z", 30, degrees=True)}
    models = [_model(10, "hero:Rig", "Null", 0, {"Lcl Rotation": (0, 0, 30)})]
    for at, (key, (parent, _)) in enumerate(figure.tree.items()):
        before, own, after = random.uniform(-80, 80, (3, 3))
        order = at % 6
        if is_plain:
            order = order if at % 2 else 0
            before = np.zeros(3) if order else before
            after = np.zeros(3)
        pivots = random.uniform(-2, 2, (4, 3)) if has_pivots else np.zeros((4, 3))
        rotation_offset, rotation_pivot, scaling_offset, _ = pivots
        local = Rotation.from_euler("xyz", before, degrees=True)
        local *= Rotation.from_euler(_ORDERS[order], [own["xyz".index(axis)] for axis in _ORDERS[order]], True)
        local *= Rotation.from_euler("xyz", after, degrees=True).inv()
        turns[key] = turns[parent] * local
        offset = turns[parent].inv().apply(places[key] - places[parent])
        vectors = {
            "Lcl Translation": offset - rotation_offset - rotation_pivot - local.apply(scaling_offset - rotation_pivot),
            "Lcl Rotation": own,
            "PreRotation": before,
            "PostRotation": after,
            **dict(zip(("RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot"), pivots, strict=True)),
        }
        enums = {"RotationOrder": order, "RotationActive": 1, "InheritType": at % 3}
        models.append(_model(numbers[key], f"hero:{figure.name(key)}", "LimbNode", numbers[parent], vectors, **enums))
    axes = {"UpAxis": 2, "UpAxisSign": 1, "FrontAxis": 1, "FrontAxisSign": -1, "CoordAxis": 0, "CoordAxisSign": 1}
    settings = "".join(f'P: "{key}", "int", "Integer", "", {value}\n' for key, value in axes.items())
    settings += f'P: "UnitScaleFactor", "double", "Number", "", {100 * _INCH_M}\n'
    objects, connections = map("".join, zip(*models, strict=True))
    Path(path).write_text(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
        f"GlobalSettings: {{\nProperties70: {{\n{settings}}}\n}}\n"
        f"Objects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n"
    )
    return Path(path)
