"""Doing an export's jobs, in this process or in several at once. All that they tell reaches the calling thread."""

import os
import pickle
import subprocess
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from livetrack.offline.batch import worker
from livetrack.offline.batch.jobs import Job, Made
from livetrack.processes import NO_CONSOLE, module_command
from livetrack.progress import Progress

_LOOK_S = 0.2  # how soon a wish to stop is noticed
# The workers fill the cores, so more threads for linear algebra would only wait for each other.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
SayOf = Callable[[Job, str], None]


class _Worker:
    """One process, and a thread that puts its answers in a queue. The last is "ended"."""

    def __init__(self, errors_path: Path, answers: "SimpleQueue[tuple[_Worker, str, Any]]") -> None:
        self.job_index = -1
        self._errors_path = errors_path
        self._answers = answers
        with errors_path.open("wb") as errors:
            self._process = subprocess.Popen(
                module_command(worker.__name__),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | _ONE_THREAD | {"TMPDIR": str(errors_path.parent)},  # a killed one removes nothing
                creationflags=NO_CONSOLE,
            )
        self._listener = Thread(target=self._listen, daemon=True)
        self._listener.start()

    def give(self, index: int, job: Job, scratch: Path) -> None:
        assert self._process.stdin
        self.job_index = index
        with suppress(OSError):  # it has ended, which its answers will say
            pickle.dump((job, scratch), self._process.stdin)
            self._process.stdin.flush()

    def last_words(self) -> str:
        """Return why a process has ended by itself."""
        self._process.wait()
        lines = self._errors_path.read_text(errors="replace").splitlines()
        return lines[-1] if lines else f"exit code {self._process.returncode}"

    def end(self) -> None:
        self._process.kill()
        self._listener.join()
        with suppress(OSError), self._process:  # which closes its pipes, and waits for it
            pass

    def _listen(self) -> None:
        assert self._process.stdout
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                kind, value = pickle.load(self._process.stdout)
                self._answers.put((self, kind, value))
        self._answers.put((self, "ended", None))


def do_jobs(
    jobs: Sequence[Job], at_once: int, scratch: Path, say: SayOf, progress: Progress
) -> Generator[tuple[Job, list[Made]], None, None]:
    """Give each job, with what it made, as soon as it is done. Closing the generator ends every process."""
    shares = [0.0] * len(jobs)

    def advance(index: int, share: float) -> None:
        shares[index] = share
        progress(sum(shares) / len(jobs))

    if min(at_once, len(jobs)) > 1:
        yield from _in_workers(jobs, at_once, scratch, say, advance)
        return
    for index, job in enumerate(jobs):
        yield job, job.do(scratch / str(index), partial(say, job), partial(advance, index))
        advance(index, 1.0)


def _in_workers(
    jobs: Sequence[Job], at_once: int, scratch: Path, say: SayOf, advance: Callable[[int, float], None]
) -> Generator[tuple[Job, list[Made]], None, None]:
    answers: SimpleQueue[tuple[_Worker, str, Any]] = SimpleQueue()
    waiting = deque(range(len(jobs)))
    busy: set[_Worker] = set()
    latest = (0, 0.0)  # progress
    with ExitStack() as stack:

        def hire() -> _Worker:
            hired = _Worker(scratch / f"errors-{os.urandom(4).hex()}.txt", answers)
            stack.callback(hired.end)
            return hired

        def give_next(to: _Worker) -> None:
            index = waiting.popleft()
            busy.add(to)
            to.give(index, jobs[index], scratch / str(index))

        for hired in [hire() for _ in jobs[:at_once]]:  # all start up together
            give_next(hired)
        while busy:
            advance(*latest)
            try:
                sender, kind, value = answers.get(timeout=_LOOK_S)
            except Empty:
                continue
            job = jobs[sender.job_index]
            if kind == "said":
                say(job, value)
            elif kind == "progress":
                latest = (sender.job_index, value)
            elif sender in busy:
                busy.remove(sender)
                latest = (sender.job_index, 1.0)
                if waiting:
                    give_next(sender if kind == "made" else hire())
                yield job, value if kind == "made" else job.failed(_crash(job, sender))


def _crash(job: Job, ended: _Worker) -> str:
    return (
        f"The process that exported {job.take} ended ({ended.last_words()}). "
        "If memory is short, pass --jobs 1, which also shows any error in full."
    )
