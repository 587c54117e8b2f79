"""All that the viewer does to a motion, without a window."""
