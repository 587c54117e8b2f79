"""What livetrack sends over the network."""
