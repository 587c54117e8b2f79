"""What 4 kB of damage costs a take, wherever it falls: python -m scripts.benchmark_damage [OFFSETS]

Each take is zeroed, overwritten and cut at up to OFFSETS evenly spaced places, and at every byte if it has no more.
"""

import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from livetrack import load_calibration
from testkit.damaged_takes import KINDS, damaged, lost_s, rig_frames, write_take

CALIBRATION = Path(__file__).parents[1] / "tests/formats/version-1/calibration.json"
# The number of devices, the rate in Hz, the length in seconds, and whether the devices lie still.
RIGS = [
    (3, 1, 5, True),
    (3, 10, 4, True),
    (3, 30, 4, False),
    (6, 90, 3, False),
    (11, 250, 3, True),
    (11, 250, 3, False),
]


def main() -> None:
    most_offsets = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for device_count, rate_hz, seconds, is_still in RIGS:
        frames = rig_frames(device_count, rate_hz, seconds, is_still)
        for how, flush_every in (("live", math.ceil(0.2 * rate_hz)), ("offline", 0)):
            with TemporaryDirectory() as folder:
                path = Path(folder, "take.mcap")
                whole = write_take(path, frames, load_calibration(CALIBRATION), flush_every)
                stride = math.ceil(len(whole) / most_offsets)
                worst_s = 0.0
                for offset in range(0, len(whole), stride):
                    for kind in KINDS:
                        path.write_bytes(damaged(whole, offset, kind))
                        worst_s = max(worst_s, lost_s(path, frames))
            rig = f"{device_count} {'still' if is_still else 'moving'} devices at {rate_hz} Hz, {how}"
            print(f"{rig}: {len(whole)} bytes, every {stride}; at worst {worst_s:.2f} s", flush=True)


if __name__ == "__main__":
    main()
