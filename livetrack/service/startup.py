"""Setting a service up from its settings."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

from livetrack.animation.filters.settings import Filters
from livetrack.calibration.fit.verdict import compile_fit
from livetrack.compiling import announce_compilation
from livetrack.formats.bvh.writer import compile_bvh_writer
from livetrack.formats.documents.model_toml import load_model
from livetrack.formats.files import check_folder
from livetrack.formats.recordings import load_calibration
from livetrack.outputs.senders import Sender
from livetrack.outputs.target import Target
from livetrack.pipeline.warm_up import compile_pipeline
from livetrack.service.control.remote import RemoteControl
from livetrack.service.monitor_process import MONITOR_RATE_HZ, NO_DISPLAY, MonitorProcess, has_display
from livetrack.service.recording.take_names import check_names_are_free
from livetrack.service.service import Say, Service
from livetrack.service.settings import RunSettings
from livetrack.service.sounds import Speaker
from livetrack.service.sources import open_source
from livetrack.simulation.stream import compile_model


@contextmanager
def open_service(settings: RunSettings, say: Say, announce: Say, has_keys: bool = False) -> Iterator[Service]:
    """Do all that is slow or can fail, before capture starts. `announce` speaks now; `say` is for the service."""
    check_names_are_free(settings)
    has_monitor = settings.monitor and has_display()
    if has_keys or has_monitor or settings.control or settings.long_press:
        check_folder(settings.folder)
    calibration = load_calibration(settings.calibration) if settings.calibration else None
    model = load_model(settings.model)
    watchers: list[Callable[[], Iterable[str]]] = []
    with ExitStack() as stack:
        control = settings.control or ("0" if has_monitor else "")  # the monitor's buttons need one, on loopback
        remote = stack.enter_context(closing(RemoteControl(control))) if control else None
        with announce_compilation(announce):
            senders = [stack.enter_context(closing(Sender(target))) for target in settings.send]
            source = stack.enter_context(closing(open_source(settings.source, settings.source_options)))
            model = model.with_own(source.models or model.by_serial)
            compile_model(model)
            is_staged = settings.recentre or any(sender.recentres for sender in senders)
            compile_pipeline(with_filters=bool(has_keys or remote or is_staged or settings.filters != Filters()))
            compile_bvh_writer()
            if settings.fit_body:
                compile_fit()
        if has_monitor and remote:
            monitor = stack.enter_context(closing(MonitorProcess(remote.address)))
            watchers.append(monitor.drain_notices)
            senders.append(stack.enter_context(closing(Sender(Target(monitor.url, {"rate": MONITOR_RATE_HZ})))))
        elif settings.monitor:
            announce(NO_DISPLAY)
        if remote and settings.control:
            watchers.append(remote.drain_notices)
        has_sounds = source.next_frame_at() is None if settings.sounds is None else settings.sounds
        play = stack.enter_context(closing(Speaker(say))).play if has_sounds else lambda _: None
        own_calibration = None if settings.recalibrate else source.calibration
        service = Service(settings, source, senders, calibration or own_calibration, model, say, play, remote)
        service.watchers += watchers
        yield service
