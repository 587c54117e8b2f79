"""Measuring the body and its mounts from movement."""
