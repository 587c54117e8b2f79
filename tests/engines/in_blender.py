"""Runs in a Python that has bpy: imports a file, and prints where its bones are. Give it FILE and some frames."""

import json
import sys

import bpy

path, frames = sys.argv[1], map(int, sys.argv[2:])
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
if path.endswith(".bvh"):
    bpy.ops.import_anim.bvh(filepath=path, global_scale=0.01, update_scene_fps=True)
elif path.endswith(".glb"):
    scene.render.fps = 90
    bpy.ops.import_scene.gltf(filepath=path)
else:
    bpy.ops.import_scene.fbx(filepath=path)
armature = next(each for each in scene.objects if each.type == "ARMATURE")
first, last = armature.animation_data.action.frame_range
poses = []
for frame in frames:
    scene.frame_set(round(first) + frame)
    poses.append({bone.name: list(armature.matrix_world @ bone.head) for bone in armature.pose.bones})
seconds = (last - first) * scene.render.fps_base / scene.render.fps
print("RESULT", json.dumps({"seconds": seconds, "poses": poses, "objects": [each.name for each in scene.objects]}))
