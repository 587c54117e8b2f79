"""What a performer must be able to read from across the room."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from livetrack.monitor.scene import Scene
from livetrack.tracking.roles import PROP

Level = Literal["quiet", "well", "prompt", "recording", "alarm"]
_LOST_S = 0.5  # a flicker is bridged, and not worth breaking a performance for
_MOST_NAMED = 2  # more lost trackers than this are only counted


@dataclass(frozen=True)
class Headline:
    text: str
    level: Level


def recording_headline(scene: Scene | None) -> Headline:
    status = scene.status if scene and scene.is_connected else None
    if not status:
        return Headline("No signal", "quiet")
    if status.recording == "failed":
        return Headline("NOT SAVING", "alarm")
    if status.recording == "recording":
        take_s = int(status.take_s) if math.isfinite(status.take_s) else 0
        minutes, seconds = divmod(take_s, 60)
        return Headline(f"● REC {minutes}:{seconds:02}", "recording")
    return Headline("Not recording", "quiet")


def _alarm(scene: Scene) -> str:
    """Return the worst that is wrong with a service, or nothing."""
    if not scene.is_connected:
        return "CONNECTION LOST"
    if scene.status and scene.status.recording == "failed":
        return "RECORDING FAILED: check the disk"
    if scene.status and scene.status.misfit:  # which may be why a device seems lost
        return f"MISFIT: {scene.status.misfit}"
    lost = [
        device.role.replace("_", " ")
        for device in scene.devices.values()
        if device.role not in ("", PROP) and device.heard_at - device.well_at > _LOST_S
    ]
    if len(lost) > _MOST_NAMED:
        return f"LOST: {len(lost)} trackers"
    if lost:
        return f"LOST: {', '.join(lost)}"
    return f"SHIFT: {scene.status.shift}" if scene.status and scene.status.shift else ""


def main_headline(scene: Scene | None, others: Sequence[Scene] = ()) -> Headline:
    """Return what most needs saying to the performer of a scene, whose partners are those of the others.

    A prompt comes before a lost tracker, since that tracker may be the reason for calibrating again.
    """
    if not scene or not scene.status:
        return Headline("Waiting for livetrack", "quiet")
    if scene.status.prompt and scene.is_connected and scene.status.recording != "failed":
        return Headline(scene.status.prompt, "prompt")
    if alarm := _alarm(scene):
        return Headline(alarm, "alarm")
    for other in others:
        if alarm := _alarm(other):
            return Headline(f"Partner: {alarm}", "alarm")
    return Headline(scene.status.take if scene.status.recording == "recording" else "Ready", "well")
