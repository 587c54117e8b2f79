"""The 3D view's figures, and how its camera follows them."""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from tests.gui.test_monitor import pixels_of
from tests.support import demo_motion


def test_a_bone_is_a_closed_tube_from_its_joint_to_the_next_that_is_lit_from_outside(display):
    from livetrack.drawing.figure import Figure

    ends = np.array([(1.0, 2.0, 3.0), (1.3, 2.0, 3.4)])
    tints = np.array([(1.0, 0.0, 0.0), (0.0, 0.0, 1.0)])
    mesh = Figure(("a", "b"), (-1, 0), ends, np.tile((0.0, 0.6, 0.0, 0.8), (2, 1)), tints).mesh
    along_m = (mesh.points - ends[0]) @ (0.6, 0.0, 0.8)
    across_m = np.linalg.norm(np.cross(mesh.points - ends[0], (0.6, 0.0, 0.8)), axis=1)
    assert_allclose([along_m.min(), along_m.max(), across_m.max()], [0.0, 0.5, 0.135 * 0.5], atol=1e-6)
    assert_allclose(mesh.colours, np.column_stack([1 - 2 * along_m, 0 * along_m, 2 * along_m, along_m**0]), atol=1e-6)
    a, b, c = np.moveaxis(mesh.points[mesh.faces], 1, 0)
    outwards = np.cross(b - a, c - a)
    assert ((outwards * (a - ends.mean(axis=0))).sum(axis=1) > 0).all()
    assert ((outwards * mesh.normals[mesh.faces].mean(axis=1)).sum(axis=1) > 0).all()


def test_performers_who_part_stay_in_view_and_a_zoom_is_left_alone(display):
    from livetrack.drawing.picture import Picture, figure_of
    from livetrack.drawing.view3d import View3D

    pose = demo_motion().pose(0)

    def pair(apart_m):
        shifts = {"Anna": (-apart_m / 2, 0.0, 0.0), "Ben": (apart_m / 2, 0.0, 0.0)}
        return Picture([replace(figure_of(pose, shift=np.array(by)), label=name) for name, by in shifts.items()])

    view = View3D()
    view.resize(600, 450)
    view.draw(pair(1.0))
    view.fit(from_the_front=True)
    for apart_m in (2.0, 5.0, 8.0):
        view.draw(pair(apart_m))
        pixels = view.pixels_of(view.picture.points())
        assert ((pixels > 0) & (pixels < (600, 450))).all(), apart_m
    view.setCameraPosition(distance=2.0)
    view.draw(pair(7.0))
    assert view.opts["distance"] == 2.0


def test_a_skeleton_of_nothing_but_fingers_is_drawn_though_it_casts_no_shadow(display, capfd):
    from livetrack.drawing.figure import Figure
    from livetrack.drawing.picture import Picture
    from livetrack.drawing.view3d import View3D

    joints = np.array([(0.0, 1.0, 0.0), (0.0, 1.3, 0.0)])
    view = View3D()
    view.draw(Picture([Figure(("wrist", "index"), (-1, 0), joints, np.tile((0.0, 0.0, 0.0, 1.0), (2, 1)))]))
    view.fit()
    assert (pixels_of(view).min(axis=-1) > 120).sum() > 20
    assert "Error" not in "".join(capfd.readouterr())
