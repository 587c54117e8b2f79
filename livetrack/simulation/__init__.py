"""Virtual performers and trackers."""
