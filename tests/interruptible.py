"""livetrack, with a Ctrl-C when a certain file appears. Windows has no way to send one to a child."""

import os
import signal
import threading
import time
from pathlib import Path


def watch():
    while not (flag := Path(os.environ["XDG_STATE_HOME"] + "-interrupt")).exists():
        time.sleep(0.02)
    flag.unlink()
    signal.raise_signal(signal.SIGINT)


if __name__ == "__main__":
    from livetrack.cli.main import main

    threading.Thread(target=watch, daemon=True).start()
    main()
