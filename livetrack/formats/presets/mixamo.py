"""Mixamo's skeleton of 65 joints, with the measurements of its Y Bot, in a T-pose. Y runs along each bone.

The file is in centimetres with Y up, and the rest rotations are pre-rotations.
"""

from livetrack.formats.presets.joints import Joint

ROOT = "Root"  # which Mixamo's own characters lack
_PREFIX = "mixamorig:"
_TRUNK = (
    Joint("Spine", "Hips", (0, 9.923, -1.227), (-6.963, 0, 0)),
    Joint("Spine1", "Spine", (0, 11.732, 0), (0.022, 0, 0)),
    Joint("Spine2", "Spine1", (0, 13.459, 0), (6.617, 0, 0)),
    Joint("Neck", "Spine2", (0, 15.028, 0.878), (0.324, 0, 0)),
    Joint("Head", "Neck", (0, 10.322, 3.142)),
    Joint("HeadTop_End", "Head", (0, 18.475, 6.636)),
)
_LEFT = (
    Joint("LeftShoulder", "Spine2", (6.106, 9.106, 0.757), (-91.608, 78.377, 177.221)),
    Joint("LeftArm", "LeftShoulder", (0, 12.922, 0), (-1.204, 0, 11.611)),
    Joint("LeftForeArm", "LeftArm", (0, 27.405, 0)),
    Joint("LeftHand", "LeftForeArm", (0, 27.614, 0)),
    Joint("LeftHandThumb1", "LeftHand", (-3.003, 3.789, 2.167), (27.312, -12.921, 23.413)),
    Joint("LeftHandThumb2", "LeftHandThumb1", (0, 4.745, 0)),
    Joint("LeftHandThumb3", "LeftHandThumb2", (0, 4.382, 0)),
    Joint("LeftHandThumb4", "LeftHandThumb3", (0, 3.459, 0), (2.142, 14.318, 8.602)),
    Joint("LeftHandIndex1", "LeftHand", (-2.822, 12.267, 0.232)),
    Joint("LeftHandIndex2", "LeftHandIndex1", (0, 3.892, 0)),
    Joint("LeftHandIndex3", "LeftHandIndex2", (0, 3.415, 0)),
    Joint("LeftHandIndex4", "LeftHandIndex3", (0, 3.078, 0)),
    Joint("LeftHandMiddle1", "LeftHand", (0, 12.776, 0)),
    Joint("LeftHandMiddle2", "LeftHandMiddle1", (0, 3.614, 0)),
    Joint("LeftHandMiddle3", "LeftHandMiddle2", (0, 3.460, 0)),
    Joint("LeftHandMiddle4", "LeftHandMiddle3", (0, 3.680, 0)),
    Joint("LeftHandRing1", "LeftHand", (2.217, 12.147, -0.010)),
    Joint("LeftHandRing2", "LeftHandRing1", (0, 3.601, 0)),
    Joint("LeftHandRing3", "LeftHandRing2", (0, 3.307, 0)),
    Joint("LeftHandRing4", "LeftHandRing3", (0, 3.660, 0)),
    Joint("LeftHandPinky1", "LeftHand", (4.726, 10.908, 0.226)),
    Joint("LeftHandPinky2", "LeftHandPinky1", (0, 4.137, 0)),
    Joint("LeftHandPinky3", "LeftHandPinky2", (0, 2.595, 0)),
    Joint("LeftHandPinky4", "LeftHandPinky3", (0, 2.924, 0)),
    Joint("LeftUpLeg", "Hips", (9.124, -6.657, -0.055), (-0.728, 0, -179.660)),
    Joint("LeftLeg", "LeftUpLeg", (0, 40.599, 0), (-2.076, 0.009, -0.679)),
    Joint("LeftFoot", "LeftLeg", (0, 42.099, 0), (65.468, -0.161, 3.296)),
    Joint("LeftToeBase", "LeftFoot", (0, 15.722, 0), (26.412, -3.227, -2.567)),
    Joint("LeftToe_End", "LeftToeBase", (0, 10.0, 0)),
)


def _on_the_right(left: Joint) -> Joint:
    """Return a joint's mirror image, whose X axis is reversed to keep it right-handed."""
    x, y, z = left.offset_cm
    about_x, about_y, about_z = left.rotation_deg
    name, parent = (each.replace("Left", "Right") for each in (left.name, left.parent))
    return Joint(name, parent, (-x, y, z), (about_x, -about_y, -about_z))


def mixamo_joints(with_root: bool) -> list[Joint]:
    """Return the joints, parents first."""
    hips = Joint(f"{_PREFIX}Hips", ROOT if with_root else "", (0, 99.792, 0))
    others = [
        joint._replace(name=_PREFIX + joint.name, parent=_PREFIX + joint.parent)
        for joint in (*_TRUNK, *_LEFT, *map(_on_the_right, _LEFT))
    ]
    return [Joint(ROOT, ""), hips, *others] if with_root else [hips, *others]
