"""Training the calibration from a pose."""
