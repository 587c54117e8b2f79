"""From a frame's channels, which are as their sources gave them, to the fingers, eyes and face that are shown."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.details import NO_DETAILS, Details
from livetrack.body.face import mirrored_name
from livetrack.geometry.axes import mirrored_poses
from livetrack.geometry.interpolation import poses_between
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, multiply
from livetrack.limits import MOST_PERFORMERS
from livetrack.tracking.frame import Channel

_REST = np.array([np.nan, np.nan, np.nan, *IDENTITY])
_LEAST_RANGE = 0.1  # that is left above a neutral weight, so that one near 1 does not magnify noise without bound
_REMEMBERED_MIXES = 256  # a file's thread asks for those of the streams again, some ticks later


@lru_cache(maxsize=64)
def _layout(namings: tuple[tuple[tuple[str, ...], bool], ...]) -> tuple[tuple[str, ...], list[Ints]]:
    """Return all the names of some channels, as they are first spelt, and the rows among them of each channel's.

    A naming is a channel's names, and whether it is mirrored.
    """
    spellings: dict[str, str] = {}
    keys_by_channel = []
    for names, is_mirrored in namings:
        shown = [mirrored_name(name) if is_mirrored else name for name in names]
        # One sender may have two names that differ only in case, and both must come out again.
        keys = [name.casefold() for name in shown]
        keys = [key if keys.index(key) == at else f"{key}\0{shown[at]}" for at, key in enumerate(keys)]
        for key, name in zip(keys, shown, strict=True):
            spellings.setdefault(key, name)
        keys_by_channel.append(keys)
    rows = {key: row for row, key in enumerate(spellings)}
    return tuple(spellings.values()), [np.array([rows[key] for key in keys], int) for keys in keys_by_channel]


def _weights_shown(channel: Channel) -> Floats:
    """Return the weights w above the neutral n, stretched to their whole range again: (w - n) / (1 - n)."""
    if channel.neutral is None:
        return channel.values
    return np.clip((channel.values - channel.neutral) / np.maximum(1.0 - channel.neutral, _LEAST_RANGE), 0.0, 1.0)


def _poses_shown(channel: Channel) -> Floats:
    poses = channel.values
    if channel.neutral is not None:
        poses = np.hstack([poses[:, :3], multiply(poses[:, 3:], inverse(channel.neutral[:, 3:]))])
    return mirrored_poses(poses) if channel.is_mirrored else poses


def _are_side_by_side(channels: tuple[Channel, ...], names: tuple[str, ...]) -> bool:
    """Return whether there are channels, none of which is faded or covers another: the usual case, and a quick one."""
    are_whole = all(channel.strength == 1.0 for channel in channels)
    return are_whole and 0 < len(names) == sum(len(channel.names) for channel in channels)


@lru_cache(maxsize=2 * MOST_PERFORMERS)  # a face changes less often than fingers do
def _mixed_weights(channels: tuple[Channel, ...]) -> tuple[tuple[str, ...], Floats]:
    names, rows_by_channel = _layout(tuple((channel.names, channel.is_mirrored) for channel in channels))
    if _are_side_by_side(channels, names):
        return names, np.concatenate([_weights_shown(channel) for channel in channels], dtype=float)
    weights = np.zeros(len(names))
    for channel, rows in zip(channels, rows_by_channel, strict=True):
        own = _weights_shown(channel)
        weights[rows] = own if channel.strength == 1.0 else weights[rows] + channel.strength * (own - weights[rows])
    return names, weights


def _mixed_poses(channels: tuple[Channel, ...]) -> tuple[tuple[str, ...], Floats]:
    names, rows_by_channel = _layout(tuple((channel.names, channel.is_mirrored) for channel in channels))
    if _are_side_by_side(channels, names):
        return names, np.concatenate([_poses_shown(channel) for channel in channels], dtype=float)
    poses = np.empty((len(names), 7))
    poses[:] = _REST
    for channel, rows in zip(channels, rows_by_channel, strict=True):
        own = _poses_shown(channel)
        if channel.strength == 1.0:
            poses[rows] = own
        elif channel.strength:
            poses[rows, 3:] = poses_between(poses[rows], own, channel.strength)[:, 3:]
            poses[rows, :3] = own[:, :3]
    return names, poses


@lru_cache(maxsize=_REMEMBERED_MIXES)
def _mixed(channels: tuple[Channel, ...]) -> Details:
    of_bones = tuple([channel for channel in channels if channel.holds_bones])
    of_expressions = tuple([channel for channel in channels if channel not in of_bones])
    return Details(*_mixed_poses(of_bones), *_mixed_weights(of_expressions))


def details_in(channels: Mapping[str, Channel]) -> Details:
    """Return what one performer's channels show, each less its neutral pose, mirrored if it asks, and faded.

    Where two have the same name, the later channel covers the earlier, as far as its strength goes. The same
    channels give the same arrays, which must be left as they are.
    """
    return _mixed(tuple(channels.values())) if channels else NO_DETAILS


def compile_channels() -> None:
    """Load or compile what a fading channel with a neutral pose runs, so that no live frame has to wait for it."""
    details_in({"eye": Channel(0.0, ("LeftEye",), _REST[None], neutral=_REST[None], strength=0.5)})
