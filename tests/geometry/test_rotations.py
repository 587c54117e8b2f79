import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.geometry import quaternions, rotations, swing_twist
from livetrack.geometry.euler import follow_euler_angles

TURNS = Rotation.concatenate(
    [Rotation.random(40, random_state=1), Rotation.from_rotvec([[0, 0, 0], [1e-10, 0, 0], *(math.pi * np.eye(3))])]
)


def same_rotation(quaternion, rotation):
    return (Rotation.from_quat(quaternion) * rotation.inv()).magnitude() < 1e-7


def test_quaternions_agree_with_scipy():
    for a, b in zip(TURNS, TURNS[::-1], strict=True):
        qa, qb = tuple(a.as_quat()), tuple(b.as_quat())
        assert same_rotation(quaternions.multiply(qa, qb), a * b)
        assert_allclose(quaternions.rotate(qa, (1.0, 2.0, 3.0)), a.apply([1, 2, 3]), atol=1e-12)
        assert same_rotation(quaternions.from_rotation_vector(tuple(a.as_rotvec())), a)
        assert (Rotation.from_rotvec(quaternions.to_rotation_vector(qa)) * a.inv()).magnitude() < 1e-7
        assert same_rotation(quaternions.from_matrix(a.as_matrix()), a)


@pytest.mark.parametrize(
    ("end", "rotation_vector"),
    [((2, 0, 0), (0, 0, 0)), ((0, 0, -3), (0, math.pi / 2, 0)), ((-1, 0, 0), (0, 0, math.pi)), ((0, 0, 0), (0, 0, 0))],
)
def test_the_shortest_turn_goes_by_direction_alone(end, rotation_vector):
    turn = rotations.shortest_turn((5.0, 0.0, 0.0), end)
    assert_allclose(turn, Rotation.from_rotvec(rotation_vector).as_quat(), atol=0.003)


def test_the_mean_lies_between_rotations_whatever_their_signs():
    pair = Rotation.from_rotvec([[0.0, 0.2, 0.0], [0.0, 0.6, 0.0]])
    signed = pair.as_quat() * [[1.0], [-1.0]]
    assert same_rotation(rotations.mean(signed), Rotation.from_rotvec([0.0, 0.4, 0.0]))
    assert same_rotation(rotations.mean(signed, [0.0, 1.0]), pair[1])


def test_a_zero_matrix_does_not_pass_for_a_rotation():
    assert np.linalg.norm(quaternions.from_matrix(np.zeros((3, 4)))) < 0.9


@pytest.mark.parametrize("axis", [(1.0, 0.0, 0.0), (0.0, 0.6, 0.8), (0.0, 0.0, 0.0)])
def test_swing_and_twist_round_trip(axis):
    for turn in TURNS[:42]:
        assert same_rotation(
            swing_twist.from_swing_twist(swing_twist.to_swing_twist(tuple(turn.as_quat()), axis), axis), turn
        )


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_euler_angles_follow_many_turns_and_pass_through_gimbal_lock(order):
    path = np.linspace(0, 1, 721)[:, None] * np.radians([500, 720, -900])
    angles = np.zeros((1, 3))
    for wanted in path:
        turn = Rotation.from_euler(order, wanted)
        follow_euler_angles(turn.as_quat()[None], np.array([["XYZ".index(axis) for axis in order]]), angles)
        assert (Rotation.from_euler(order, angles[0]) * turn.inv()).magnitude() < 1e-6
        assert_allclose(angles[0], wanted, atol=0.02)
