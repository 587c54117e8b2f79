"""The files that livetrack reads and writes."""
