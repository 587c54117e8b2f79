"""One person in a run: their devices, their calibration and their pipeline."""
