"""What a performer must be able to read from across the room."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from livetrack.monitor.performer import SeenPerformer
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


def _alarm_of(performer: SeenPerformer) -> str:
    """Return the worst that is wrong with a performer, or nothing."""
    status = performer.status
    if status and status.misfit:  # which may be why a device seems lost
        return f"MISFIT: {status.misfit}"
    lost = [
        device.role.replace("_", " ")
        for device in performer.devices.values()
        if device.role not in ("", PROP) and device.heard_at - device.well_at > _LOST_S
    ]
    if len(lost) > _MOST_NAMED:
        return f"LOST: {len(lost)} trackers"
    if lost:
        return f"LOST: {', '.join(lost)}"
    if status and status.shift:
        return f"SHIFT: {status.shift}"
    silent = [source for source, is_shown in performer.details.sources().items() if not is_shown]
    return f"SILENT: {', '.join(silent)}" if silent else ""


def _prompt_of(performer: SeenPerformer) -> str:
    return performer.status.prompt if performer.status else ""


def _summary(performers: Sequence[SeenPerformer], text_of: Callable[[SeenPerformer], str]) -> str:
    """Return the first text that any performer has, after the names of those who have it, unless all do."""
    texts = [text_of(performer) for performer in performers]
    text = next(filter(None, texts), "")
    if set(texts) == {text}:
        return text
    names = [performer.name for performer, own in zip(performers, texts, strict=True) if own == text]
    return f"{', '.join(names)}: {text}"


def _alarm(scene: Scene) -> str:
    """Return the worst that is wrong with a service, or nothing."""
    if not scene.is_connected:
        return "CONNECTION LOST"
    if scene.status and scene.status.recording == "failed":
        return "RECORDING FAILED: check the disk"
    return _summary(scene.performers, _alarm_of)


def performer_headline(scene: Scene, performer: SeenPerformer) -> Headline:
    """Return what most needs saying to one of a scene's performers."""
    if not (scene.is_connected and performer.status):
        return Headline("No signal", "quiet")
    if prompt := _prompt_of(performer):
        return Headline(prompt, "prompt")
    if alarm := _alarm_of(performer):
        return Headline(alarm, "alarm")
    return Headline("Ready", "well")


def main_headline(scene: Scene | None, others: Sequence[Scene] = ()) -> Headline:
    """Return what most needs saying to the performers of a scene, whose partners are those of the others.

    A prompt comes before a lost tracker, since that tracker may be the reason for calibrating again.
    """
    if not scene or not scene.status:
        return Headline("Waiting for livetrack", "quiet")
    prompt = _summary(scene.performers, _prompt_of)
    if prompt and scene.is_connected and scene.status.recording != "failed":
        return Headline(prompt, "prompt")
    if alarm := _alarm(scene):
        return Headline(alarm, "alarm")
    for other in others:
        if alarm := _alarm(other):
            return Headline(f"Partner: {alarm}", "alarm")
    return Headline(scene.status.take if scene.status.recording == "recording" else "Ready", "well")
