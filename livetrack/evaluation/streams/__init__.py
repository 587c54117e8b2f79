"""Measuring and comparing the streams of devices."""
