"""Broadcast WAV files."""
