"""A comparison as the rows and sentences that the terminal and the report share."""

from livetrack.evaluation.streams.compare import Comparison, Figures

AGAINST = "B against A"
ALONE = "Each by itself"
_DIFFERENCES = {
    "latency_ms": "B lags (ms)",
    "latency_error_ms": "+/-",
    "position_rms_mm": "apart (mm)",
    "position_rms_unlagged_mm": "without lag (mm)",
    "rotation_rms_deg": "turned (deg)",
    "drift_mm_s": "drift (mm/s)",
    "noise_mm": "scatter (mm)",
}
_STATISTICS = {
    "rate_hz": "rate (Hz)",
    "timing_jitter_ms": "timing (ms)",
    "noise_mm": "noise (mm)",
    "noise_deg": "noise (deg)",
    "noise_above_hz": "above (Hz)",
    "dropouts": "drop-outs",
    "freezes": "freezes",
    "flyaways": "fly-aways",
}


def _shown(figures: Figures, titles: dict[str, str]) -> Figures:
    return {title: figures[name] and round(figures[name], 3) for name, title in titles.items()}


def tables(comparison: Comparison) -> dict[str, list[Figures]]:
    devices = comparison.devices.items()
    return {
        AGAINST: [{"device": key, **_shown(figures, _DIFFERENCES)} for key, figures in devices],
        ALONE: [
            {"device": key, "in": side.upper(), **_shown(figures[side], _STATISTICS)}
            for key, figures in devices
            for side in "ab"
        ],
    }


def twin_summary(comparison: Comparison) -> list[str]:
    if not (bodies := comparison.extras.get("bodies")):
        return []
    between = bodies["between"]
    real = bodies["a"]
    twin = bodies["b"]
    noises = [(figures["a"]["noise_mm"], figures["b"]["noise_mm"]) for figures in comparison.devices.values()]
    ratios = sorted(b / a for a, b in noises if a and b)
    noise_lines = (
        [f"The twin's devices have {ratios[0]:,.1f} to {ratios[-1]:,.1f} times the noise of the real ones."]
        if ratios
        else []
    )
    if ratios and not 0.5 < ratios[0] <= ratios[-1] < 2.0:
        noise_lines.append("For a closer twin, make a model with livetrack fit-model, and pass it as --model.")
    return [
        *noise_lines,
        f"The bodies solved from A and B differ by {between['position_cm']['all']:.2f} cm and "
        f"{between['rotation_deg']['all']:.2f} degrees, on an average joint.",
        f"Against the smoothed motion, A's body jitters by {real['jitter_mm']:.2f} mm, "
        f"and B's by {twin['jitter_mm']:.2f} mm.",
    ]
