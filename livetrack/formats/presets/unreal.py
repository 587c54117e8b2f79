"""The skeleton of Unreal Engine 5's mannequin, with the 89 bones and the measurements of SKM_Manny_Simple.

It rests in an A-pose, and X runs along each bone. The file is in centimetres, with Z up, and faces -Y.
"""

from livetrack.formats.presets.joints import Joint

_TRUNK = (
    Joint("root", ""),
    Joint("pelvis", "root", (0, -2.281, 95.897), (-90, -86.367, 90)),
    Joint("spine_01", "pelvis", (3.677, 0, 0), (0, 0, -14.457)),
    Joint("spine_02", "spine_01", (6.795, 0, 0), (0, 0, 3.464)),
    Joint("spine_03", "spine_02", (7.238, 0, 0), (0, 0, 10.946)),
    Joint("spine_04", "spine_03", (8.524, 0, 0), (0, 0, 5.867)),
    Joint("spine_05", "spine_04", (19.440, 0, 0), (0, 0, 0.681)),
    Joint("neck_01", "spine_05", (11.888, 0, 0), (0, 0, -23.928)),
    Joint("neck_02", "neck_01", (5.110, 0, 0), (0, 0, 1.914)),
    Joint("head", "neck_02", (4.913, 0, 0), (0, 0, 11.880)),
)
_LEFT = (
    Joint("clavicle_l", "spine_05", (5.516, 1.315, -1.428), (163.264, 80.831, 153.124)),
    Joint("upperarm_l", "clavicle_l", (17.810, 0, 0), (-4.337, 46.030, -4.359)),
    Joint("upperarm_twist_01_l", "upperarm_l", (9.257, 0, 0), (0, -2.153, -0.327)),
    Joint("upperarm_twist_02_l", "upperarm_l", (18.514, 0, 0)),
    Joint("lowerarm_l", "upperarm_l", (27.771, 0, 0), (0, 0, -38.979)),
    Joint("lowerarm_twist_02_l", "lowerarm_l", (9.084, 0, 0), (1.286, -1.728, 1.986)),
    Joint("lowerarm_twist_01_l", "lowerarm_l", (18.167, 0, 0), (1.286, -1.728, 1.986)),
    Joint("hand_l", "lowerarm_l", (27.251, 0, 0), (-67.771, 1.473, 1.849)),
    Joint("thumb_01_l", "hand_l", (1.992, 1.357, -2.582), (73.564, 39.904, 20.509)),
    Joint("thumb_02_l", "thumb_01_l", (4.378, 0, 0), (3.531, -1.932, 23.246)),
    Joint("thumb_03_l", "thumb_02_l", (3.086, 0, 0), (0, 0, 10.0)),
    Joint("index_metacarpal_l", "hand_l", (3.445, -0.385, -2.379), (3.288, 7.326, -0.606)),
    Joint("index_01_l", "index_metacarpal_l", (5.877, 0.043, 0.241), (0, 0, 23.373)),
    Joint("index_02_l", "index_01_l", (4.080, 0, 0), (0, 0, 14.893)),
    Joint("index_03_l", "index_02_l", (2.595, 0, 0), (0, 0, 12.516)),
    Joint("middle_metacarpal_l", "hand_l", (3.376, -0.754, -0.183), (-4.273, -0.131, -2.318)),
    Joint("middle_01_l", "middle_metacarpal_l", (6.098, 0, 0), (0, 0, 31.573)),
    Joint("middle_02_l", "middle_01_l", (5.169, 0, 0), (0, 0, 20.769)),
    Joint("middle_03_l", "middle_02_l", (2.474, 0, 0), (0, 0, 10.0)),
    Joint("ring_metacarpal_l", "hand_l", (3.374, -0.543, 1.092), (-13.300, -11.809, -1.595)),
    Joint("ring_01_l", "ring_metacarpal_l", (5.646, -0.042, -0.021), (6.396, -0.117, 29.414)),
    Joint("ring_02_l", "ring_01_l", (4.977, 0, 0), (0, 0, 18.964)),
    Joint("ring_03_l", "ring_02_l", (2.265, 0, 0), (0, 0, 9.168)),
    Joint("pinky_metacarpal_l", "hand_l", (3.314, -0.306, 2.391), (-27.769, -19.528, 11.851)),
    Joint("pinky_01_l", "pinky_metacarpal_l", (4.958, -0.143, -0.199), (10.492, 0.605, 14.834)),
    Joint("pinky_02_l", "pinky_01_l", (3.816, 0, 0), (0, 0, 21.287)),
    Joint("pinky_03_l", "pinky_02_l", (2.040, 0, 0), (0, 0, 4.917)),
    Joint("thigh_l", "pelvis", (-2.366, -0.110, -9.969), (8.409, -3.126, -3.560)),
    Joint("thigh_twist_01_l", "thigh_l", (-14.447, 0, 0), (0, 0.258, -1.307)),
    Joint("thigh_twist_02_l", "thigh_l", (-28.894, 0, 0), (0, 0.258, -1.307)),
    Joint("calf_l", "thigh_l", (-43.341, 0, 0), (0, 0, -5.005)),
    Joint("calf_twist_02_l", "calf_l", (-14.073, 0, 0), (-0.005, 0.258, 2.664)),
    Joint("calf_twist_01_l", "calf_l", (-28.145, 0, -0.075), (-0.005, 0.258, 2.664)),
    Joint("foot_l", "calf_l", (-42.218, 0, 0), (-0.005, 3.081, 2.664)),
    Joint("ball_l", "foot_l", (-7.009, -15.238, 0.539), (0, 0, -90)),
)
_BESIDE_THE_BODY = (
    Joint("ik_foot_root", "root"),
    Joint("ik_foot_l", "ik_foot_root", (14.088, 0.994, 8.238), (90.045, -88.192, -81.527)),
    Joint("ik_foot_r", "ik_foot_root", (-14.088, 0.994, 8.238), (-89.955, 88.192, 81.527)),
    Joint("ik_hand_root", "root"),
    Joint("ik_hand_gun", "ik_hand_root", (-47.768, -15.699, 104.466), (68.473, -39.410, 53.667)),
    Joint("ik_hand_l", "ik_hand_gun", (43.734, -61.670, 58.408), (-107.738, -34.037, -134.507)),
    Joint("ik_hand_r", "ik_hand_gun"),
    Joint("interaction", "root"),
    Joint("center_of_mass", "root"),
)


def _on_the_right(left: Joint) -> Joint:
    """Return a joint's mirror image with all its axes reversed, so that the same rotation moves both sides alike."""
    x, y, z = left.offset_cm
    name = f"{left.name.removesuffix('_l')}_r"
    if left.parent.endswith("_l"):
        return Joint(name, f"{left.parent.removesuffix('_l')}_r", (-x, -y, -z), left.rotation_deg)
    about_x, about_y, about_z = left.rotation_deg  # the trunk's Z points to the right
    return Joint(name, left.parent, (x, y, -z), (about_x, about_y, about_z + 180.0))


def unreal_joints() -> list[Joint]:
    """Return the joints, parents first."""
    return [*_TRUNK, *_LEFT, *map(_on_the_right, _LEFT), *_BESIDE_THE_BODY]
