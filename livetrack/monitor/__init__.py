"""All that the monitor knows and does, without a window. It reaches a service only through OSC."""
