"""Playing files in three.js, and avatars with fingers, eyes and a face to play them on. None of this uses livetrack."""

import json
import shutil
import struct
import subprocess
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from tests.figures import Figure, write_glb
from tests.support import need

PACKAGES = ("gltf-validator", "three", "@pixiv/three-vrm", "@pixiv/three-vrm-animation")
_SEGMENTS = ("Proximal", "Intermediate", "Distal")
_KNUCKLES_Z = {"Index": 0.025, "Middle": 0.0, "Ring": -0.02, "Little": -0.04}
_FLOAT = 5126


@cache
def has_packages():
    script = ";".join(f"require.resolve('{name}')" for name in PACKAGES)
    return shutil.which("node") and not subprocess.run(["node", "-e", script], capture_output=True).returncode


def played(times, *files):
    """Return what three.js shows of each valid file at these times. A pair is a .vrma and the VRM to play it on."""
    need(has_packages(), f"{', '.join(PACKAGES)} from npm, on NODE_PATH")
    pairs = [each if isinstance(each, tuple) else (each, "") for each in files]
    jobs = [{"file": str(file), "on": str(on), "times": list(times)} for file, on in pairs]
    script = Path(__file__).with_name("in_three.cjs")
    run = subprocess.run(["node", script, json.dumps(jobs)], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    results = json.loads(run.stdout)
    for result in results:
        assert result["errors"] == []
        result["poses"] = {name: np.array(poses) for name, poses in result["poses"].items()}
    return results


def with_hands_and_eyes(figure=None):
    """Return a figure in VRM's T-pose, with three joints in each finger."""
    joints = {"*Eye": ("Head", (0.03, 1.66, 0.06))}
    places = {name: [(0.81 + 0.03 * at, 1.43, z) for at in range(3)] for name, z in _KNUCKLES_Z.items()}
    places["Thumb"] = [(0.745 + 0.025 * at, 1.42, 0.025 + 0.025 * at) for at in range(3)]
    for finger, own in places.items():
        keys = ["*Hand", *(f"*{finger}{segment}" for segment in _SEGMENTS)]
        joints |= {key: (parent, place) for parent, key, place in zip(keys, keys[1:], own, strict=False)}
    return (figure or Figure()).having(joints)


class Gltf:
    """A document that is being built."""

    def __init__(self, figure):
        self.document = figure.document() | {"scene": 0}
        self.nodes = {key: at for at, key in enumerate(figure.tree)}
        self.binary = b""

    def add(self, key, item):
        self.document.setdefault(key, []).append(item)
        return len(self.document[key]) - 1

    def view(self, values):
        start = len(self.binary)
        self.binary += values.tobytes() + bytes(-values.nbytes % 4)
        self.document["buffers"] = [{"byteLength": len(self.binary)}]
        return self.add("bufferViews", {"buffer": 0, "byteOffset": start, "byteLength": values.nbytes})

    def floats(self, values):
        rows = np.float32(values).reshape(len(values), -1)
        kind = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[rows.shape[1]]
        accessor = {"bufferView": self.view(rows), "componentType": _FLOAT, "type": kind, "count": len(rows)}
        return self.add("accessors", accessor | {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()})

    def animate(self, channels, name="Take"):
        """Add an animation. A channel is a node, a property, times, values or their accessor, and an interpolation."""
        animation = {"name": name, "samplers": [], "channels": []}
        for at, (node, path, times, values, interpolation) in enumerate(channels):
            output = values if isinstance(values, int) else self.floats(values)
            animation["samplers"].append(
                {"input": self.floats(times), "output": output, "interpolation": interpolation}
            )
            animation["channels"].append({"sampler": at, "target": {"node": node, "path": path}})
        self.add("animations", animation)

    def with_mesh(self, name, targets, **more):
        """Hang a triangle with these morph targets on the head."""
        corners = self.floats(0.1 * np.eye(3))
        primitive = {"attributes": {"POSITION": corners}, "targets": [{"POSITION": corners} for _ in targets]}
        mesh = self.add("meshes", {"primitives": [primitive], "extras": {"targetNames": targets}, **more})
        self.nodes[name] = self.add("nodes", {"name": name, "mesh": mesh})
        self.document["nodes"][self.nodes["Head"]].setdefault("children", []).append(self.nodes[name])
        return self

    def with_picture(self, shade):
        """Give the first mesh an unlit material, whose picture is one grey pixel."""
        chunks = {
            b"IHDR": struct.pack(">2I5B", 1, 1, 8, 0, 0, 0, 0),
            b"IDAT": zlib.compress(bytes([0, shade])),
            b"IEND": b"",
        }
        png = b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
            for kind, data in chunks.items()
        )
        image = self.add("images", {"bufferView": self.view(np.frombuffer(png, np.uint8)), "mimeType": "image/png"})
        texture = self.add("textures", {"source": image, "sampler": self.add("samplers", {})})
        material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}}
        primitive = self.document["meshes"][0]["primitives"][0]
        primitive["material"] = self.add("materials", material | {"extensions": {"KHR_materials_unlit": {}}})
        primitive["attributes"]["TEXCOORD_0"] = self.floats(np.zeros((3, 2)))
        self.add("extensionsUsed", "KHR_materials_unlit")
        return self

    def _bones(self):
        return {
            key[0].lower() + key[1:]: at for key, at in self.nodes.items() if "mesh" not in self.document["nodes"][at]
        }

    def as_vrm1(self, presets=None, customs=None):
        """Make it a VRM 1.0. An expression is its target in the mesh Face, and any other keys."""

        def listed(expressions):
            return {
                name: {"morphTargetBinds": [{"node": self.nodes["Face"], "index": target, "weight": 1.0}], **more}
                for name, (target, more) in (expressions or {}).items()
            }

        bones = {
            name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal"): {"node": at}
            for name, at in self._bones().items()
        }
        vrm = {
            "specVersion": "1.0",
            "meta": {"name": "Test", "authors": ["Test"], "licenseUrl": "https://vrm.dev/licenses/1.0/"},
            "humanoid": {"humanBones": bones},
            "expressions": {"preset": listed(presets), "custom": listed(customs)},
            "lookAt": {"type": "bone"},
        }
        self.document |= {"extensionsUsed": ["VRMC_vrm"], "extensions": {"VRMC_vrm": vrm}}
        return self

    def as_vrm0(self, groups):
        bones = [{"bone": name, "node": at} for name, at in self._bones().items()]
        vrm = {"meta": {}, "humanoid": {"humanBones": bones}, "blendShapeMaster": {"blendShapeGroups": groups}}
        self.document |= {"extensionsUsed": ["VRM"], "extensions": {"VRM": vrm}}
        return self

    def save(self, name):
        return write_glb(name, self.document, self.binary)
