"""Polling a merged source on a thread of its own, so that nothing it does can hold up the loop."""

import threading
import time
from contextlib import suppress

from livetrack.service.merging.parts import Parts
from livetrack.tracking.merge_source import MergeSource

_LEAST_PERIOD_S = 0.004  # from one poll to the next, so that a source that never waits leaves time for the loop
_REST_AFTER_FAILURE_S = 0.1
_PATIENCE_S = 0.5  # for the thread to end
_LONGEST_TEXT = 300  # characters


def _advice_of(source: MergeSource) -> str:
    return str(getattr(source, "advice", MergeSource.advice))[:_LONGEST_TEXT]


class Poller:
    """The thread only replaces the attributes, and the loop only reads them."""

    def __init__(self, source: MergeSource, name: str) -> None:
        self.parts = Parts()
        self.advice = _advice_of(source)
        self.failure = ""  # the first
        self._source = source
        self._is_closing = False
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closing = True
        self._thread.join(_PATIENCE_S)

    def _work(self) -> None:
        while not self._is_closing:
            next_poll_at = time.perf_counter() + _LEAST_PERIOD_S
            try:
                self.parts.add(self._source.poll() or {})
                self.advice = _advice_of(self._source)
            except (Exception, SystemExit) as error:
                self.failure = self.failure or repr(error)[:_LONGEST_TEXT]
                time.sleep(_REST_AFTER_FAILURE_S)
            if (rest_s := next_poll_at - time.perf_counter()) > 0.0:
                time.sleep(rest_s)
        with suppress(Exception):  # every file is finished by now
            self._source.close()
