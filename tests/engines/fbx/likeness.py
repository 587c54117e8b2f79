"""What Autodesk's stricter reader may demand: a file that agrees with itself, and is shaped as Blender's is."""

from collections import Counter

_SCENE = 0
_FOOTER_TAIL_BYTES = 140  # the version, zeros and a magic number
# Blender writes these, and files from Autodesk's own programs do without them.
_OPTIONAL = {"Edges", "TransformAssociateModel"}
# Autodesk's programs write these, and Blender does not.
_EXTRA = {("Deformer", "BlendShapeChannel", "Properties70")}


def _kind(node):
    """Return an object's record name, class and subtype."""
    return node.name, node.values[1].partition("\x00\x01")[2], node.values[2]


def _shape(node):
    """Return the path of each record in and below one, with its values' types, in the file's order and once each."""
    shapes = {(node.name,): node.letters}
    if node.name not in ("Properties70", "Connections"):
        for child in node.children:
            if child.name not in _OPTIONAL:
                shapes |= {(node.name, *path): letters for path, letters in _shape(child).items()}
    return shapes


def _connections(tree):
    kinds = {node.values[0]: _kind(node) for node in tree.one("Objects").children} | {_SCENE: "scene"}
    return {
        (link.letters, link.values[0], kinds[link.values[1]], kinds[link.values[2]], *link.values[3:])
        for link in tree.one("Connections").children
    }


def _templates(tree):
    types = tree.one("Definitions").all("ObjectType")
    return {each.values[0]: template for each in types for template in each.all("PropertyTemplate")}


def assert_sound(tree):
    """Check that the counts are true, that ids are distinct, and that every link and take has its objects."""
    objects = tree.one("Objects").children
    definitions = tree.one("Definitions")
    stated = {each.values[0]: each.one("Count").values[0] for each in definitions.all("ObjectType")}
    assert stated == Counter(node.name for node in objects) + Counter(["GlobalSettings"])
    assert definitions.one("Count").values == [len(objects) + 1]
    ids = {node.values[0] for node in objects}
    assert len(ids | {_SCENE, tree.one("Documents").one("Document").values[0]}) == len(objects) + 2
    links = [link.values[1:3] for link in tree.one("Connections").children]
    poses = {node.values[0] for node in objects if node.name == "Pose"}
    assert {end for link in links for end in link} - {_SCENE} == ids - poses
    stacks = tree.one("Objects").all("AnimationStack")
    takes = [(take.values[0], take.one("LocalTime").values[1]) for take in tree.one("Takes").all("Take")]
    stops = [each.properties.get("LocalStop", [0])[-1] for each in stacks]
    assert takes == [(each.values[1].partition("\x00")[0], stop) for each, stop in zip(stacks, stops, strict=True)]
    for curve in tree.one("Objects").all("AnimationCurve"):
        times, values, (count,) = (curve.one(key).values[0] for key in ("KeyTime", "KeyValueFloat", "KeyAttrRefCount"))
        assert len(times) == len(values) == count
    for pose in tree.one("Objects").all("Pose"):
        assert pose.one("NbPoseNodes").values == [len(pose.all("PoseNode"))]


def _assert_objects_alike(ours, theirs):
    examples = {}
    for node in theirs.one("Objects").children:
        examples.setdefault(_kind(node), []).append(node)
    assert set(map(_kind, ours.one("Objects").children)) == examples.keys()
    templates = _templates(theirs)
    for node in ours.one("Objects").children:
        shape = [each for each in _shape(node).items() if (node.name, node.values[2], each[0][-1]) not in _EXTRA]
        assert shape in [list(_shape(each).items()) for each in examples[_kind(node)]], _kind(node)
        assert node.has_list
        declared = templates[node.name].properties if node.name in templates else {}
        for name in node.properties.keys() & declared:
            assert node.properties[name][:2] == declared[name][:2]


def assert_alike(ours, theirs):
    """Check two files of the same character: the head, the footer, and the shapes of all records and connections."""
    assert ours.values[0] == theirs.values[0]
    for footer in (ours.values[1], theirs.values[1]):
        assert footer[:16] == theirs.values[1][:16]
        assert set(footer[16:-_FOOTER_TAIL_BYTES]) == {0}
        assert footer[-_FOOTER_TAIL_BYTES:] == theirs.values[1][-_FOOTER_TAIL_BYTES:]
    assert ours.size % 16 == theirs.size % 16
    assert [(n.name, n.has_list) for n in ours.children] == [(n.name, n.has_list) for n in theirs.children]
    for name in ("FileId", "CreationTime"):
        assert ours.one(name) == theirs.one(name)
    for name in ("FBXHeaderExtension", "GlobalSettings", "Documents", "References", "Definitions", "Takes"):
        assert list(_shape(ours.one(name)).items()) == list(_shape(theirs.one(name)).items())
    settings = [tree.one("GlobalSettings").properties for tree in (ours, theirs)]
    assert [(name, own[:3]) for name, own in settings[0].items()] == [(n, own[:3]) for n, own in settings[1].items()]
    templates = _templates(theirs)
    assert _templates(ours).keys() == templates.keys()
    for name, template in _templates(ours).items():
        assert template.values == templates[name].values
        examples = [(each.letters, each.values) for each in templates[name].one("Properties70").children]
        assert all((each.letters, each.values) in examples for each in template.one("Properties70").children), name
    _assert_objects_alike(ours, theirs)
    assert _connections(ours) <= _connections(theirs)
