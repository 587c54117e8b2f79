"""A run's way in: from its source to the frames that are recorded and solved."""

from collections.abc import Mapping

from livetrack.formats.take.model_notes import model_notes
from livetrack.outputs.tick import TakeStatus
from livetrack.progress import Say
from livetrack.service.clock import TimeWatch
from livetrack.service.guarded_source import GuardedSource
from livetrack.service.merging.merger import Merger
from livetrack.service.settings import DEFAULT_RATE_HZ, RunSettings
from livetrack.simulation.models import Model
from livetrack.simulation.stream import VirtualStream
from livetrack.tracking.frame import Frame
from livetrack.tracking.selection import DeviceChoice
from livetrack.tracking.source import Source


class Intake:
    def __init__(
        self,
        source: Source,
        merger: Merger,
        settings: RunSettings,
        model: Model | None,
        roles: Mapping[str, str],
        say: Say,
    ) -> None:
        """`roles`, by serial number, tell the hardware model about devices that come without one."""
        self._source = GuardedSource(source)
        self._merger = merger
        self._serials = settings.devices
        self._chosen_devices = DeviceChoice(settings.devices)
        self._time_watch = TimeWatch(1.0 / (settings.rate_hz or DEFAULT_RATE_HZ))
        self._virtual: VirtualStream | None = None
        self.take_notes: Mapping[str, str] = {}  # what a take needs to make the modelled frames again
        if model and (model.layers or model.by_serial):
            self._virtual = VirtualStream(model, settings.seed, roles, say)
            self.take_notes = model_notes(model, settings.seed, is_applied=False)
        self.has_model = self._virtual is not None
        self.is_live = not self._source.has_own_pace  # rather than played back

    def poll(self, elapsed_s: float) -> Frame:
        """Return the source's frame, with the run's devices and what is merged. This may raise SourceEnded."""
        return self._merger.merged(self._chosen_devices(self._source.poll(elapsed_s)), elapsed_s)

    def through_model(self, frame: Frame) -> Frame:
        """Return the frame as the run's hardware model would have given it."""
        return self._virtual.poll(frame) if self._virtual else frame

    def is_button_held(self) -> bool:
        """Return whether the menu button of one of the run's controllers is down."""
        return self._source.is_button_held(self._serials)

    def notices(self, elapsed_s: float, wall_time: float, take: TakeStatus) -> list[str]:
        """Return what the user should hear of the sources and the clocks, after a poll at these times."""
        notices = self._source.drain_notices() + self._merger.drain_notices()
        if self.is_live:
            notices += self._time_watch.notices(elapsed_s, wall_time, take)
        return notices

    def warnings(self) -> list[str]:
        """Return what can be said only once the run is over."""
        return (self._virtual.warnings() if self._virtual else []) + self._merger.warnings()
