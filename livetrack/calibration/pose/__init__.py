"""The first calibration: from a held pose, a few steps, or a headset's height."""
