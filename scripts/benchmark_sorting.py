"""Measure how often simulated people who hold the calibration pose near each other are told apart.

    python -m scripts.benchmark_sorting [COMPANIES] [SEED]

Each has their own build and layout, and stands side by side, in file, face to face or any way, in a T-pose or an
A-pose. No device has a role or a kind, and three that nobody wears lie about. A cell has the shares of companies that
are sorted rightly, and in which a device is given to someone who does not wear it or is kept from someone who does. The
rest are refused.
"""

import sys
from collections import Counter
from dataclasses import replace
from time import perf_counter

import numpy as np

from livetrack.calibration.sorting.members import numbered
from livetrack.calibration.sorting.watch import SortingWatch
from livetrack.tracking.roles import LAYOUTS
from testkit.companies import Company, Staging, companies, watched

_SPACINGS_M = (0.6, 0.8, 1.0, 1.2, 1.5, 2.0)
_USUAL = Staging(spares=2)


def outcome_of(company: Company) -> tuple[str, float]:
    """Return "right", "wrong" or "refused", and how long after the last person's pose began that was settled."""
    watch, time_s = watched(company.frames, len(company.truth))
    if any(member.is_sorted and member.serials not in company.truth for member in watch.members):
        return "wrong", time_s - company.posed_at_s
    return "right" if watch.is_done else "refused", time_s - company.posed_at_s


def row(title: str, staging: Staging, count: int, seed: int) -> str:
    cells = []
    delays_s = []
    for spacing_m in _SPACINGS_M:
        outcomes = [outcome_of(each) for each in companies(seed, count, replace(staging, spacing_m=spacing_m))]
        counts = Counter(outcome for outcome, _ in outcomes)
        cells.append(f"{100 * counts['right'] / count:5.0f} /{100 * counts['wrong'] / count:2.0f}")
        delays_s += [delay_s for outcome, delay_s in outcomes if outcome == "right"]
    return f"{title:22}{''.join(cells)}{np.median(delays_s):9.2f}"


def work_in_a_frame(people: int, seed: int) -> str:
    """Return the time that the watch takes over frames at 120 Hz, of people who wear 11 devices each."""
    spent_ms = []
    for company in companies(seed, 5, Staging(people, layouts=[LAYOUTS[11]] * people, rate_hz=120.0)):
        watch = SortingWatch(numbered(people))
        for frame in company.frames:
            started_s = perf_counter()
            watch.observe(frame)
            spent_ms.append(1000 * (perf_counter() - started_s))
            if watch.is_done:
                break
    mean, high, most = np.mean(spent_ms), np.percentile(spent_ms, 99), max(spent_ms)
    return f"{people} people of 11 devices: a frame takes {mean:.1f} ms, 99% under {high:.1f}, at most {most:.1f}."


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    seed = int(sys.argv[2]) if len(sys.argv) > 2 else 2026
    print(f"{'% right / % wrong':22}{''.join(f'{spacing_m:7.1f} m' for spacing_m in _SPACINGS_M)}  delay s")
    for people in (2, 3, 4):
        print(row(f"{people} together", replace(_USUAL, people=people), count, seed), flush=True)
    print(row("2 in turn", replace(_USUAL, is_in_turn=True), count, seed), flush=True)
    print(row("2 seated", replace(_USUAL, is_seated=True), count, seed), flush=True)
    print(row("2 with roles and kinds", replace(_USUAL, has_roles=True, has_kinds=True), count, seed), flush=True)
    for people in (2, 4):
        print(work_in_a_frame(people, seed))


if __name__ == "__main__":
    main()
