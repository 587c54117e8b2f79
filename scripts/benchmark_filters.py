"""Jitter against lag for the smoothing presets, on the demo's performer with six trackers.

python -m scripts.benchmark_filters
"""

from livetrack.animation.filters.settings import SMOOTHINGS, Filters
from testkit.jitter import jitter_and_lag


def main() -> None:
    for name in ("off", *SMOOTHINGS):
        figures = " | ".join(f"{value:.2f}" for value in jitter_and_lag(Filters().smoothed(name), 120.0))
        print(f"| {name} | {figures} |")


if __name__ == "__main__":
    main()
