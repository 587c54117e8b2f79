"""Sorting a roomful of devices into the people who wear them, from their calibration poses."""
