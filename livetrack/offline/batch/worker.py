"""A process that does one job after another: it reads them on its input, and answers on its output.

It ends with its input, or as soon as nobody hears its progress. Unlike those of `multiprocessing`, it does not run the
user's script again.
"""

import pickle
import sys
from contextlib import suppress
from typing import Literal

from livetrack.compiling import announce_compilation

Answer = Literal["said", "progress", "made"]


def _serve() -> None:
    answers = sys.stdout.buffer
    sys.stdout = sys.stderr  # so that a plug-in's print cannot get among the answers

    def answer(kind: Answer, value: object) -> None:
        pickle.dump((kind, value), answers)
        answers.flush()

    with suppress(EOFError), announce_compilation(lambda text: answer("said", text)):
        while True:
            job, scratch = pickle.load(sys.stdin.buffer)
            made = job.do(scratch, lambda text: answer("said", text), lambda share: answer("progress", share))
            answer("made", made)


if __name__ == "__main__":
    _serve()
