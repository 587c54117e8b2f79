"""The Virtual Motion Capture protocol, as a performer sends it."""
