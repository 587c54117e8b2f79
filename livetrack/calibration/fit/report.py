"""A body fit in words."""

from livetrack.calibration.fit.body_fit import BodyFit
from livetrack.calibration.measures import HEIGHT, SPAN, Measure, measures
from livetrack.calibration.person import KnownBody
from livetrack.calibration.summary import stature_m


def measurements(fit: BodyFit) -> dict[str, Measure]:
    """Return the lengths of the fitted body's parts by name, each with its standard deviation, in metres."""
    found = measures(KnownBody(fit.calibrations[0].body, fit.shape_covariance))
    return {name: measure for name, measure in found.items() if name not in (HEIGHT, SPAN)}


def describe_fit(fit: BodyFit) -> str:
    """Return what the user is told of a fit: how much it helped, then a line for each length."""
    lines = [
        f"Fitted the body to {fit.pose_count} poses: {stature_m(fit.calibrations[0].body):.2f} m tall. The devices are "
        f"{1000 * fit.miss_after_m:.1f} mm from it on average, and were {1000 * fit.miss_before_m:.1f} mm."
    ]
    for name, (length_m, spread_m) in measurements(fit).items():
        lines.append(f"  {name:15}{100 * length_m:5.1f} cm +/- {100 * spread_m:.1f}")
    return "\n".join(lines)
