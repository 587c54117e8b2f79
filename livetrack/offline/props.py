"""The paths of a recording's props."""

from collections.abc import Iterable, Iterator

import numpy as np

from livetrack.arrays import Floats
from livetrack.geometry.interpolation import straight_through
from livetrack.geometry.rotations import continuous, unit_length
from livetrack.pipeline.result import StepResult
from livetrack.printable import listed, printable
from livetrack.progress import Say
from livetrack.tracking.frame import Device, Status
from livetrack.tracking.roles import PROP


def telling_of_props(results: Iterable[StepResult], say: Say) -> Iterator[StepResult]:
    """Pass the results on to what keeps only the body, and tell of each prop when it is first seen."""
    devices: tuple[Device, ...] = ()
    told: list[str] = []
    for result in results:
        if result.frame.devices is not devices:
            devices = result.frame.devices
            if new := [device.serial for device in devices if device.role == PROP and device.serial not in told]:
                told += new
                say(printable(f"Only the body is written, without {listed(new)}. livetrack retarget writes props too."))
        yield result


class PropPaths:
    def __init__(self) -> None:
        self._samples: dict[str, list[Floats]] = {}  # by serial number: seconds from the first frame, then a pose

    def noting(self, results: Iterable[StepResult]) -> Iterator[StepResult]:
        """Pass the results on, and note where each prop is whenever the gate trusts it."""
        first_time = None
        for result in results:
            frame = result.frame
            if first_time is None:
                first_time = frame.time
            for slot, device in enumerate(frame.devices):
                if device.role == PROP and int(result.health[slot]) == Status.OK:  # NumPy is slow to read an enum
                    sample = np.empty(8)
                    sample[0] = frame.samples["time"][slot] - first_time
                    sample[1:] = result.space.poses_of(frame)[slot]
                    self._samples.setdefault(device.serial, []).append(sample)
            yield result

    def at(self, times_s: Floats) -> dict[str, Floats]:
        """Return each prop's poses (times, 7). A prop goes straight through the time that it is lost."""
        paths = {}
        for serial, samples in self._samples.items():
            table = np.array(samples)
            path = straight_through(table[:, 0], table[:, 1:], times_s)
            path[:, 3:] = continuous(unit_length(path[:, 3:]))
            paths[serial] = path
        return paths
