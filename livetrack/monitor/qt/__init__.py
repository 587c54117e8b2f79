"""The monitor's window, from which a capture is watched and controlled."""
