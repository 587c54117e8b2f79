"""Following long work. Whoever is told of it may stop it, by raising an exception."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Progress = Callable[[float], None]  # told what share is done
Item = TypeVar("Item")
_REPORTS = 200


def ignore_progress(_: float) -> None:
    return


def part_of_work(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + (end - start) * share)


def counted(items: Sequence[Item], progress: Progress) -> Iterator[Item]:
    for count, item in enumerate(items):
        if count % (len(items) // _REPORTS + 1) == 0:
            progress(count / len(items))
        yield item


def in_passes(progress: Progress, count: int) -> Progress:
    """For work that goes from 0 to 1 about this many times."""
    passes, last = 0, 0.0

    def report(share: float) -> None:
        nonlocal passes, last
        passes, last = min(passes + (share < last), count - 1), share
        progress((passes + share) / count)

    return report
