"""From a performer wearing devices to a body and its mounts."""
