"""What edits do to a clip's footplants."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from livetrack.animation.footplants import Plant, merged


def _touch(a: Plant, b: Plant) -> bool:
    return a.joint == b.joint and a.first_frame <= b.last_frame + 1 and b.first_frame <= a.last_frame + 1


def with_detected(plants: Sequence[Plant], detected: Iterable[Plant], joints: Collection[str]) -> list[Plant]:
    """Return the plants with those detected on these joints replaced. An edited one stays, and wins where they meet."""
    kept = [plant for plant in plants if plant.edited or plant.joint not in joints]
    edited = [plant for plant in kept if plant.edited]
    return merged([*kept, *(new for new in detected if not any(_touch(new, old) for old in edited))])


def retimed(plants: Iterable[Plant], first_frame: int, speed: float, frame_count: int) -> list[Plant]:
    """Return the plants of a clip that now starts at `first_frame`, and plays this much faster."""
    moved = []
    for plant in plants:
        first, last = (round((frame - first_frame) / speed) for frame in (plant.first_frame, plant.last_frame))
        if last >= 0 and first < frame_count:
            moved.append(replace(plant, first_frame=max(first, 0), last_frame=min(last, frame_count - 1)))
    return merged(moved)
