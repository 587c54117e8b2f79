"""The glTF reader gives the skeleton and the arrays that were written, and names the cause when it refuses."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError
from livetrack.formats.avatars import load_avatar
from livetrack.formats.gltf.glb import read_glb
from tests.figures import Figure, person, write_glb
from tests.support import livetrack

FLOAT, SHORT = 5126, 5123


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1))
def test_the_skeleton_is_where_it_was_put_whatever_the_nodes_order_axes_and_scales(seed):
    rng = np.random.default_rng(seed)
    figure = person()
    tree = figure.tree
    index_of = dict(zip(tree, rng.permutation(len(tree)).tolist(), strict=True))
    nodes, world = [None] * len(tree), {None: np.eye(4)}
    for key, (parent, place) in tree.items():
        world[key] = np.eye(4)
        world[key][:3, :3] = Rotation.random(rng=rng).as_matrix() * rng.choice([0.01, 1.0, 3.0])
        world[key][:3, 3] = place
        local = np.linalg.inv(world[parent]) @ world[key]
        scale = np.linalg.norm(local[:3, 0])
        parts = {"translation": local[:3, 3].tolist(), "scale": [scale] * 3}
        parts["rotation"] = Rotation.from_matrix(local[:3, :3] / scale).as_quat().tolist()
        children = [index_of[child] for child in tree if tree[child][0] == key]
        transform = {"matrix": local.T.ravel().tolist()} if rng.random() < 0.5 else parts
        nodes[index_of[key]] = {"name": figure.name(key), "children": children, **transform}
    avatar = load_avatar(write_glb("a.glb", {"nodes": nodes})).avatar
    assert_allclose(
        avatar.standing[0][[avatar.joints[key] for key in tree]], [at for _, at in tree.values()], atol=1e-6
    )


def with_normals(accessor, view, binary=bytes(48), **more):
    """Write an avatar with a mesh whose normals are this accessor."""
    document = person().document() | {
        "buffers": [{"byteLength": len(binary)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(binary)} | view],
        "accessors": [{"componentType": FLOAT, "type": "VEC3"} | accessor],
        "meshes": [{"primitives": [{"attributes": {"NORMAL": 0}}]}],
    }
    return write_glb("a.glb", document | more, binary)


@given(st.integers(1, 12), st.sampled_from([0, 12, 16, 32]), st.sampled_from([0, 4, 8]), st.integers(1, 60))
def test_an_accessor_is_read_if_it_lies_in_its_view_and_otherwise_refused(count, stride, offset, floats):
    binary = np.arange(floats, dtype="<f4").tobytes()
    path = with_normals({"bufferView": 0, "count": count, "byteOffset": offset}, {"byteStride": stride}, binary)
    wanted = offset // 4 + np.arange(count)[:, None] * ((stride or 12) // 4) + np.arange(3)
    if wanted.max() < floats:
        assert_allclose(read_glb(path).floats_of(0), wanted)
    else:
        with pytest.raises(LivetrackError, match=f"accessor 0 claims {count} elements, more than its {4 * floats} "):
            read_glb(path)


def sparse(count):
    return {"count": count, "indices": {"bufferView": 0, "componentType": SHORT}, "values": {"bufferView": 0}}


def with_nodes(nodes):
    return write_glb("a.glb", {"nodes": nodes})


OVERLAPPING = [{"bufferView": 0, "componentType": FLOAT, "type": "VEC3", "count": 80_000}] * 1000
TOO_MUCH = {
    "stride 0": (lambda: with_normals({"bufferView": 0, "count": 2**31}, {"byteStride": 0}), "2,147,483,648 elements"),
    "stride 1": (lambda: with_normals({"bufferView": 0, "count": 9}, {"byteStride": 1}), "a stride of 1"),
    "stride -12": (lambda: with_normals({"bufferView": 0, "count": 9}, {"byteStride": -12}), "byteStride of buffer"),
    "count 1e9": (lambda: with_normals({"bufferView": 0, "count": 1e9}, {}), "count of accessor 0"),
    "long view": (lambda: with_normals({"bufferView": 0, "count": 2**31}, {"byteLength": 2**40}), "has only 48"),
    "no view": (lambda: with_normals({"count": 2**31}, {}), "without data"),
    "unknown view": (lambda: with_normals({"bufferView": 7, "count": 1}, {}), "view 7, which does not exist"),
    "sparse": (lambda: with_normals({"count": 4, "sparse": sparse(2**31)}, {}), "the whole has 4"),
    "sparse view": (
        lambda: with_normals({"count": 900, "sparse": sparse(900)}, {}),
        "sparse part of accessor 0 claims",
    ),
    "overlapping": (lambda: with_normals({}, {}, bytes(1 << 20), accessors=OVERLAPPING), "together claim"),
    "loop": (lambda: with_nodes([{"children": [1]}, {"children": [0]}]), "form a loop"),
    "doubling": (lambda: with_nodes([{"children": [n + 1] * 2} for n in range(60)] + [{}]), "node 1 is a child twice"),
    "deep nodes": (lambda: with_nodes([{"children": [n + 1]} for n in range(5000)] + [{}]), "nodes more than 200 deep"),
    "many nodes": (lambda: with_nodes([{}] * 60_000), "60,000 nodes"),
    "many joints": (lambda: with_nodes([{"children": list(range(1, 3000))}] + [{}] * 2999), "more than 2000 joints"),
    "huge scale": (lambda: with_nodes([{"children": [n + 1], "scale": [1e9] * 3} for n in range(60)] + [{}]), "finite"),
    "deep JSON": (lambda: write_glb("a.glb", b'{"extras":' + b"[" * 600 + b"]" * 600 + b"}"), "JSON is nested more"),
    "wide JSON": (lambda: write_glb("a.glb", b'{"extras":[' + b"[]," * 2_000_000 + b"0]}"), "1,500,000 values"),
    "large JSON": (lambda: write_glb("a.glb", b"{" + b" " * (17 << 20) + b"}"), "JSON has 17 MB"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_what_claims_too_much_is_refused_with_the_cause(name):
    make, cause = TOO_MUCH[name]
    assert re.search(rf"a\.glb.*{cause}", livetrack("info", make(), code=2).stderr)


def test_a_stride_of_zero_means_tightly_packed_and_is_left_out_of_the_result():
    avatar = with_normals({"bufferView": 0, "count": 4}, {"byteStride": 0}, (2 * np.eye(4, 3, dtype="<f4")).tobytes())
    livetrack("retarget", Figure().bvh(), "--avatar", avatar, "-o", "out.glb")
    written = read_glb(Path("out.glb"))
    assert "byteStride" not in written.document["bufferViews"][0]
    assert_allclose(written.floats_of(0), [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 0]])
