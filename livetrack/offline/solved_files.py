"""Solving recordings into BVH files, one for each performer, without holding any whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from livetrack.animation.staging import Stager, Staging
from livetrack.formats.bvh.writer import write_bvh_in_parts
from livetrack.formats.recordings import Recording
from livetrack.offline.own_outputs import checked_outputs
from livetrack.offline.own_recording import late_s
from livetrack.offline.route import Route


@dataclass(frozen=True, kw_only=True)
class BvhChoices:
    """What the user asks of the files."""

    staging: Staging
    rotation_order: str | None
    overwrite: bool
    leads_s: Sequence[float] | None  # to line all up: how long after the earliest recording each one began


def solve_to_bvh(
    route: Route, recordings: Sequence[Recording], outputs: Sequence[Path], choices: BvhChoices
) -> Iterator[tuple[Path, int]]:
    """Write each performer's BVH, and give its path and its number of frames as soon as it is whole.

    The performers of one recording are re-centred together, on the first, so that they keep their places.
    """
    apart = route.apart(recordings)
    paths = iter(checked_outputs(apart, outputs, route.performer, ".bvh", choices.overwrite))
    is_lined_up = choices.leads_s is not None
    solvings = iter(route.prepare([each for own in apart for each in own], are_partners=is_lined_up))
    for at, own in enumerate(apart):
        stager = Stager(choices.staging)
        for recording, solving, path in zip(own, solvings, paths, strict=False):
            behind_s = late_s(recording)
            lead_s = choices.leads_s[at] + behind_s if choices.leads_s else 0.0
            if not is_lined_up and route.performer is None and behind_s > 0.5 / route.options.fps:
                solving.say(f"{path} begins {behind_s:.3f} s into the log. --line-up starts all at one time.")
            yield path, write_bvh_in_parts(path, solving.in_parts(stager, lead_s), choices.rotation_order, route.say)
