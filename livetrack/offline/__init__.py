"""Work on whole recordings."""
