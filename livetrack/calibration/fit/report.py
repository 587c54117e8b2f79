"""A body fit in words."""

from livetrack.body.humanoid import stature_of
from livetrack.calibration.fit.body_fit import BodyFit
from livetrack.calibration.measures import HEIGHT, SPAN, SPREADS_IN_90_PERCENT, Measure, measures
from livetrack.calibration.person import KnownBody


def measurements(fit: BodyFit) -> dict[str, Measure]:
    """Return the lengths of the fitted body's parts by name, each with its standard deviation, in metres."""
    found = measures(KnownBody(fit.calibrations[0].body, fit.shape_covariance))
    return {name: measure for name, measure in found.items() if name not in (HEIGHT, SPAN)}


def describe_fit(fit: BodyFit, kept_body: bool) -> str:
    """Return what the user is told of a fit: how much it helped, then each length if the body was fitted."""
    misses = (
        f"The devices are {1000 * fit.miss_after_m:.1f} mm from the body on average, "
        f"and were {1000 * fit.miss_before_m:.1f} mm."
    )
    if kept_body:
        return f"Fitted the mounts to {fit.pose_count} poses, and kept the body. {misses}"
    lines = [f"Fitted the body to {fit.pose_count} poses: {stature_of(fit.calibrations[0].body):.2f} m tall. {misses}"]
    for name, (length_m, spread_m) in measurements(fit).items():
        margin_m = SPREADS_IN_90_PERCENT * spread_m
        lines.append(f"  {name:15}{100 * length_m:5.1f} cm +/- {100 * margin_m:.1f} (90% interval)")
    return "\n".join(lines)
