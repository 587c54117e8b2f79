"""What a performer must be able to read from across the room."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from livetrack.monitor.scene import Scene
from livetrack.tracking.roles import PROP

Level = Literal["quiet", "well", "prompt", "recording", "alarm"]
_LOST_S = 0.5  # a flicker is bridged, and not worth breaking a performance for
_MOST_NAMED = 2


@dataclass(frozen=True)
class Headline:
    text: str
    level: Level


def recording_headline(scene: Scene | None) -> Headline:
    status = scene.status if scene and scene.is_connected else None
    if status and status.recording == "failed":
        return Headline("NOT SAVING", "alarm")
    if status and status.recording == "recording":
        minutes, seconds = divmod(int(status.take_s) if math.isfinite(status.take_s) else 0, 60)
        return Headline(f"● REC {minutes}:{seconds:02}", "recording")
    return Headline("Not recording" if status else "No signal", "quiet")


def _alarm(scene: Scene) -> str:
    if not scene.is_connected:
        return "CONNECTION LOST"
    if scene.status and scene.status.recording == "failed":
        return "RECORDING FAILED: check the disk"
    lost = [
        device.role.replace("_", " ")
        for device in scene.devices.values()
        if device.role not in ("", PROP) and device.heard_at - device.well_at > _LOST_S
    ]
    return f"LOST: {', '.join(lost) if len(lost) <= _MOST_NAMED else f'{len(lost)} trackers'}" if lost else ""


def main_headline(scene: Scene | None, others: Sequence[Scene] = ()) -> Headline:
    """A prompt comes before a lost tracker, since that tracker may be the reason for calibrating again."""
    if not scene or not scene.status:
        return Headline("Waiting for livetrack", "quiet")
    if scene.status.prompt and scene.is_connected and scene.status.recording != "failed":
        return Headline(scene.status.prompt, "prompt")
    if alarm := _alarm(scene) or next((f"Partner: {alarm}" for other in others if (alarm := _alarm(other))), ""):
        return Headline(alarm, "alarm")
    return Headline(scene.status.take if scene.status.recording == "recording" else "Ready", "well")
