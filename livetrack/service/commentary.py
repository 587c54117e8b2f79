"""What is worth telling the user as ticks go by."""

import math
from collections.abc import Iterator, Mapping

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.matching import DeviceCheck
from livetrack.calibration.summary import describe_calibration
from livetrack.fitting.slips import SlipWatch
from livetrack.tick import Tick
from livetrack.tracking.faults import FaultWatch

LOW_BATTERY = 0.15
_QUIET_S = 2.0  # a device that flickers is mentioned no more often than this
_SETTLING_S = 1.0  # devices have this long to turn up


class Commentary:
    def __init__(self, calibration: Calibration | None, chosen_roles: Mapping[str, str]) -> None:
        self.check = DeviceCheck(calibration, chosen_roles)
        self._calibration = calibration
        self._faults, self._slips = FaultWatch(), calibration and SlipWatch(calibration)
        self._mentioned_at: dict[str, float] = {}
        self._checked_at = 0.0
        self._said: set[str] = set()

    def on(self, tick: Tick) -> Iterator[str]:
        self.check.see(tick.frame.devices)
        if tick.calibration and tick.calibration is not self._calibration:
            self._calibration = tick.calibration
            self._slips = SlipWatch(tick.calibration)
            self.check.adopt(tick.calibration)
            yield describe_calibration(tick.calibration)
        for fault in self._faults.observe(tick.frame, tick.health):
            if tick.elapsed_s - self._mentioned_at.get(fault.describe(), -math.inf) > _QUIET_S:
                self._mentioned_at[fault.describe()] = tick.elapsed_s
                yield f"{fault.describe()} at {tick.elapsed_s:.1f} s."
        if self._slips and tick.solution:
            yield from (slip.describe() for slip in self._slips.observe(tick.frame, tick.solution, tick.health))
        if tick.elapsed_s - self._checked_at > _SETTLING_S:
            self._checked_at = tick.elapsed_s
            batteries = zip(tick.frame.devices, tick.frame.samples["battery"].tolist(), strict=True)
            low = [
                f"{device.label} has a low battery. Charge it." for device, level in batteries if level < LOW_BATTERY
            ]
            for warning in (*self.check.warnings(), *low):
                if warning not in self._said:
                    self._said.add(warning)
                    yield warning
