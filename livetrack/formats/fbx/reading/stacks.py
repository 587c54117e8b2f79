"""A scene's animation stacks: what they move, when, and at what rate."""

import json
from collections.abc import Iterator
from typing import Any

import ufbx

from livetrack.formats.animation_names import distinct_names
from livetrack.formats.fbx.reading.messages import Stack
from livetrack.limits import FRAME_RATES_HZ

_UNSTATED_HZ = 30.0
_LEAST_BAKED_KEYS = 10
_DENSER = 1.1  # times the stated rate, from which keys have a rate of their own


def _keyed(stack: ufbx.AnimStack) -> Iterator[tuple[ufbx.Element, ufbx.AnimCurve]]:
    """Give each curve with keys that a stack has for a model or a blend shape, and the element that it moves."""
    for layer in stack.layers:
        for animated in layer.anim_props:
            if isinstance(animated.element, ufbx.Node | ufbx.BlendChannel):
                yield from (
                    (animated.element, curve) for curve in animated.anim_value.curves if curve and curve.keyframes
                )


def moved_by(stack: ufbx.AnimStack) -> set[int]:
    """Return the element ids of the models and blend shapes that a stack has keys for."""
    return {element.element_id for element, _ in _keyed(stack)}


def notes_of(stack: ufbx.AnimStack) -> dict[str, Any]:
    """Return the start timecode and the markers that livetrack keeps with a stack, as a glTF animation's extras."""
    keys = {"Timecode": "timecode", "TimecodeRate": "timecode_rate", "Markers": "markers"}
    notes = {key: found.value_str for name, key in keys.items() if (found := stack.props.find_prop(name))}
    if "markers" in notes:
        notes["markers"] = json.loads(notes["markers"])
    return notes


def _rate_hz(stated_hz: float, curves: list[ufbx.AnimCurve]) -> float:
    """Return the scene's rate, or that of the keys if they are baked more densely, as motion capture often is."""
    slowest_hz, fastest_hz = FRAME_RATES_HZ
    rate_hz = stated_hz if slowest_hz <= stated_hz <= fastest_hz else _UNSTATED_HZ
    fullest = max(curves, key=lambda curve: len(curve.keyframes))
    if len(fullest.keyframes) >= _LEAST_BAKED_KEYS and fullest.max_time > fullest.min_time:
        keys_hz = (len(fullest.keyframes) - 1) / (fullest.max_time - fullest.min_time)
        if _DENSER * rate_hz < keys_hz <= fastest_hz:
            return float(f"{keys_hz:.6g}")
    return rate_hz


def stacks_in(scene: ufbx.Scene, fps: float | None) -> dict[Stack, ufbx.AnimStack]:
    """Return the stacks that move something. Many files have an empty one, often called Take 001."""
    curves = [(stack, [curve for _, curve in _keyed(stack)]) for stack in scene.anim_stacks]
    curves = [(stack, own) for stack, own in curves if own]
    stacks = {}
    for name, (stack, own) in zip(distinct_names([stack.name for stack, _ in curves]), curves, strict=True):
        start_s, stop_s = stack.time_begin, stack.time_end
        if stop_s <= start_s:
            start_s = min(curve.min_time for curve in own)
            stop_s = max(curve.max_time for curve in own)
        rate_hz = fps or _rate_hz(scene.settings.frames_per_second, own)
        stacks[Stack(name, start_s, round((stop_s - start_s) * rate_hz) + 1, rate_hz)] = stack
    return stacks
