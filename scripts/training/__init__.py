"""Training the pose prior."""
