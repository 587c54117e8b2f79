"""Exporting every kept segment of a folder of takes."""
