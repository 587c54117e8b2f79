"""Commands to a running service, by key, button or OSC."""
