"""The fingers, eyes and face of the demo's performers, in time with their bodies. The amounts were chosen by eye."""

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.curls import curled
from livetrack.body.details import bone_poses_of
from livetrack.body.face import ARKIT_SHAPES, EYE_BONES
from livetrack.body.hands import HAND_BONES
from livetrack.geometry.rotations import from_euler
from livetrack.simulation.demo import spell
from livetrack.tracking.frame import Channel

_RELAXED = np.array([0.2, 0.15, 0.2, 0.25, 0.3])  # curls, from the thumb on
_FIST = np.ones(5)
_POINTING = np.array([1.0, 0.0, 1.0, 1.0, 1.0])
_OPEN = np.zeros(5)
_BLINK_INTERVAL_S = 2.5
_BLINK_S = 0.25
_WIDEST_GLANCE_RAD = 0.3


def _curls(times: Floats, side: str) -> Floats:
    """Make fists, drum the fingers while walking, point in the squat, and wave with an open hand."""
    drumming = 0.45 + 0.4 * np.sin(6.0 * times[:, None] - 0.9 * np.arange(5))
    gestures = [
        (_FIST, spell(times, 1.6, 4.2, fade_s=0.5)),
        (drumming, spell(times, 4.4, 8.8, fade_s=0.5)),
        (_POINTING, spell(times, 9.0, 11.4, fade_s=0.4)),
        (_OPEN if side == "Right" else _FIST, spell(times, 11.5, 14.2, fade_s=0.4)),
    ]
    curls: Floats = _RELAXED + np.sum([share[:, None] * (pose - _RELAXED) for pose, share in gestures], axis=0)
    return curls


def _shapes(times: Floats, glance: Floats) -> Floats:
    """Return the weights (frames, 52) of a face that blinks, talks, is surprised in the squat, and smiles to wave."""
    blink = spell(times % _BLINK_INTERVAL_S, 1.0, 1.0 + _BLINK_S, fade_s=0.5 * _BLINK_S)
    talk = spell(times, 2.0, 8.5, fade_s=0.3) * (0.3 + 0.3 * np.sin(13.0 * times) * np.sin(3.1 * times))
    surprise = spell(times, 9.2, 11.2, fade_s=0.4)
    smile = spell(times, 11.3, 14.6, fade_s=0.5)
    leftward = np.maximum(glance, 0.0) * 0.5
    rightward = np.maximum(-glance, 0.0) * 0.5
    weights = {
        "JawOpen": talk + 0.6 * surprise + 0.15 * smile,
        "MouthFunnel": 0.5 * surprise,
        "BrowInnerUp": 0.9 * surprise,
        "EyeLookOutLeft": leftward,
        "EyeLookInRight": leftward,
        "EyeLookInLeft": rightward,
        "EyeLookOutRight": rightward,
    }
    for side in ("Left", "Right"):
        weights[f"EyeBlink{side}"] = blink
        weights[f"EyeWide{side}"] = 0.8 * surprise * (1.0 - blink)
        weights[f"MouthSmile{side}"] = 0.9 * smile
        weights[f"CheekSquint{side}"] = 0.5 * smile
    return np.stack([weights.get(name, np.zeros_like(times)) for name in ARKIT_SHAPES], axis=1)


def gestures(times: Floats, source: str, device: str) -> list[dict[str, Channel]]:
    """Return the channels at each of these times, for the wearer of a device. Their keys begin with `source`."""
    glance = np.sin(1.7 * times) * spell(times, 1.5, 14.5, fade_s=1.0)  # to the left
    eye = from_euler("Y", _WIDEST_GLANCE_RAD * glance[:, None])
    rotations = {f"{side.lower()} hand": (HAND_BONES[side], curled(side, _curls(times, side))) for side in HAND_BONES}
    rotations["eyes"] = (EYE_BONES, np.stack([eye, eye], axis=1))
    parts = {part: (bones, list(map(bone_poses_of, rows))) for part, (bones, rows) in rotations.items()}
    parts["face"] = (ARKIT_SHAPES, list(_shapes(times, glance)))
    return [
        {f"{source} {part}": Channel(time, names, rows[frame], device) for part, (names, rows) in parts.items()}
        for frame, time in enumerate(times.tolist())
    ]
