"""The last line of a benchmark that has targets."""

from collections.abc import Mapping


def are_all_met(checks: Mapping[str, object], label_width: int) -> bool:
    """Print the names of the checks that are missed, and return whether there are none."""
    missed = [name for name, is_met in checks.items() if not is_met]
    print(f"{'missed':<{label_width}}{', '.join(missed) or 'nothing'}")
    return not missed
