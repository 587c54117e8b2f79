"""Plays FBX files with ufbx, and prints what it shows as JSON. `readers.py` describes the jobs and the results."""

import json
import os
import sys
import zlib

import numpy as np
import ufbx
from scipy.spatial.transform import Rotation

_SETTINGS = ("PreRotation", "PostRotation", "RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot")
_alive = []  # the binding crashes once it has freed a wrapper


def keep(wrapper):
    _alive.append(wrapper)
    return wrapper


def listed(wrappers):
    return keep(list(keep(wrappers)))


def load(file):
    return keep(ufbx.load_file(file, target_axes=ufbx.axes_right_handed_y_up, target_unit_meters=1.0, strict=True))


def matrix_of(columns):
    return np.vstack([np.transpose(columns), (0, 0, 0, 1)])


def stated(node):
    return {each.name: each.value_vec4[:3] for each in listed(keep(node.props).props)}


def described(node):
    vectors = {name: stated(node).get(name, (0, 0, 0)) for name in _SETTINGS}
    kinds = {"kind": int(node.attrib_type), "order": int(node.rotation_order), "inherits": int(node.inherit_mode)}
    return {"parent": keep(node.parent).name, "settings": vectors | kinds, "rest": node.node_to_parent}


def vertices_of(nodes):
    for node in nodes:
        if mesh := keep(node.mesh):
            points = np.array(listed(keep(mesh.skinned_position).values))
            world = matrix_of(node.geometry_to_world) if mesh.skinned_is_local else np.eye(4)
            yield from (points @ world[:3, :3].T + world[:3, 3]).tolist()


def composed(values, order):
    """Return the local matrix of a model's properties, by the formula in Autodesk's manual."""

    def shift(name, sign=1.0):
        matrix = np.eye(4)
        matrix[:3, 3] = sign * np.array(values.get(name, (0, 0, 0)))
        return matrix

    def turn(name, order=ufbx.RotationOrder.XYZ):
        axes = ufbx.RotationOrder(order).name.lower()
        degrees = dict(zip("xyz", values.get(name, (0, 0, 0)), strict=True))
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_euler(axes, [degrees[axis] for axis in axes], degrees=True).as_matrix()
        return matrix

    turning = turn("PreRotation") @ turn("Lcl Rotation", order) @ turn("PostRotation").T
    scaling = np.diag([*values.get("Lcl Scaling", (1, 1, 1)), 1.0])
    about_pivot = shift("RotationOffset") @ shift("RotationPivot") @ turning @ shift("RotationPivot", -1.0)
    scaled = shift("ScalingOffset") @ shift("ScalingPivot") @ scaling @ shift("ScalingPivot", -1.0)
    return shift("Lcl Translation") @ about_pivot @ scaled


def places_on(original, stack, time):
    """Return where the original's nodes are when the stack's curves replace their Lcl values. No skin is played."""
    curves = {}
    for each in listed(listed(stack.layers)[0].anim_props):
        value = ufbx.evaluate_anim_value_vec3(keep(each.anim_value), time)
        curves.setdefault(keep(each.element).name, {})[each.prop_name] = value
    root, *nodes = listed(original.nodes)
    world = {root.name: matrix_of(root.node_to_world)}
    for node in nodes:
        local = composed(stated(node) | curves.get(node.name, {}), node.rotation_order)
        world[node.name] = world[keep(node.parent).name] @ local
    return {name: matrix[:3, 3].tolist() for name, matrix in world.items()}


def play(scene, stack, times, original):
    shown = {"seconds": stack.time_end - stack.time_begin, "places": {}, "shapes": {}, "vertices": []}
    for time in times:
        if original:
            places = places_on(original, stack, time)
        else:
            posed = keep(ufbx.evaluate_scene(scene, keep(stack.anim), time, evaluate_skinning=True))
            nodes = listed(posed.nodes)[1:]
            places = {node.name: node.node_to_world.c3 for node in nodes}
            for name, weight in {each.name: each.weight for each in listed(posed.blend_channels)}.items():
                shown["shapes"].setdefault(name, []).append(weight)
            shown["vertices"] = list(vertices_of(nodes))
        for name, place in places.items():
            shown["places"].setdefault(name, []).append(place)
    return shown


def run(file, times, on):
    scene = load(file)
    original = load(on) if on else None
    settings = keep(scene.settings)
    stacks = listed(scene.anim_stacks)
    return {
        "clips": {stack.name: play(scene, stack, times, original) for stack in stacks if times},
        "rate": settings.frames_per_second,
        "pictures": [zlib.crc32(video.content) for video in listed(scene.videos)],
        "warnings": [warning.description for warning in listed(keep(scene.metadata).warnings)],
        "space": [*map(int, settings.axes), settings.unit_meters],
        "bound": {keep(each.bone_node).name: each.bind_to_world for each in listed(scene.skin_clusters)},
        "nodes": {node.name: described(node) for node in listed(scene.nodes)[1:]},
    }


print(json.dumps([run(**job) for job in json.loads(sys.argv[1])]), flush=True)
os._exit(0)  # without freeing anything
