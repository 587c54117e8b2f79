"""What is worth telling the user as ticks go by."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.devices import DeviceCheck
from livetrack.calibration.checks.slips import Slip
from livetrack.calibration.summary import describe_calibration
from livetrack.outputs.tick import Tick
from livetrack.pipeline.result import Event
from livetrack.service.sounds import Cue
from livetrack.tracking.faults import FaultBegan
from livetrack.tracking.frame import LOW_BATTERY

_QUIET_S = 2.0  # a device that flickers is mentioned no more often than this
_AUDIBLE_LOSS_S = 0.5
_SETTLING_S = 1.0  # devices have this long to turn up


class Commentary:
    def __init__(
        self,
        calibration: Calibration | None,
        chosen_roles: Mapping[str, str],
        play: Callable[[Cue], None],
        chosen_devices: Sequence[str] = (),
    ) -> None:
        self._play, self._chosen_devices = play, chosen_devices
        self.check = DeviceCheck(calibration, chosen_roles)
        self._calibration = calibration
        self._mentioned_at: dict[str, float] = {}
        self._checked_at = 0.0
        self._said: set[str] = set()
        self._lost_since: dict[str, float] = {}

    def _sound_losses(self, tick: Tick) -> None:
        """Once for each worn device that stays away. A flicker is bridged, and not worth breaking a performance for."""
        if not (tick.calibration and (self._lost_since or any(tick.health.tolist()))):
            return
        lost = {tick.frame.devices[slot].serial for slot in tick.health.nonzero()[0]} & tick.calibration.roles.keys()
        self._lost_since = {serial: self._lost_since.get(serial, tick.frame.time) for serial in lost}
        if due := [serial for serial, since in self._lost_since.items() if tick.frame.time - since > _AUDIBLE_LOSS_S]:
            self._lost_since |= dict.fromkeys(due, math.inf)
            self._play("lost")

    def on(self, tick: Tick, events: Sequence[Event]) -> Iterator[str]:
        self.check.see(tick.frame.devices)
        if tick.calibration and tick.calibration is not self._calibration:
            self._calibration = tick.calibration
            self.check.adopt(tick.calibration)
            self.check.chosen = tick.chosen_roles
            yield describe_calibration(tick.calibration)
        for fault in (event for event in events if isinstance(event, FaultBegan)):
            if tick.elapsed_s - self._mentioned_at.get(fault.describe(), -math.inf) > _QUIET_S:
                self._mentioned_at[fault.describe()] = tick.elapsed_s
                yield f"{fault.describe()} at {tick.elapsed_s:.1f} s."
        self._sound_losses(tick)
        yield from (event.describe() for event in events if isinstance(event, Slip))
        if tick.elapsed_s - self._checked_at > _SETTLING_S:
            self._checked_at = tick.elapsed_s
            batteries = zip(tick.frame.devices, tick.frame.samples["battery"].tolist(), strict=True)
            low = [
                f"{device.label} has a low battery. Charge it." for device, level in batteries if level < LOW_BATTERY
            ]
            there = {device.serial for device in tick.frame.devices}
            absent = [
                f"{s} is to be used, but is not there. See livetrack devices."
                for s in self._chosen_devices
                if s not in there
            ]
            for warning in (*self.check.warnings(), *absent, *low):
                if warning not in self._said:
                    self._said.add(warning)
                    if warning in low:
                        self._play("battery")
                    yield warning
