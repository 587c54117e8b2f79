"""Takes: the raw stream of a run, as MCAP."""
