"""A run of the service in this process, with commands at set times."""

from livetrack_drivers.playback import Playback

from livetrack.service.control.commands import Command
from livetrack.service.service import Service
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice


class Script:
    """An output that gives commands at set times of the performance."""

    name = "script"

    def __init__(self, service, commands):
        self._service, self._waiting, self.ticks = service, list(commands), []

    def send(self, tick):
        self.ticks.append(tick)
        while self._waiting and self._waiting[0][0] <= tick.frame.time:
            _, name, *arguments = self._waiting.pop(0)
            self._service.inbox.put(Command(name, tuple(arguments)))


def run_scripted(frames, *commands, speed=20, calibration_in_force=None, **settings):
    """What was said and played, and the ticks."""
    said, played, source = [], [], Playback(lambda: frames, None, (), speed, False)
    voice = Voice(said.append, played.append)
    service = Service(RunSettings(**{"countdown_s": 0} | settings), source, voice, calibration=calibration_in_force)
    service.outputs.append(script := Script(service, commands))
    service.run()
    return "\n".join(said), played, script.ticks
