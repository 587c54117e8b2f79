"""Runs in Blender. Each line of its input names a function below and its arguments, and gets a RESULT line as JSON."""

import json
import sys
import zlib

import bpy


def _y_up(point):
    return [point.x, point.z, -point.y]


def _vertices():
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = [each.evaluated_get(graph) for each in bpy.context.scene.objects if each.type == "MESH"]
    return [_y_up(mesh.matrix_world @ vertex.co) for mesh in meshes for vertex in mesh.data.vertices]


def _play(times, rate):
    shown = {"places": {}, "shapes": {}}
    for time in times:
        bpy.context.scene.frame_set(1 + round(time * rate))
        places = {each.name: each.matrix_world.translation for each in bpy.context.scene.objects}
        for rig in (each for each in bpy.context.scene.objects if each.pose):
            places |= {bone.name: rig.matrix_world @ bone.head for bone in rig.pose.bones}
        for name, place in places.items():
            shown["places"].setdefault(name, []).append(_y_up(place))
        weights = {key.name: key.value for keys in bpy.data.shape_keys for key in keys.key_blocks[1:]}
        for name, weight in weights.items():
            shown["shapes"].setdefault(name, []).append(weight)
    return shown | {"vertices": _vertices()}


def play(file, times, on):
    """See `readers.py`. Blender makes an action, called OWNER|STACK|LAYER, for each thing that a stack moves."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=file)
    rate = bpy.context.scene.render.fps / bpy.context.scene.render.fps_base
    if on:
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.shape_keys])
        bpy.ops.import_scene.fbx(filepath=on, use_anim=False)
    owners = {each.name: each for each in (*bpy.data.objects, *bpy.data.shape_keys)}
    stacks = {}
    for action in bpy.data.actions:
        owner, stack, _ = action.name.split("|")
        stacks.setdefault(stack, {})[owner] = action
    clips = {}
    for stack, actions in stacks.items():
        for owner in actions.keys() & owners:
            owners[owner].animation_data_create().action = actions[owner]
        seconds = max(action.frame_range[1] - 1 for action in actions.values()) / rate
        clips[stack] = _play(times, rate) | {"seconds": seconds}
    pictures = [zlib.crc32(image.packed_file.data) for image in bpy.data.images if image.packed_file]
    return {"clips": clips, "rate": rate, "pictures": pictures}


def _rig(joints):
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones.remove(bones[0])
    for number, (name, (parent, (x, y, z))) in enumerate(joints.items()):
        bone = bones.new(name)
        bone.head = (x, -z, y)
        bone.tail = (x + 0.02, -z + 0.03, y + 0.05)
        bone.roll = number
        bone.parent = parent and bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def _paint(body):
    image = bpy.data.images.new("skin", 2, 2)
    image.filepath_raw = bpy.path.abspath("skin.png")
    image.save()
    material = bpy.data.materials.new("Skin")
    material.use_nodes = True
    tree = material.node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = image
    tree.links.new(texture.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    body.data.materials.append(material)
    body.data.uv_layers.new()


def export_character(file, joints):
    """Save a character with a triangle at each joint, a picture, a blend shape and some keys, as Blender's users do."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    rig = _rig(joints)
    steps = ((0.05, 0, 0), (0, 0.05, 0), (0, 0, 0.05))
    corners = [list(map(sum, zip(bone.head_local, step, strict=True))) for bone in rig.data.bones for step in steps]
    triangles = [(at, at + 1, at + 2) for at in range(0, len(corners), 3)]
    body = bpy.data.objects.new("Body", bpy.data.meshes.new("Body"))
    body.data.from_pydata(corners, [], triangles)
    bpy.context.scene.collection.objects.link(body)
    for bone, triangle in zip(rig.data.bones, triangles, strict=True):
        body.vertex_groups.new(name=bone.name).add(triangle, 1.0, "ADD")
    body.parent = rig
    body.modifiers.new("Skin", "ARMATURE").object = rig
    _paint(body)
    body.shape_key_add(name="Basis")
    shape = body.shape_key_add(name="JawOpen")
    shape.data[0].co.x += 0.1
    shape.keyframe_insert("value", frame=1)
    rig.pose.bones[0].keyframe_insert("location", frame=1)
    for bone in rig.pose.bones:  # it is saved in a pose, as many are
        bone.location.x = 0.01
        bone.rotation_quaternion = (0.99, 0.1, 0.0, 0.1)
    bpy.context.scene.frame_end = 2
    bpy.ops.export_scene.fbx(
        filepath=file,
        path_mode="COPY",
        embed_textures=True,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.0,
    )


for line in sys.stdin:
    function, arguments = json.loads(line)
    print("RESULT", json.dumps(globals()[function](**arguments)), flush=True)
