"""Narrowing a frame to one of several performers."""

import numpy as np

from livetrack.tracking.frame import Channel, Device, Frame
from livetrack.tracking.selection import PerformerChoice

HEADSET = Device("hmd", "head", "headset")
BARE_HAND = Device("bare", "left_hand", "controller", controller_type="svl_hand_interaction_augmented")


def frame_of(*devices, **channels):
    positions = np.arange(3.0 * len(devices)).reshape(-1, 3)
    frame = Frame.from_poses(2.0, devices, positions, (0, 0, 0, 1))
    return Frame(frame.time, devices, frame.samples, channels)


def channel(**whose):
    return Channel(0.0, ("JawOpen",), np.ones(1), **whose)


def test_only_a_performers_devices_are_kept():
    frame = frame_of(Device("a"), Device("b"), Device("c"))
    own = PerformerChoice("2", {"c", "a"}, is_first=False)(frame)
    assert own.devices == (Device("a"), Device("c"))
    assert own.positions.tolist() == [[0, 1, 2], [6, 7, 8]]
    assert PerformerChoice("1", (), is_first=True)(frame).poses.shape == (0, 7)


def test_a_channel_goes_by_its_device_then_its_performer_then_to_the_first():
    frame = frame_of(
        Device("a"),
        Device("b"),
        worn=channel(device="b", performer="Anna"),
        named=channel(performer="ben"),
        bare=channel(),
    )
    assert list(PerformerChoice("Anna", {"a"}, is_first=True)(frame).channels) == ["bare"]
    assert list(PerformerChoice("Ben", {"b"}, is_first=False)(frame).channels) == ["worn", "named"]


def test_hand_tracking_belongs_to_whoever_has_the_headset():
    frame = frame_of(HEADSET, Device("b"), BARE_HAND, fingers=channel(device="bare"))
    wearer = PerformerChoice("2", {"hmd"}, is_first=False)(frame)
    assert (wearer.devices, list(wearer.channels)) == ((HEADSET, BARE_HAND), ["fingers"])
    assert PerformerChoice("1", {"b"}, is_first=True)(frame).devices == (Device("b"),)


def test_another_performers_new_device_leaves_the_devices_as_they_were():
    choice = PerformerChoice("1", {"a"}, is_first=True)
    assert choice(frame_of(Device("a"))).devices is choice(frame_of(Device("b"), Device("a"))).devices


def test_a_name_owns_its_channels_however_its_accents_are_composed():
    choice = PerformerChoice("Zo\u00eb", (), is_first=False)
    assert choice.owns(Channel(0.0, (), np.zeros(0), performer="zoe\u0308"))
    assert not choice.owns(Channel(0.0, (), np.zeros(0), performer="zoe"))
