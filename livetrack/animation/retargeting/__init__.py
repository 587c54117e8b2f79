"""The performer's motion on another character."""
