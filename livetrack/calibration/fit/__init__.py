"""The body fit: measuring the body and its mounts from movement."""
