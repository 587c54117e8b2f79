"""Run the long session of testkit/long_session.py on a simulated clock. Exits 1 if a check fails.

python -m scripts.long_session [--hours 4] [--rate 90]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from testkit.long_session import LAP_S, run_session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=float, default=4.0)
    parser.add_argument("--rate", type=float, default=90.0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, XDG_STATE_HOME=folder):
        checks, figures = run_session(Path(folder), round(arguments.hours * 3600.0 / LAP_S), arguments.rate)
    print(figures, *(f"{'ok' if passed else 'FAILED'}: {name}" for name, passed in checks.items()), sep="\n")
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
