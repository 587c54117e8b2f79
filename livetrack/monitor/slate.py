"""What the slate says."""

from typing import NamedTuple

from livetrack.monitor.headlines import Headline, recording_headline
from livetrack.monitor.scene import Scene

_NO_TIMECODE = "--:--:--:--"
_SOURCES = {"free run": "LTC LOST: running on"}


class SlateText(NamedTuple):
    state: Headline
    take: str = ""
    timecode: str = _NO_TIMECODE
    foot: str = ""  # the rate, and where the timecode comes from


def slate_text(scene: Scene | None, now: float) -> SlateText:
    """Return the slate at a time of the monitor's clock. It has no timecode that the run is not there to vouch for."""
    if not (scene and scene.status):
        return SlateText(Headline("Waiting for livetrack", "quiet"))
    if not scene.is_connected:
        return SlateText(Headline("CONNECTION LOST", "alarm"))
    status = scene.status
    state = Headline(status.prompt, "prompt") if status.is_counting_down else recording_headline(scene)
    take = "" if status.recording == "off" else status.take
    if not (timecode := scene.clock.at(now)):
        return SlateText(state, take, foot="The run sends no timecode")
    source = _SOURCES.get(scene.clock.source, scene.clock.source)
    return SlateText(state, take, str(timecode), f"{timecode.rate} fps  ·  {source}")
