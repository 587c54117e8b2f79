"""Frame in, solution out."""
