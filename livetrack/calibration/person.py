"""What is known of a performer before a device is strapped on."""

from dataclasses import dataclass

from livetrack.arrays import Floats
from livetrack.body.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class KnownBody:
    """A body, and how well it is known."""

    body: Skeleton
    shape_covariance: Floats  # of the numbers in `body.shape`, in square metres


@dataclass(frozen=True, eq=False)
class Person:
    """What a calibration may take as given. A body, if there is one, is used as it is."""

    height_m: float | None = None
    known: KnownBody | None = None
