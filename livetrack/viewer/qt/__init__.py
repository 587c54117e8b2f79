"""The window for reviewing and editing motion."""
