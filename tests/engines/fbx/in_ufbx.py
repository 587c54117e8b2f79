"""Plays FBX files with ufbx, and prints what it shows as JSON. `readers.py` describes the jobs and the results."""

import json
import os
import sys
import zlib

import numpy as np
import ufbx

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


def described(node):
    stated = {each.name: each.value_vec4[:3] for each in listed(keep(node.props).props)}
    vectors = {name: stated.get(name, (0, 0, 0)) for name in _SETTINGS}
    kinds = {"kind": int(node.attrib_type), "order": int(node.rotation_order), "inherits": int(node.inherit_mode)}
    return {"parent": keep(node.parent).name, "settings": vectors | kinds, "rest": node.node_to_parent}


def vertices_of(nodes):
    for node in nodes:
        if mesh := keep(node.mesh):
            points = np.array(listed(keep(mesh.skinned_position).values))
            world = matrix_of(node.geometry_to_world) if mesh.skinned_is_local else np.eye(4)
            yield from (points @ world[:3, :3].T + world[:3, 3]).tolist()


def on_original(original, stack, time):
    """Return an animation that gives the original's properties the values of the stack's curves, and nothing else."""
    owners = (*listed(original.nodes), *listed(original.blend_channels))
    ids = {owner.name: owner.element_id for owner in owners}
    overrides = []
    for curves in listed(listed(stack.layers)[0].anim_props):
        if (name := keep(curves.element).name) in ids:
            value = (*ufbx.evaluate_anim_value_vec3(keep(curves.anim_value), time), 0.0)
            overrides.append({"element_id": ids[name], "prop_name": curves.prop_name, "value": ufbx.Vec4(*value)})
    return keep(ufbx.create_anim(original, prop_overrides=overrides))


def play(scene, stack, times, original):
    shown = {"seconds": stack.time_end - stack.time_begin, "places": {}, "shapes": {}}
    for time in times:
        animation = on_original(original, stack, time) if original else keep(stack.anim)
        posed = keep(ufbx.evaluate_scene(original or scene, animation, time, evaluate_skinning=True))
        nodes = listed(posed.nodes)[1:]
        for node in nodes:
            shown["places"].setdefault(node.name, []).append(node.node_to_world.c3)
        for name, weight in {each.name: each.weight for each in listed(posed.blend_channels)}.items():
            shown["shapes"].setdefault(name, []).append(weight)
    return shown | {"vertices": list(vertices_of(nodes))}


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
        "nodes": {node.name: described(node) for node in listed(scene.nodes)[1:]},
    }


print(json.dumps([run(**job) for job in json.loads(sys.argv[1])]), flush=True)
os._exit(0)  # without freeing anything
